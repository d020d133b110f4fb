"""Answering a question once for each distinct value of a categorical column."""

from collections.abc import Callable

import polars as pl


def by_value(column: pl.Series, answer: Callable[[pl.Series], pl.Series]) -> pl.Series:
    """`answer` takes the distinct values as text. A blank cell stays blank."""
    distinct = column.unique().drop_nulls()
    answers = answer(distinct.cast(pl.String))
    if distinct.is_empty():
        return answers.clear(column.len())
    codes = distinct.to_physical()
    positions = (
        codes.cast(pl.UInt32)
        .clear(codes.sort()[-1] + 1)
        .scatter(codes, pl.int_range(codes.len(), dtype=pl.UInt32, eager=True))
    )
    return answers.gather(positions.gather(column.to_physical()))
