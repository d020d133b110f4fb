"""Workbooks and Parquet, whose cells have types, as text that spells each value in full."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial

import msgspec
import polars as pl

from assurance.errors import Problem, Refusal
from assurance.reading.files import EvidenceFile
from assurance.reading.limits import Limits
from assurance.reading.tables.raw import HEAD_ROWS, IsKnown, RawTable, header_index, numbered

BATCH_ROWS = 250_000


@contextmanager
def _refusing(file: EvidenceFile, kind: str, *errors: type[BaseException]) -> Iterator[None]:
    try:
        yield
    except (OSError, pl.exceptions.PolarsError, pl.exceptions.PanicException, *errors) as error:
        message = f"This {kind} cannot be read: it is damaged, cut off or has a password. Save it again."
        raise Refusal(Problem(message, file.name, code="unreadable_file")) from error


def _as_text(column: pl.Series) -> pl.Series:
    if column.dtype.is_nested():
        encode = msgspec.json.Encoder(decimal_format="number").encode
        return pl.Series(
            column.name, [None if item is None else encode(item).decode() for item in column.to_list()], pl.String
        )
    if column.dtype == pl.Duration:
        return column.dt.to_string()
    if column.dtype.is_float():
        return column.cast(pl.String).str.strip_suffix(".0")
    return column.cast(pl.String)


def open_parquet(file: EvidenceFile, limits: Limits) -> RawTable:
    with _refusing(file, "Parquet file"):
        scan = pl.scan_parquet(file.path, glob=False, hive_partitioning=False)
        names, height = scan.collect_schema().names(), scan.select(pl.len()).collect().item()
    limits.check("max_events", height, file.name)

    def batches() -> Iterator[pl.DataFrame]:
        with _refusing(file, "Parquet file"):
            for start in range(0, height, BATCH_ROWS):
                cells = scan.slice(start, BATCH_ROWS).collect()
                yield numbered(pl.DataFrame([_as_text(column) for column in cells]), start + 2)

    headers = tuple("" if name.startswith("__index_level_") else name for name in names)
    return RawTable(file.name, "Parquet", headers, batches, 1, height, has_typed_numbers=True)


def open_workbook(file: EvidenceFile, limits: Limits, is_known: IsKnown) -> list[RawTable]:
    import fastexcel

    tables = []
    with _refusing(file, "workbook", fastexcel.FastExcelError):
        workbook = fastexcel.read_excel(file.path.read_bytes())
        for name in workbook.sheet_names:
            load = partial(workbook.load_sheet, name, header_row=None, skip_rows=0)
            cells = load(dtypes="string").to_polars()
            if cells.is_empty():
                continue
            limits.check("max_events", cells.height, file.name)
            if any(column.str.contains(r"^-?[0-9]+\.[0-9]{7,9}$").any() for column in cells):
                cells = _with_full_precision(cells, load(dtypes="float").to_polars())
            index, _ = header_index(cells.head(HEAD_ROWS).rows(), is_known)
            headers = tuple((cell or "").strip() for cell in cells.row(index))
            place = f"{file.name} (sheet {name})" if len(workbook.sheet_names) > 1 else file.name
            batches = partial(iter, [numbered(cells.slice(index + 1), index + 2)])
            tables.append(RawTable(place, "workbook", headers, batches, index + 1, has_typed_numbers=True))
    return tables


def _with_full_precision(cells: pl.DataFrame, numbers: pl.DataFrame) -> pl.DataFrame:
    """fastexcel writes a number to nine places, and amounts have twelve."""
    return cells.select(
        pl.when(pl.nth(at).str.contains(r"^-?[0-9]+\.[0-9]+$") & (pl.nth(at).cast(pl.Float64, strict=False) != column))
        .then(pl.lit(column).cast(pl.String))
        .otherwise(pl.nth(at))
        .alias(str(at))
        for at, column in enumerate(numbers)
    )
