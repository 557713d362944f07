"""Frames, batches of logs, and what messages call the input."""

import pickle

import polars as pl
import pytest

from praxigram import InputError, read
from praxigram.errors import ClusterError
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
        with monkeypatch.context() as away:
            away.chdir(tmp_path.parent)
            copy = pickle.loads(pickle.dumps(function))
            values = [pickle.dumps(copy(item)) for item in pickle.loads(pickle.dumps(items))[::-1]]
        return [pickle.loads(value) for value in values[::-1]]

    monkeypatch.setattr(batches, "parallel_map", elsewhere)
    study = read("logs")
    assert max(pieces) > 1
    assert all(frame.equals(expected.table(name)) for name, frame in study.tables.items())
    assert (study.omissions, study.notes) == (expected.omissions, expected.notes)
    assert study.files == expected.files


def test_a_worker_that_lacks_the_files_loses_no_run_silently(tmp_path, monkeypatch):
    def blind(function, items, *, jobs):
        next(tmp_path.rglob("*.csv")).unlink()
        return list(map(function, items))

    monkeypatch.setattr(batches, "parallel_map", blind)
    with pytest.raises(ClusterError, match="A worker cannot find"):
        read(write(tmp_path, SAMPLES["crew"]))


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
    assert study.runs["started"][0] == "2023-11-15T12:00:00+00:00"
    assert names_template(read(pl.DataFrame({"run": [1], "operator": ["Ann"]}))) is None
    with pytest.raises(InputError, match="--names"):
        read(export, names, prefer="events")


def test_two_files_of_the_same_specimens_are_called_separate(tmp_path):
    text = TABLES["landmarks"].encode()
    with pytest.raises(InputError, match="separate data sets"):
        read(write(tmp_path, {"apes.csv": text, "rats.csv": text.replace(b"11", b"12")}))


def test_paperwork_is_not_reported_and_paths_are_short(tmp_path):
    one = write(tmp_path / "a", {**SAMPLES["native runs"], "LICENSE.txt": b"MIT", "x.png": b""})
    other = write(tmp_path / "b", SAMPLES["native events"])
    assert [omission.items for omission in read(one, other).omissions] == [("a/x.png",)]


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
