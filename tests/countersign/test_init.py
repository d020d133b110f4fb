import subprocess
import sys
from datetime import date
from decimal import Decimal

import openpyxl
import pytest
from typer.testing import CliRunner

from assurance import evaluate, load_bundle
from assurance.errors import Refusal
from countersign.main import build_app
from tests import exports, world
from tests.exports import reply, said, tool_result, tool_use

MODEL = "claude-sonnet-4-20250514"
AS_OF = date(2026, 7, 2)


def init(folder, *options):
    return CliRunner().invoke(build_app("init"), ["init", str(folder), *options], catch_exceptions=False).output


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def fill(path, **values):
    text = path.read_text()
    for key, value in values.items():
        assert f"{key}:" in text
        text = text.replace(f"{key}:", f"{key}: {value} #", 1)
    path.write_text(text)


@pytest.fixture
def folder(tmp_path):
    lines = [
        said("A secret prompt", "p1"),
        reply("m1", tool_use("c1", "Read", path="secret.txt"), model=MODEL, second=1),
        tool_result("c1", second=2),
        said("Another secret", "p2", second=3),
        reply("m2", model=MODEL, second=4),
    ]
    return exports.write(tmp_path, {"session.jsonl": lines})


def test_the_new_files_decide_nothing_until_they_are_filled_in(folder):
    output = init(folder)
    case = evaluate(load_bundle(folder), AS_OF)

    assert {gap.code for gap in case.gaps} == {"no_policy", "no_baseline"}
    assert {"unpriced_tool", "blank_cost", "no_label_source"} <= {ground.code for ground in case.grounds}
    assert (case.metrics.acceptable_tasks, case.metrics.unscored_tasks) == (0, 1)
    assert case.metrics.trace_cost_usd == Decimal("0.00021")  # 20 tokens at $3 a million, and 10 at $15.
    assert "--task-key prompt" in output
    written = [content for name, content in contents(folder).items() if name != "session.jsonl"]
    assert b"secret" not in b"".join([*written, output.encode()])


def test_filling_in_the_blanks_gives_a_verdict(folder):
    init(folder, "--task-key", "prompt", "--policy", "coding")
    fill(folder / "baseline.yaml", cost_per_attempt_usd=50, acceptable_rate=0.9, value_per_acceptable_outcome_usd=80)
    sheet = folder / "outcomes.csv"
    sheet.write_text(sheet.read_text().replace(",,,,,,", ",yes,80,0,0,0,"))

    case = evaluate(load_bundle(folder), AS_OF)

    assert (case.economic_verdict, case.metrics.tasks) == ("SCALE", 2)


def test_nothing_is_ever_overwritten(folder):
    init(folder)
    fill(folder / "manifest.yaml", label_source="reviewers")
    before = contents(folder)

    assert "still blank" in init(folder)
    with pytest.raises(Refusal, match="set `task_key` to `prompt`"):
        init(folder, "--task-key", "prompt")
    assert contents(folder) == before


def test_a_whole_bundle_gains_nothing(tmp_path):
    before = contents(world.write_bundle(tmp_path, world.bundle()))

    assert "No file is missing" in init(tmp_path)
    assert contents(tmp_path) == before


def test_a_sample_is_recorded_in_the_manifest(tmp_path):
    world.write_bundle(tmp_path, {"traces.csv": world.bundle()["traces.csv"]})

    init(tmp_path, "--sample", "12")
    case = evaluate(load_bundle(tmp_path), AS_OF)

    assert (case.metrics.tasks, case.metrics.population_tasks) == (12, 40)
    assert "12 of 40" in case.manifest.sampled_by


@pytest.mark.parametrize("task", ["007", "=1+1", "1e5", "3-4", "MAR-12", "12345678901234567", "TRUE"])
def test_an_id_that_a_spreadsheet_would_change_stays_text(tmp_path, task):
    (tmp_path / "calls.csv").write_text(f"task_id,model,input_tokens,output_tokens\n{task},atlas,1,1\n")

    init(tmp_path)

    cell = openpyxl.load_workbook(tmp_path / "outcomes.xlsx").active["A2"]
    assert (cell.value, cell.data_type) == (task, "s")
    assert load_bundle(tmp_path).outcomes["task_id"].to_list() == [task]


def test_scores_are_not_displaced_by_a_blank_sheet(tmp_path):
    init(exports.write(tmp_path, {"log.json": exports.log(exports.sample(1, score="C"))}))

    assert exports.labels(load_bundle(tmp_path)) == {"1": True}


def test_a_folder_without_traces_is_refused(tmp_path):
    with pytest.raises(Refusal, match="no traces"):
        init(tmp_path)
    assert not contents(tmp_path)


def test_django_is_never_imported(folder):
    command = [sys.executable, "-X", "importtime", "-m", "countersign", "init", folder]
    run = subprocess.run(command, capture_output=True, text=True, check=True)

    assert "polars" in run.stderr
    assert "django" not in run.stderr
