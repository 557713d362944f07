import pytest

from praxigram.errors import InputError
from praxigram.simulation.uav.mission import load_mission, shipped_missions

GOOD = """name = "m"
size = [100, 100]
time_limit = 60
[[uavs]]
name = "a"
position = [1, 1]
fuel = 50
[[targets]]
position = [50, 50]
area = [55, 50]
"""


def test_the_shipped_missions_rise_in_difficulty():
    loads = [(len(m.targets), len(m.dangers) + len(m.faults)) for m in shipped_missions()]
    assert len(loads) == 4
    for load in zip(*loads, strict=True):
        assert list(load) == sorted(set(load))


def test_a_file_saved_by_notepad_reads_the_same(tmp_path):
    (tmp_path / "a.toml").write_text(GOOD)
    (tmp_path / "b.toml").write_bytes(GOOD.replace("\n", "\r\n").encode("utf-8-sig"))
    assert load_mission(tmp_path / "a.toml") == load_mission(tmp_path / "b.toml")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "name: Field required"),
        ("name = ", "as TOML"),
        (GOOD.replace("fuel = 50", "fuel = 500"), "uavs 1: fuel must not exceed"),
        (GOOD.replace("fuel = 50", "fuel = nan"), "uavs 1 fuel"),
        (GOOD.replace("fuel", "feul"), "uavs 1 feul"),
        (GOOD.replace("[1, 1]", "[1, 101]"), "off the map"),
        (GOOD.replace("[55, 50]", "[95, 50]"), "within 20 km"),
        (GOOD + '[[faults]]\nuav = "b"\nstart = 1\nend = 2', "use 'a'"),
        (GOOD + '[[faults]]\nuav = "a"\nstart = 3\nend = 2', "after start"),
        (GOOD + "[[dangers]]\ncentre = [1, 1]\nradius = 1\nstart = 0\nend = 9", "plus warning"),
        (GOOD + '[[uavs]]\nname = "a"\nposition = [1, 1]\nfuel = 5', "name of its own"),
        pytest.param("#" * 1_000_001, "at most 1,000,000", id="too long"),
    ],
)
def test_a_bad_mission_is_refused_with_its_place(tmp_path, text, message):
    (tmp_path / "bad.toml").write_text(text)
    with pytest.raises(InputError, match=f"bad.toml: .*{message}"):
        load_mission(tmp_path / "bad.toml")


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(InputError, match=r"none\.toml"):
        load_mission(tmp_path / "none.toml")
