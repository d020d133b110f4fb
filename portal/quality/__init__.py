"""Decision quality in the portal."""
