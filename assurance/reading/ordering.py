"""Putting ids in order."""

from os.path import commonprefix

import polars as pl

_KEY_BYTES = 8


def ranks(ids: pl.Series) -> pl.Series:
    """Each id's place among the distinct ids. A run of one id, such as a task's events make, is ranked once."""
    starts_run = ids.ne_missing(ids.shift())
    runs = ids.filter(starts_run)
    order = pl.DataFrame({"key": _leading_bytes(runs), "id": runs}).select(pl.arg_sort_by("key", "id")).to_series()
    return order.clear(len(order)).scatter(order, runs.gather(order).rle_id()).gather(starts_run.cum_sum() - 1)


def _leading_bytes(ids: pl.Series) -> pl.Series:
    """The first bytes in which the ids differ, as a number, so that a sort seldom has to compare text."""
    shared = len(commonprefix([str(ids.min()), str(ids.max())]))  # noqa: RUF071 (these are no paths)
    start = ids.str.slice(shared, _KEY_BYTES).str.pad_end(_KEY_BYTES, "\0").cast(pl.Binary)
    return start.bin.slice(0, _KEY_BYTES).bin.reinterpret(dtype=pl.UInt64, endianness="big")
