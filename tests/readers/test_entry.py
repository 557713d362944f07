import gzip
import io
import json

import polars as pl
import pytest
import xlsxwriter
from hypothesis import given, settings
from hypothesis import strategies as st

from praxigram.errors import InputError
from praxigram.readers import read

RUNS = "run,operator,task,grade\n007,A,t,7\n008,B,t,5.5\n"
EVENTS = "run,time,kind,mode\n007,1,alert,NA\n007,2.5,waypoint,add\n008,1,alert,\n008,3,alert,\n"
METRICS = "operator,task,agility,score,attention,precision,reflexes\nA,t,1,2,3,4,5\n"


def folder(root, files):
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text, encoding="utf-8")
    return root


def lone(root, text, **options):
    return read(folder(root, {"data.csv": text}) / "data.csv", **options)


def left_out(study):
    return sorted(item for omission in study.omissions for item in omission.items)


def workbook(**sheets):
    buffer = io.BytesIO()
    with xlsxwriter.Workbook(buffer, {"in_memory": True}) as book:
        for name, text in sheets.items():
            sheet = book.add_worksheet(name)
            for index, line in enumerate(text.splitlines()):
                sheet.write_row(index, 0, line.split(","))
    return buffer.getvalue()


def test_a_folder_gives_its_tables_and_lists_the_rest(tmp_path):
    others = {"events_old.csv": EVENTS, "a/notes.md": "Notes", "broken.csv": "a,a\n1,2\n"}
    folder(tmp_path, {"Runs.csv": RUNS, "events.csv": EVENTS, ".hidden.csv": "x", **others})
    (tmp_path / "a" / "loop").symlink_to(tmp_path)
    study = read([tmp_path])
    assert study.runs.rows() == [("007", "A", "t", 7), ("008", "B", "t", 5.5)]
    assert study.events["mode"].to_list() == [None, "add", None, None]
    assert left_out(study) == sorted(others)
    assert [path.name for path in study.files] == ["Runs.csv", "events.csv"]
    assert read(tmp_path, str(tmp_path / "events.csv")).events.height == 4


@pytest.mark.parametrize(
    ("text", "prefer", "table"),
    [
        (EVENTS, None, "events"),
        (EVENTS, "runs", "events"),
        ("Agent,Level,Score\nA,t,1\n", None, "scores"),
        ("Agent,Level,Score\nA,t,1\n", "runs", "runs"),
        (METRICS, None, "runs"),
        ("task,baseline,target\nt,0,1\n", None, "references"),
        ("run,step\na,cut\n", None, "steps"),
        ("run,x,y\na,1,2\na,2,3\n", None, "steps"),
        ("run,x,y\na,1,2\nb,2,3\n", None, "runs"),
        ("run,time,errors\na,61,2\nb,75,3\n", None, "runs"),
        ("run,time,gaze_x\na,0,1\n", None, "signals"),
        ("run,id,frame,x,y\na,s,0,1,2\n", None, "tracks"),
        ("specimen,landmark,x,y\ns,1,1,2\n", None, "landmarks"),
    ],
)
def test_a_lone_table_is_known_by_its_columns(tmp_path, text, prefer, table):
    assert set(lone(tmp_path, text, prefer=prefer).tables) == {"runs", table}


@pytest.mark.parametrize("prefer", [None, "runs", "events"])
@pytest.mark.parametrize("column", ["run", "time", "kind"])
def test_a_missing_column_is_named(tmp_path, column, prefer):
    with pytest.raises(InputError, match=f"data.csv lacks the column '{column}'"):
        lone(tmp_path, EVENTS.replace(column, "other"), prefer=prefer)


def test_any_table_of_numbers_is_runs(tmp_path):
    study = lone(tmp_path, "GameID;code;apm;age\n52;01;1,5;20\n55;02;2,5;old\n56;10;NA;1,25\n")
    assert study.runs.drop("operator", "task").rows() == [
        ("52", "01", 1.5, "20"),
        ("55", "02", 2.5, "old"),
        ("56", "10", None, "1.25"),
    ]
    with pytest.raises(InputError, match=r"data\.csv, line 3.*'old'"):
        study.run_numbers("age")
    assert lone(tmp_path, "a,b\n1,2\n1,2\n").runs["run"].to_list() == ["1", "2"]


