"""Workloads, their uploads and their versions."""
