"""The engine: evidence in, assurance case out. It reads no clock and no network, and knows no Django."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from assurance.collector import collector_paused

if TYPE_CHECKING:
    from assurance.agreement import attest
    from assurance.audit.notes import behind
    from assurance.checks.contract import contract_digest
    from assurance.comparison import baseline_from, compare
    from assurance.evaluation import Assessment, assess, evaluate
    from assurance.reading import load_bundle, save_bundle
    from assurance.scenarios import what_if
    from assurance.sensitivity import break_even

__version__ = "1.0.0"
__all__ = [
    "Assessment",
    "assess",
    "attest",
    "baseline_from",
    "behind",
    "break_even",
    "compare",
    "contract_digest",
    "evaluate",
    "load_bundle",
    "save_bundle",
    "what_if",
]

# Loaded on first use: Polars must not run in a process that has yet to fork.
_MODULES = {
    "Assessment": "evaluation",
    "assess": "evaluation",
    "attest": "agreement",
    "baseline_from": "comparison",
    "behind": "audit.notes",
    "break_even": "sensitivity",
    "compare": "comparison",
    "contract_digest": "checks.contract",
    "evaluate": "evaluation",
    "load_bundle": "reading",
    "save_bundle": "reading",
    "what_if": "scenarios",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    with collector_paused():
        return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)
