import polars as pl
import pytest

from praxigram.errors import InputError
from praxigram.readers.manual import read_manual

ROWS = [("hem", "1", "007"), ("hem", "1", "säume"), ("hem", "2", "säume"), ("cut", "1", "007")]


def read(tmp_path, text, encoding="utf-8"):
    (tmp_path / "manual.csv").write_text(text, encoding=encoding)
    return read_manual(tmp_path / "manual.csv")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
@pytest.mark.parametrize(
    "text",
    [
        "task,variant,step\nhem,1,007\nhem,1,säume\nhem,2,säume\ncut,1,007\n",
        "Our manual\n\nStep;Mission;VARIANT\n007;hem;1\nsäume;hem;1\n;;\nsäume;hem;2\n007;cut;1\n",
        "task\tvariant\tstep\nhem\t1\t007\n\t\t säume \n\t2\tsäume\ncut\t\t007\n",
    ],
)
def test_spellings_agree(tmp_path, text, encoding):
    assert read(tmp_path, text, encoding).rows() == ROWS


def test_numbers_in_parquet_become_text(tmp_path):
    pl.DataFrame({"variant": [1, 2], "step": [6.0, 3.0]}).write_parquet(tmp_path / "m.parquet")
    assert read_manual(tmp_path / "m.parquet").rows() == [(None, "1", "6"), (None, "2", "3")]


def test_a_list_of_steps_is_enough(tmp_path):
    assert read(tmp_path, "step\na\nb\na\n").rows() == [(None, "1", step) for step in "aba"]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("task,remark\nhem,a\n", "no step column"),
        ("task,step\n", "no steps"),
        ("task,step\nhem,a\nhem,\n", "line 3: the step is empty"),
        ("task,step\n,a\nhem,b\n", "line 2: the task is empty"),
        ("variant,step\n,a\n1,b\n", "line 2: the variant is empty"),
    ],
)
def test_bad_manuals_are_refused(tmp_path, text, words):
    with pytest.raises(InputError, match=words):
        read(tmp_path, text)


def test_one_misspelt_task_does_not_lose_its_step(tmp_path):
    path = tmp_path / "manual.csv"
    path.write_text("task,step\ntea,boil\nTea.,steep\ntea,pour\n")
    with pytest.raises(InputError, match=r"line 3: the task 'Tea\.' has only this step"):
        read_manual(path)
