"""Answering a question once for each distinct value of a categorical column."""

from collections.abc import Callable

import polars as pl


def by_value(column: pl.Series, answer: Callable[[pl.Series], pl.Series]) -> pl.Series:
    """`answer` takes the distinct values as text. A blank cell stays blank."""
    distinct = column.unique().drop_nulls()
    answers = answer(distinct.cast(pl.String))
    if distinct.is_empty():
        return answers.clear(column.len())
    return column.to_physical().replace_strict(
        distinct.to_physical(), answers, default=None, return_dtype=answers.dtype
    )
