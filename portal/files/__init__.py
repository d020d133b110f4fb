"""Stored files, named by their hash."""
