"""JSON Lines, or a JSON list of objects, as a table whose headers are every key that occurs."""

from collections.abc import Iterator, Sequence
from decimal import Decimal
from itertools import chain
from typing import Any

import msgspec
import polars as pl

from assurance.errors import Problem, Refusal
from assurance.reading.documents import check_depth
from assurance.reading.files import EvidenceFile
from assurance.reading.limits import Limits
from assurance.reading.tables.raw import ROW, RawTable, check_width

Record = dict[str, Any]
Numbered = tuple[Sequence[int], list[Record]]

UNREADABLE = (msgspec.DecodeError, ArithmeticError, ValueError)
_encode = msgspec.json.Encoder(decimal_format="number").encode
_decode_line = msgspec.json.Decoder(Record, float_hook=Decimal).decode
_decode_list = msgspec.json.Decoder(list[Record], float_hook=Decimal).decode


def open_records(file: EvidenceFile, limits: Limits) -> RawTable:
    headers: dict[str, None] = {}
    frames, count = [], 0
    is_list = file.opening.lstrip().startswith("[")
    for rows, records in _list(file, limits) if is_list else _lines(file, limits):
        limits.check("max_events", count := count + len(rows), file.name)
        keys = dict.fromkeys(chain.from_iterable(records))
        headers |= keys
        check_width(len(headers), file.name)
        cells = [
            pl.Series(str(position), as_texts([record.get(key) for record in records]), pl.String)
            for position, key in enumerate(headers)
            if key in keys
        ]
        frames.append(pl.DataFrame([pl.Series(ROW, rows, pl.UInt32), *cells]))
    kind = "JSON" if is_list else "JSON Lines"
    return RawTable(file.name, kind, tuple(headers), lambda: iter(frames), expected_rows=count, has_typed_numbers=True)


def as_texts(values: list[Any]) -> list[str | None]:
    """Strings as they are, and anything else as JSON."""
    return [value if value is None or type(value) is str else _encode(value).decode() for value in values]


def _list(file: EvidenceFile, limits: Limits) -> Iterator[Numbered]:
    data = file.utf8()
    check_depth(data, limits, file.name)
    try:
        records = _decode_list(data)
    except UNREADABLE as error:
        raise Refusal(Problem(f"This is not a JSON list of objects: {error}.", file.name, code="bad_row")) from error
    yield range(1, len(records) + 1), records


def _lines(file: EvidenceFile, limits: Limits) -> Iterator[Numbered]:
    row = 0
    for block in file.blocks(quoting=False):
        check_depth(block, limits, file.name)
        rows, records = [], []
        for line in block.splitlines():
            row += 1
            if line.strip():
                try:
                    records.append(_decode_line(line))
                except (*UNREADABLE, RecursionError) as error:
                    message = f"This line is not a whole JSON object: {error}."
                    raise Refusal(Problem(message, file.name, row, code="bad_row")) from error
                rows.append(row)
        yield rows, records
