"""The formats that are presets: made-up files in their layouts, and real ones."""

import json

import polars as pl
import pytest

import praxigram
from praxigram.errors import InputError

PSYCHOPY = """\ufeff\
word,congruent,intro.keys,intro.rt,trials.thisRepN,trials.thisN,resp.keys,resp.corr,resp.rt,participant,session,date,
,,space,9.5,,,,,,007,001,2025-03-01_10h00.00.000,
red,1,,,0,0,r,1,0.5,007,001,2025-03-01_10h00.00.000,
blue,0,,,0,1,None,0,,007,001,2025-03-01_10h00.00.000,
red,0,,,0,2,"['r', 'g']",1,"[0.75, 0.9]",007,001,2025-03-01_10h00.00.000,
"""
JSPSYCH = [
    {"trial_type": "preload"},
    {"trial_type": "html-keyboard-response", "rt": 5200, "response": " "},
    {"trial_type": "html-keyboard-response", "rt": None, "task": "fixation"},
    {"trial_type": "image-keyboard-response", "rt": 400, "task": "go", "correct": True},
    {"trial_type": "image-keyboard-response", "rt": 600.0, "task": "go", "correct": False},
]
JSPSYCH = [
    row | {"trial_index": n, "time_elapsed": 900 * n, "subject": "s1"}
    for n, row in enumerate(JSPSYCH)
]
BORIS = """\
Observation id,Subject,Behavior,Modifier #1,Behavior type,Time
o1,Ann,hold,left,START,1.0
o1,Ann,hold,right,START,2.0
o1,Ann,hold,left,STOP,4.0
o1,,cough,,POINT,5.0
o1,Ann,hold,right,STOP,9.5
"""


def steps(study, *more):
    return study.table("steps").select(*more, "step", "start", "end").rows()


def test_psychopy(given):
    study = given("", {"007_stroop.csv": PSYCHOPY})
    trials = study.table("trials").select("operator", "congruent", "rt", "correct")
    assert trials.rows() == [("007", 1, 0.5, 1), ("007", 0, None, 0), ("007", 0, 0.75, 1)]
    assert any("--by word" in note for note in study.notes)
    assert study.runs.select("task", "trial", "response_time").rows() == [("resp", 1, 0.625)]


@pytest.mark.parametrize(
    "files",
    [
        {"a.json": json.dumps(JSPSYCH)},
        {"a.csv": pl.DataFrame(JSPSYCH).write_csv(null_value="null")},
    ],
)
def test_jspsych(given, files):
    runs = given("", files).runs.select("operator", "task", "response_time", "accuracy")
    assert runs.rows() == [("s1", "go", 0.5, 0.5)]


def test_boris_pairs_starts_and_stops_by_their_modifiers(given):
    assert sorted(steps(given("", {"coded.csv": BORIS}), "operator")) == [
        ("Ann", "hold", 1, 4),
        ("Ann", "hold", 2, 9.5),
        ("No focal subject", "cough", 5, 5),
    ]


def statement(number, verb, thing, second, **more):
    return {
        "id": f"s{number}",
        "actor": {"name": "Ann", "mbox": "mailto:ann@example.org"},
        "verb": {"id": f"http://adlnet.gov/expapi/verbs/{verb}", "display": {"en-US": verb}},
        "object": {"id": thing, "definition": {"name": {"en-US": thing[-4:]}}},
        "timestamp": f"2025-03-01T10:00:{second:02d}.000Z",
        **more,
    }


STATEMENTS = [
    statement(3, "passed", "http://example.org/quiz", 40, result={"score": {"scaled": 0.75}}),
    statement(1, "attempted", "http://example.org/quiz", 10),
    statement(2, "failed", "http://example.org/quiz", 50, result={"score": {"scaled": 0.1}}),
    statement(4, "voided", "s2", 55),
]


@pytest.mark.parametrize(
    "text",
    [
        json.dumps(STATEMENTS),
        json.dumps({"statements": STATEMENTS, "more": ""}, indent=1),
        "\n".join(map(json.dumps, [*STATEMENTS, STATEMENTS[0]])),
    ],
)
def test_xapi_without_its_voided_statements(given, text):
    study = given("", {"lrs.json": text})
    found = study.table("steps").sort("start").select("operator", "step", "start")
    assert found.rows() == [("Ann", "attempted quiz", 0), ("Ann", "passed quiz", 30)]
    assert study.runs["scaled_score"].to_list() == [0.75]


def test_a_process_log_with_a_lifecycle(given):
    rows = [("schedule", "00.0"), ("start", "01.0000001"), ("complete", "01.0000004")]
    log = "case:concept:name,concept:name,lifecycle:transition,time:timestamp\n" + "".join(
        f"NA,check,{word},2025-03-01 10:00:{second}+01:00\n" for word, second in rows
    )
    assert steps(given("", {"log.csv": log}), "run") == [("NA", "check", 0, 3e-7)]


@pytest.mark.parametrize("cells", [("01/02/2025 06:00", "02/02/2025 18:00"), (45689.25, 45690.75)])
def test_dates_that_can_be_read_in_two_ways_get_a_draft(given, tmp_path, cells):
    log = "case,activity,timestamp\n1,open,{}\n1,close,{}\n".format(*cells)
    with pytest.raises(InputError, match="process-log format, but"):
        given("", {"log.csv": log})
    praxigram.describe(tmp_path).save_draft(tmp_path)
    assert praxigram.read(tmp_path).table("steps")["start"].to_list() == [0, 36 * 3600]


def test_a_process_log_with_both_times_in_a_row(given):
    log = "Case ID,Activity,Resource,Start Timestamp,Complete Timestamp\n"
    log += "1,check,Ann,2025/03/01 10:00:00.000,2025/03/01 10:02:00.000\n"
    assert steps(given("", {"log.csv": log})) == [("check", 0, 120)]


def test_a_header_alone_is_no_study(given):
    with pytest.raises(InputError, match="no row to read"):
        given("", {"coded.csv": BORIS.splitlines()[0]})


def test_real_boris_exports(data):
    path = data / "people/boris/test_export_aggregated_events_test_full_1.tsv"
    lengths = [end - start for _, start, end in steps(praxigram.read(path))]
    stated = pl.read_csv(path, separator="\t", null_values="NA")["Duration (s)"].fill_null(0)
    assert len(lengths) == 18
    assert sorted(lengths) == pytest.approx(sorted(stated), abs=1e-3)
    assert len(steps(praxigram.read(path.with_name("test_export_events_tabular.tsv")))) == 4


def test_real_stroop_trials_give_the_means_that_r_does(data):
    study = praxigram.read(data / "people/stroop-psychopy", factors=["congruent"])
    assert study.summary == "18 runs by 9 operators, 1,080 trials"
    means = study.runs.group_by("congruent").agg(pl.col("response_time").mean())
    assert dict(means.rows()) == pytest.approx({"0": 0.9565, "1": 0.8272}, abs=5e-5)


def test_the_real_sepsis_log_has_the_variants_that_pm4py_finds(data):
    study = praxigram.read(data / "people/sepsis")
    assert study.summary == "1,050 runs, 15,214 steps"
    ways = study.table("steps").sort("start", maintain_order=True).group_by("run").agg("step")
    assert ways["step"].n_unique() == 846
