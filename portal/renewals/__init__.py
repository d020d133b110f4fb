"""Renewing an approval."""
