"""The case page and what opens from it."""
