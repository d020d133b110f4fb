"""`countersign example`: a bundle to try the other commands on."""

import shlex
from datetime import timedelta
from pathlib import Path
from typing import Annotated

import typer

from assurance.errors import Problem, Refusal
from countersign.terminal import today
from portal.demo.examples import Example, dated


def command(example: Example, folder: Annotated[Path, typer.Argument(help="A folder to make.")]) -> None:
    """Write an example bundle, with invented evidence that ends yesterday."""
    try:
        folder.mkdir(parents=True)
        for name, text in dated(example, today() - timedelta(days=1)).items():
            (folder / name).write_text(text, encoding="utf-8")
    except OSError as error:
        raise Refusal(Problem(f"This folder cannot be made: {error.strerror}.", str(folder))) from None
    print(f"Written. Next: countersign evaluate {shlex.quote(str(folder))}")
