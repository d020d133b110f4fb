"""Gaps, grounds and findings: what is wrong with the evidence, where, and what would fix it."""
