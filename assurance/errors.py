"""How the engine refuses input."""

from collections.abc import Iterable
from dataclasses import dataclass


@dataclass(frozen=True)
class Problem:
    """One fault in the input, and where it is."""

    message: str
    file: str | None = None
    row: int | None = None  # As a spreadsheet or an editor numbers it.
    column: str | None = None  # A table's header, or the path to a document's key.

    @property
    def place(self) -> str:
        parts = (self.file, self.row and f"row {self.row}", self.column)
        return ", ".join(str(part) for part in parts if part)

    def __str__(self) -> str:
        return f"{self.place}: {self.message}" if self.place else self.message


class Refusal(Exception):
    """The input cannot be used as it is. Holds every problem found, so that one round of edits can fix them all."""

    def __init__(self, problems: Problem | Iterable[Problem]) -> None:
        self.problems = (problems,) if isinstance(problems, Problem) else tuple(problems)
        super().__init__(self.problems)

    def __str__(self) -> str:
        return "\n".join(map(str, self.problems))
