"""The assurance case: everything that evaluation concludes, as one JSON-ready value."""

from datetime import date
from decimal import Decimal
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

from assurance.assumptions import Assumptions, Manifest, Window
from assurance.quality.report import DecisionQuality
from assurance.verdict import GateStatus, Verdict

Unit = Literal["usd", "share", "count", "number"]


class Value(BaseModel):
    model_config = ConfigDict(frozen=True, defer_build=True)


class Place(Value):
    task_id: str
    event_id: str | None = None


class Note(Value):
    """A gap, a ground or a finding."""

    code: str
    message: str  # What is wrong, and where.
    fix: str = ""
    # The part of the bundle to change: a field of Assumptions, "manifest", "traces" or "outcomes".
    fix_in: str | None = None
    count: int = 1
    examples: tuple[Place, ...] = ()
    doubts_cost_or_date: bool = False


class SourceFile(Value):
    """What was read from one file."""

    path: str
    role: str
    format: str
    rows: int = 0
    tasks: int = 0
    model_calls: int = 0
    tokens: int = 0
    stated_cost_usd: Decimal | None = None
    # The totals that the file itself claims, where it has any.
    claimed_tokens: int | None = None
    claimed_cost_usd: Decimal | None = None
    unused_columns: tuple[str, ...] = ()


class Comparison(Value):
    subject: str
    unit: Unit
    bound: Literal["at_least", "at_most"]
    limit: Decimal
    worst: Decimal | None
    best: Decimal | None


class GateResult(Value):
    id: str
    title: str
    status: GateStatus
    fails_to: Verdict
    message: str
    comparisons: tuple[Comparison, ...] = ()


class Metrics(Value):
    tasks: int | None = None
    acceptable_tasks: int | None = None
    unscored_tasks: int | None = None
    population_tasks: int | None = None
    acceptable_rate: Decimal | None = None
    trace_cost_usd: Decimal | None = None
    total_cost_usd: Decimal | None = None
    total_value_usd: Decimal | None = None
    human_minutes: Decimal | None = None
    cost_per_acceptable_outcome_usd: Decimal | None = None
    p95_task_cost_usd: Decimal | None = None
    max_trace_cost_per_task_usd: Decimal | None = None
    max_calls_per_task: int | None = None
    expected_net_value_per_attempt_usd: Decimal | None = None
    baseline_cost_per_attempt_usd: Decimal | None = None
    baseline_cost_per_acceptable_usd: Decimal | None = None
    baseline_net_value_per_attempt_usd: Decimal | None = None
    incremental_net_value_vs_baseline_usd: Decimal | None = None


class Costs(Value):
    """`total_cost_usd` by component."""

    model_usd: Decimal
    tool_usd: Decimal
    labour_usd: Decimal
    remediation_usd: Decimal
    incident_usd: Decimal
    risk_reserve_usd: Decimal
    shared_usd: Decimal


class Interval(Value):
    low: Decimal | None
    high: Decimal | None
    method: str


class Segment(Value):
    column: str
    value: str | None
    metrics: Metrics
    failing_gates: tuple[str, ...] = ()


class ModelUsage(Value):
    model: str | None
    calls: int
    tokens: int
    cost_usd: Decimal | None


class Usage(Value):
    tasks: int = 0
    events: int = 0
    model_calls: int = 0
    tool_calls: int = 0
    input_tokens: int = 0
    cache_read_tokens: int = 0
    cache_write_tokens: int = 0
    output_tokens: int = 0
    stated_cost_usd: Decimal | None = None
    models: tuple[ModelUsage, ...] = ()


class Delegate(Value):
    """The delegations that share one path of names from the top of their task."""

    path: tuple[str, ...]
    calls: int
    cost_usd: Decimal
    declared: bool


class Delegation(Value):
    closure: Decimal | None = Decimal(1)
    delegated_usd: Decimal = Decimal(0)
    undeclared_usd: Decimal = Decimal(0)
    tree: tuple[Delegate, ...] = ()


class Reconciliation(Value):
    billed_usd: Decimal
    trace_cost_usd: Decimal
    matches: bool


class CostBand(Value):
    from_usd: Decimal
    to_usd: Decimal
    tasks: int


class Day(Value):
    day: date
    tasks: int
    acceptable_tasks: int


class Case(Value):
    format_version: int = 1
    engine_version: str
    as_of: date
    verdict: Verdict
    economic_verdict: Verdict
    expires_on: date | None
    expiry_reason: str | None = None  # Which limit binds, as a phrase.
    evidence_period: Window | None = None
    evidence_digest: str
    contract_digest: str
    gaps: tuple[Note, ...] = ()
    grounds: tuple[Note, ...] = ()
    findings: tuple[Note, ...] = ()
    gates: tuple[GateResult, ...] = ()
    metrics: Metrics  # The worst case.
    best_case: Metrics | None = None  # Only where it differs.
    intervals: dict[str, Interval] = {}  # By the name of the metric.
    costs: Costs | None = None
    segments: tuple[Segment, ...] = ()
    usage: Usage
    delegation: Delegation
    reconciliation: Reconciliation | None = None
    cost_distribution: tuple[CostBand, ...] = ()
    timeline: tuple[Day, ...] = ()
    decision_quality: DecisionQuality = Field(default_factory=DecisionQuality)
    manifest: Manifest
    assumptions: Assumptions
    sources: tuple[SourceFile, ...] = ()
    ignored_files: tuple[str, ...] = ()
