"""Signed posts to Slack, Teams or any receiver."""
