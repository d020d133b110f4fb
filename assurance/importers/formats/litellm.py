"""The LiteLLM proxy's spend logs: one row a call."""

import csv
import io
from collections.abc import Iterator
from typing import Any

import msgspec
from msgspec import Raw, Struct

from assurance.importers.recognition import is_json
from assurance.importers.source import Source, Unreadable, as_object
from assurance.importers.spans import Span, Time
from assurance.importers.usage import Counts, add_count, counts_in, stated_cost, usage_of

Number = int | float | str | None
FIELDS = ("request_id", "session_id", "user", "end_user", "team_id", "agent_id")


class Metadata(Struct, gc=False):
    usage_object: dict[str, Any] | None = None
    additional_usage_values: dict[str, Any] | None = None
    status: str | None = None


class Row(Struct, gc=False):
    request_id: str | None = None
    call_type: str | None = None
    session_id: str | int | None = None
    startTime: Time = None
    model: str | None = None
    spend: Number = None
    prompt_tokens: Number = None
    completion_tokens: Number = None
    total_tokens: Number = None
    cache_hit: str | bool | None = None
    status: str | None = None
    metadata: Raw = Raw(b"null")
    mcp_namespaced_tool_name: str | None = None
    user: str | int | None = None
    end_user: str | int | None = None
    team_id: str | None = None
    agent_id: str | None = None
    data: "list[Row] | None" = None  # A page of the API.


METADATA = msgspec.json.Decoder(Metadata | str | None)


def read(source: Source) -> Iterator[Span]:
    for record in source.records(Row) if is_json(source.file.head()) else _table_rows(source):
        for row in [record] if record.data is None else record.data:
            yield _span(source, row)


def _table_rows(source: Source) -> Iterator[Row]:
    for number, cells in enumerate(csv.DictReader(io.StringIO(source.file.utf8().decode())), 2):
        source.place = (source, None, number)
        yield msgspec.convert(
            {k: v for k, v in cells.items() if v} | {"metadata": Raw(cells.get("metadata") or "null")}, Row
        )


def _span(source: Source, row: Row) -> Span:
    if not row.request_id:
        raise Unreadable("A row has no `request_id`.")
    metadata = METADATA.decode(row.metadata)
    while isinstance(metadata, str):
        metadata = METADATA.decode(metadata or "null")
    metadata = metadata or Metadata()
    span = Span(
        source.place,
        str(row.session_id or row.request_id),
        row.request_id,
        time=row.startTime,
        name=row.mcp_namespaced_tool_name,
        model=row.model,
        failed=(row.status or metadata.status) == "failure",
        scope="litellm",
    )
    # `cache_hit` is the proxy's own cache of whole replies, which no provider bills. It is not prompt caching.
    if str(row.cache_hit).lower() != "true":
        span.kind = "tool" if row.call_type == "call_mcp_tool" else "model"
        span.usage = usage_of(_counts(row, metadata), stated_cost(row.spend))
    if source.wants_fields:
        stated = as_object(row.metadata)
        own = {name: getattr(row, name) for name in FIELDS}
        span.fields = source.fields(own, stated.get("spend_logs_metadata"), stated, session=row.session_id)
    return span


def _counts(row: Row, metadata: Metadata) -> Counts:
    counts = counts_in(metadata.additional_usage_values, counts_in(metadata.usage_object))
    add_count(counts, "input", row.prompt_tokens)
    add_count(counts, "output", row.completion_tokens)
    add_count(counts, "total", row.total_tokens)
    return counts
