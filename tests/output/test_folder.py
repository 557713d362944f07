import itertools
import json
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import polars as pl
import pytest

from praxigram import InputError
from praxigram.output.csv import csv_bytes
from praxigram.output.folder import publish
from praxigram.output.ledger import LEDGER


def contents(folder):
    files = (path for path in folder.rglob("*") if path.is_file() and path.name[0] != ".")
    return {path.relative_to(folder).as_posix(): path.read_text() for path in files}


@pytest.fixture
def source(tmp_path_factory):
    path = tmp_path_factory.mktemp("input") / "runs.csv"
    path.write_text("run\n1\n")
    return path


def test_a_rerun_replaces_its_files_and_retires_stale_ones(tmp_path, source):
    publish(tmp_path, {"a.csv": b"1", "report.html": b"1"}, made_by=["x"], inputs=[source])
    publish(tmp_path, {"a.csv": b"2"}, made_by=["x"], inputs=[source])
    assert contents(tmp_path) == {"a.csv": "2", "earlier/report.html": "1"}


def test_another_analysis_stays_only_while_the_input_is_the_same(tmp_path, source):
    publish(tmp_path, {"a.csv": b"1"}, made_by=["x"], inputs=[source])
    publish(tmp_path, {"b.csv": b"1"}, made_by=["y"], inputs=[source])
    assert contents(tmp_path) == {"a.csv": "1", "b.csv": "1"}
    source.write_text("run\n1\n2\n")
    publish(tmp_path, {"b.csv": b"2"}, made_by=["y"], inputs=[source])
    assert contents(tmp_path) == {"earlier/a.csv": "1", "b.csv": "2"}


