"""`countersign study`: test the decision-quality detectors, and the hypotheses that can be tested."""

from datetime import date
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Annotated

import typer

from assurance.errors import Problem, Refusal
from countersign.terminal import AsOf, Format, FormatOption, read_bundle, today, working

if TYPE_CHECKING:
    import polars as pl

    from assurance.quality.study.findings import Findings
    from assurance.quality.study.tables import Table


def command(
    paths: Annotated[
        list[Path] | None,
        typer.Argument(metavar="[PATH...]", help="Transactions with an outcome column: test H1 on them instead."),
    ] = None,
    seed: Annotated[int, typer.Option(min=0, help="The same seed gives the same agents.")] = 2026,
    agents: Annotated[int, typer.Option(min=1, max=1_000, help="Agents of each kind.")] = 100,
    rows: Annotated[int, typer.Option(min=350, max=2_000, help="Transactions by each agent.")] = 400,
    keep: Annotated[
        Path | None, typer.Option(metavar="FOLDER", help="A new folder for the bundle and each agent's kind and onset.")
    ] = None,
    as_of: AsOf = None,
    output: FormatOption = Format.TEXT,
) -> None:
    """Simulate healthy and faulty purchasing agents, and report how well decision quality tells them apart."""
    from assurance.quality.study import findings, tables

    if paths:
        correlations = findings.correlate(_scored(paths, as_of or today()))
        as_json, shown, notes = correlations.model_dump_json(indent=2), tables.of_correlations(correlations), []
    else:
        with TemporaryDirectory() as scratch:
            found = _study(keep or Path(scratch, "study"), agents, rows, seed)
        run = f"Seed {seed}: {agents:,} agents of each kind, with {rows:,} transactions each."
        as_json, shown = found.model_dump_json(indent=2), tables.of_findings(found)
        notes = [run, tables.SIMULATED, tables.UNTESTED]
    if output == Format.JSON:
        print(as_json)
    else:
        _print(shown, notes, output)


def _study(folder: Path, agents: int, rows: int, seed: int) -> "Findings":
    from assurance.quality.study.behaviour import KINDS
    from assurance.quality.study.findings import examine
    from assurance.quality.study.simulator import LAST_DAY, simulate

    try:
        folder.mkdir(parents=True)
    except OSError as error:
        raise Refusal(Problem(f"{error.strerror}. Give --keep a new folder.", str(folder))) from None
    with working("Simulating"):
        simulation = simulate({f"agent-{n + 1}": kind for n, kind in enumerate(KINDS * agents)}, rows, seed)
        simulation.write(folder / "bundle")
        simulation.truth.write_csv(folder / "agents.csv")
    return examine(_scored([folder / "bundle"], LAST_DAY), simulation.truth)


def _scored(paths: list[Path], as_of: date) -> "pl.DataFrame":
    from assurance.quality.scoring import score_transactions

    purchases = read_bundle(paths).purchases
    if purchases is None:
        raise Refusal(Problem("These files hold no transactions. Add transactions.csv."))
    return score_transactions(purchases, as_of)


def _print(tables: "list[Table]", notes: list[str], output: Format) -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Table

    markdown = output == Format.MARKDOWN
    # A Markdown table cannot wrap its cells.
    console = Console(width=1_000 if markdown else None, highlight=False)
    for table in tables:
        console.print(f"### {table.title}" if markdown else f"[bold]{table.title}")
        grid = Table(*table.headers, box=box.MARKDOWN if markdown else box.SIMPLE_HEAD)
        for row in table.rows:
            grid.add_row(*row)
        console.print(grid)
    for note in notes:
        console.print(note)
