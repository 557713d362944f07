"""Frames, batches of logs, and what messages call the input."""

import pickle

import polars as pl
import pytest

from praxigram import InputError, read
from praxigram.numerics.cluster import pack
from praxigram.readers import batches
from praxigram.readers.names import names_template
from praxigram.readers.tabular import read_table
from praxigram.study.values import as_numbers
from tests.readers.samples import SAMPLES, TABLES, write

COPIES = {"crew": 130, "monitor": 33, "marl-eval": 9, "trainer": 17, "openmatb": 3}
COPIES |= {name: 2 for name in SAMPLES if name.startswith("eye-tracker")}


@pytest.mark.parametrize("case", COPIES)
def test_workers_in_another_folder_give_the_same_study(case, tmp_path, monkeypatch):
    for number in range(COPIES[case]):
        write(tmp_path / "logs" / f"site-{number}", SAMPLES[case])
    monkeypatch.chdir(tmp_path)
    expected, pieces = read("logs", jobs=1), []

    def elsewhere(function, items, *, jobs):
        pieces.append(len(items))
        packed = pack((function, items))
        with monkeypatch.context() as away:
            away.chdir(tmp_path.parent)
            copy, sent = pickle.loads(packed)
            values = [pickle.dumps(copy(item)) for item in sent[::-1]]
        return [pickle.loads(value) for value in values[::-1]]

    monkeypatch.setattr(batches, "parallel_map", elsewhere)
    study = read("logs")
    assert max(pieces) > 1
    assert all(frame.equals(expected.table(name)) for name, frame in study.tables.items())
    assert (study.omissions, study.notes) == (expected.omissions, expected.notes)
    assert study.files == expected.files


@pytest.mark.parametrize("name", TABLES)
def test_a_frame_reads_as_its_file_does(name, tmp_path):
    expected = read(write(tmp_path, SAMPLES[f"native {name}"])).table(name)
    assert read(pl.read_csv(TABLES[name].encode())).table(name).equals(expected)


def test_what_is_neither_path_nor_frame_is_explained():
    with pytest.raises(InputError, match=r"Study\(runs="):
        read({"run": [1]})


def test_a_filled_template_names_the_pseudonyms(tmp_path):
    export = write(tmp_path / "export", SAMPLES["dwr"])
    template = names_template(read(export))
    assert template.select("first_start", "runs").rows() == [("2023-11-15 12:00:00 UTC", 1)] * 2
    names = tmp_path / "names.csv"
    template.with_columns(name=pl.Series(["Ann", None])).write_csv(names)
    study = read(export, names=names)
    assert study.runs["operator"].to_list() == ["Ann", template["pseudonym"][1]]
    assert "names_template.csv" in read(export).notes[0]
    assert not any("names_template.csv" in note for note in study.notes)
    assert study.runs["started"][0] == "2023-11-15T12:00:00+00:00"
    assert names_template(read(pl.DataFrame({"run": [1], "operator": ["Ann"]}))) is None
    with pytest.raises(InputError, match="--names"):
        read(export, names, prefer="events")


def test_two_files_of_the_same_specimens_are_called_separate(tmp_path):
    text = TABLES["landmarks"].encode()
    with pytest.raises(InputError, match="separate data sets"):
        read(write(tmp_path, {"apes.csv": text, "rats.csv": text.replace(b"11", b"12")}))


def test_paperwork_is_listed_and_paths_are_short(tmp_path):
    one = write(tmp_path / "a", {**SAMPLES["native runs"], "LICENSE.txt": b"MIT", "x.png": b""})
    paperwork, other = read(one, write(tmp_path / "b", SAMPLES["native events"])).omissions
    assert (paperwork.reason, paperwork.items) == ("not data", ("a/LICENSE.txt",))
    assert other.items == ("a/x.png",)


def test_ids_made_of_several_paths_hold_them_as_given(tmp_path):
    def read_twice(files):
        return read(
            write(tmp_path / "a", files),
            write(tmp_path / "b", {n: d.replace(b"7,", b"8,") for n, d in files.items()}),
        )

    study = read_twice({**SAMPLES["npy"], **SAMPLES["tps"], "runs.csv": b"u,v\n7,2\n"})
    folders = [(tmp_path / name).as_posix() for name in "ab"]
    runs = {f"{folder}/{end}" for folder in folders for end in ("fish", "runs.csv 1")}
    assert set(study.runs["run"]) == runs
    landmarks = study.table("landmarks")
    assert set(landmarks["file"]) == {f"{folder}/skulls.tps" for folder in folders}
    assert landmarks["specimen"].str.starts_with(tmp_path.as_posix()).all()


