"""Everything between users' files and a Bundle."""

from assurance.reading.limits import Limits

__all__ = ["Limits"]
