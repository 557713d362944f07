import io
import shutil

import numpy as np
import polars as pl
import pytest

from praxigram.errors import InputError
from praxigram.readers import read

TPS = """LM=3
0.0 0.0
4.5 0.0
0.0 3.0
IMAGE=C:\\skulls\\left.jpg
ID=007
SCALE=2.0
LM=3
1.0 1.0
5.0 1.0
1.0 4.5
IMAGE=right.jpg
ID=b
SCALE=0.5
"""
DLC = """scorer,net,net,net,net,net,net,net,net,net
individuals,a,a,a,a,a,a,b,b,b
bodyparts,nose,nose,nose,tail,tail,tail,nose,nose,nose
coords,x,y,likelihood,x,y,likelihood,x,y,likelihood
0,1.0,2.0,0.9,3.0,4.0,0.8,7.5,8.0,0.99
1,1.0,2.0,0.9,90.0,90.0,0.1,7.5,8.0,0.2
2,,,,3.0,4.0,0.7,7.5,9.0,1.0
"""
SLEAP = """track,frame_idx,instance.score,head.x,head.y,head.score,tail.x,tail.y,tail.score
a,0,0.9,10.5,0.0,0.9,0.5,0.0,0.8
b,0,0.9,10.5,7.0,0.9,0.5,7.0,0.8
a,1,0.9,11.5,0.0,0.9,,,0.0
,1,0.3,90.5,9.0,0.3,80.5,9.0,0.3
a,2,0.9,12.5,0.0,0.9,2.5,0.0,0.8
"""
IDTRACKER = """time,x1,y1,x2,y2
0.000,1.500,2.000,3.000,4.000
0.040,1.750,2.250,nan,nan
"""
GPX = """<?xml version="1.0" encoding="UTF-8"?>
<gpx version="1.1" creator="a logger" xmlns="http://www.topografix.com/GPX/1/1">
<metadata><time>2030-01-01T00:00:00Z</time></metadata>
<wpt lat="1.5" lon="2.5"><name>Gate</name></wpt>
<trk><name>Morning</name><trkseg>
<trkpt lat="60.0" lon="10.0"><ele>31.5</ele><time>2024-05-01T08:00:00Z</time></trkpt>
<trkpt lat="60.001" lon="10.0"><time>2024-05-01T10:00:02.5+02:00</time></trkpt>
</trkseg></trk>
</gpx>
"""
MOVEBANK = """event-id,visible,timestamp,location-long,location-lat,individual-local-identifier
1,true,2019-05-10 09:00:00.000,6.5,53.0,Ada
2,false,2019-05-10 09:05:00.000,7.5,53.0,Ada
3,true,2019-05-10 09:10:00.000,,,Ada
4,true,2019-05-10 09:00:30.000,6.5,53.001,Bo
5,true,2019-05-10 09:15:00.000,6.5,53.002,
"""
PLACES = np.arange(12.0).reshape(3, 2, 2)


def saved(array):
    buffer = io.BytesIO()
    np.save(buffer, array)
    return buffer.getvalue()


@pytest.fixture
def load(tmp_path):
    def load(content, name="input.txt"):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return read(tmp_path / name)

    return load


def points(study, table="landmarks"):
    return study.table(table).select("x", "y").rows()


@pytest.mark.parametrize(
    "text",
    [TPS, TPS.replace(".0", ",0").replace(".5", ",5"), TPS.lower().replace("\n", "\r\n\r\n")],
)
def test_tps_is_scaled_and_named(load, text):
    study = load(text)
    assert points(study) == [(0, 0), (9, 0), (0, 6), (0.5, 0.5), (2.5, 0.5), (0.5, 2.25)]
    assert study.table("landmarks")["specimen"].to_list() == ["007"] * 3 + ["b"] * 3


@pytest.mark.parametrize("scale", ["SCALE=", ""])
def test_tps_is_not_scaled_if_half_the_scales_are_missing(load, scale):
    study = load(TPS.replace("SCALE=0.5", scale))
    assert points(study)[1] == (4.5, 0)
    assert "SCALE is missing for 1 specimen" in study.notes[0]


def test_a_specimen_without_a_scale_has_no_size_among_those_with_one(load):
    study = load(TPS + "LM=3\n0 0\n400 0\n0 300\nID=c\n")
    assert points(study)[1] == (9, 0)
    sizes = study.table("landmarks")["centroid_size"].gather_every(3).to_list()
    assert sizes == [pytest.approx(78**0.5), pytest.approx(2.1699, abs=1e-4), None]


def test_minus_one_is_missing_among_pixels_of_which_some_are_negative(load):
    study = load("LM=3\n100 101\n300 -4\n-1 -1\nID=a\nLM=3\n99 100\n310 5\n200 300\nID=b\n")
    assert points(study)[1:3] == [(300, -4), (None, None)]


def test_tps_names_by_image_where_ids_repeat(load):
    names = load(TPS.replace("ID=b", "ID=007")).table("landmarks")["specimen"]
    assert set(names) == {"left", "right"}


def test_tps_in_three_dimensions(load):
    assert load("LM3=2\n1 2 3\n4 5 6\n").table("landmarks")["z"].to_list() == [3, 6]


