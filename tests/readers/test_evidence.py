"""A table is taken as runs if its rows are runs, and never if they lie within runs."""

import numpy as np
import polars as pl
import pytest

import praxigram
from praxigram.errors import InputError
from tests.readers import layouts
from tests.readers.samples import SAMPLES, write


def is_taken_as_runs(path, **options):
    try:
        study = praxigram.read(path, **options)
    except InputError:
        return False
    return not any(study.has(table) for table in study.tables if table != "runs")


def unused(study):
    return [name for each in study.omissions if each.code == "unused_column" for name in each.items]


@pytest.mark.parametrize("name", layouts.SHEETS)
def test_a_sheet_of_runs_opens_with_no_options(tmp_path, name):
    for seed in range(2):
        made = layouts.SHEETS[name](np.random.default_rng(seed))
        assert is_taken_as_runs(layouts.write(tmp_path, made))


@pytest.mark.parametrize("name", layouts.LOGS)
def test_a_log_is_never_taken_as_runs(tmp_path, name):
    made = layouts.LOGS[name](np.random.default_rng(0))
    assert not is_taken_as_runs(layouts.write(tmp_path, made))


def test_real_sheets_keep_their_rows_and_conditions(data):
    for path in (*data.glob("labelled/*.csv"), data / "skillcraft/players.csv"):
        assert praxigram.read(path).runs.height == pl.read_csv(path, infer_schema=False).height
    for name, summary, condition in (
        ("machines", "54 runs by 6 operators", "Machine"),
        ("sleepstudy", "180 runs by 18 operators", "Days"),
        ("suturing_training", "66 runs by 22 operators", "group"),
        ("suturing_training/analysis_input.csv", "197 runs by 22 operators", "occasion"),
    ):
        study = praxigram.read(data / "people" / name)
        assert study.summary == f"{summary}, one to a row"
        assert study.runs[condition].n_unique() > 1


@pytest.mark.parametrize(
    "pattern",
    [
        "people/boris/*.tsv",
        "people/sepsis/*.csv",
        "people/stroop-psychopy/*.csv",
        "people/openmatb-more/*.csv",
        "eye_trackers/**/gaze*.csv",
        "eye_trackers/tobii_pro_lab/*.tsv",
        "dwr/export/*napshot*",
    ],
)
def test_real_logs_are_no_runs_even_without_their_readers(data, pattern):
    paths = sorted(data.glob(pattern))[:2]
    assert paths
    assert [path.name for path in paths if is_taken_as_runs(path, format="native")] == []


def test_plain_logs_of_one_run_each(tmp_path):
    for who in range(3):
        rows = (f"{7.5 * n + who},{layouts.EVENTS[n % 3]}\n" for n in range(12))
        (tmp_path / f"trainee{who}_try1.csv").write_text("Time (s),Event\n" + "".join(rows))
    runs = praxigram.read(tmp_path).runs
    assert runs.select("run", "alarm_count").rows() == [(f"trainee{n}_try1", 4) for n in range(3)]


@pytest.mark.parametrize(
    ("header", "rows"),
    [
        ("Observation,Behavior,Time,Status", "o{0},{1},{2},START\no{0},{1},{3},STOP\n"),
        ("Observation id,Behavior,Start (s),Stop (s)", "o{0},{1},{2},{3}\n"),
        ("Video,Action,Onset,Offset", None),
    ],
)
def test_coded_behaviour_is_steps(tmp_path, header, rows):
    names = ("power", "arm", "launch", "land")
    form = rows or "v{0},{1},{2},{3}\n"
    lines = (
        form.format(o, name, 10 * n, 10 * n + 6) for o in range(3) for n, name in enumerate(names)
    )
    (tmp_path / "coded.csv").write_text(f"{header}\n" + "".join(lines))
    if rows is None:  # No column is called a run, so the draft is to be confirmed.
        with pytest.raises(InputError, match='run = "Video"'):
            praxigram.read(tmp_path)
        praxigram.describe(tmp_path).save_draft(tmp_path)
    study = praxigram.read(tmp_path)
    steps = study.table("steps").select("step", pl.col("end") - pl.col("start"))
    assert (study.runs.height, steps.rows()) == (3, [(name, 6) for name in names] * 3)


def marks(operator, other):
    rows = [(f"p{n}", task, 100 + 10.5 * n, 8 - n) for n in range(8) for task in ("day", "night")]
    return pl.DataFrame(rows, [operator, "task", other, "score"], orient="row")


def test_a_score_beside_a_rival_is_not_the_outcome_by_its_name():
    sheet = marks("participant", "Mission points")
    analysis = praxigram.analyze_study(praxigram.read(sheet))
    assert not analysis.study.has("scores")
    assert any("'Mission points' could be" in note for note in analysis.notes)
    assert not [line for line in analysis.findings if "higher score" in line]
    chosen = praxigram.read(sheet, columns={"score": "Mission points"}).table("scores")
    assert chosen.sort("score")["operator"][-1] == "p7"
    asked = praxigram.read(sheet, prefer="scores")
    assert any("ranked on 'score', and not on 'Mission points'" in note for note in asked.notes)


@pytest.mark.parametrize(
    ("operator", "other", "is_outcome"),
    [("participant", "tokens", True), ("agent", "wall_clock", True), ("agent", "reward", False)],
)
def test_what_a_run_used_up_is_no_rival(operator, other, is_outcome):
    assert praxigram.read(marks(operator, other)).has("scores") == is_outcome


@pytest.mark.parametrize(
    "sample",
    ["native events", "native steps", "native tracks", "openmatb", "crew", "eye-tracker cloud"],
)
def test_a_column_that_nothing_uses_is_listed(tmp_path, sample):
    files = dict(SAMPLES[sample])
    name, text = next(iter(files.items()))
    header, *rows = text.decode().splitlines()
    mark = "\t" if "\t" in header else ","
    files[name] = "\n".join(
        [f"{header}{mark}Humidity", *(f"{row}{mark}5" for row in rows)]
    ).encode()
    assert "Humidity" in unused(praxigram.read(write(tmp_path, files)))
