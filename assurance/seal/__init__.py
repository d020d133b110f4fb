"""Sealing a PDF, and checking a seal offline."""

import warnings

# pyHanko imports DSA, which no seal uses, and the notice would open every run of `countersign verify`.
warnings.filterwarnings("ignore", "DSA is deprecated", module="pyhanko")
