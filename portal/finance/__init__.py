"""The portfolio's cost and value."""
