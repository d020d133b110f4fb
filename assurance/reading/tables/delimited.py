"""CSV and its relatives. Polars reads the well-formed; Python's csv reads what a spreadsheet would forgive."""

import csv
import io
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain, islice

import polars as pl

from assurance.errors import Problem, Refusal, quoted
from assurance.reading.files import EvidenceFile
from assurance.reading.limits import Limits
from assurance.reading.tables.raw import HEAD_ROWS, IsKnown, RawTable, header_index, numbered

SEPARATORS = ",;\t|"
BATCH_CELLS = 500_000
MAX_COLUMNS = 16_384  # A spreadsheet's own limit.
LONE_RETURN = re.compile(rb"\r(?!\n)")

csv.field_size_limit(2**31 - 1)


def open_delimited(file: EvidenceFile, limits: Limits, is_known: IsKnown) -> RawTable:
    separator, index, headers = _find_header(opening := file.opening, is_known)
    if len(headers) > MAX_COLUMNS:
        raise Refusal(Problem(f"A table can have at most {MAX_COLUMNS:,} columns.", file.name, code="over_limit"))
    reader = _Reader(file, separator, index + 1, headers)
    kind = "TSV" if separator == "\t" else "CSV"
    expected = file.size * opening.count("\n") // max(1, len(opening))
    return RawTable(file.name, kind, headers, reader.batches, index + 1, expected, points_by_default=separator == ",")


def _records(text: str, separator: str) -> Iterator[list[str]]:
    return csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True)


def _find_header(opening: str, is_known: IsKnown) -> tuple[str, int, tuple[str, ...]]:
    candidates = []
    for separator in SEPARATORS:
        if candidates and separator not in opening:
            continue
        records = _records(opening, separator)
        rows = list(islice(records, 1))
        if rows and sum(map(is_known, rows[0])) > max(2, len(rows[0]) / 2):
            return separator, 0, tuple(cell.strip() for cell in rows[0])
        rows += islice(records, HEAD_ROWS)
        index, score = header_index(rows, is_known)
        candidates.append((score, separator, index, rows[index] if rows else []))
    _, separator, index, headers = max(candidates, key=lambda candidate: candidate[0])
    return separator, index, tuple(cell.strip() for cell in headers)


@dataclass(frozen=True)
class _Reader:
    file: EvidenceFile
    separator: str
    header_row: int
    headers: tuple[str, ...]

    def batches(self) -> Iterator[pl.DataFrame]:
        blocks, row = self.file.blocks(), 1
        for block in blocks:
            cells = self._strictly(block)
            if cells is None:
                yield from self._leniently(chain([block], blocks), row)
                return
            yield numbered(cells, row).slice(max(0, self.header_row + 1 - row))
            row += cells.height

    def _strictly(self, block: bytes) -> pl.DataFrame | None:
        separator = self.separator.encode()
        if b"\r" in block and LONE_RETURN.search(block):
            return None
        if not block.endswith(b"\n"):
            return None
        names = [str(position) for position in range(len(self.headers))]
        with suppress(pl.exceptions.PolarsError):
            # A header of our own, since Polars takes the table's width from its first line.
            text = self.separator.join(names).encode() + b"\n" + block
            cells = pl.read_csv(text, separator=separator.decode(), schema=dict.fromkeys(names, pl.String))
            if b'"' not in block or not _opens_quote_late(cells):
                return cells
        return None

    def _leniently(self, blocks: Iterator[bytes], first_row: int) -> Iterator[pl.DataFrame]:
        lines = _Lines(blocks)
        width, row, batch = len(self.headers), first_row - 1, []
        for row, cells in enumerate(csv.reader(lines, delimiter=self.separator, skipinitialspace=True), first_row):
            if row <= self.header_row:
                first_row = row + 1
                continue
            if lines.is_spent:
                raise self._refusal(row, "A quote opens in this row and never closes. The file may be cut off.")
            if len(cells) != width:
                self._check_length(cells, row, lines.last)
                cells = cells[:width] + [""] * (width - len(cells))
            batch.append(cells)
            if len(batch) * width >= BATCH_CELLS:
                yield self._frame(batch, first_row)
                first_row, batch = row + 1, []
        if batch:
            yield self._frame(batch, first_row)

    def _check_length(self, cells: list[str], row: int, line: str) -> None:
        named = max((position + 1 for position, header in enumerate(self.headers) if header), default=0)
        if len(cells) < named and not line.endswith(("\n", "\r")) and "".join(cells).strip(" \t\x1a"):
            raise self._refusal(row, "The file is cut off in this row. Export it again.")
        if any(cell.strip() for cell in cells[len(self.headers) :]):
            raise self._refusal(
                row,
                f"This row has {len(cells)} cells under {len(self.headers)} headers. "
                f"Put quotes around any cell that holds {quoted(self.separator)}.",
            )

    def _frame(self, batch: list[list[str]], first_row: int) -> pl.DataFrame:
        columns = [pl.Series(str(at), cells, pl.String) for at, cells in enumerate(zip(*batch, strict=True))]
        return numbered(pl.DataFrame(columns), first_row)

    def _refusal(self, row: int, message: str) -> Refusal:
        return Refusal(Problem(message, self.file.name, row, code="bad_row"))


def _opens_quote_late(cells: pl.DataFrame) -> bool:
    """As in `a, "b"`, where Polars would keep the quotes."""

    def any_starts_with(rows: pl.DataFrame, start: str) -> bool:
        return bool(rows.select(pl.any_horizontal(pl.all().str.starts_with(start).any())).item())

    return any_starts_with(cells.head(1000), " ") and any_starts_with(cells, ' "')


class _Lines:
    """Lines for csv.reader, which asks past the last one in the middle of a row only if a quote is open."""

    def __init__(self, blocks: Iterator[bytes]) -> None:
        self._blocks = blocks
        self.last = ""
        self.is_spent = False

    def __iter__(self) -> Iterator[str]:
        for block in self._blocks:
            for self.last in io.StringIO(block.decode(), newline=""):
                yield self.last
        self.is_spent = True
