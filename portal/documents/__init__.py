"""The sealed PDF and its verification."""
