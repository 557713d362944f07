import polars as pl
import pytest

from praxigram import InputError
from praxigram.capture.touches import name_hotspots, read_names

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
