import csv

import pytest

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
        (22, "alert", "light 1 failure"),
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
    assert [omission.kind for omission in reading.omissions] == ["file"]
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

    # In these logs every screen is dismissed by one press, and no other key is pressed on it.
    screens = [
        row
        for row in rows
        if row["module"] in ("instructions", "genericscales") and row["value"] == "start"
    ]
    presses = [row for row in rows if row["value"] == "press"]
    duration = float(rows[-1]["scenario_time"])

    reading = read(path)
    kinds = dict(reading.tables["events"]["kind"].value_counts().rows())
    assert kinds == {"alert": 4 + 2 + 2, "interaction": len(presses) - len(screens)}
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
