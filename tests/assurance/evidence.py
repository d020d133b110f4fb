"""A small bundle that earns SCALE, with figures that can be worked out by hand.

Each of 40 tasks has a model call ($0.02) and a tool call ($0.005). The first 36 are acceptable and worth $8; the last
four each took a person 6 minutes ($6).
"""

import csv
import json
from datetime import date
from pathlib import Path
from tempfile import TemporaryDirectory

import assurance

AS_OF = date(2026, 7, 25)
TIME = "2026-07-10T09:00:00Z"
DOCUMENTS = ("manifest", "rates", "baseline", "allocation", "policy", "attestations")


class Evidence:
    def __init__(self, tasks=40, acceptable=36):
        self.events, self.outcomes, self.edges = [], [], []
        for number in range(tasks):
            task, good = f"t{number:02}", number < acceptable
            self.event(task, "a", model="atlas", input_tokens=1000, output_tokens=100)
            self.event(task, "b", "tool", name="search")
            self.outcomes.append(
                {
                    "task_id": task,
                    "acceptable": good,
                    "business_value_usd": 8,
                    "human_minutes": 0 if good else 6,
                    "remediation_cost_usd": 0,
                    "incident_loss_usd": 0,
                }
            )
        self.manifest = {"window": {"start": "2026-07-01", "end": "2026-07-20"}, "label_source": "judge"}
        self.rates = {
            "models": {"atlas": {"input_per_million_usd": 10, "output_per_million_usd": 100}},
            "tools": {"search": "0.005"},
        }
        self.baseline = {"cost_per_attempt_usd": 5, "acceptable_rate": "0.8", "value_per_acceptable_outcome_usd": 8}
        self.allocation = {"human_hourly_cost_usd": 60, "sources": {"labor": "Rate table", "risk": "Ledger"}}
        self.policy = {
            "min_acceptable_rate": "0.8",
            "max_cost_per_acceptable_outcome_usd": 2,
            "max_p95_task_cost_usd": 10,
            "max_trace_cost_per_task_usd": 1,
            "max_calls_per_task": 8,
        }
        self.judge = {
            "method": "cohens-kappa",
            "agreement": "0.7",
            "sample_size": 100,
            "reference": "Adjudicated sample",
            "measured_at": "2026-07-01",
        }
        self.attestations = {"judge": self.judge}

    def event(self, task, event, kind="model", **cells):
        self.events.append({"task_id": task, "event_id": event, "timestamp": TIME, "event_type": kind, **cells})
        return self

    def column(self, name, cell):
        """Set a column of the outcomes from each task's number."""
        for number, outcome in enumerate(self.outcomes):
            outcome[name] = cell(number)
        return self

    def write(self, folder):
        for name, rows in (("traces", self.events), ("outcomes", self.outcomes), ("edges", self.edges)):
            write_table(folder / f"{name}.csv", rows)
        for name in DOCUMENTS:
            if (document := getattr(self, name)) is not None:
                (folder / f"{name}.json").write_text(json.dumps(document))
        return folder

    def bundle(self):
        with TemporaryDirectory() as folder:
            return assurance.load_bundle(self.write(Path(folder)))

    def assess(self, as_of=AS_OF):
        return assurance.assess(self.bundle(), as_of)

    def case(self, as_of=AS_OF):
        return self.assess(as_of).case


def write_table(path, rows):
    if rows:
        with path.open("w", newline="", encoding="utf-8") as file:
            writer = csv.DictWriter(file, list({key: None for row in rows for key in row}))
            writer.writeheader()
            writer.writerows(rows)
    return path


def varied(draw):
    """Evidence that lies near its limits, so that seeds give every verdict."""
    evidence = Evidence(acceptable=draw.randint(29, 40))
    for event in evidence.events[::2]:
        event |= {"input_tokens": draw.randint(1, 40_000), "output_tokens": draw.randint(1, 4_000)}
    evidence.column("business_value_usd", lambda _: draw.randint(100, 900) / 100)
    evidence.column("human_minutes", lambda _: draw.choice([0, 0, 0, 0, 1, 3, 7]))
    evidence.column("incident_loss_usd", lambda _: draw.choice([0] * 15 + [4]))
    evidence.baseline["human_minutes_per_attempt"] = draw.choice([0, 1])
    evidence.baseline["cost_per_attempt_usd"] = draw.choice([3, 4, 5])
    evidence.policy["max_cost_per_acceptable_outcome_usd"] = 3
    evidence.allocation["risk_reserve_per_task_usd"] = draw.choice([0, "0.05"])
    return evidence


def codes(notes):
    return [note.code for note in notes]


def only(notes, code):
    (note,) = (note for note in notes if note.code == code)
    return note


def unpassed(case):
    return {gate.id.removeprefix("gate."): gate.status.value for gate in case.gates if gate.status != "pass"}
