"""Background work: a row first, a message second."""
