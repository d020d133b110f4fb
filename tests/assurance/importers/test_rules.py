"""What holds for every format."""

from decimal import Decimal

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from assurance import importers
from assurance.errors import Refusal
from assurance.importers.usage import usage_of
from assurance.reading.files import EvidenceFile
from tests.exports import buckets, by_event, findings, labels, load, observation, span, write

USED = {"input_tokens": 10, "output_tokens": 1}


@pytest.mark.parametrize(
    ("total", "expected"),
    [
        (150, (60, 30, 10, 0, 50)),
        (190, (100, 30, 10, 0, 50)),
        (170, (60, 30, 10, 0, 70)),
        (160, (70, 30, 10, 0, 50)),
        (210, (100, 30, 10, 0, 70)),
        (217, (100, 30, 10, 0, 77)),
        (None, (100, 30, 10, 0, 70)),
    ],
)
def test_a_records_total_decides_what_overlaps(tmp_path, total, expected):
    usage = {"input": 100, "cache_read": 30, "cache_write": 10, "output": 50, "output_reasoning": 20, "total": total}

    assert buckets(load(tmp_path, {"t.json": [observation("a", usageDetails=usage)]})) == expected


@settings(derandomize=True, deadline=None)
@given(
    st.dictionaries(
        st.sampled_from(["input", "output", "read", "write", "write_5m", "write_1h", "reasoning", "total"]),
        st.integers(1, 40),
        min_size=1,
    ),
    st.booleans(),
)
def test_buckets_are_never_negative_and_never_fall_short_of_the_total(counts, cache_inside):
    usage = usage_of(counts, cache_inside=cache_inside)
    parts = [
        part or 0 for part in (usage.input, usage.cache_read, usage.cache_write, usage.cache_write_1h, usage.output)
    ]

    assert min(parts) >= 0
    assert sum(parts) == usage.tokens >= counts.get("total", 0)


def test_missing_usage_stays_unknown(tmp_path):
    bundle = load(tmp_path, {"t.json": [span("none"), span("half", input_tokens=7), span("zero", input_tokens=0)]})

    assert set(by_event(bundle).values()) == {"model"}
    assert by_event(bundle, "input_tokens") == {"none": None, "half": 7, "zero": None}
    assert bundle.events["output_tokens"].null_count() == 3


def test_usage_counts_on_a_span_of_any_kind(tmp_path):
    spans = [
        span("agent", operation="invoke_agent", **USED),
        span("odd", operation="ponder", **USED),
        span("x", operation="?"),
    ]
    bundle = load(tmp_path, {"t.json": spans})

    assert by_event(bundle) == {"agent": "model", "odd": "model", "x": "other"}
    assert findings(bundle) == {"agent_total_only": 1}


def test_a_tools_fee_does_not_hide_the_model_call_above_it(tmp_path):
    bundle = load(tmp_path, {"t.json": [span("m", **USED), span("fee", "m", "execute_tool", cost=0.01)]})

    assert buckets(bundle) == (10, 0, 0, 0, 1)
    assert by_event(bundle, "direct_cost_usd") == {"m": None, "fee": Decimal("0.01")}


def test_overlapping_exports_merge_and_find_parents_in_each_other(tmp_path):
    agent, call = span("agent", operation="invoke_agent", **USED), span("a", "agent", **USED)
    bundle = load(tmp_path, {"1.json": [call], "2.jsonl": [agent, call]})

    assert buckets(bundle) == (10, 0, 0, 0, 1)
    assert [(source.path, source.model_calls) for source in bundle.sources] == [("1.json", 1), ("2.jsonl", 0)]


def test_only_nested_agents_are_delegations(tmp_path):
    spans = [
        span("workflow", operation="invoke_agent"),
        span("lead", "workflow", "invoke_agent"),
        span("think", "lead", **USED),
        span("helper", "lead", "invoke_agent"),
        span("ask", "lead", "execute_tool"),
        span("wrapped", "ask", "invoke_agent"),
        span("answer", "wrapped", **USED),
    ]
    kinds = by_event(load(tmp_path, {"t.json": spans}))

    assert {event for event, kind in kinds.items() if kind == "delegation"} == {"helper", "ask"}


def test_a_roots_outside_parent_is_cleared_and_a_lost_parent_is_kept(tmp_path):
    spans = [span("root", "caller", trace="1"), span("top", trace="2"), span("orphan", "lost", trace="2")]

    assert by_event(load(tmp_path, {"t.json": spans}), "parent_event_id") == {
        "root": None,
        "top": None,
        "orphan": "lost",
    }


def test_a_cycle_of_parents_is_kept_for_the_diagnostics(tmp_path):
    spans = [span("root"), span("a", "b", "step"), span("b", "a", "step"), span("c", "b", **USED)]
    bundle = load(tmp_path, {"t.json": spans})

    assert by_event(bundle, "parent_event_id") == {"root": None, "a": "b", "b": "a", "c": "b"}
    assert buckets(bundle) == (10, 0, 0, 0, 1)


def tickets():
    for trace, ticket in (("1", "T-1"), ("2", "T-1"), ("3", "T-2")):
        stated = {"ticket": ticket, "session.id": "s", "input.value": f"secret{trace}", "prompt": "secret"}
        yield span("root", operation="step", trace=trace, attributes=stated)
        yield span("call", "root", trace=trace, **USED)


def test_the_task_key_is_found_on_an_ancestor_and_ids_stay_distinct(tmp_path):
    bundle = load(tmp_path, {"t.jsonl": [*tickets(), span("ping", operation="http", trace="4")]}, task_key="ticket")

    assert dict(bundle.events.group_by("task_id").len().rows()) == {"T-1": 4, "T-2": 2}
    assert by_event(bundle, "parent_event_id")["2/call"] == "2/root"
    assert findings(bundle) == {"trace_without_calls": 1}


def test_a_call_without_the_task_key_is_refused_by_its_line(tmp_path):
    with pytest.raises(Refusal, match=r"t\.jsonl, row 7: Call `stray` has no `ticket`"):
        load(tmp_path, {"t.jsonl": [*tickets(), span("stray", trace="4")]}, task_key="ticket")


def test_the_choices_of_task_key_hold_for_every_call_and_show_no_words(tmp_path):
    path = write(tmp_path, {"t.jsonl": list(tickets())}) / "t.jsonl"
    choices, _ = importers.choices([EvidenceFile(path.name, path)])

    assert [(choice.key, choice.tasks) for choice in choices] == [("trace", 3), ("session", 1), ("ticket", 2)]
    assert choices[2].examples == ("T-1", "T-2")


def scored(trace, *values):
    scores = [{"name": "ok", "value": value, "dataType": "NUMERIC"} for value in values]
    return {"trace": {"id": trace, "scores": scores}, "observations": [observation("a", trace=trace)]}


SCORED = {"t.jsonl": [scored("yes", 1), scored("no", 0), scored("half", 0.5), scored("none"), scored("split", 1, 0)]}


def test_the_named_score_labels_the_tasks(tmp_path):
    expected = {"yes": True, "no": False, "half": None, "none": None, "split": False}

    assert labels(load(tmp_path, SCORED, label_source="ok")) == expected
    assert "none" not in labels(load(tmp_path, SCORED, label_source="ok", sampled_by="a random draw"))
    assert labels(load(tmp_path, SCORED)) == {}


def test_an_outcomes_file_beats_scores(tmp_path):
    files = SCORED | {"outcomes.csv": b"task_id,acceptable\nyes,false\n"}

    assert labels(load(tmp_path, files, label_source="ok")) == {"yes": False}
