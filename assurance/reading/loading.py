"""Users' files in, a Bundle out."""

import os
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any

import polars as pl

from assurance import schema
from assurance.assumptions import Assumptions, Manifest
from assurance.bundle import Bundle
from assurance.case import Note, SourceFile
from assurance.errors import Problem, Problems, Refusal, quoted
from assurance.reading import vocabulary
from assurance.reading.assertions import Stated, laid_over, read_parts
from assurance.reading.columns import FILE, ROW
from assurance.reading.events import merge_events, read_events
from assurance.reading.files import EvidenceFile
from assurance.reading.limits import Limits
from assurance.reading.outcomes import read_edges, read_outcomes, without
from assurance.reading.roles import Roles, is_export, is_prose
from assurance.reading.saved import INDEX, is_saved_bundle, read_saved_bundle
from assurance.reading.tables import RawTable
from assurance.reading.unpacking import Unpacker

if TYPE_CHECKING:
    from assurance.quality.purchases import Purchases

Progress = Callable[[str, int, int], None]

OFFICE_MARKS = {"[Content_Types].xml", "mimetype", "xl/workbook.xml"}


def load_bundle(
    *paths: str | os.PathLike[str],
    limits: Limits | None = None,
    column_map: Mapping[str, str] | None = None,
    left_out: Collection[str] = (),
    manifest: Mapping[str, Any] | None = None,
    overrides: Mapping[str, Any] | None = None,
    progress: Progress | None = None,
) -> Bundle:
    """Read folders, files and zips as one bundle, or one file that `save_bundle` wrote.

    A part that is missing is left for evaluation to report. Input that cannot be read raises a Refusal with every
    problem found.

    `limits` defaults to those of the environment. `column_map` gives our name for a header, or "" to leave it out.
    `left_out` names files, even inside a zip, that are listed as ignored and not read.
    `manifest` is laid over the bundle's own, and `overrides`, with keys such as `policy.min_tasks`, over any document.
    `progress` is called with a stage, the work done and the total.
    """
    changes = _changes(manifest or {}, overrides or {})
    with opened(*paths, limits=limits, column_map=column_map, left_out=left_out, progress=progress) as reading:
        if len(reading.files) == 1 and is_saved_bundle(reading.files[0]):
            return _changed(read_saved_bundle(reading.files[0], reading.limits), changes)
        reading.recognise()
        return reading.bundle(changes)


@contextmanager
def opened(
    *paths: str | os.PathLike[str],
    limits: Limits | None = None,
    column_map: Mapping[str, str] | None = None,
    left_out: Collection[str] = (),
    progress: Progress | None = None,
) -> Iterator["Reading"]:
    """The files, unpacked for as long as this lasts."""
    limits = limits or Limits.from_environment()
    progress = progress or (lambda stage, done, total: None)
    with TemporaryDirectory(prefix="countersign-") as scratch:
        progress("Opening files", 0, 1)
        unpacker = Unpacker(Path(scratch), limits, _stays_whole)
        unpacker.unpack(paths)
        roles = Roles(limits, {schema.header_key(theirs): ours for theirs, ours in (column_map or {}).items()})
        roles.ignored += unpacker.ignored + [file.name for file in unpacker.files if file.name in left_out]
        yield Reading([file for file in unpacker.files if file.name not in left_out], roles, progress)


def _stays_whole(file: EvidenceFile, members: list[str]) -> bool:
    return is_prose(file) or INDEX in members or not OFFICE_MARKS.isdisjoint(members) or is_export(file)


def with_overrides(bundle: Bundle, overrides: Mapping[str, Any]) -> Bundle:
    return _changed(bundle, _changes({}, overrides))


def _changes(manifest: Mapping[str, Any], overrides: Mapping[str, Any]) -> dict[str, dict[str, Any]]:
    changes: dict[str, dict[str, Any]] = {"manifest": dict(manifest)} if manifest else {}
    for path, value in overrides.items():
        role, _, key = path.partition(".")
        if not key or role not in ("manifest", *Assumptions.model_fields):
            message = f"{quoted(path)} is not a document and one of its keys, such as `policy.min_tasks`."
            raise Refusal(Problem(message, code="unknown_key"))
        changes.setdefault(role, {})[key] = value
    return changes


