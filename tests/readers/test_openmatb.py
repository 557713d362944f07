import csv
import re

import pytest

from praxigram import compute_metrics
from praxigram import read as read_study
from praxigram.errors import InputError
from praxigram.readers import openmatb
from praxigram.readers.protocol import ReadOptions

HEADER = "logtime,scenario_time,type,module,address,value\n"
SIMULATED = r"""0,scenario_path,,,includes\scenarios\Basic.txt
0.1,event,instructions,self,start
0.12,input,keyboard,SPACE,press
0.2,parameter,sysmon,scales-1-failure,1
0.2,event,sysmon,self,start
5,event,sysmon,scales-1-failure,True
7,performance,sysmon,signal_detection,HIT
7,performance,sysmon,response_time,2000
7,input,keyboard,F1,press
7.1,input,keyboard,F1,release
8,input,joystick,x,0.4
8,state,track,"reticle, cursor","(1, 2)"
9,performance,sysmon,signal_detection,FA
9,performance,sysmon,response_time,nan
9,input,Joystick,JOY_BTN_1,press
10,event,communications,radioprompt,other
11,event,communications,radioprompt,own
15,performance,communications,response_time,1000
15,performance,communications,sdt_value,BAD_FREQ
18,performance,communications,response_time,4000
18,performance,communications,sdt_value,HIT
19,event,sysmon,lights-2-failure,1
20,event,sysmon,automaticsolver,1
21,performance,sysmon,signal_detection,HIT
21,performance,sysmon,response_time,1000
22,event,sysmon,lights-1-failure,1
23,event,sysmon,lights-1-failure,0
24,event,resman,pump-3-state,failure
25,event,resman,pump-3-state,off
26,performance,track,cursor_in_target,1
27,performance,track,cursor_in_target,0
28,event,track,automaticsolver,True
29,performance,track,cursor_in_target,1
30,event,genericscales,self,start
30,input,keyboard,RIGHT,press"""


def write_log(path, rows=SIMULATED):
    path.parent.mkdir(exist_ok=True)
    path.write_text(HEADER + "".join(f"{n},{row}\n" for n, row in enumerate(rows.splitlines())))
    return path


def read(*paths):
    return openmatb.read(openmatb.claim(paths), ReadOptions())


def test_events_are_alerts_and_presses_made_during_the_task(tmp_path):
    events = read(write_log(tmp_path / "1.csv")).tables["events"]
    assert events.columns == ["run", "time", "kind", "label"]
    assert events.drop("run").rows() == [
        (5, "alert", "scale 1 failure"),
        (7, "interaction", "press F1"),
        (9, "interaction", "press JOY_BTN_1"),
        (11, "alert", "radio prompt"),
        (19, "alert", "light 2 failure"),
        (24, "alert", "pump 3 failure"),
    ]


def test_outcomes_leave_out_the_automatic_solver(tmp_path):
    runs = read(write_log(tmp_path / "1.csv")).tables["runs"]
    assert runs.drop("operator").row(0, named=True) == {
        "run": "1",
        "task": "Basic",
        "duration": 30,
        "hit_rate": 2 / 3,
        "false_alarms": 2,
        "response_time": 3,
        "tracking_in_target": 0.5,
        "tanks_in_tolerance": None,
        "log_format": "openmatb",
    }


def test_subtasks_that_were_not_run_are_null(tmp_path):
    rows = "1,performance,resman,a_in_tolerance,1\n1,performance,resman,c_in_tolerance,nan"
    run = read(write_log(tmp_path / "1.csv", rows)).tables["runs"].row(0, named=True)
    assert run["tanks_in_tolerance"] == 1
    assert [run[name] for name in ("hit_rate", "false_alarms", "response_time")] == [None] * 3


def test_namesakes_in_different_folders_stay_apart(tmp_path):
    paths = [write_log(tmp_path / name) for name in ("a/1.csv", "b/1.csv", "b/2.csv")]
    runs = read(*paths).tables["runs"]
    assert runs["run"].to_list() == ["a/1", "b/1", "2"]
    assert runs["operator"].n_unique() == 3
    assert runs["operator"][2] == read(paths[2]).tables["runs"]["operator"][0]


def test_a_log_without_rows_does_not_cost_the_others(tmp_path):
    empty = write_log(tmp_path / "0.csv", "")
    reading = read(empty, write_log(tmp_path / "1.csv"))
    assert reading.tables["runs"].height == 1
    assert [o.items for o in reading.omissions if o.kind == "file"] == [(str(empty),)]
    with pytest.raises(InputError, match=r"0\.csv"):
        read(empty)


def test_a_missing_column_is_named(tmp_path):
    path = tmp_path / "1.csv"
    path.write_text("logtime,scenario_time,type,module,value\n1,0,event,sysmon,start\n")
    with pytest.raises(InputError, match="without address"):
        read(path)


@pytest.mark.parametrize(
    ("stem", "hits_ms", "false_alarms"),
    [("83_251118_081312", [], 0), ("85_251118_083546", [2400, 2200, 7400], 9)],
)
def test_real_logs_against_plain_counts(data, stem, hits_ms, false_alarms):
    path = data / "openmatb" / f"{stem}.csv"
    with path.open(newline="") as file:
        rows = list(csv.DictReader(file))

    def share(suffix):
        results = [row for row in rows if row["type"] == "performance"]
        values = [int(row["value"]) for row in results if row["address"].endswith(suffix)]
        return pytest.approx(sum(values) / len(values))

    task_key = re.compile(r"F[1-6]|NUM_[1-8]|UP|DOWN|LEFT|RIGHT|ENTER")
    presses = [r for r in rows if r["value"] == "press" and task_key.fullmatch(r["address"])]
    duration = float(rows[-1]["scenario_time"])

    reading = read(path)
    kinds = dict(reading.tables["events"]["kind"].value_counts().rows())
    assert kinds == {"alert": 4 + 2 + 2, "interaction": len(presses)}
    assert reading.tables["runs"].drop("operator", "log_format").row(0, named=True) == {
        "run": stem,
        "task": "fatigue_2",
        "duration": duration,
        "hit_rate": len(hits_ms) / 6,
        "false_alarms": pytest.approx(false_alarms / (duration / 60)),
        "response_time": pytest.approx(sum(hits_ms) / len(hits_ms) / 1000) if hits_ms else None,
        "tracking_in_target": share("cursor_in_target"),
        "tanks_in_tolerance": share("_in_tolerance"),
    }


