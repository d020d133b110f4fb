"""The decision contract. These names are all that a plug-in needs."""

from assurance.checks.check import Check, Dimension
from assurance.checks.facts import Column, Facts, Figure
from assurance.checks.judgement import Judgement

__all__ = ["Check", "Column", "Dimension", "Facts", "Figure", "Judgement"]
