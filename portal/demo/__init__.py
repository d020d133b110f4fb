"""The demo organisation. Its people and evidence are invented."""
