"""The `countersign` command."""

import atexit
import gc
import pkgutil
import sys
from importlib import import_module

import typer

from assurance.errors import Refusal
from countersign import commands

REFUSED = 2


def build_app(wanted: str | None = None) -> typer.Typer:
    """Import only the wanted command, so that `evaluate` never pays for the portal."""
    app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
    app.callback(help="Has this AI agent earned the right to scale, and until when?")(lambda: None)
    modules = {module.name.replace("_", "-"): module.name for module in pkgutil.iter_modules(commands.__path__)}
    for name in [wanted] if wanted in modules else modules:
        app.command(name)(import_module(f"{commands.__name__}.{modules[name]}").command)
    return app


def main() -> None:
    # Searching freshly imported modules for garbage, then again at exit, is a fifth of a short command's time.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    try:
        build_app(sys.argv[1] if len(sys.argv) > 1 else None)(prog_name="countersign")
    except Refusal as refusal:
        print(refusal, file=sys.stderr)
        sys.exit(REFUSED)
