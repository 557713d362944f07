import polars as pl
import pytest

from praxigram import InputError
from praxigram.capture.hotspots import correct, name_hotspots, read_corrections, read_names
from praxigram.capture.pipeline.tables import with_hotspots

HOTSPOTS = pl.DataFrame({"hotspot": [1, 2], "x": [100.0, 500.0], "y": [50.0, 50.0]})


@pytest.fixture
def named(tmp_path):
    def name(text):
        (tmp_path / "names.csv").write_text(text)
        table, omissions = name_hotspots(
            HOTSPOTS, read_names(tmp_path / "names.csv"), map_width=800
        )
        return table["name"].to_list(), [item for omission in omissions for item in omission.items]

    return name


@pytest.mark.parametrize(
    "text",
    [
        "hotspot,name\n2,pedal\n1,\n",
        "Name;X;Y\npedal;503,5;48,0\n",
        "hotspot,name,x,y\n1,pedal,500,50\n",
        "hotspot,name,x,y\n2,pedal,,\n",
    ],
    ids=["number", "place", "place outranks number", "number without a place"],
)
def test_a_name_finds_its_hotspot(named, text):
    assert named(text) == ([None, "pedal"], [])


def test_names_that_fit_nothing_are_reported(named):
    names, unused = named("name,x,y\nfar,300,50\nsecond,120,50\ndial,101,50\n")
    assert names == ["dial", None]
    assert unused == ["names.csv, line 2 ('far')", "names.csv, line 3 ('second')"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("hotspot,name\n1,a\n1,b\n", "line 3: hotspot 1 is named both"),
        ("name,x\na,1\n", "x and y or hotspot"),
    ],
)
def test_unusable_names_are_refused(named, text, message):
    with pytest.raises(InputError, match=message):
        named(text)


TOUCHES = pl.DataFrame(
    {"run": ["007", "007", "b"], "hand": ["left", "right", "left"], "start": 1.0, "end": 2.0}
)


@pytest.fixture
def corrected(tmp_path):
    def apply(text):
        (tmp_path / "fix.csv").write_text(text)
        table, omissions = correct(TOUCHES, read_corrections(tmp_path / "fix.csv"))
        return table["keep", "name"].rows(), [item for each in omissions for item in each.items]

    return apply


def test_a_correction_finds_its_touch_by_run_hand_and_time(corrected):
    text = (
        "run,hand,time,keep,name\n007,Right,1.5,No,\nb,,2,,lever\nb,left,9,yes,\nc,left,1.5,no,\n"
    )
    assert corrected(text) == (
        [(None, None), (False, None), (None, "lever")],
        ["fix.csv, line 4", "fix.csv, line 5"],
    )


def test_a_copy_of_the_table_of_touches_serves_as_corrections(corrected):
    text = "run,hand,start,end,keep,name\n007,left,1,2,false,\n007,right,1,2,,\ngone,left,1,2,,\n"
    assert corrected(text) == ([(False, None), (None, None), (None, None)], [])


def test_naming_a_doubtful_touch_accepts_it_unless_it_is_rejected():
    touches = TOUCHES.with_columns(
        x=1.0,
        y=1.0,
        confidence=0.1,
        keep=pl.Series([None, False, None]),
        name=pl.Series(["dial", "dial", None]),
    )
    assert with_hotspots(touches, [], 800)[0]["kept"].to_list() == [True, False, False]


def test_a_file_without_corrections_changes_nothing(corrected):
    assert corrected("run,hand,time,keep,name\n") == ([(None, None)] * 3, [])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("run,time\nb,1\n", "keep or name"),
        ("run,time,keep\nb,1,maybe\n", "line 2: keep is 'maybe'"),
        ("run,time,name\nb,1,hotspot-3\n", "corrections renumber the hotspots"),
        ("run,time,keep\nb,,no\n", "line 2 needs a run and a time"),
        ("run,time,keep\nb,1.2,no\nb,1.4,yes\n", "correct the same touch differently"),
    ],
)
def test_unusable_corrections_are_refused(corrected, text, message):
    with pytest.raises(InputError, match=message):
        corrected(text)
