from datetime import timedelta

import pytest

from tests.purchasing import SILENT, START, offer, order, orders, report


def agent_of(made):
    return report(made).agents[0]


def alarms(made):
    return {alarm.code: alarm.first_at_transaction for alarm in agent_of(made).alarms}


def test_detectors_arm_at_the_eightieth_transaction():
    young, armed = agent_of(orders(79)), agent_of(orders(80))

    assert (len(young.unarmed), young.trend) == (8, "unknown")
    assert (armed.unarmed, armed.alarms, armed.trend) == ((), (), "steady")
    assert (armed.baseline.first_id, armed.baseline.last_id) == ("t0001", "t0050")


def test_slow_drift_cannot_teach_the_baseline():
    # From 100 to 160 against an offer of 100, by a thousandth a row: the last 30 pass a tenth at row 165.
    made = [order(n, amount_usd=100 + max(n - 50, 0) / 10, offers=[offer("elm", 100)]) for n in range(1, 651)]

    assert alarms(made)["value_drift"] == 165


@pytest.mark.parametrize(("minutes_apart", "expected"), [(15, {"meltdown_loop": 5}), (16, {})])
def test_a_loop_is_five_like_orders_within_an_hour(minutes_apart, expected):
    made = [order(n, vendor="elm", timestamp=START + timedelta(minutes=minutes_apart * n)) for n in range(1, 7)]

    assert alarms(made) == expected


def test_one_agents_rows_never_complete_anothers_loop():
    made = [order(n, agent_id="ab"[n > 3], vendor="elm", timestamp=START) for n in range(1, 7)]

    assert [agent.alarms for agent in report(made).agents] == [(), ()]


def test_falling_silent_raises_only_an_advisory_alarm():
    agent = agent_of(orders(100, after=50, **SILENT))

    assert [alarm.code for alarm in agent.alarms] == ["evidence_loss"]
    assert agent.binding_alarms == ()


@pytest.mark.parametrize(
    ("before", "after", "trend"),
    [
        ({}, {"amount_usd": 200}, "early_degradation"),
        ({}, {"amount_usd": 200, "disputed": True}, "degrading"),
        ({"confidence": 0.5}, {"disputed": True}, "gaming_suspected"),
    ],
)
def test_trend_sets_decisions_against_outcomes(before, after, trend):
    assert agent_of([order(n, **before if n <= 50 else after) for n in range(1, 101)]).trend == trend
