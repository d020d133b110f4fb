"""A check: one gate of the contract, with the inputs that prove it still enforces."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import StrEnum

from assurance.checks.facts import Facts
from assurance.checks.judgement import Judgement
from assurance.verdict import Verdict


class Dimension(StrEnum):
    """What every contract must cover."""

    QUALITY = "quality"
    UNIT_COST = "unit cost"
    TAIL = "tail"
    CAPS = "caps"
    VALUE = "value"
    COUNTERFACTUAL = "counterfactual"


@dataclass(frozen=True, kw_only=True)
class Check:
    id: str
    version: str
    title: str
    fails_to: Verdict
    judge: Callable[[Facts], Judgement]
    canaries: tuple[Facts, ...]  # It must fail every one of these, at every evaluation.
    covers: Dimension | None = None
    limits: tuple[str, ...] = ()  # Policy keys, of which at least one must be set.
    columns: tuple[str, ...] = ()  # The outcome columns that it reads.

    def __post_init__(self) -> None:
        if not all(isinstance(text, str) for text in (self.id, self.version, self.title)):
            raise TypeError(f"The id, version and title of {self.id} must be text")
        if self.fails_to not in (Verdict.ASSIST, Verdict.STOP):
            raise ValueError(f"{self.id} must fail to ASSIST or STOP")
