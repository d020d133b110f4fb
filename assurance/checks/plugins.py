"""Checks that other packages add through the entry-point group `countersign.checks`."""

import sys
import sysconfig
from dataclasses import dataclass
from functools import cache
from importlib.metadata import EntryPoint, entry_points
from pathlib import Path
from pkgutil import iter_modules

from assurance.checks.check import Check
from assurance.checks.facts import Facts
from assurance.checks.judgement import Judgement
from assurance.verdict import Verdict

GROUP = "countersign.checks"


@dataclass(frozen=True)
class Plugin:
    check: Check
    module: str
    packages: frozenset[str] = frozenset()  # The top-level names of its project.


@cache
def installed() -> tuple[Plugin, ...]:
    """In order of id, since the order of installation differs between machines."""
    return tuple(sorted(map(_load, entry_points(group=GROUP)), key=lambda plugin: plugin.check.id))


def _load(entry: EntryPoint) -> Plugin:
    try:
        check = entry.load()
        if not isinstance(check, Check):
            raise TypeError(f"{entry.value} is not a Check")
    except Exception as error:
        return Plugin(_unloadable(entry.name, error), entry.module)
    return Plugin(check, entry.module, _packages(entry))


def _unloadable(name: str, error: Exception) -> Check:
    """A check that cannot be loaded stays in the contract as a broken one. Dropping it would switch a limit off."""

    def judge(facts: Facts) -> Judgement:
        raise error.with_traceback(None)

    return Check(id=name, version="unknown", title=name, fails_to=Verdict.STOP, judge=judge, canaries=(Facts(),))


def _packages(entry: EntryPoint) -> frozenset[str]:
    top = entry.module.partition(".")[0]
    names = {file.parts[0].removesuffix(".py") for file in (entry.dist and entry.dist.files) or ()}
    # An editable install lists no source files, so its project is whatever lies beside it.
    if top not in names and (file := getattr(sys.modules[top], "__file__", None)):
        folder = Path(file).parents[1 if Path(file).stem == "__init__" else 0]
        if folder != Path(sysconfig.get_path("purelib")):
            names |= {module.name for module in iter_modules([str(folder)])}
    return frozenset({top, *filter(str.isidentifier, names)})
