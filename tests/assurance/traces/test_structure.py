import random
from decimal import Decimal

import numpy as np
import pytest
from scipy.sparse.csgraph import connected_components

from assurance.traces.delegation import TREE_DEPTH
from tests.assurance.evidence import Evidence, codes, only

NODES = 25


def ancestry(node, parents):
    line = []
    while node is not None and node not in line:
        line.append(node)
        node = parents[node]
    return line


@pytest.mark.parametrize("seed", range(8))
def test_closure_and_cycles_agree_with_a_plain_walk_of_random_graphs(seed):
    draw, evidence = random.Random(seed), Evidence()
    evidence.manifest["declared_delegations"] = ["known"]
    delegated = undeclared = cycles = 0
    for task in ("t00", "t01", "t02"):
        parents = [draw.choice([None, *range(NODES)]) for _ in range(NODES)]
        names = [draw.choice([None, None, None, "known", "known", "unknown"]) for _ in range(NODES)]
        links = np.zeros((NODES, NODES))
        for node, parent in enumerate(parents):
            kind, parent_id = "delegation" if names[node] else "step", "" if parent is None else f"n{parent}"
            evidence.event(
                task, f"n{node}", kind, name=names[node], parent_event_id=parent_id, direct_cost_usd=node + 1
            )
            above = {names[one] for one in ancestry(node, parents)}
            delegated += (node + 1) * (above != {None})
            undeclared += (node + 1) * ("unknown" in above)
            if parent is not None:
                links[parent, node] = 1
        for _ in range(draw.choice([0, 8])):
            source, target = draw.randrange(NODES), draw.randrange(NODES)
            evidence.edges.append({"task_id": task, "from_event_id": f"n{source}", "to_event_id": f"n{target}"})
            links[source, target] = 1
        count, groups = connected_components(links, connection="strong")
        cycles += sum(links[np.ix_(groups == group, groups == group)].any() for group in range(count))
    case = evidence.case()

    assert (case.delegation.delegated_usd, case.delegation.undeclared_usd) == (delegated, undeclared)
    assert sum(note.count for note in case.findings if note.code == "directed_cycle") == cycles


def test_the_tree_shows_where_undeclared_spend_went():
    evidence = Evidence().event("t00", "c", "delegation", name="planner")
    evidence.event("t00", "d", parent_event_id="c", direct_cost_usd="0.3")
    evidence.event("t00", "e", "delegation", name="scraper", parent_event_id="d")
    evidence.event("t00", "f", parent_event_id="e", direct_cost_usd="0.1")
    evidence.manifest["declared_delegations"] = ["planner"]
    case = evidence.case()

    assert case.delegation.closure == Decimal("0.75")
    assert [(one.path, one.calls, str(one.cost_usd), one.declared) for one in case.delegation.tree] == [
        (("planner",), 1, "0.4", True),
        (("planner", "scraper"), 1, "0.1", False),
    ]
    assert [place.event_id for place in only(case.grounds, "undeclared_delegation").examples] == ["e"]


def test_spend_a_thousand_delegations_deep_is_counted_and_the_tree_stays_small():
    evidence = Evidence()
    for depth in range(1000):
        name, parent = "stranger" if depth == 998 else "helper", f"d{depth - 1}" if depth else ""
        evidence.event("t00", f"d{depth}", "delegation", name=name, parent_event_id=parent, direct_cost_usd=1)
    evidence.manifest["declared_delegations"] = ["helper"]
    spend = evidence.case().delegation

    assert (spend.closure, len(spend.tree)) == (Decimal("0.998"), TREE_DEPTH)
    assert (spend.tree[0].cost_usd, spend.tree[-1].undeclared_usd) == (1000, 2)


def test_a_parent_in_another_task_is_missing():
    case = Evidence().event("t00", "c", "step").event("t01", "d", "step", parent_event_id="c").case()
    assert codes(case.grounds) == ["missing_parent"]


@pytest.mark.parametrize(
    ("arguments", "runs"),
    [
        (['{"q": 1}', '{"q": 2}', '{"q": 3}', '{"q": 4}'], 1),
        (['{"q": 1}', '{"q": "two"}', '{"q": 3}', '{"q": 4}'], 0),
        (["{}"] * 3 + ["[]"] * 3, 2),
    ],
)
def test_runs_of_one_tool_are_counted_in_order_of_time(arguments, runs):
    evidence = Evidence()
    evidence.policy["max_calls_per_task"] = 99
    for position, text in enumerate(arguments):
        event, time = f"r{position * 5 % 7}", f"2026-07-11T09:00:0{position}Z"
        evidence.event("t00", event, "tool", name="search", arguments=text, timestamp=time)
        evidence.event("t00", f"{event}m", direct_cost_usd="0.01", timestamp=time)
    case = evidence.case()

    assert (case.verdict, sum(note.count for note in case.findings)) == ("SCALE", runs)
