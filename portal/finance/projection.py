"""From a version's figures and a stated volume to a month's amounts. No I/O."""

from decimal import Decimal
from typing import NamedTuple

import msgspec

from assurance.exact import exactly
from assurance.presentation.numbers import counted

CENT = Decimal("0.01")
MONTHS = 12


class Amounts(NamedTuple):
    """In dollars and cents, so that every table adds up across and down. None is missing, which is not zero."""

    model: Decimal | None = None  # Model and tool calls.
    labour: Decimal | None = None
    risk: Decimal | None = None  # Remediation, incident losses and the reserve.
    shared: Decimal | None = None
    cost: Decimal | None = None
    value: Decimal | None = None
    baseline_cost: Decimal | None = None
    baseline_value: Decimal | None = None
    against_baseline: Decimal | None = None  # Value less cost, less the same for the baseline.

    @exactly
    def over(self, months: int) -> "Amounts":
        return Amounts(*(None if amount is None else amount * months for amount in self))


# The parts of `Version.figures` that are used. A portfolio reads thousands, and these decode several times as fast.
class Metrics(msgspec.Struct):
    tasks: int | None
    unscored_tasks: int | None
    total_value_usd: Decimal | None
    baseline_cost_per_attempt_usd: Decimal | None
    baseline_net_value_per_attempt_usd: Decimal | None


class Costs(msgspec.Struct):
    model_usd: Decimal
    tool_usd: Decimal
    labour_usd: Decimal
    remediation_usd: Decimal
    incident_usd: Decimal
    risk_reserve_usd: Decimal
    shared_usd: Decimal


class Figures(msgspec.Struct):
    metrics: Metrics
    costs: Costs | None


read_figures = msgspec.json.Decoder(Figures).decode


def project(figures: Figures, volume: int, doubt: str) -> tuple[Amounts, list[str]]:
    """A month at this volume, and what its reader must know. `doubt` says why a gain would be unproven."""
    metrics, costs, tasks = figures.metrics, figures.costs, figures.metrics.tasks
    if costs is None or not tasks or metrics.total_value_usd is None:
        return Amounts(), ["The evidence has gaps, so its cost is not known."]

    model = ((costs.model_usd + costs.tool_usd) * volume / tasks).quantize(CENT)
    labour = (costs.labour_usd * volume / tasks).quantize(CENT)
    risk = ((costs.remediation_usd + costs.incident_usd + costs.risk_reserve_usd) * volume / tasks).quantize(CENT)
    shared = (costs.shared_usd * volume / tasks).quantize(CENT)
    cost, value = model + labour + risk + shared, (metrics.total_value_usd * volume / tasks).quantize(CENT)
    notes = [doubt] if doubt else []
    if metrics.unscored_tasks:
        notes.append(f"{counted(metrics.unscored_tasks, 'unscored task')} of {tasks:,} counted as failed.")

    unit_cost, unit_net = metrics.baseline_cost_per_attempt_usd, metrics.baseline_net_value_per_attempt_usd
    if unit_cost is None or unit_net is None:
        return Amounts(model, labour, risk, shared, cost, value), [*notes, "There is no priced baseline."]
    baseline_cost = (unit_cost * volume).quantize(CENT)
    baseline_value = ((unit_net + unit_cost) * volume).quantize(CENT)
    gain = (value - cost) - (baseline_value - baseline_cost)
    # Leaving out a doubtful loss would count in the agent's favour.
    withheld = bool(doubt) and gain > 0
    if withheld:
        notes.append("Its gain over the baseline is unproven, and left out.")
    amounts = (model, labour, risk, shared, cost, value, baseline_cost, baseline_value, None if withheld else gain)
    return Amounts(*amounts), notes
