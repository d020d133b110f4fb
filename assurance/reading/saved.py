"""A normalised bundle as one file: a zip of Parquet tables and JSON, the same bytes for the same bundle."""

import io
import json
import os
import zipfile
from typing import Any

import polars as pl

from assurance import schema
from assurance.assumptions import Assumptions, Manifest
from assurance.bundle import Bundle
from assurance.case import Note, SourceFile, Value
from assurance.errors import Problem, Refusal
from assurance.reading.files import EvidenceFile, refusing_damage
from assurance.reading.limits import Limits
from assurance.reading.validation import validate

FORMAT_VERSION = 1
INDEX = "countersign-bundle.json"


class Index(Value):
    format_version: int
    manifest: Manifest
    assumptions: Assumptions
    sources: tuple[SourceFile, ...]
    ignored_files: tuple[str, ...]
    findings: tuple[Note, ...]


def save_bundle(bundle: Bundle, path: str | os.PathLike[str]) -> None:
    """Write the bundle so that `load_bundle` reads it back whole."""
    index = Index(
        format_version=FORMAT_VERSION,
        manifest=bundle.manifest,
        assumptions=bundle.assumptions,
        sources=bundle.sources,
        ignored_files=bundle.ignored_files,
        findings=bundle.findings,
    )
    documents = {INDEX: index.model_dump_json()}
    tables = {"events": bundle.events, "outcomes": bundle.outcomes, "edges": bundle.edges}
    if purchases := bundle.purchases:
        documents["mandates.json"] = purchases.mandates.model_dump_json()
        tables |= {"transactions": purchases.transactions, "offers": purchases.offers}
    with zipfile.ZipFile(path, "w") as archive:
        # A bare ZipInfo has a fixed date.
        for name, text in documents.items():
            archive.writestr(zipfile.ZipInfo(name), text)
        for name, table in tables.items():
            # As text, since a category's number depends on what else the process has read.
            portable = table.cast({pl.Categorical: pl.String, pl.Enum: pl.String}).rechunk()
            buffer = io.BytesIO()
            portable.write_parquet(buffer, compression_level=1, statistics=False, row_group_size=250_000)
            archive.writestr(zipfile.ZipInfo(f"{name}.parquet"), buffer.getbuffer())


def is_saved_bundle(file: EvidenceFile) -> bool:
    # The first member's name follows a header of 30 bytes.
    return file.magic.startswith(b"PK\x03\x04") and file.magic.startswith(INDEX.encode(), 30)


def read_saved_bundle(file: EvidenceFile, limits: Limits) -> Bundle:
    with refusing_damage(file.name), zipfile.ZipFile(file.path) as archive:

        def table(name: str, columns: Any) -> pl.DataFrame:
            try:
                scan = pl.scan_parquet(archive.read(f"{name}.parquet"))
                limits.check("max_events", scan.select(pl.len()).collect().item(), file.name)
                return scan.cast(dict(columns)).collect().rechunk()
            except (KeyError, pl.exceptions.PolarsError) as error:
                raise ValueError(name) from error

        content = json.loads(archive.read(INDEX))
        if not isinstance(content, dict) or content.get("format_version") != FORMAT_VERSION:
            message = "This bundle was saved by a later version of Countersign. Upgrade to read it."
            raise Refusal(Problem(message, file.name, code="unreadable_file"))
        index = validate(Index, content, file.name)
        purchases = None
        if "mandates.json" in archive.namelist():
            from assurance.quality import purchases as quality
            from assurance.quality.mandates import Mandates

            purchases = quality.Purchases(
                table("transactions", {**quality.OBSERVATIONS, **quality.CLAIMS}),
                table("offers", quality.OFFERS),
                validate(Mandates, json.loads(archive.read("mandates.json")), file.name),
            )
        return Bundle(
            table("events", schema.EVENTS),
            table("outcomes", schema.OUTCOMES),
            table("edges", schema.EDGES),
            index.manifest,
            index.assumptions,
            purchases,
            index.sources,
            index.ignored_files,
            index.findings,
        )
