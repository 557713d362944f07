"""From unknown files to a report, through `describe` and its draft."""

import json

import numpy as np
import polars as pl
import pytest
from hypothesis import given as drawing
from hypothesis import strategies as st
from typer.testing import CliRunner

import praxigram
from praxigram.cli.app import app
from praxigram.errors import InputError
from praxigram.readers.study_file.patterns import captures, pattern_of
from tests.readers import layouts
from tests.readers.study_file import test_presets as presets


def command(*words):
    return CliRunner().invoke(app, list(map(str, words)))


def write_class(folder):
    """Twenty-four trainees who answer in 8 or 3 s at first, and a tenth sooner at each try."""
    rng = np.random.default_rng(0)
    folder.mkdir()
    for who in range(24):
        for trial in range(1, 5):
            alarms = np.arange(10.0, 400, 40)
            acks = alarms + (8, 3)[who % 2] * 0.9**trial * rng.lognormal(0, 0.1, len(alarms))
            turns = rng.uniform(0, 400, rng.poisson((10, 40)[who % 2]))
            names = ["Alarm"] * 10 + ["Ack"] * 10 + ["Turn"] * len(turns)
            log = pl.DataFrame({"Time (s)": [*alarms, *acks, *turns], "Event": names, "Fuel": 1})
            log.sort("Time (s)").write_csv(folder / f"trainee{who}_try{trial}.csv")


def test_a_folder_of_logs_reaches_profiles_and_learning_curves(tmp_path):
    logs, out = tmp_path / "logs", tmp_path / "out"
    write_class(logs)
    described = command("describe", logs, "-o", logs)
    assert "Fuel not used" in " ".join(described.output.split())
    done = command("analyze", logs, "-o", out, "--no-report")
    assert done.output.startswith("Input: 96 runs by 24 operators, ")
    metrics = pl.read_csv(out / "metrics.csv").filter(trial=1)
    assert metrics["ack_seconds"].mean() == pytest.approx(0.9 * 5.5, rel=0.03)
    assert pl.read_csv(out / "assignments.csv")["profile"].n_unique() == 2
    assert pl.read_csv(out / "learning.csv")["measure"][0] == "ack_seconds"
    left_out = json.loads((out / "results.json").read_text(encoding="utf-8"))["left_out"]
    assert ["Fuel"] in [each["items"] for each in left_out if each["code"] == "unused_column"]


def test_real_trials_are_compared_by_a_condition_as_r_compares_them(data, tmp_path):
    stroop = data / "people/stroop-psychopy"
    command("compare", stroop, "--by", "congruent", "-o", tmp_path, "--no-report")
    found = pl.read_csv(tmp_path / "comparisons.csv").filter(measure="response_time")
    assert found.select("difference", "low", "high", "p").row(0) == pytest.approx(
        (-0.1294, -0.2108, -0.0479, 0.00637), abs=1e-4
    )


def test_a_draft_never_replaces_a_file(tmp_path):
    layouts.write(tmp_path, layouts.LOGS["one log"](np.random.default_rng(0)))
    found = praxigram.describe(tmp_path)
    (tmp_path / "study.toml").write_text("# mine")
    with pytest.raises(InputError, match="it exists"):
        found.save_draft(tmp_path)
    assert (tmp_path / "study.toml").read_text() == "# mine"


def test_an_input_that_is_not_understood_stops_an_analysis_but_not_describe(tmp_path):
    path = layouts.write(tmp_path, layouts.LOGS["telemetry"](np.random.default_rng(0)))
    refused = command("analyze", path, "-o", tmp_path / "out")
    assert (refused.exit_code, "[[source]]" in refused.output) == (2, True)
    described = command("describe", path)
    assert (described.exit_code, "not understood" in described.output) == (0, True)


@pytest.mark.parametrize("name", layouts.LOGS)
def test_the_draft_of_a_log_reads_all_its_rows(tmp_path, name):
    made = layouts.LOGS[name](np.random.default_rng(0))
    layouts.write(tmp_path, made)
    found = praxigram.describe(tmp_path)
    found.save_draft(tmp_path)
    if 'time = "NAME"' in found.draft:
        with pytest.raises(InputError, match=r"study\.toml, line \d+: .* no column 'NAME'"):
            praxigram.read(tmp_path)
        return
    tables = praxigram.read(tmp_path).tables
    rows = sum(table.height for own, table in tables.items() if own != "runs")
    assert rows == sum(map(len, made if isinstance(made, list) else [made]))


@pytest.mark.parametrize(
    "files",
    [
        {"a.csv": presets.PSYCHOPY},
        {"a.json": json.dumps(presets.JSPSYCH)},
        {"a.csv": presets.BORIS},
        {"a.json": json.dumps({"statements": presets.STATEMENTS})},
        {"marks.csv": 'Name,"a ""b"" [c]",Try\nAnn,1.5,1\nAnn,2.5,2\n'},
    ],
)
def test_the_draft_of_a_known_input_reads_the_same_rows(given, tmp_path, files):
    before = given("", files)
    praxigram.describe(tmp_path).save_draft(tmp_path)
    after = praxigram.read(tmp_path)
    assert after.summary == before.summary
    assert after.meanings.keys() == before.meanings.keys()


@pytest.mark.parametrize(
    ("paths", "pattern"),
    [
        (["p1/day1.csv", "p2/day2.csv"], "{operator}/day{trial}.csv"),
        (["p_1_group_a.csv", "p_2_group_b.csv"], "p_{operator}_group_{group}.csv"),
        (["ann_coast_1.csv", "bo_hills_2.csv"], "{operator}_{task}_{trial}.csv"),
        (["log_ann_2025-03-01.csv", "log_bo_2025-03-02.csv"], "log_{operator}_{trial}.csv"),
    ],
)
def test_a_pattern_is_guessed_from_paths(paths, pattern):
    assert pattern_of(paths, ["operator", "task", "trial"]) == pattern


@drawing(st.lists(st.text("ab1_-. é(+", min_size=1, max_size=8), min_size=1, unique=True))
def test_a_guessed_pattern_without_names_fits_its_paths(stems):
    paths = [f"x{stem}.csv" for stem in stems]
    assert list(captures(pattern_of(paths, []), paths, paths=True)) == paths
