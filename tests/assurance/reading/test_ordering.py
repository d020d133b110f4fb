import polars as pl
from hypothesis import given, settings
from hypothesis import strategies as st

from assurance.reading.ordering import ranks


@settings(derandomize=True, deadline=None)
@given(st.sampled_from(["", "ticket-é-"]), st.lists(st.text("ab0é𝄞", min_size=1, max_size=12)))
def test_ranks_follow_the_order_of_the_text(prefix, ends):
    ids = [prefix + end for end in ends + ends[::2]]

    assert ranks(pl.Series(ids, dtype=pl.String)).to_list() == list(map(sorted(set(ids)).index, ids))