def test_a_table_one_column_short_of_the_commands_names_it(tmp_path):
    with pytest.raises(InputError, match=r"data\.csv lacks the column 'kind'"):
        lone(tmp_path, "run,time\na,1\nb,2\n", prefer="events")


@pytest.mark.parametrize("name", ["PLAYERID", "playerid", "valid", "GRID", "rapid", "fluid"])
def test_an_id_in_one_word_names_the_runs(tmp_path, name):
    runs = lone(tmp_path, f"{name},a\n52,1\n55,2\n").runs["run"].to_list()
    assert runs == (["52", "55"] if name.lower() == "playerid" else ["1", "2"])


def test_names_are_the_operators_of_a_lone_table_only(tmp_path):
    text = "Name,run,a\nA,007,1\nB,007,2\n"
    assert lone(tmp_path, text).runs["operator"].to_list() == ["A", "B"]
    folder(tmp_path, {"in/events.csv": EVENTS, "in/runs.csv": "run,name\n007,A\n008,B\n"})
    assert read(tmp_path / "in").runs["name"].to_list() == ["A", "B"]


def test_a_level_is_a_task_or_a_measure(tmp_path):
    assert lone(tmp_path, "run,level\na,0.5\nb,0.7\n").runs["level_value"].to_list() == [0.5, 0.7]
    study = lone(tmp_path, "run,level\na,1\nb,2\n")
    assert study.runs["task"].to_list() == ["1", "2"]
    assert "'level' is the task" in study.notes[0]


def test_a_run_pasted_twice_is_read_once_but_coinciding_events_stay(tmp_path):
    run = "a,1,alert\na,2,interaction\na,2,interaction\n"
    study = lone(tmp_path, "run,time,kind\n" + 2 * run + "b,1,alert\nb,1,alert\nb,2,alert\n")
    assert study.events["time"].to_list() == [1, 2, 2, 1, 1, 2]
    assert len(left_out(study)) == 3
    assert "2 rows, from data.csv, line 4" in study.notes[0]


@pytest.mark.parametrize("kind", ["csv", "parquet", "ndjson", "excel"])
def test_names_like_patterns_are_plain_columns(tmp_path, kind):
    path, text = tmp_path / "data", "run,*,^a$,a\nx,1,2,3\ny,4,5,6\n"
    frame = pl.read_csv(text.encode())
    if kind == "excel":
        path.write_bytes(workbook(data=text))
    else:
        getattr(frame, f"write_{kind}")(path)
    assert read(path).runs.drop("operator", "task").rows() == frame.rows()


def test_chosen_columns(tmp_path):
    text = RUNS.replace("operator", "Pilot")
    assert lone(tmp_path, text, columns={"operator": "pilot"}).runs["operator"][1] == "B"
    with pytest.raises(InputError, match="has a column 'Flyer'"):
        lone(tmp_path, text, columns={"operator": "Flyer"})
    with pytest.raises(InputError, match="both the operator and the task"):
        lone(tmp_path, text, columns={"operator": "Pilot", "task": "Pilot"})


def test_parts_are_stacked_and_grades_joined(tmp_path):
    later = EVENTS.replace("00", "10")
    files = {"day1.csv": EVENTS, "day1 copy.csv": EVENTS, "day2.csv": later, "grades.csv": RUNS}
    study = read(folder(tmp_path, files))
    assert study.events.height == 8
    assert study.runs["grade"].to_list() == [7, 5.5, None, None]
    assert len(left_out(study)) == 1


