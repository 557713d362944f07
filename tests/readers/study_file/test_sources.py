"""Each key of a [[source]], on files small enough to check by eye."""

import json

import pytest

from praxigram.errors import InputError
from tests.readers.samples import workbook

LOG = "Time (s),Event\n1.5,Alarm\n8.5,Ack\n"
EVENTS = 'table = "events"\ncolumns = { time = "Time (s)", label = "Event" }\n'


def source(files, table, *lines):
    return "\n".join(["[[source]]", f'files = "{files}"', f'table = "{table}"', *lines, ""])


def left_out(study):
    return {each.code: each.items for each in study.omissions}


def test_paths_and_constants_give_columns_and_each_file_is_a_run(given):
    toml = '[[source]]\nfiles = "{group}/{operator}_try{trial}.csv"\n' + EVENTS
    names = ["a/ann_lee_try1.csv", "a/ann_lee_try02.csv", "b/bo_try1.csv"]
    study = given(toml + 'constants = { task = "approach" }', dict.fromkeys(names, LOG))
    assert sorted(study.runs.select("operator", "trial", "group", "task").rows()) == [
        ("ann_lee", 1, "a", "approach"),
        ("ann_lee", 2, "a", "approach"),
        ("bo", 1, "b", "approach"),
    ]
    assert study.summary == "3 runs by 2 operators, 6 events"


def test_files_that_no_source_names_are_listed(given):
    toml = '[[source]]\nfiles = "p*.csv"\n' + EVENTS + source("pilot*", "ignore")
    study = given(toml, {"p1.csv": LOG, "pilot.csv": LOG, "q1.csv": LOG + "9,Ack\n11,Ack\n"})
    assert study.runs["run"].to_list() == ["p1"]
    assert left_out(study) == {"ignored": ("pilot.csv",), "not_understood": ("q1.csv",)}


@pytest.mark.parametrize(
    ("cells", "keys", "times"),
    [
        (["1500", "2250"], 'units = { time = "ms" }', [1.5, 2.25]),
        (["30", "90"], "units = { time = 0.05 }", [1.5, 4.5]),
        (["0:01.5", "1:02.5"], "", [1.5, 62.5]),
        (["14:03:22", "14:04:23.5"], "", [0, 61.5]),
        (["1741000000000", "1741000001500"], "", [0, 1.5]),
        (["1741000000.25", "1741000002"], "", [0, 1.75]),
        (["2025-03-01 10:00:00.000000100", "2025-03-01 10:00:00.000000300"], "", [0, 2e-7]),
        (["3/14/2025 11:59 PM", "3/15/2025 12:01 AM"], "", [0, 120]),
        (["01/02/2025 23:59", "02/02/2025 00:01"], 'units = { time = "%d/%m/%Y %H:%M" }', [0, 120]),
    ],
)
def test_times_come_in_seconds(given, cells, keys, times):
    toml = source("log.csv", "events", 'columns = { time = "T", label = "E" }', keys)
    study = given(toml, {"log.csv": "T,E\n" + "".join(f"{cell},Ack\n" for cell in cells)})
    assert study.events["time"].to_list() == times


def test_files_may_spell_their_headers_and_events_differently(given):
    toml = '[[source]]\nfiles = "*.csv"\n' + EVENTS
    toml += '[measures.alarms]\ncount = "Alarm"\n[measures.height]\nmax = "Alt"'
    files = {
        "a.csv": "Time (s),Event,Alt\n1,Alarm,5\n",
        "b.csv": "TIME (S);EVENT;ALT\n1;ALARM.;7\n",
    }
    assert given(toml, files).runs.select("alarms", "height").rows() == [(1, 5), (1, 7)]


def test_a_header_may_state_the_unit(given):
    toml = source("log.csv", "events", 'columns = { time = "elapsedMs", label = "E" }')
    assert given(toml, {"log.csv": "elapsedMs,E\n250,Ack\n"}).events["time"].to_list() == [0.25]


def test_a_date_and_a_time_in_two_columns(given):
    toml = source("log.csv", "events", 'columns = { time = ["Day", "Clock"], label = "E" }')
    log = "Day,Clock,E\n2025-03-01,23:59:50,Alarm\n2025-03-02,00:00:05,Ack\n"
    assert given(toml, {"log.csv": log}).events["time"].to_list() == [0, 15]


