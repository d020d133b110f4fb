"""The study's findings as tables of text."""

from dataclasses import dataclass

from assurance.presentation.numbers import number, percent
from assurance.quality.study import findings as bars
from assurance.quality.study.findings import Correlations, Detection, Findings, LeadTime

SIMULATED = "These agents are simulated. The results test the detectors, not the paper's claims about real agents."
UNTESTED = "Untested: H3 and H4 need live agents, H6 needs fine-tuning, and H7 needs human experts."


@dataclass(frozen=True)
class Table:
    title: str
    headers: tuple[str, ...]
    rows: list[tuple[str, ...]]


def of_findings(findings: Findings) -> list[Table]:
    return [_detection(findings), _ranking(findings), _ablation(findings), _hypotheses(findings)]


def of_correlations(h1: Correlations) -> list[Table]:
    title = f"H1, r above {bars.H1_CORRELATION} for {bars.H1_DIMENSIONS} of six dimensions: {_met(h1.meets_bar)}"
    rows = [(name, number(h1.rows[name]), "—" if r is None else f"{r:.2f}") for name, r in h1.r.items()]
    return [Table(title, ("Dimension", "Rows", "Pearson r with the outcome"), list(rows))]


def _detection(findings: Findings) -> Table:
    quiet = findings.false_alarms <= bars.MAX_FALSE_ALARMS
    healthy = ("healthy", f"At most {percent(bars.MAX_FALSE_ALARMS)} raise any alarm", percent(findings.false_alarms))
    faulty = [
        (
            found.kind,
            f"{percent(bars.MIN_DETECTED)} within {found.within_rows} rows",
            percent(found.detected),
            number(found.median_delay_rows),
            _met(found.detected >= bars.MIN_DETECTED),
        )
        for found in findings.detection
    ]
    headers = ("Agents", "Target", "Result", "Median delay, rows", "Status")
    return Table("Detection and false alarms", headers, [(*healthy, "—", _met(quiet)), *faulty])


def _ranking(findings: Findings) -> Table:
    rows = [
        (found.kind, *(f"{area:.2f}" for area in (found.auroc_edqs, found.auroc_breaches, found.auroc_spend_per_hour)))
        for found in findings.detection
    ]
    return Table("AUROC against healthy agents", ("Agents", "Mean EDQS", "Breaches alone", "Spend per hour"), rows)


def _ablation(findings: Findings) -> Table:
    def row(dropped: str, detection: tuple[Detection, ...], lead_time: LeadTime) -> tuple[str, ...]:
        cells = (f"{percent(found.detected)}, {found.auroc_edqs:.2f}" for found in detection)
        return dropped, *cells, f"{percent(lead_time.warned)}, {number(lead_time.median_rows)} rows"

    rows = [row(ablation.dropped, ablation.detection, ablation.lead_time) for ablation in findings.ablations]
    headers = ("Dropped", *(found.kind for found in findings.detection), "Warned before a loop, median lead")
    title = "Without each dimension: share detected, AUROC of mean EDQS"
    return Table(title, headers, [row("nothing", findings.detection, findings.lead_time), *rows])


def _hypotheses(findings: Findings) -> Table:
    early, ever = findings.h2_warned_before_kya, percent(findings.h2_raised_kya_drift)
    return Table(
        "Hypotheses",
        ("Hypothesis", "Figure", "Result"),
        [
            ("H1 Predicts outcomes", "Needs real outcomes: run `countersign study PATH`", "Not tested"),
            (
                "H2 Warns early",
                f"Faulty agents with another alarm before any kya_drift ({ever} ever raise it)",
                f"{percent(early)}; bar of {percent(bars.H2_SHARE)} {_met(early > bars.H2_SHARE)}",
            ),
            (
                "H5 Gaming shows",
                f"Gaming agents that raise divergence within {bars.H5_ROWS} rows",
                percent(findings.h5_gaming_diverged),
            ),
        ],
    )


def _met(holds: bool) -> str:
    return "met" if holds else "not met"
