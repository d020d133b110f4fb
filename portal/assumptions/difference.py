"""An assumption's values in words, and how two versions of it differ."""

from dataclasses import dataclass
from typing import Any

from pydantic import BaseModel

from portal.assumptions.models import Kind
from portal.assumptions.terms import Term, is_blank
from portal.assumptions.vocabulary import LAYOUTS

Place = tuple[str, Term]  # A group's or a row's title, and a term in it.


@dataclass(frozen=True)
class Change:
    label: str
    before: str
    after: str
    loosened: bool  # It favours the agent, or may.


def facts(kind: Kind, document: BaseModel) -> list[tuple[str, list[tuple[str, str]]]]:
    """Each value that is set, as label and text, under the title of its group or row."""
    found: dict[str, list[tuple[str, str]]] = {}
    for (title, term), value in _values(kind, document).items():
        found.setdefault(title, []).append((term.label, term.written(value)))
    return list(found.items())


def changes(kind: Kind, before: BaseModel | None, after: BaseModel | None) -> list[Change]:
    old, new = _values(kind, before), _values(kind, after)
    groups = {group.title for group in LAYOUTS[kind].groups}
    return [
        Change(
            term.label if title in groups else f"{title}. {term.label}",
            term.written(was),
            term.written(now),
            loosened=before is not None and term.is_loosened(was, now),
        )
        for title, term in {**new, **old}
        if (was := old.get((title, term))) != (now := new.get((title, term)))
    ]


def _values(kind: Kind, document: BaseModel | None) -> dict[Place, Any]:
    layout, content = LAYOUTS[kind], document.model_dump() if document else {}
    values = layout.values(content)
    found = {(group.title, term): values[term.path] for group in layout.groups for term in group.terms}
    for listed in layout.lists:
        for row in listed.read(content):
            title = f"{listed.noun.capitalize()}: {listed.title(row)}"
            found |= {(title, term): row[term.path] for term in listed.terms[listed.keyed_by :]}
    return {place: value for place, value in found.items() if not is_blank(value)}
