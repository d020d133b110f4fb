"""The engine: evidence in, assurance case out. It reads no clock and no network, and knows no Django."""

__version__ = "1.0.0"
