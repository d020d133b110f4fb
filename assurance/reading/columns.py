"""Reading tables into typed columns, with every cell that cannot be read refused by its place."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import groupby

import polars as pl

from assurance.case import SourceFile
from assurance.errors import Problem, Problems, quoted
from assurance.reading.cells.flags import parse_flags
from assurance.reading.cells.numbers import are_numbers, parse_amounts, parse_counts, settle_commas
from assurance.reading.cells.parsed import FILE, Parsed
from assurance.reading.cells.times import parse_times, settle_day_first
from assurance.reading.limits import DEFAULT_LIMITS, Limits
from assurance.reading.shapes import skeleton, skeleton_shapes
from assurance.reading.tables.raw import ROW, RawTable
from assurance.reading.vocabulary import Column, Kind
from assurance.schema import MONEY, TIME, header_key

__all__ = ["FILE", "ROW", "Column", "Kind", "Table", "read_table"]

PROBLEMS_PER_COLUMN = 10
BATCH_ROWS = 50_000
DTYPES: dict[Kind, pl.DataType] = {
    Kind.TEXT: pl.String(),
    Kind.CATEGORY: pl.Categorical(),
    Kind.COUNT: pl.Int64(),
    Kind.AMOUNT: MONEY,
    Kind.NUMBER: MONEY,
    Kind.SHARE: pl.Float64(),
    Kind.FLAG: pl.Boolean(),
    Kind.LABEL: pl.Boolean(),
    Kind.TIME: TIME,
    Kind.ARGUMENTS: pl.Categorical(),
    Kind.ANY: pl.String(),
}


@dataclass(frozen=True, eq=False)
class Table:
    rows: pl.DataFrame  # Every column asked for, null where a file lacks it; FILE, an index into `raws`; and ROW.
    raws: Sequence[RawTable]
    positions: Sequence[dict[str, int]]  # For each file, where each column was found.

    def header(self, file: int, column: str) -> str:
        position = self.positions[file].get(column)
        return column if position is None else self.raws[file].headers[position]

    def problems(
        self,
        where: pl.Expr,
        column: str,
        message: str | pl.Expr,
        rows: pl.DataFrame | None = None,
        code: str = "bad_cell",
    ) -> list[Problem]:
        """A problem for each of the first rows where a condition holds. `{value}` in the message is the cell."""
        found = (self.rows if rows is None else rows).filter(where)
        if found.is_empty():
            return []
        text = pl.lit(message) if isinstance(message, str) else message
        first = found.select(FILE, ROW, value=column, message=text).sort(FILE, ROW).head(PROBLEMS_PER_COLUMN)
        problems = [
            Problem(words.replace("{value}", quoted(value)), self.raws[file].file, row, self.header(file, column), code)
            for file, row, value, words in first.rows()
        ]
        if more := found.height - len(problems):
            last = problems[-1]
            problems.append(Problem(f"{more:,} more rows have a fault here.", last.file, None, last.column, code))
        return problems

    def unused_columns(self, file: int) -> tuple[str, ...]:
        used = self.positions[file].values()
        return tuple(header for at, header in enumerate(self.raws[file].headers) if header and at not in used)

    def sources(self, role: str, **totals: pl.Expr) -> list[SourceFile]:
        """What was read from each file. `totals` are further fields of SourceFile, as aggregates of its rows."""
        if len(self.raws) == 1:
            by_file = {0: self.rows.select(rows=pl.len(), **totals).row(0, named=True)}
        else:
            summed = self.rows.group_by(FILE).agg(rows=pl.len(), **totals)
            by_file = {row.pop(FILE): row for row in summed.iter_rows(named=True)}
        return [
            SourceFile(
                path=raw.file,
                role=role,
                format=raw.format,
                unused_columns=self.unused_columns(file),
                **by_file.get(file, {}),
            )
            for file, raw in enumerate(self.raws)
        ]


def other_columns(raws: Iterable[RawTable], known: Iterable[Column]) -> list[Column]:
    """A column for each header that is not known, named in snake case."""
    taken = {"", *(key for column in known for key in column.keys)}
    headers = sorted({header for raw in raws for header in raw.headers if header_key(header) not in taken})
    names = {header_key(header): "_".join(re.findall(r"[^\W_]+", header.casefold())) for header in headers}
    return [Column(name, Kind.ANY) for name in sorted(names.values())]


def read_table(
    raws: Sequence[RawTable],
    columns: Sequence[Column],
    limits: Limits = DEFAULT_LIMITS,
    progress: Callable[[int, int], None] = lambda done, total: None,
) -> Table:
    """The rows of all these files, less the empty ones. Each file keeps its own conventions for numbers and dates."""
    problems = Problems()
    positions = [_positions(raw, tuple(columns), problems) for raw in raws]
    problems.refuse_any()
    present = [column for column in columns if any(column.name in found for found in positions)]

    expected = sum(raw.expected_rows for raw in raws)
    frames, count = [pl.DataFrame(schema={FILE: pl.UInt32, ROW: pl.UInt32})], 0
    for batch, found, file in _batches(raws, positions, problems):
        frames.append(_tidied(batch, found, present))
        limits.check("max_events", count := count + frames[-1].height, file)
        progress(count, max(count, expected))
    rows = pl.concat(frames, how="diagonal")
    del frames
    table = Table(rows.select(FILE, ROW), raws, positions)
    rows = _parsed(rows, [column for column in present if column.name in rows.columns], table, limits, problems)
    problems.refuse_any()
    absent = {column.name: pl.lit(None, DTYPES[column.kind]) for column in columns if column.name not in rows.columns}
    return Table(rows.with_columns(**absent), raws, positions)


@lru_cache(maxsize=64)
def _matches(headers: tuple[str, ...], columns: tuple[Column, ...]) -> dict[str, list[int]]:
    names = {key: column.name for column in columns for key in column.keys}
    matches: dict[str, list[int]] = {column.name: [] for column in columns}
    for at, header in enumerate(headers):
        if name := names.get(header_key(header)):
            matches[name].append(at)
    return matches


def _positions(raw: RawTable, columns: tuple[Column, ...], problems: Problems) -> dict[str, int]:
    matches = _matches(raw.headers, columns)
    headers = tuple(filter(None, raw.headers))
    for column in columns:
        if len(found := matches[column.name]) > 1:
            both = " and ".join(quoted(raw.headers[at]) for at in found)
            message = f"The headers {both} have the same meaning. Remove or rename one."
            problems.add(Problem(message, raw.file, raw.header_row, column.name, "repeated_column", headers))
        elif column.required and not found:
            message = f"There is no such column. Rename the one that holds it to `{column.name}`."
            problems.add(Problem(message, raw.file, raw.header_row, column.name, "missing_column", headers))
    return {name: found[0] for name, found in matches.items() if found}


def _batches(
    raws: Sequence[RawTable], positions: Sequence[dict[str, int]], problems: Problems
) -> Iterator[tuple[pl.DataFrame, dict[str, int], str]]:
    """Cells of text, those of small files with one layout put together so that many cost little more than one."""
    layouts = sorted(range(len(raws)), key=lambda file: raws[file].headers)
    for _, files in groupby(layouts, key=lambda file: raws[file].headers):
        waiting: list[tuple[int, pl.DataFrame]] = []
        height = 0
        for file in files:
            with problems.gathered():
                for batch in raws[file].batches():
                    waiting.append((file, batch))
                    if (height := height + batch.height) >= BATCH_ROWS:
                        yield _joined(waiting), positions[file], raws[file].file
                        waiting, height = [], 0
        if waiting:
            yield _joined(waiting), positions[file], raws[file].file


def _joined(batches: list[tuple[int, pl.DataFrame]]) -> pl.DataFrame:
    cells = pl.concat([batch for _, batch in batches], how="diagonal", rechunk=len(batches) > 1)
    runs = pl.DataFrame(
        [(file, batch.height) for file, batch in batches if batch.height],
        {FILE: pl.UInt32, "rows": pl.UInt32},
        orient="row",
    )
    if runs.height == 1:
        return cells.with_columns(pl.lit(runs.item(0, FILE), pl.UInt32).alias(FILE))
    return cells.with_columns(runs.select(pl.col(FILE).repeat_by("rows").explode()).to_series().head(cells.height))


def _trimmed(text: pl.Expr) -> pl.Expr:
    trimmed = text.str.strip_chars()
    return pl.when(trimmed != "").then(trimmed)


def _tidied(batch: pl.DataFrame, positions: dict[str, int], columns: Sequence[Column]) -> pl.DataFrame:
    def cell(column: Column) -> pl.Expr:
        at = str(positions.get(column.name))
        text = pl.col(at) if at in batch.columns else pl.lit(None, pl.String)
        if column.kind is Kind.ARGUMENTS:
            return skeleton(text)
        if column.kind is Kind.CATEGORY:
            return _trimmed(text).cast(pl.Categorical)
        return _trimmed(text) if column.kind in (Kind.TEXT, Kind.ANY) else text

    rows = batch.select(FILE, ROW, *(cell(column).alias(column.name) for column in columns))
    key = next((column.name for column in columns if column.kind is Kind.TEXT), None)
    if key and not rows[key].has_nulls():
        return rows
    is_filled = pl.any_horizontal(False, _trimmed(pl.exclude(FILE, ROW)).is_not_null())
    return rows.filter(batch.select(is_filled).to_series())


def _parsed(
    rows: pl.DataFrame, columns: Sequence[Column], table: Table, limits: Limits, problems: Problems
) -> pl.DataFrame:
    def cells(name: str) -> pl.DataFrame:
        return rows.select(FILE, text=name)

    def of_kind(*kinds: Kind) -> list[pl.DataFrame]:
        return [cells(column.name) for column in columns if column.kind in kinds]

    numeric = [column.name for column in columns if column.kind is Kind.ANY and are_numbers(rows[column.name])]
    commas = settle_commas(
        of_kind(Kind.AMOUNT, Kind.NUMBER, Kind.SHARE),
        of_kind(Kind.COUNT),
        [cells(name) for name in numeric],
        (file for file, raw in enumerate(table.raws) if raw.points_by_default),
    )
    typed = {file for file, raw in enumerate(table.raws) if raw.has_typed_numbers}
    day_first = settle_day_first(of_kind(Kind.TIME))

    def parse(column: Column) -> Parsed:
        texts = cells(column.name)
        match column.kind:
            case Kind.COUNT:
                return parse_counts(texts)
            case Kind.AMOUNT | Kind.NUMBER:
                return parse_amounts(texts, commas, typed, signed=column.kind is Kind.NUMBER)
            case Kind.SHARE:
                return _as_shares(parse_amounts(texts, commas, typed, percent=True))
            case Kind.FLAG | Kind.LABEL:
                return parse_flags(texts, may_be_unscored=column.kind is Kind.LABEL)
            case Kind.TIME:
                return parse_times(texts, day_first)
            case Kind.ARGUMENTS:
                return Parsed(
                    skeleton_shapes(texts["text"], limits, table.raws[0].file if len(table.raws) == 1 else None)
                )
            case Kind.ANY if column.name in numeric:
                numbers = parse_amounts(texts, commas, typed, signed=True, percent=True)
                # A number that is too long, or has the other decimal mark, is an id or a version.
                is_text = not numbers.faults["fault"].str.contains("could be").all()
                return Parsed(texts["text"]) if is_text else numbers
            case Kind.ANY:
                flags = parse_flags(texts)
                return flags if flags.faults.is_empty() and flags.values.count() else Parsed(texts["text"])
        return Parsed(texts["text"])

    for column in columns:
        parsed, name = parse(column), column.name
        if not parsed.faults.is_empty():
            faulty = rows.select(FILE, ROW, name)[parsed.faults["at"]].with_columns(_fault=parsed.faults["fault"])
            problems.add(*table.problems(pl.lit(True), name, pl.col("_fault"), faulty))
        rows = rows.with_columns(parsed.values.alias(name))
        if column.required and column.kind is not Kind.LABEL and parsed.faults.is_empty() and parsed.values.has_nulls():
            problems.add(
                *table.problems(
                    pl.col(name).is_null(), name, "This cell is blank. Fill it in, or remove the row.", rows
                )
            )
    return rows


def _as_shares(amounts: Parsed) -> Parsed:
    above = (amounts.values > 1).arg_true().to_frame("at")
    faults = above.with_columns(fault=pl.lit("{value} is above 1. Write 80% as 0.8."))
    return Parsed(amounts.values.cast(pl.Float64), pl.concat([amounts.faults, faults]).unique("at", keep="first"))