def test_runs_tables_with_different_columns_are_joined(tmp_path):
    folder(tmp_path, {"runs.csv": RUNS, "age.csv": "run,age\n008,31\n"})
    study = read(tmp_path / "runs.csv", tmp_path / "age.csv")
    assert study.runs.select("grade", "age").rows() == [(7, None), (5.5, 31)]


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({}, "It has no files"),
        ({"runs.csv": RUNS, "a/events.csv": ""}, "^a/events.csv is empty"),
        ({"a/events.csv": EVENTS, "b/events.csv": EVENTS + "009,1,alert,\n"}, "both have a run"),
        ({"a/events.csv": EVENTS, "b/events.csv": "run,time\nx,1\n"}, "b/events.csv lacks"),
        ({"a.csv": "x,y\n1,2\n3,4\n", "b.csv": "u,v\n1,2\n3,4\n"}, "a.csv or b.csv could each"),
    ],
)
def test_folders_that_cannot_be_used(tmp_path, files, message):
    with pytest.raises(InputError, match=message):
        read(folder(tmp_path, files))


def test_own_results_are_not_input(tmp_path):
    record = json.dumps({"praxigram": "1", "files": ["runs.csv"]})
    files = {"events.csv": EVENTS, "out/results.json": record, "out/runs.csv": RUNS}
    study = read(folder(tmp_path, files | {"out/earlier/runs.csv": RUNS}))
    assert "grade" not in study.runs.columns
    assert left_out(study) == ["out/earlier/runs.csv", "out/results.json", "out/runs.csv"]


def test_sheets_are_tables(tmp_path):
    (tmp_path / "class.xlsx").write_bytes(workbook(About="Hello", Runs=RUNS, Events=EVENTS))
    study = read(tmp_path / "class.xlsx")
    assert study.events["operator"].to_list() == ["A", "A", "B", "B"]
    assert left_out(study) == ["class.xlsx, sheet 'About'"]


def test_the_users_values_win_over_a_log(tmp_path, data):
    logged = read(data / "dwr" / "export")
    run = logged.runs["run"][5]
    folder(tmp_path, {"marks.csv": f"run,operator,grade,duration\n{run},trainee-01,8,\n"})
    runs = read(data / "dwr" / "export", tmp_path / "marks.csv").runs
    assert runs.select("operator", "trial", "grade").row(5) == ("trainee-01", 1, 8)
    assert runs.select("run", "duration").equals(logged.runs.select("run", "duration"))
    assert read(data / "dwr").runs.equals(logged.runs)


@pytest.mark.parametrize(
    ("name", "table", "height"),
    [
        ("atari", "scores", 1800),
        ("cooking/raw", "steps", 5411),
        ("skillcraft", "runs", 3395),
        ("shapes/sheep_dog", "tracks", 136_896),
    ],
)
def test_real_data_needs_no_options(data, name, table, height):
    assert read(data / name).table(table).height == height


def sound_files():
    frame = pl.read_csv(EVENTS.encode())
    parquet = io.BytesIO()
    frame.write_parquet(parquet)
    texts = [RUNS, EVENTS, METRICS.replace(",", ";"), frame.write_ndjson(), frame.write_json()]
    packed = [gzip.compress(EVENTS.encode(), mtime=0), parquet.getvalue(), workbook(Sheet1=EVENTS)]
    return [*(text.encode() for text in texts), RUNS.encode("utf-16"), *packed]


SPLICES = st.binary(max_size=3) | st.sampled_from([bytes([code]) for code in b'",;\n\r #[{-'])


@settings(max_examples=150)
@given(
    content=st.sampled_from(sound_files()),
    edits=st.lists(st.tuples(st.floats(0, 1), st.integers(0, 12), SPLICES), min_size=1, max_size=4),
)
def test_damaged_files_give_a_study_or_a_message(tmp_path_factory, content, edits):
    for where, cut, splice in edits:
        at = int(where * len(content))
        content = content[:at] + splice + content[at + cut :]
    path = tmp_path_factory.getbasetemp() / "damaged.csv"
    path.write_bytes(content)
    try:
        outcome = repr(read(path))
    except InputError as error:
        outcome = str(error)
    assert outcome.startswith("<Study") or "damaged.csv" in outcome