def test_a_users_files_and_edits_survive(tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    (tmp_path / "a.csv").write_text("mine too")
    publish(tmp_path, {"a.csv": b"1"}, made_by=["x"])
    (tmp_path / "a.csv").write_text("edited")
    publish(tmp_path, {"a.csv": b"2"}, made_by=["x"])
    assert contents(tmp_path) == {
        "notes.txt": "mine",
        "a.csv": "2",
        "earlier/a.csv": "mine too",
        "earlier/a-2.csv": "edited",
    }


def test_an_input_is_neither_overwritten_nor_moved(tmp_path):
    publish(tmp_path, {"a.csv": b"1"}, made_by=["x"])
    with pytest.raises(InputError, match="is an input"):
        publish(tmp_path, {"a.csv": b"2"}, made_by=["x"], inputs=[tmp_path / "a.csv"])
    publish(tmp_path, {"b.csv": b"1"}, made_by=["y"], inputs=[tmp_path / "a.csv"])
    assert contents(tmp_path) == {"a.csv": "1", "b.csv": "1"}


def test_a_full_disk_leaves_earlier_results_whole(tmp_path, monkeypatch):
    publish(tmp_path, {"a.csv": b"1", "b.csv": b"1"}, made_by=["x"])
    write = Path.write_bytes

    def fill_up(path, data):
        if data == b"too much":
            raise OSError(28, "No space left on device")
        return write(path, data)

    monkeypatch.setattr(Path, "write_bytes", fill_up)
    with pytest.raises(InputError, match="No space left"):
        publish(tmp_path, {"a.csv": b"2", "b.csv": b"too much"}, made_by=["x"])
    assert contents(tmp_path) == {"a.csv": "1", "b.csv": "1"}


def test_only_text_that_would_run_is_guarded():
    cells = ["=1+1", "+A1", "-2+3", "@x", "-1178.00±228.42", "-5", "a=b", None]
    lines = csv_bytes(pl.DataFrame({"text": cells, "n": -1})).decode().splitlines()[1:]
    assert lines == [f"'{c},-1" for c in cells[:4]] + [f"{c or ''},-1" for c in cells[4:]]


def test_the_results_of_another_input_are_set_aside(tmp_path, source):
    other = source.with_name("next-week.csv")
    other.write_text("run\n2\n")
    publish(tmp_path, {"a.csv": b"1"}, made_by=["x"], inputs=[source])
    publish(tmp_path, {"a.csv": b"2"}, made_by=["x"], inputs=[other])
    assert contents(tmp_path) == {"a.csv": "2", "earlier/a.csv": "1"}


def test_a_model_in_use_stays_without_the_results_of_its_class(tmp_path, source):
    publish(tmp_path, {"model.json": b"1", "shortlist.csv": b"1"}, made_by=["x"], inputs=[source])
    source.write_text("run\n2\n3\n")
    model = [tmp_path / "model.json"]
    publish(tmp_path, {"b.csv": b"2"}, made_by=["y"], inputs=[source], models=model)
    assert contents(tmp_path) == {"model.json": "1", "b.csv": "2", "earlier/shortlist.csv": "1"}


def test_results_json_tells_kept_files_from_new_ones_and_no_old_report_stays(tmp_path, source):
    first = {"a.csv": b"1", "report.html": b"1"}
    publish(tmp_path, first, made_by=["x"], summary={}, inputs=[source])
    publish(tmp_path, {"b.csv": b"2"}, made_by=["y"], summary={}, inputs=[source])
    record = json.loads((tmp_path / "results.json").read_text())
    assert (record["files"], record["kept"]) == (["a.csv", "b.csv"], ["a.csv"])
    assert not (tmp_path / "report.html").exists()


@pytest.mark.parametrize("failure", [KeyboardInterrupt, OSError(28, "No space left on device")])
@pytest.mark.parametrize("done", [False, True], ids=["before", "after"])
def test_a_failure_at_any_rename_leaves_the_folder_as_it_was(tmp_path, monkeypatch, failure, done):
    publish(tmp_path, {"a.csv": b"1", "sub/b.csv": b"1", "c.csv": b"1"}, made_by=["x"], summary={})
    (tmp_path / "d.csv").write_text("mine")
    before, ledger = contents(tmp_path), (tmp_path / LEDGER).read_bytes()
    rename, new = Path.rename, {"a.csv": b"2", "sub/b.csv": b"2", "d.csv": b"2"}

    def failing(path, target):
        fails = next(calls) == fatal
        if done or not fails:
            rename(path, target)
        if fails:
            raise failure

    monkeypatch.setattr(Path, "rename", failing)
    for fatal in range(11):  # Two files go aside, four give way, and five come in.  # noqa: B007
        calls = itertools.count()
        with pytest.raises((KeyboardInterrupt, InputError)):
            publish(tmp_path, new, made_by=["x"], summary={})
        assert (contents(tmp_path), (tmp_path / LEDGER).read_bytes()) == (before, ledger)
    monkeypatch.undo()
    publish(tmp_path, new, made_by=["x"], summary={})
    assert contents(tmp_path).items() >= {"a.csv": "2", "earlier/d.csv": "mine"}.items()


def test_a_template_stays_once_it_is_filled_in(tmp_path):
    blank = {"names_template.csv": b"name,"}
    publish(tmp_path, blank, made_by=["x"])
    (tmp_path / "names_template.csv").write_text("name,Ana")
    for files in blank, {}, blank:
        publish(tmp_path, files, made_by=["x"])
        assert contents(tmp_path) == {"names_template.csv": "name,Ana"}


def test_writers_at_the_same_time_lose_nothing(tmp_path):
    writers = [str(number) for number in range(8)]
    start = threading.Barrier(len(writers))

    def write(name):
        (tmp_path / name).touch()
        start.wait()
        publish(tmp_path / "out", {"a.csv": name.encode()}, made_by=["x"], inputs=[tmp_path / name])

    with ThreadPoolExecutor(len(writers)) as pool:
        list(pool.map(write, writers))
    assert sorted(contents(tmp_path / "out").values()) == writers


def test_an_input_is_known_under_another_letter_case(tmp_path):
    (tmp_path / "A.csv").write_text("mine")
    if not (tmp_path / "a.csv").exists():  # A second name stands in for a disk that ignores case.
        (tmp_path / "a.csv").hardlink_to(tmp_path / "A.csv")
    with pytest.raises(InputError, match="is an input"):
        publish(tmp_path, {"a.csv": b"1"}, made_by=["x"], inputs=[tmp_path / "A.csv"])


def test_a_result_whose_name_changes_case_is_set_aside_once(tmp_path):
    publish(tmp_path, {"Pong.csv": b"1"}, made_by=["x"])
    if not (tmp_path / "pong.csv").exists():
        (tmp_path / "pong.csv").hardlink_to(tmp_path / "Pong.csv")
    publish(tmp_path, {"pong.csv": b"2"}, made_by=["x"])
    assert contents(tmp_path) == {"earlier/Pong.csv": "1", "pong.csv": "2"}
