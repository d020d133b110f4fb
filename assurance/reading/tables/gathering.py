"""The cells of many tables as one set of named columns of text."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import groupby
from typing import NamedTuple

import polars as pl

from assurance.errors import Problems
from assurance.reading.cells.parsed import FILE
from assurance.reading.limits import Limits
from assurance.reading.parallel import map_ahead
from assurance.reading.shapes import skeleton
from assurance.reading.tables.raw import ROW, RawTable
from assurance.reading.vocabulary import Column, Kind

BATCH_ROWS = 25_000


class _Batch(NamedTuple):
    frames: list[tuple[int, pl.DataFrame]]  # By file. They have one layout, so many small files cost little.
    positions: Mapping[str, int]


def gather_cells(
    raws: Sequence[RawTable],
    positions: Sequence[Mapping[str, int]],
    columns: Sequence[Column],
    limits: Limits,
    progress: Callable[[int, int], None],
    problems: Problems,
) -> dict[str, pl.Series]:
    """FILE, ROW and each of the columns that some file has, without the empty rows."""
    expected, count = sum(raw.expected_rows for raw in raws), 0
    frames = [pl.DataFrame(schema={FILE: pl.UInt32, ROW: pl.UInt32})]
    for frame in map_ahead(lambda batch: _named(batch, columns), _batches(raws, positions, problems)):
        if frame.height:
            frames.append(frame)
            limits.check("max_events", count := count + frame.height, raws[frame[FILE][-1]].file)
            progress(count, max(count, expected))
    return pl.concat(frames, how="diagonal", rechunk=False).to_dict()


def _batches(raws: Sequence[RawTable], positions: Sequence[Mapping[str, int]], problems: Problems) -> Iterator[_Batch]:
    def layout(file: int) -> tuple[str, ...]:
        return raws[file].headers

    for _, files in groupby(sorted(range(len(raws)), key=layout), key=layout):
        waiting, height = [], 0
        for file in files:
            with problems.gathered():
                for frame in raws[file].batches():
                    if frame.height:
                        waiting.append((file, frame))
                    if (height := height + frame.height) >= BATCH_ROWS:
                        yield _Batch(waiting, positions[file])
                        waiting, height = [], 0
        if waiting:
            yield _Batch(waiting, positions[file])


def _trimmed(text: pl.Expr) -> pl.Expr:
    trimmed = text.str.strip_chars()
    return pl.when(trimmed != "").then(trimmed)


def _named(batch: _Batch, columns: Sequence[Column]) -> pl.DataFrame:
    cells = pl.concat([frame for _, frame in batch.frames], how="diagonal", rechunk=len(batch.frames) > 1)
    files = pl.concat(
        [pl.Series([file], dtype=pl.UInt32).new_from_index(0, len(frame)) for file, frame in batch.frames]
    )
    present = set(cells.columns)
    named = {}
    for column in columns:
        if (at := str(batch.positions.get(column.name))) in present:
            if column.kind is Kind.ARGUMENTS:
                named[column.name] = skeleton(pl.col(at))
            elif column.kind in (Kind.CATEGORY, Kind.FLAG, Kind.LABEL):
                named[column.name] = pl.col(at).cast(pl.Categorical)
            else:
                named[column.name] = _trimmed(pl.col(at)) if column.kind in (Kind.TEXT, Kind.ANY) else pl.col(at)
    rows = cells.select(ROW, **named).hstack([files.alias(FILE)])
    if any(
        column.kind is Kind.TEXT and column.name in named and not rows[column.name].has_nulls() for column in columns
    ):
        return rows
    return rows.filter(cells.select(pl.any_horizontal(False, _trimmed(pl.exclude(ROW)).is_not_null())).to_series())