def test_filters_codes_and_new_values(given):
    toml = source(
        "sheet.csv",
        "runs",
        'columns = { operator = "Who", task = "Route", seconds = "T" }',
        'where = ["Phase != practice", "T < 500"]',
        'missing = { Errors = [99, "n.d."] }',
        'values = { task = { 1 = "coast", 2 = "hills" } }',
        'ignore = "Remark"',
    )
    rows = ["99,1,practice,-,1,x", "99,1,test,99,99,x", "7,2,test,61.5,n.d.,", "8,2,test,900,2,"]
    study = given(toml, {"sheet.csv": "Who,Route,Phase,T,Errors,Remark\n" + "\n".join(rows)})
    assert study.runs.select("operator", "task", "seconds", "Errors").rows() == [
        ("99", "coast", 99, None),
        ("7", "hills", 61.5, None),
    ]
    assert "Remark" in left_out(study)["unused_column"]
    assert sum("1 row of sheet.csv left out" in note for note in study.notes) == 2


def test_starts_and_stops_make_steps(given):
    toml = source(
        "log.csv",
        "steps",
        'columns = { step = "What", start = "At" }',
        'pair = { column = "Edge", start = "on", stop = "off" }',
    )
    log = "At,What,Edge\n0,cut,on\n1,hold,on\n4,cut,off\n5,beep,\n6,hold,off\n7,cut,on\n"
    study = given(toml, {"log.csv": log})
    assert study.table("steps").select("step", "start", "end").rows() == [
        ("cut", 0, 4),
        ("hold", 1, 6),
        ("beep", 5, 5),
        ("cut", 7, None),
    ]
    assert left_out(study)["unpaired_event"] == ("log.csv, line 7",)


def test_a_wide_sheet_with_named_trials(given):
    toml = source(
        "sheet.csv",
        "runs",
        'columns = { operator = "Name", seconds = "time_{trial}", errors = "errors_{trial}" }',
        'order = { trial = ["wet", "dry"] }',
    )
    sheet = "Name,Group,time_dry,errors_dry,time_wet,errors_wet\nAnn,a,30,1,50,4\nBo,b,,,70,6\n"
    runs = given(toml, {"sheet.csv": sheet}).runs.sort("operator", "trial")
    assert runs.select("operator", "trial", "trial_name", "Group", "seconds", "errors").rows() == [
        ("Ann", 1, "wet", "a", 50, 4),
        ("Ann", 2, "dry", "a", 30, 1),
        ("Bo", 1, "wet", "b", 70, 6),
    ]


def test_lists_and_dotted_paths_in_json(given):
    toml = source(
        "*.json",
        "events",
        'rows = "log.items"',
        'columns = { operator = "meta.pilot", time = "at.s", label = "name" }',
    )
    items = [{"at": {"s": 1}, "name": "Alarm"}, {"at": {"s": 2.5}, "name": "Ack", "hand": "left"}]
    files = {
        f"{pilot}.json": json.dumps({"meta": {"pilot": pilot}, "log": {"items": items[:count]}})
        for pilot, count in (("Ann", 2), ("Bo", 1))
    }
    events = given(toml, files).events
    assert events.select("operator", "time", "label").rows() == [
        ("Ann", 1, "Alarm"),
        ("Ann", 2.5, "Ack"),
        ("Bo", 1, "Alarm"),
    ]


def test_a_sheet_of_a_workbook(given):
    toml = source("book.xlsx", "runs", 'sheet = "Sheet1"', 'columns = { operator = "Who" }')
    study = given(toml, {"book.xlsx": workbook([["Who", "Points"], ["Ann", 3], ["Bo", 5]])})
    assert study.runs.select("operator", "Points").rows() == [("Ann", 3), ("Bo", 5)]


def test_a_sheet_is_tied_to_logs_by_operator_and_trial(given):
    toml = '[[source]]\nfiles = "logs/{operator}_{trial}.csv"\n' + EVENTS
    toml += source("marks.csv", "runs", 'columns = { operator = "Who", trial = "Try" }')
    marks = "Who,Try,grade\nann,2,7\nann,1,4\ncy,1,9\n"
    study = given(toml, {"logs/ann_01.csv": LOG, "logs/ann_02.csv": LOG, "marks.csv": marks})
    assert sorted(study.runs.select("trial", "grade").rows()) == [(1, 4), (2, 7)]
    assert left_out(study)["unknown_run"] == ("marks.csv, line 4",)


