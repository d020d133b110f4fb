"""JSON Lines, or a JSON list of objects, as a table whose headers are every key that occurs."""

from collections.abc import Iterator
from itertools import chain

import msgspec
import polars as pl

from assurance.errors import Problem, Refusal
from assurance.reading.documents import check_depth
from assurance.reading.files import EvidenceFile
from assurance.reading.limits import Limits
from assurance.reading.tables.delimited import MAX_COLUMNS
from assurance.reading.tables.raw import ROW, RawTable

Record = dict[str, msgspec.Raw]
_decode = msgspec.json.Decoder(Record).decode
_NULL = msgspec.Raw(b"null")


def open_records(file: EvidenceFile, limits: Limits) -> RawTable:
    headers: dict[str, None] = {}
    frames, count = [], 0
    is_list = file.opening.lstrip().startswith("[")
    for rows, records in _list(file, limits) if is_list else _lines(file, limits):
        limits.check("max_events", count := count + len(rows), file.name)
        headers |= dict.fromkeys(chain.from_iterable(records))
        if len(headers) > MAX_COLUMNS:
            raise Refusal(Problem(f"A table can have at most {MAX_COLUMNS:,} columns.", file.name, code="over_limit"))
        cells = {str(position): _cells(records, key) for position, key in enumerate(headers)}
        frames.append(pl.DataFrame({ROW: pl.Series(rows, dtype=pl.UInt32), **cells}))
    kind = "JSON" if is_list else "JSON Lines"
    return RawTable(file.name, kind, tuple(headers), lambda: iter(frames), has_typed_numbers=True)


def _cells(records: list[Record], key: str) -> pl.Series:
    # JSON text holds no NUL, so it can separate the cells on their way into Polars.
    joined = b"\0".join([record.get(key, _NULL) for record in records]).decode()
    texts = pl.Series([joined]).str.split("\0").explode()
    cell = pl.first()
    string = pl.when(cell.str.starts_with('"')).then(cell).str.json_decode(pl.String)
    return texts.to_frame().select(pl.coalesce(string, pl.when(cell != "null").then(cell))).to_series()


def _list(file: EvidenceFile, limits: Limits) -> Iterator[tuple[list[int], list[Record]]]:
    data = file.utf8()
    check_depth(data, limits, file.name)
    try:
        records = msgspec.json.decode(data, type=list[Record])
    except msgspec.DecodeError as error:
        raise Refusal(Problem(f"This is not a JSON list of objects: {error}.", file.name, code="bad_row")) from error
    if records:
        yield list(range(1, len(records) + 1)), records


def _lines(file: EvidenceFile, limits: Limits) -> Iterator[tuple[list[int], list[Record]]]:
    row = 0
    for block in file.blocks(quoting=False):
        check_depth(block, limits, file.name)
        rows, records = [], []
        for line in block.splitlines():
            row += 1
            if line.strip():
                try:
                    records.append(_decode(line))
                except msgspec.DecodeError as error:
                    message = f"This line is not a whole JSON object: {error}."
                    raise Refusal(Problem(message, file.name, row, code="bad_row")) from error
                rows.append(row)
        if records:
            yield rows, records
