"""Threads, signatures, approvals and their standing."""