TRIALS = "who,side,RT,ok\na,l,400,1\na,r,500,0\na,l,600,1\nb,l,300,yes\nb,r,,no\n"
COLUMNS = 'columns = { operator = "who", rt = "RT", correct = "ok" }\nunits = { rt = "ms" }'


def test_trials_give_each_run_a_response_time_and_an_accuracy(given):
    study = given(source("t.csv", "trials", COLUMNS), {"t.csv": TRIALS})
    assert study.runs["response_time"].to_list() == pytest.approx([0.5, 0.3])
    assert study.runs["accuracy"].to_list() == pytest.approx([2 / 3, 0.5])
    assert study.table("trials")["side"].to_list() == list("lrllr")


@pytest.mark.parametrize(
    ("key", "options"), [('factors = "side"', {}), ("", {"factors": ["Side"]})]
)
def test_each_level_of_a_factor_is_a_run(given, key, options):
    study = given(source("t.csv", "trials", COLUMNS, key), {"t.csv": TRIALS}, **options)
    assert study.runs.select("operator", "side", "response_time", "accuracy").rows() == [
        ("a", "l", 0.5, 1),
        ("a", "r", 0.5, 0),
        ("b", "l", 0.3, 1),
        ("b", "r", None, 0),
    ]


def test_stating_that_rows_are_runs_overrules_the_evidence(given):
    log = "time,speed\n" + "".join(f"{n / 10},{n % 7}\n" for n in range(60))
    with pytest.raises(InputError, match="look like samples"):
        given("", {"log.csv": log})
    assert given(source("log.csv", "runs"), {"log.csv": log}).runs.height == 60


GOOD = """\
[[source]]
files = "logs/{operator}_try{trial}.csv"
table = "events"
columns = { time = "Time (s)", label = "Event" }
where = "Event != Pause"
units = { time = "s" }

[events]
alert = ["Alarm"]

[measures.ack]
response = { from = "Alarm", to = "Ack" }
better = "lower"
"""


@pytest.mark.parametrize(
    ("right", "wrong", "line", "remedy"),
    [
        ("[[source]]", "[[sources]]", 1, "Did you mean 'source'?"),
        ("files =", "file =", 2, "Did you mean 'files'?"),
        ("logs/", "log/", 2, "Did you mean 'logs/{operator}_try{trial}.csv'?"),
        ("_try{", "-try{", 2, "Did you mean 'logs/{operator}_try{trial}.csv'?"),
        (".csv", ".txt", 2, "Did you mean 'logs/{operator}_try{trial}.csv'?"),
        ("{operator}", "{opertor}", 2, "Did you mean 'operator'?"),
        ("{trial}", "{trial", 2, "Close each brace"),
        ("logs/", "../logs/", 2, "outside the input"),
        ('"events"', '"event"', 3, "Did you mean 'events'?"),
        ('"events"', "events", 3, "in plain quotes"),
        ('"Time (s)"', '"Tim (s)"', 4, "Did you mean 'Time (s)'?"),
        ("label =", "lable =", 4, "Did you mean 'label'?"),
        ("Event !=", "Evnt !=", 5, "Did you mean 'Event'?"),
        ("Event != Pause", "__import__('os').getcwd()", 5, "is not a condition"),
        ('"s" }', '"secnds" }', 6, "Did you mean 'seconds'?"),
        ("alert =", "alerts =", 9, "Did you mean 'alert'?"),
        ('["Alarm"]', '["Alram"]', 9, "Did you mean 'Alarm'?"),
        ("response =", "responce =", 12, "Did you mean 'response'?"),
        ('"Ack"', '"Akc"', 12, "Did you mean 'Ack'?"),
        ("from =", "form =", 12, "Did you mean 'from'?"),
        ('"lower"', '"low"', 13, "Did you mean 'lower'?"),
    ],
)
def test_a_slip_gets_its_line_and_the_nearest_choice(given, right, wrong, line, remedy):
    files = {"logs/ann_try1.csv": LOG, "logs/bo_try2.csv": LOG}
    assert given(GOOD, files).runs["ack"].to_list() == [7, 7]
    with pytest.raises(InputError, match=f"study.toml, line {line}\\b") as refusal:
        given(GOOD.replace(right, wrong), files)
    assert remedy in str(refusal.value)
