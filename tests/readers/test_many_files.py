"""Many files read together give what each gives alone."""

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from praxigram import InputError, read
from praxigram.readers.tabular import delimited, read_many, read_tables, stack_tables, times
from tests.readers.samples import write

HEADERS = (("run", "time", "x"), ("", "time", "x"), ("run", "time", ""), ("run", "x", "x"))
CELLS = ("r1", "r2", "0", "7", "14", "1.5", "1,5", "1.234", "1,234", "", "NA", " é ", "'=a", '"q"')
ODD_ROWS = (
    *((), ("", "", ""), ("Total", "3", "4"), ("mean", "3", ""), ("s", "ms", "px"), ("r1", "2")),
    *(
        ("# a remark",),
        ("see the notes below", "", ""),
        ("r1", "1", "2", "3"),
        ("run", "time", "x"),
    ),
    *(('"two\nlines"', "1", "2"), ('"open', "1", "2"), ("", "21", "21")),
)
NUMBERS = ("7", "1.5", "1,5", "1.234", "1,234", "1.234,5", "", "NA", "x")
TIMES = ("7", "1,5", "0:01:05", "1:05", "75:10", "", "2025-03-01 14:03:22")
quick = settings(max_examples=150, deadline=None, derandomize=True)


@st.composite
def files(draw, header, rows):
    separator = draw(st.sampled_from(",;\t"))
    lines = [*draw(st.sampled_from([[], [], [("Class A",), ()]])), header, *draw(rows)]
    end = draw(st.sampled_from(["\n", "\n", "\r\n", "\r"]))
    text = end.join(
        separator.join(f'"{cell}"' if separator in cell else cell for cell in line)
        for line in lines
    )
    encoding = draw(st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]))
    return (text + end * draw(st.integers(0, 2))).encode(encoding)


def rows_of(*columns):
    return st.tuples(*map(st.sampled_from, columns))


def saved(factory, contents):
    folder = write(factory.mktemp("files"), {f"{i}.csv": data for i, data in enumerate(contents)})
    return {path: path.name for path in sorted(folder.iterdir())}


def outcome(function, *arguments):
    try:
        return function(*arguments)
    except InputError as error:
        return error


def described(found):
    if isinstance(found, InputError):
        return str(found)
    return [
        (t.name, t.frame.schema, t.frame.rows(), list(t.lines), t.separator, t.omissions, t.notes)
        for t in found
    ]


plain = rows_of(CELLS, CELLS, CELLS) | rows_of(["0", "1"], ["7"], ["", "7"])
any_rows = st.lists(st.one_of(plain, plain, st.sampled_from(ODD_ROWS)), max_size=5)


@quick
@given(
    st.sampled_from(HEADERS).flatmap(lambda h: st.lists(files(h, any_rows), min_size=4, max_size=8))
)
def test_files_load_as_they_do_alone(tmp_path_factory, contents):
    paths = saved(tmp_path_factory, contents)
    together = {path: described(found) for path, found in read_many(paths).items()}
    assert together == {path: described(outcome(read_tables, path)) for path in paths}


@pytest.mark.parametrize(
    ("cells", "parse"), [(NUMBERS, lambda t, name: t.numbers(name)), (TIMES, times.seconds)]
)
@quick
@given(data=st.data())
def test_a_stack_reads_each_files_own_spelling(tmp_path_factory, cells, parse, data):
    rows = st.lists(rows_of(["r"], cells, ["7", "7", "0.5", "0,5"]), min_size=1, max_size=2)
    contents = data.draw(st.lists(files(HEADERS[0], rows), min_size=2, max_size=4))
    tables = [read_tables(path)[0] for path in saved(tmp_path_factory, contents)]
    alone = [outcome(parse, table, "time") for table in tables]
    sound = [t for t, found in zip(tables, alone, strict=True) if isinstance(found, pl.Series)]
    if sound:
        expected = [cell for found in alone if isinstance(found, pl.Series) for cell in found]
        assert parse(stack_tables(sound), "time").to_list() == expected
    if errors := [str(found) for found in alone if isinstance(found, InputError)]:
        assert str(outcome(parse, stack_tables(tables), "time")) in errors


def test_clean_files_are_not_parsed_one_by_one(tmp_path, monkeypatch):
    monkeypatch.delattr(delimited, "read_delimited")
    text = "Session {0}\r\n\r\n;run;time;kind;\r\n0;r{0};1,5;alert;\r\n1;r{0};2;alert;\r\n"
    study = read(write(tmp_path, {f"{n}.csv": text.format(n).encode() for n in range(3)}))
    assert study.events["time"].to_list() == [1.5, 2] * 3
    assert study.omissions[0].items == tuple(f"{n}.csv, column 1" for n in range(3))


def test_rows_keep_the_order_and_the_places_of_their_files(tmp_path):
    contents = {
        "a.csv": b"run,time,kind\na,1.5,alert\n",
        "b.csv": b"run,time,kind,label\nb,2,alert,x\n",
        "c.csv": b"Title\nrun;time;kind\nc;1.234,5;alert\nc;;alert\n",
        "d.csv": b"run,time,kind\na,1.5,alert\n",
    }
    study = read(write(tmp_path, contents))
    assert study.events.select("run", "time").rows() == [("a", 1.5), ("b", 2), ("c", 1234.5)]
    assert [(o.code, o.items) for o in study.omissions] == [
        ("duplicate", ("d.csv",)),
        ("missing_value", ("c.csv, line 4",)),
    ]


def test_a_file_that_changed_is_read_afresh(tmp_path):
    for time in (1, 2):
        write(tmp_path, {"events.csv": f"run,time,kind\na,{time},alert\n".encode()})
        assert read(tmp_path).events["time"].to_list() == [time]
