from itertools import count

import polars as pl
import pytest

from praxigram.errors import InputError
from praxigram.readers.names import apply_names
from praxigram.readers.protocol import Reading
from praxigram.readers.pseudonyms import pseudonyms
from tests.readers.dwr.exports import read

RUNS = pl.DataFrame(
    {
        "run": ["a1", "b1", "a2", "lab/7"],
        "operator": ["op-a", "op-b", "op-a", "op-c"],
        "trial": [1, 1, 2, None],
        "log_format": ["dwr", "dwr", "dwr", "openmatb"],
    }
)


@pytest.fixture
def rename(tmp_path):
    def rename(text, **tables):
        path = tmp_path / "names.csv"
        path.write_text(text)
        return apply_names(Reading(tables or {"runs": RUNS}), path)

    return rename


def who(reading):
    return reading.tables["runs"].select("operator", "trial").rows()


def test_merged_operators_have_their_trials_renumbered(rename):
    reading = rename("Pseudonym;Name\nop-a;007\nop-b;007\nop-c;\n")
    assert who(reading) == [("007", 1), ("007", 2), ("007", 3), ("op-c", None)]
    assert reading.omissions == ()


def test_names_by_run_can_split_an_operator(rename):
    reading = rename("simulation,operator\nObjectID(A2),x\nC:\\logs\\lab\\7.csv,y\n")
    assert who(reading) == [("op-a", 1), ("op-b", 1), ("x", 1), ("y", None)]


def test_one_name_typed_two_ways_is_one_operator(rename):
    reading = rename("pseudonym,name\nop-a,élève 1\nop-b,e\u0301lève\u00a01\n")
    assert who(reading)[:3] == [("élève 1", 1), ("élève 1", 2), ("élève 1", 3)]


def test_every_table_with_operators_follows(rename):
    events = pl.DataFrame({"run": ["b1"], "time": [1.0]})
    steps = pl.DataFrame({"run": ["b1", "a1"], "operator": ["op-b", "op-a"]})
    scores = pl.DataFrame({"operator": ["op-b", "op-c"], "score": [1, 2]})
    tables = rename("run,name\nb1,x\n", runs=RUNS, events=events, steps=steps, scores=scores).tables
    assert tables["steps"]["operator"].to_list() == ["x", "op-a"]
    assert tables["scores"]["operator"].to_list() == ["x", "op-c"]
    assert tables["events"].equals(events)


def test_a_lone_table_without_operators_gains_them(rename):
    events = pl.DataFrame({"run": ["r1", "r2", "r1"]})
    renamed = rename("run,name\nr1,x\nr2,y\n", events=events).tables["events"]
    assert renamed["operator"].to_list() == ["x", "y", "x"]


def test_rows_that_match_nothing_are_reported(rename):
    (omission,) = rename("operator,name\nop-a,x\nop-z,y\n,z\n").omissions
    assert [item.split(", ")[1] for item in omission.items] == ["line 3", "line 4"]
    assert omission.items[0].endswith("for op-z")


def test_contradictions_are_refused_but_repeats_are_not(rename):
    assert who(rename("run,name\nb1,x\nb1,x\n"))[1] == ("x", 1)
    with pytest.raises(InputError, match=r"line 2 and .*line 3 give the same run different"):
        rename("run,name\nb1,x\nObjectID(b1),y\n")


def test_names_may_not_fuse_two_runs(rename):
    runs = pl.DataFrame({"run": ["1", "1"], "operator": ["p", "q"]})
    with pytest.raises(InputError, match="both have a run '1'"):
        rename("operator,name\np,q\n", runs=runs)


def test_a_table_without_the_columns_is_refused(rename):
    with pytest.raises(InputError, match="run and name, or pseudonym and name"):
        rename("computer,name\n203.0.113.7,x\n")


def test_the_real_cohorts_name_the_students(data):
    reading = apply_names(read(data / "dwr" / "export"), data / "dwr" / "cohorts.csv")
    expected = pl.read_csv(data / "dwr" / "expected_metrics.csv").select("run", "operator")
    assert expected.join(reading.tables["runs"], on=["run", "operator"]).height == 91
    assert reading.omissions == ()


def test_colliding_pseudonyms_are_told_apart():
    seen = {}
    for run in map(str, count()):
        short = pseudonyms([run])[run]
        if seen.setdefault(short, run) != run:
            break
    both = pseudonyms([seen[short], run])
    assert both[seen[short]] == short
    assert both[run].startswith(short)
    assert both[run] != short