def outcome(folder, rows):
    reading = read(write_log(folder / "1.csv", "0,event,sysmon,self,start\n" + rows))
    events = reading.tables["events"].select("time", "label").rows()
    return reading.tables["runs"]["hit_rate"][0], events, [o.code for o in reading.omissions]


def verdict(time, gauge, word):
    start = f"{time},performance,sysmon"
    return f"{start},name,{gauge}\n{start},signal_detection,{word}\n"


def test_version_1_2_has_another_header_and_no_radio_verdicts(tmp_path):
    rows = []
    for time, needed, radio, deviation, delay in (
        (5, "False", "nan", "nan", "nan"),
        (15, "True", "True", "0.0", "4000"),
        (25, "True", "True", "0.3", "3000"),
        (60, "True", "False", "nan", "nan"),
    ):
        rows += [f"{time - 4},event,communications,radioprompt,own"] * (needed == "True")
        parts = {"response_was_needed": needed, "correct_radio": radio}
        parts |= {"response_deviation": deviation, "response_time": delay}
        rows += [f"{time},performance,communications,{key},{cell}" for key, cell in parts.items()]
    path = write_log(tmp_path / "1.csv", "\n".join(rows))
    path.write_text(path.read_text().replace("scenario_time", "scenariotime"))
    runs = read_study(path).runs
    assert runs.select("hit_rate", "false_alarms", "response_time").rows() == [(1 / 3, 1, 4)]


def test_a_failure_is_the_solvers_by_the_setting_of_its_own_second(tmp_path):
    rows = "".join(
        f"{time}.01,event,sysmon,lights-2-failure,1\n{time}.03,event,sysmon,automaticsolver,{on}\n"
        + verdict(time + 4, "F6", word)
        for time, on, word in ((10, 1, "HIT"), (20, 0, "HIT"), (30, 1, "HIT"), (40, 0, "MISS"))
    )
    alerts = [(20.01, "light 2 failure"), (40.01, "light 2 failure")]
    assert outcome(tmp_path, rows) == (0.5, alerts, ["automatic_solver"])


def test_who_resolved_a_failure_counts_where_the_log_says(tmp_path):
    rows = "0,parameter,sysmon,automaticsolver,1\n" + "".join(
        f"{time},event,sysmon,scales-1-failure,1\n{verdict(time + 1, 'F1', 'HIT')}"
        f"{time + 1},performance,sysmon,resolved_by,{who}\n"
        for time, who in ((10, "agent"), (20, "human"))
    )
    assert outcome(tmp_path, rows) == (1, [(20, "scale 1 failure")], ["automatic_solver"])


def test_a_gauge_cannot_fail_again_before_its_verdict(tmp_path):
    rows = "0,parameter,sysmon,scales-2-name,Oil\n" + "".join(
        f"{time},event,sysmon,scales-{n}-failure,1\n" for time, n in ((5, 1), (6, 2), (7, 2))
    )
    rows += verdict(8, "Oil", "HIT") + "9,event,sysmon,scales-2-failure,1\n"
    rows += "10,event,sysmon,scales-1-failure,1\n"
    rate, events, codes = outcome(tmp_path, rows)
    assert (rate, [time for time, _ in events], codes) == (1 / 3, [5, 6, 9], ["duplicate"])


def test_an_alert_waits_for_its_subtask_to_resume(tmp_path):
    rows = "1,event,sysmon,self,pause\n2,event,sysmon,scales-1-failure,1\n"
    rows += "9,event,sysmon,self,resume\n" + verdict(10, "F1", "HIT")
    rows += "11,event,sysmon,self,stop\n12,event,sysmon,scales-2-failure,1\n"
    assert outcome(tmp_path, rows) == (1, [(9, "scale 1 failure")], ["never_shown"])


def test_only_the_subtasks_keys_are_responses(tmp_path):
    rows = "0,parameter,sysmon,scales-1-key,Q\n" + "".join(
        f"{time},input,keyboard,{key},press\n"
        for time, key in enumerate(["F1", "Q", "F2", "ESCAPE", "SPACE", "NUM_3"], 1)
    )
    presses = [(2, "press Q"), (3, "press F2"), (6, "press NUM_3")]
    assert outcome(tmp_path, rows) == (None, presses, ["no_response"])


def test_real_logs_give_their_known_answers(data):
    study = read_study(data / "people" / "openmatb-more")
    runs = {run["run"].split("_")[0]: run for run in study.runs.iter_rows(named=True)}
    assert runs["87"]["hit_rate"] == 2 / 6
    assert runs["87"]["false_alarms"] * runs["87"]["duration"] / 60 == pytest.approx(11)
    assert runs["137"]["response_time"] == 2.6
    reflexes = dict(compute_metrics(study).table.select("run", "reflexes").rows())
    assert [reflexes[runs[number]["run"]] for number in ("76", "88")] == [0, 0]
