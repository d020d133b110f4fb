"""Bundles of awkward shapes. None may take longer than its size explains."""

import shutil
from collections.abc import Callable, Iterator
from pathlib import Path

import polars as pl

from benchmarks.bundles import event_table, write_around, write_bundle
from benchmarks.engine import DICT_READER, command, tenfold
from benchmarks.timing import Bench, Result, against, python, race

EVENTS, TASKS = 1_000_000, 100_000


def _one_task(folder: Path, times: int) -> None:
    write_bundle(folder, EVENTS * times, 1)


def _one_event_each(folder: Path, times: int) -> None:
    write_bundle(folder, EVENTS * times, EVENTS * times)


def _deep(folder: Path, times: int) -> None:
    """Each task is one chain, in which every event delegates to the next."""
    events = event_table(EVENTS * times, 1000).with_columns(
        parent_event_id=pl.when(pl.col("parent_event_id").is_not_null()).then(pl.col("event_id").shift()),
        event_type=pl.lit("delegation"),
    )
    write_around(folder, 1000)
    events.write_csv(folder / "traces.csv")


def _distinct_shapes(folder: Path, times: int) -> None:
    write_around(folder, TASKS * times)
    event_table(EVENTS * times, TASKS * times, distinct_shapes=True).write_csv(folder / "traces.csv")


def _shuffled(folder: Path, times: int) -> None:
    """With ids of 32 digits, as tracing libraries make them."""
    ids = pl.col("event_id", "parent_event_id")
    long_ids = pl.when(ids.is_not_null()).then(ids.hash().cast(pl.String).str.pad_end(32, "f"))
    events = event_table(EVENTS * times, TASKS * times).with_columns(long_ids.name.keep())
    write_around(folder, TASKS * times)
    events.sample(fraction=1, shuffle=True, seed=0).write_csv(folder / "traces.csv")


def _small_files(folder: Path, times: int) -> None:
    write_around(folder, 5000 * times)
    for number, part in enumerate(event_table(100_000 * times, 5000 * times).iter_slices(20)):
        part.write_csv(folder / f"traces{number}.csv")


def _semicolons(folder: Path, times: int) -> None:
    """As a German spreadsheet saves it, with a stated cost that has a decimal comma."""
    events = event_table(EVENTS * times, TASKS * times).with_columns(cost=pl.col("input_tokens") * 3 / 1e6)
    write_around(folder, TASKS * times)
    events.write_csv(folder / "traces.csv", separator=";", decimal_comma=True, float_precision=6)


def _workbook(folder: Path, times: int) -> None:
    events = event_table(100_000 * times, 10_000 * times)
    write_around(folder, 10_000 * times)
    events.write_excel(folder / "traces.xlsx")
    events.write_csv(folder.parent / "traces.csv")


SHAPES: dict[str, Callable[[Path, int], None]] = {
    "One task with 1M events": _one_task,
    "1M tasks with one event": _one_event_each,
    "Delegation 1,000 deep": _deep,
    "Every argument shape distinct": _distinct_shapes,
    "Shuffled rows with long ids": _shuffled,
    "5,000 small files": _small_files,
    "Semicolons and decimal commas": _semicolons,
    "A workbook of 100k rows": _workbook,
}


def shapes(bench: Bench) -> Iterator[Result]:
    folder = bench.scratch / "bundle"
    evaluate = ["env", "COUNTERSIGN_MAX_FILES=100000", *command(folder)]
    for name, write in SHAPES.items():
        write(folder, 1)
        tables = list(folder.glob("*.csv")) + list(bench.scratch.glob("*.csv"))
        reader = python(DICT_READER, ";" if write is _semicolons else ",", *tables)
        cost, bare = race(evaluate, reader, repeats=bench.repeats)
        yield against(name, cost, "csv.DictReader", bare)
        if bench.tenfold:
            write(folder, 10)
            yield tenfold(name, evaluate, cost)
        shutil.rmtree(folder)
