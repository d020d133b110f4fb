"""The guided upload."""
