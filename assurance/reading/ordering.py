"""Putting ids in order."""

import polars as pl


def ranks(ids: pl.Series) -> pl.Series:
    """Each id's place among the distinct ids. Polars sorts text several times faster than it ranks it."""
    starts_run = ids.ne_missing(ids.shift())
    runs = ids.filter(starts_run).to_frame("id")
    distinct = runs["id"].unique().sort().to_frame().with_row_index("rank")
    return runs.join(distinct, on="id", how="left", maintain_order="left")["rank"].gather(starts_run.cum_sum() - 1)