def _changed(bundle: Bundle, changes: Mapping[str, Mapping[str, Any]]) -> Bundle:
    parts = {"manifest": bundle.manifest, **dict(bundle.assumptions)}
    parts |= {role: laid_over(parts[role], role, keys, role) for role, keys in changes.items()}
    return replace(bundle, manifest=parts.pop("manifest"), assumptions=Assumptions(**parts))


class Reading:
    """One bundle being read. Each step goes on past another's problems, so that all are refused together."""

    def __init__(self, files: list[EvidenceFile], roles: Roles, progress: Progress) -> None:
        self.files, self.roles, self.limits, self.progress = files, roles, roles.limits, progress
        self.problems = Problems()
        self.sources: list[SourceFile] = []
        self.findings: list[Note] = []
        self.events: list[pl.DataFrame] = []
        self.event_files: list[str | None] = []
        self.edges = [schema.EDGES.to_frame()]
        self.outcomes = schema.OUTCOMES.to_frame()
        self.parts: dict[str, Any] = {}

    def recognise(self) -> None:
        """Give each file its role, and read the documents."""
        self.roles.assign_all(self.files, partial(self.progress, "Recognising files"), self.problems)
        self._read_documents()

    def bundle(self, changes: Mapping[str, Mapping[str, Any]]) -> Bundle:
        with self.problems.gathered():
            if keys := changes.get("manifest"):
                self.parts["manifest"] = laid_over(self.parts.get("manifest"), "manifest", keys, "manifest")
        events, purchases = schema.EVENTS.to_frame(), None
        for step in (self._import_traces, self._read_traces, self._read_outcomes, self._read_edges):
            with self.problems.gathered():
                step()
        with self.problems.gathered():
            self.progress("Ordering events", 0, 1)
            self.limits.check("max_events", sum(part.height for part in self.events))
            events, findings = merge_events(self.events, self.event_files)
            self.findings += findings
        with self.problems.gathered():
            purchases = self._read_purchases()
        self.problems.refuse_any()
        bundle = Bundle(
            events=events,
            outcomes=self.outcomes,
            edges=pl.concat(self.edges).unique().sort(schema.EDGES.names()),
            manifest=self.parts.get("manifest") or Manifest(),
            assumptions=Assumptions(**{role: self.parts.get(role) for role in Assumptions.model_fields}),
            purchases=purchases,
            sources=tuple(sorted(self.sources, key=lambda source: source.path)),
            ignored_files=tuple(sorted(self.roles.ignored)),
            findings=tuple(self.findings),
        )
        return _changed(bundle, changes)

    def _read_documents(self) -> None:
        stated: dict[str, list[Stated]] = defaultdict(list)
        for role, documents in self.roles.documents.items():
            for file, content in documents:
                stated[role].append((file.name, content))
                self.sources.append(
                    SourceFile(path=file.name, role=role, format="JSON" if file.looks_like_json else "YAML")
                )
        self.parts = read_parts(stated, self.problems)

    def _import_traces(self) -> None:
        if not self.roles.exports:
            return
        from assurance.importers import import_traces

        self.progress("Importing traces", 0, len(self.roles.exports))
        manifest = self.parts.get("manifest") or Manifest()
        imported = import_traces(self.roles.exports, manifest, self.limits)
        place = {FILE: pl.lit(0, pl.UInt32), ROW: pl.lit(None, pl.UInt32)}
        self._add_events(imported.events.select(schema.EVENTS.names()).with_columns(**place), [None])
        self.edges.append(imported.edges)
        self.sources += imported.sources
        self.findings += imported.findings
        if imported.scores is not None and not self.roles.has_outcomes:
            self.outcomes = imported.scores.sort("task_id")
            if imported.label_source and not manifest.label_source:
                self.parts["manifest"] = manifest.model_copy(update={"label_source": imported.label_source})
        embedded: dict[str, list[Stated]] = defaultdict(list)
        for document in imported.embedded:
            if document.role != "outcomes" and document.role not in self.roles.documents:
                embedded[document.role].append((document.file, document.content))
        parts = read_parts(embedded, self.problems)
        if "allocation" in parts and (own := self.parts.get("allocation")) and own.human_hourly_cost_usd is None:
            self.parts["allocation"] = own.model_copy(update=parts["allocation"].model_dump(exclude_unset=True))
        self.parts = parts | self.parts

    def _add_events(self, events: pl.DataFrame, files: list[str | None]) -> None:
        self.events.append(events.with_columns(pl.col(FILE) + len(self.event_files)) if self.event_files else events)
        self.event_files += files

    def _events_of(self, raws: list[RawTable], *, summaries: bool) -> tuple[pl.DataFrame, list[SourceFile]]:
        return read_events(raws, self.limits, partial(self.progress, "Reading events"), summaries=summaries)

    def _read_traces(self) -> None:
        tables = self.roles.tables
        if raws := tables["traces"] + [
            without(raw, vocabulary.OUTCOME_COLUMNS[1:]) for raw in tables["labelled traces"]
        ]:
            events, sources = self._events_of(raws, summaries=False)
            self._add_events(events, [raw.file for raw in raws])
            self.sources += sources

    def _read_outcomes(self) -> None:
        tables = self.roles.tables
        raws = tables["outcomes"] + [_only_outcomes(raw) for raw in tables["labelled traces"]]
        if summaries := tables["summaries"] + tables["totals"]:
            self._read_summaries(summaries)
        measures = [column for column in vocabulary.SUMMARY_COLUMNS[1:] if column.kind is not vocabulary.Kind.CATEGORY]
        raws += [without(raw, measures) for raw in tables["summaries"]]
        if raws:
            self.progress("Reading outcomes", 0, 1)
            self.outcomes, sources = read_outcomes(raws, self.limits)
            listed = {source.path for source in self.sources}
            self.sources += [source for source in sources if source.path not in listed]

    def _read_summaries(self, raws: list[RawTable]) -> None:
        events, sources = self._events_of(raws, summaries=True)
        if self.events:
            traced = pl.concat([part["task_id"].unique() for part in self.events])
            is_traced = events["task_id"].is_in(traced.implode())
            if is_traced.any():
                self.findings.append(_cost_given_twice(int(is_traced.sum())))
                events = events.filter(~is_traced)
        self._add_events(events, [raw.file for raw in raws])
        # What the events leave unused, the outcomes keep.
        labelled = {raw.file for raw in self.roles.tables["summaries"]}
        self.sources += [
            source.model_copy(update={"unused_columns": ()}) if source.path in labelled else source
            for source in sources
        ]

    def _read_edges(self) -> None:
        if raws := self.roles.tables["edges"]:
            edges, sources = read_edges(raws, self.limits)
            self.edges.append(edges)
            self.sources += sources

    def _read_purchases(self) -> "Purchases | None":
        tables = {role: self.roles.tables[role] for role in vocabulary.PURCHASE_MARKS}
        if not any(tables.values()) and "mandates" not in self.parts:
            return None
        from assurance.quality.files import read_purchases

        self.progress("Reading purchases", 0, 1)
        purchases, sources = read_purchases(tables, self.parts.get("mandates"), self.limits)
        self.sources += sources
        return purchases


def _only_outcomes(raw: RawTable) -> RawTable:
    keys = {key for column in vocabulary.OUTCOME_COLUMNS for key in column.keys}
    return replace(raw, headers=tuple(header if schema.header_key(header) in keys else "" for header in raw.headers))


def _cost_given_twice(tasks: int) -> Note:
    return Note(
        code="summary_cost_unused",
        message=f"Tasks that have both traces and a cost in the outcomes were priced from their traces: {tasks:,}.",
        fix="If that cost is something else, put it in `remediation_cost_usd` or `incident_loss_usd`.",
        fix_in="outcomes",
        count=tasks,
    )