def test_minus_one_is_real_on_a_coarse_grid_with_negative_coordinates(load):
    marked = TPS.replace("4.5 0.0", "-1 -1")
    missing, real = load(marked), load(marked.replace("5.0 1.0", "-5.0 1.0"))
    assert (points(missing)[1], points(real)[1]) == ((None, None), (-2, -2))
    assert "taken as missing" in missing.notes[0]
    assert "taken as real" in real.notes[0]


def test_curves_are_landmarks_only_where_there_are_no_others(load):
    curve = "CURVES=1\nPOINTS=2\n8 8\n9 9\n"
    study = load(TPS.replace("IMAGE=", curve + "IMAGE="))
    assert points(study) == points(load(TPS))
    assert len(study.omissions[0].items) == 2
    assert points(load("LM=0\n" + curve, "curves.tps")) == [(8, 8), (9, 9)]


def test_a_specimen_with_another_count_is_reported(load):
    study = load(TPS + "LM=1\n1 1\nID=c\n")
    assert study.omissions[0].items == ("input.txt, line 15",)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("LM=3", "LM=999999999", "line 1 announces"),
        ("LM=3", "LM=2", "line 4 has a point more"),
        ("4.5 0.0", "4.5 x", "line 3: '4.5 x' is not 2 numbers"),
        ("SCALE=2.0", "SCALE=big", "line 7: the scale"),
    ],
)
def test_damaged_tps_names_the_line(load, old, new, message):
    with pytest.raises(InputError, match=message):
        load(TPS.replace(old, new, 1))


@pytest.mark.parametrize("text", [DLC, "Mice\n\n" + DLC.replace(",", ";").replace(".", ",")])
def test_an_animal_stays_put_when_a_part_is_not_confident(load, text):
    study = load(text, "mice.csv")
    assert points(study, "tracks") == [(2, 3), (7.5, 8), (2, 3), (None, None), (2, 3), (7.5, 9)]
    assert study.table("tracks").select("run", "id", "frame").row(3) == ("mice", "b", 1)


def test_one_animal_is_followed_by_its_body_parts(load):
    lines = [",".join(line.split(",")[:7]) for line in DLC.splitlines() if line[0] != "i"]
    tracks = load("\n".join(lines)).table("tracks")
    assert tracks.select("id", "x").rows()[2:4] == [("nose", 1), ("tail", None)]


def test_text_in_deeplabcut_names_its_line(load):
    with pytest.raises(InputError, match="line 6: 'far' in column 'a tail x'"):
        load(DLC.replace("90.0", "far", 1))


@pytest.mark.parametrize("array", [PLACES, np.asfortranarray(PLACES), PLACES.astype(">i2")])
def test_arrays_become_tracks(load, array):
    tracks = load(saved(array), "fish.npy").table("tracks")
    assert tracks.select("run", "id", "frame", "x", "y").row(3) == ("fish", "2", 1, 6, 7)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (saved(np.array({"trajectories": 1})), "Python objects"),
        (saved(PLACES[0]), r"shape \(2, 2\)"),
        (saved(PLACES)[:-8], "should hold 96 bytes"),
        (saved(PLACES).replace(b"(3, 2, 2), }" + b" " * 9, b"(3000000000, 2, 2), }"), "limit"),
    ],
    ids=["objects", "flat", "cut short", "huge"],
)
def test_other_arrays_are_refused(load, content, message):
    with pytest.raises(InputError, match=message):
        load(content, "fish.npy")


def test_other_arrays_in_a_folder_are_passed_over(tmp_path):
    np.save(tmp_path / "fish.npy", np.where(PLACES == 0, np.nan, PLACES))
    np.save(tmp_path / "times.npy", np.arange(3))
    study = read(tmp_path)
    assert points(study, "tracks")[0] == (None, None)
    assert study.omissions[0].items == ("times.npy",)


def test_landmark_tables_are_recognised_when_tracks_are_preferred(data):
    rats = read(data / "shapes/skulls/rats.csv", prefer="tracks").table("landmarks")
    assert rats.columns == ["specimen", "rat", "age_days", "landmark", "x", "y"]


def test_dwr_gives_tracks_in_km_and_mission_time(data):
    tracks = read(data / "dwr/export").table("tracks")
    speed = (pl.col("x").diff() ** 2 + pl.col("y").diff() ** 2).sqrt() / pl.col("time").diff()
    assert tracks.select("id", "role", "time", "x", "y").row(0) == ("1", "uav", 0, 300, -25)
    assert 80 < tracks.select(speed.over("run", "id").median()).item() * 3600 < 130


def test_a_damaged_dwr_position_costs_only_the_tracks(data, tmp_path):
    folder = shutil.copytree(data / "dwr/export", tmp_path / "dwr", copy_function=shutil.copyfile)
    drones = folder / "droneSnapshots.csv"
    drones.write_text(drones.read_text().replace(",300,-25", ",east,-25", 1))
    study = read(folder)
    assert (study.has("events"), study.has("tracks")) == (True, False)
    assert ("position.x",) in [omission.items for omission in study.omissions]
