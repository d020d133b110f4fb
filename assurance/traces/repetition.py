"""Runs of one tool, called with one shape of arguments."""

import polars as pl

from assurance.traces.pricing import IS_TOOL


def run_starts(events: pl.DataFrame, threshold: int) -> pl.Series:
    """True at the first event of each run of at least `threshold`."""
    same = ("task", "name", "argument_shape")
    starts = (
        events.select(*same, "timestamp", "event_type")
        .with_row_index("row")
        .filter(IS_TOOL)
        .sort("task", "timestamp", "row", nulls_last=True)
        .with_row_index("position")
        .with_columns(end=pl.len())
        .filter(pl.any_horizontal(pl.col(name).ne_missing(pl.col(name).shift()) for name in same))
        .filter(
            pl.col("position").shift(-1).fill_null(pl.col("end")) - pl.col("position")
            >= min(threshold, events.height + 1)
        )
    )
    return pl.repeat(False, events.height, eager=True).scatter(starts["row"].sort(), True)
