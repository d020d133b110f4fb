"""Versioned assumptions, and their approval."""