@pytest.mark.parametrize(
    ("runs", "expected"),
    [
        (["1.0", "2.0"], ["1.0", "2.0"]),
        (["1", "2"], ["1", "2"]),
        (["1", "3"], ["1", "2.0"]),
        (["1", "1.0"], ["1.0", "2.0"]),
    ],
)
def test_an_id_loses_its_point_only_to_link_two_tables(runs, expected):
    events = pl.DataFrame({"run": ["1.0", "2.0"], "time": 0, "kind": "alert"})
    study = read(pl.DataFrame({"run": runs, "grade": [5, 6]}), events)
    assert study.events["run"].to_list() == expected
    assert any("'1.0' are read as '1'" in note for note in study.notes) == ("1" in expected)


def test_versions_in_files_of_one_table_stay_apart():
    scores = [pl.DataFrame({"operator": [v], "task": "t", "score": 1}) for v in ("1", "1.0")]
    assert read(*scores).runs["operator"].to_list() == ["1", "1.0"]


def test_a_table_of_runs_with_a_name_column_is_no_table_of_names():
    events = pl.DataFrame({"run": ["r"], "time": 0, "kind": "alert"})
    runs = pl.DataFrame({"run_id": ["r"], "operator": "p1", "name": "Ann"})
    assert read(events, runs).runs.select("operator", "name").rows() == [("p1", "Ann")]


def test_a_number_under_a_header_of_hours_is_not_taken_for_seconds():
    with pytest.raises(InputError, match="has no colon"):
        read(pl.DataFrame({"run": ["r"], "Duration (h:mm)": [1.5]}))


@pytest.mark.parametrize(
    ("case", "word"),
    [("dwr", b"fuelIncident"), ("dwr json", b"fuelIncident")]
    + [("openmatb", word) for word in (b"performance", b"sysmon", b"HIT", b"press", b"own")],
)
def test_a_keyword_may_end_in_a_stop_and_an_unknown_one_is_listed(case, word, tmp_path):
    def read_with(end):
        files = {name: data.replace(word, word + end) for name, data in SAMPLES[case].items()}
        return read(write(tmp_path, files))

    clean, stopped = read_with(b""), read_with(b".")
    assert all(frame.equals(stopped.table(name)) for name, frame in clean.tables.items())
    assert clean.omissions == stopped.omissions
    assert not [each for each in clean.omissions if each.code == "unknown_keyword"]
    [unknown] = [each for each in read_with(b"x").omissions if each.code == "unknown_keyword"]
    assert unknown.items[0].startswith(f"'{word.decode().lower()}x', first at ")


def test_ids_and_words_as_other_programs_and_keyboards_write_them(tmp_path):
    files = {
        "runs.csv": "run,task,duration\n1,coast,\uff11\uff0e\uff15\n2,Coast,2\n".encode(),
        "events.csv": b"run,time,kind\n1.0,0,Alert.\n2.0,0,alert\n",
    }
    study = read(write(tmp_path, files))
    assert study.runs.select("run", "duration").rows() == [("1", 1.5), ("2", 2)]
    assert study.events["kind"].to_list() == ["alert"] * 2
    assert "'Coast' and 'coast'" in study.notes[-1]


def test_json_below_a_comment_is_not_taken_for_csv(tmp_path):
    with pytest.raises(InputError, match="line 1 is not valid JSON"):
        read(write(tmp_path, {"runs.jsonl": b'// mine\n{"run": 1}\n'}))


def test_only_needed_columns_are_read_but_a_long_row_is_still_refused(tmp_path):
    path = write(tmp_path, {"a.csv": b"a,b,c\n1,2,3\n4,5,6\n"}) / "a.csv"
    assert read_table(path, needs="c".__eq__).frame.to_dict(as_series=False) == {
        "a": ["1", "4"],
        "c": ["3", "6"],
    }
    path.write_bytes(b"a,b,c\n1,2,3\n4,5,6,7\n8,9\n")
    with pytest.raises(InputError, match="line 3 has 4 cells"):
        read_table(path, needs="c".__eq__)


def test_text_in_a_frame_with_no_origin_is_placed_by_row():
    with pytest.raises(InputError, match="the steps table, row 2"):
        as_numbers(pl.DataFrame({"x": ["1", "high"]}), "x", "steps")
