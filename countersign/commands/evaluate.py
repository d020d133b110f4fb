"""`countersign evaluate`: evidence in, assurance case out."""

from typing import Annotated

import typer

from assurance import evaluate
from assurance.verdict import Verdict
from countersign.terminal import AsOf, Format, FormatOption, Paths, Settings, print_case, read_bundle, today, working

CI_STATUS = {Verdict.SCALE: 0, Verdict.INCOMPLETE: 2, Verdict.ASSIST: 3, Verdict.STOP: 4}


def command(
    paths: Paths,
    as_of: AsOf = None,
    settings: Settings = None,
    output: FormatOption = Format.TEXT,
    ci: Annotated[bool, typer.Option("--ci", help="Exit 2 for INCOMPLETE, 3 for ASSIST and 4 for STOP.")] = False,
) -> None:
    """Evaluate an agent's evidence and print the verdict, with its reasons."""
    bundle = read_bundle(paths, settings)
    with working(f"Evaluating {bundle.events.height:,} events"):
        case = evaluate(bundle, as_of=as_of or today())
    print_case(case, output, settings)
    raise typer.Exit(CI_STATUS[case.verdict] if ci else 0)
