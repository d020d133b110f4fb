"""A whole deployment in one zip, which restores to either database and either kind of storage."""
