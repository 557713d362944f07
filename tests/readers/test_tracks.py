"""Tracks as GPS collars and video trackers write them."""

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from praxigram import InputError, Study, read
from praxigram.readers.positions import body_centre
from praxigram.shapes import fit_shape
from praxigram.shapes.tracking import group_frames
from tests.readers.samples import write
from tests.readers.test_shape_formats import DLC, GPX, IDTRACKER, MOVEBANK, SLEAP

# The lengths of a degree at 60 N on WGS 84, from the standard series.
EAST, NORTH = 55_800.0, 111_412.3
CORNERS = np.array([[10.0, 10], [-10, 10], [-10, -10], [10, -10]])


@pytest.fixture
def folder(tmp_path):
    return lambda files: write(tmp_path, {name: text.encode() for name, text in files.items()})


def square(longitude=10.0):
    """A square of 400 m2 at 60 N, which goes east and then north at 1 m/s."""
    rows = [
        (str(who), t, longitude + (x + min(t, 20)) / EAST, 60 + (y + max(t - 20, 0)) / NORTH)
        for t in range(40)
        for who, (x, y) in enumerate(CORNERS)
    ]
    frame = pl.DataFrame(rows, ["id", "time", "lon", "lat"], orient="row")
    return frame.with_columns((pl.col("lon") + 180) % 360 - 180)


def assert_square(study):
    frames = group_frames(study)
    assert frames.speed == pytest.approx(1, rel=1e-4)
    assert frames.area == pytest.approx(400, rel=1e-4)
    assert frames.length_unit == "m"


@pytest.mark.parametrize("longitude", [10, 179.9999])
@pytest.mark.parametrize("columns", [None, {"x": "lon", "y": "lat"}, {"x": "lat", "y": "lon"}])
def test_degrees_become_metres(longitude, columns):
    assert_square(read(square(longitude), columns=columns))


def test_degrees_that_a_study_file_calls_x_and_y_become_metres(folder):
    source = '[[source]]\nfiles = "a.csv"\ntable = "tracks"\ncolumns = { x = "lon", y = "lat" }'
    assert_square(read(folder({"a.csv": square().write_csv(), "study.toml": source})))


def test_runs_on_two_continents_each_keep_their_lengths():
    runs = (square(east).with_columns(run=pl.lit(str(east))) for east in (10, -120))
    assert_square(Study(tracks=pl.concat(runs)))


def test_lengths_win_over_degrees_but_cannot_share_a_run_with_them():
    both = square().with_columns(x=1.0, y=2.0)
    assert Study(tracks=both).table("tracks")["x"].unique().to_list() == [1]
    with pytest.raises(InputError, match="row 1 has only a latitude"):
        Study(tracks=both.with_columns(x=pl.when(pl.col("id") != "0").then("x")))


def test_fixes_that_are_nowhere_on_earth_are_listed():
    bad = pl.DataFrame({"id": "0", "time": [50, 51], "lon": [0.0, 10], "lat": [0.0, 600]})
    study = Study(tracks=pl.concat([square(), bad]))
    assert [one.items for one in study.omissions] == [
        ("the tracks table, row 162",),
        ("the tracks table, row 161",),
    ]


def collars(start=lambda who: "2024-05-01"):
    return {
        f"goat{who}.csv": rows.select(
            date=pl.lit(start(who)),
            time=pl.format("7:00:{}", pl.col("time").cast(pl.String).str.zfill(2)),
            lat="lat",
            lon="lon",
        ).write_csv()
        for (who,), rows in square().partition_by("id", as_dict=True).items()
    }


def test_a_folder_of_collars_is_one_group(folder):
    study = read(folder(collars()))
    assert_square(study)
    assert study.table("tracks")["id"].unique().sort().to_list() == [f"goat{n}" for n in range(4)]


def test_each_folder_of_collars_is_a_run(folder):
    days = {f"{day}/{name}": text for day in "ab" for name, text in collars().items()}
    assert read(folder(days)).runs["run"].to_list() == ["a", "b"]


def test_loggers_that_never_ran_together_are_not_taken_for_a_group(folder):
    with pytest.raises(InputError, match="cannot be analysed yet"):
        read(folder(collars(lambda who: f"2024-05-0{int(who) + 1}")))


def test_a_date_beside_the_time_keeps_two_days_apart(folder):
    text = "id,date,time,x,y\na,2024-05-01,23:59:59,1,2\na,2024-05-02,00:00:01,3,4\n"
    assert read(folder({"tracks.csv": text})).table("tracks")["time"].to_list() == [0, 2]


@pytest.mark.parametrize("dash", ["-", "_", "."])
def test_movebank_leaves_out_what_it_marks(folder, dash):
    header, rows = MOVEBANK.split("\n", 1)
    tracks = read(folder({"a.csv": f"{header.replace('-', dash)}\n{rows}"})).table("tracks")
    assert tracks.select("id", "time").rows() == [("Ada", 0), ("Bo", 30)]
    assert tracks["y"].diff()[1] == pytest.approx(111.29, abs=0.01)


def test_a_real_movebank_export(data):
    study = read(data / "shapes/oystercatchers_movebank")
    assert study.table("tracks")["id"].n_unique() == 2
    assert study.table("tracks").height == 5263 - 4
    # The birds fly off for a fix or two, which they can.
    assert group_frames(study).outliers.is_empty()


def test_gpx_files_are_individuals_on_one_clock(folder):
    study = read(folder({"a.gpx": GPX, "b.gpx": GPX.replace("08:00:00Z", "07:59:59Z")}))
    tracks = study.table("tracks")
    assert tracks.select("id", "time").rows() == [("a", 1), ("a", 3.5), ("b", 0), ("b", 3.5)]
    assert tracks["y"].diff()[1] == pytest.approx(NORTH / 1000, rel=1e-5)
    assert {one.items[0] for one in study.omissions} == {"a.gpx, line 4", "a.gpx, ele"}


@pytest.mark.parametrize(("day", "ids"), [("01", {"Morning", "Rex"}), ("02", {"a"})])
def test_tracks_in_one_gpx_are_individuals_only_if_they_overlap(folder, day, ids):
    track = GPX[GPX.index("<trk>") : GPX.index("</gpx>")]
    other = track.replace("Morning", "Rex").replace("05-01", f"05-{day}")
    assert (
        set(read(folder({"a.gpx": GPX.replace(track, track + other)})).table("tracks")["id"]) == ids
    )


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (GPX[:-20], "line 8: the GPX is damaged"),
        (GPX.replace("60.001", "north"), "line 7: 'north'"),
        (GPX.replace("<gpx", "<!DOCTYPE gpx []><gpx"), "document type"),
        (GPX.replace("time>", "desc>"), "no track points with times"),
    ],
    ids=["cut", "word", "doctype", "untimed"],
)
def test_bad_gpx_gets_a_message(folder, text, message):
    with pytest.raises(InputError, match=message):
        read(folder({"a.gpx": text}))


def test_sleap_follows_each_track(folder):
    study = read(folder({"flies.csv": SLEAP}))
    rows = study.table("tracks").select("id", "frame", "x", "y").rows()
    assert rows == [("a", 0, 5.5, 0), ("b", 0, 5.5, 7), ("a", 1, 6.5, 0), ("a", 2, 7.5, 0)]
    assert study.omissions[0].items == ("flies.csv, line 5",)


def test_sleap_without_tracks_needs_a_single_animal(folder):
    untracked = SLEAP.replace("\na,", "\n,")
    with pytest.raises(InputError, match="no tracks to tell them apart"):
        read(folder({"flies.csv": untracked.replace("\nb,", "\n,")}))
    alone = "\n".join(untracked.splitlines()[at] for at in (0, 1, 3))
    tracks = read(folder({"flies.csv": alone})).table("tracks")
    assert tracks.select("id", "x").rows() == [
        ("head", 10.5), ("tail", 0.5), ("head", 11.5), ("tail", None)
    ]  # fmt: skip


def test_idtracker_is_read_without_the_files_beside_it(folder):
    files = {"trajectories.csv": IDTRACKER, "areas.csv": "mean, median\n1.0, 2.0\n3.0, 4.0\n"}
    study = read(folder(files))
    rows = study.table("tracks").select("id", "time", "x").rows()
    assert rows == [("1", 0, 1.5), ("2", 0, 3), ("1", 0.04, 1.75), ("2", 0.04, None)]
    assert study.omissions[0].items == ("areas.csv",)


def test_the_corners_of_a_box_are_not_two_animals(folder):
    assert not read(folder({"boxes.csv": IDTRACKER})).has("tracks")


def test_a_deeplabcut_project_gives_each_video_once(folder):
    labels = "scorer,,,me,me\nbodyparts,,,a,a\ncoords,,,x,y\nlabeled-data,v,img0.png,1,2\n"
    files = {
        "labeled-data/v/CollectedData_me.csv": labels,
        "dlc-models/iteration-0/train/learning_stats.csv": "1000,0.02,0.005\n2000,0.01,0.005\n",
        "videos/vDLC_resnet50_shuffle1_9000.csv": DLC,
        "videos/vDLC_resnet50_shuffle1_10000.csv": DLC,
        "videos/vDLC_resnet50_shuffle1_10000_filtered.csv": DLC,
        "videos/wDLC_resnet50_shuffle1_9000.csv": DLC,
    }
    study = read(folder(files))
    assert [run.split("_", 3)[::3] for run in study.runs["run"]] == [
        ["videos/vDLC", "10000_filtered"],
        ["videos/wDLC", "9000"],
    ]
    assert sum(len(one.items) for one in study.omissions) == 4


def deeplabcut(columns, values):
    levels = zip(("individuals", "bodyparts", "coords"), zip(*columns, strict=True), strict=True)
    rows = [("scorer", *["net"] * len(columns)), *((name, *cells) for name, cells in levels)]
    rows += [(frame, *row) for frame, row in enumerate(values)]
    return "".join(",".join(map(str, row)) + "\n" for row in rows)


def test_deeplabcut_in_three_dimensions_climbs(folder):
    columns = [("bird", part, axis) for part in "abcd" for axis in "xyz"]
    values = [np.column_stack([np.add(CORNERS, [3 * t, 0]), [4 * t] * 4]).ravel() for t in range(5)]
    frames = group_frames(read(folder({"v_DLC_3D.csv": deeplabcut(columns, values)})))
    assert frames.speed == pytest.approx(5)
    assert "Speeds include movement along z" in str(frames.notes[0])


def test_a_driver_is_found_among_more_unique_parts_than_animals(folder):
    cast = [(name, "head") for name in "abc"] + [("single", part) for part in ("dog", *"pqr")]
    columns = [(*one, axis) for one in cast for axis in "xy"]
    herd = np.vstack([CORNERS[:3], [-50, 0]])
    values = [np.vstack([np.add(herd, [t, 0]), 90 * CORNERS[:3]]).ravel() for t in range(5)]
    study = read(folder({"herd.csv": deeplabcut(columns, values)}))
    assert group_frames(study).members == "animal"
    frames = group_frames(study, driver="dog")
    assert (frames.driver[0].tolist(), frames.area[0]) == ([-49, 0], 200)


@settings(max_examples=20, deadline=None, derandomize=True)
@given(st.integers(0, 1000), st.integers(2, 6))
def test_hidden_parts_do_not_move_an_animal(seed, count):
    random, frames = np.random.default_rng(seed), np.arange(60.0)
    parts = random.normal(0, 30, (count, 2)) + frames[:, None, None] * [1, 2]
    hidden = np.where(random.random((60, count, 1)) < 0.2, np.nan, parts)
    centre = body_centre(frames, hidden)
    seen = np.isfinite(hidden).any(axis=(1, 2))
    assert centre[seen] == pytest.approx(parts.mean(axis=1)[seen])
    assert np.isnan(centre[~seen]).all()


def test_the_goats_run_as_they_come(data):
    result = fit_shape(read(data / "shapes/goats_gps"))
    found = result.outliers.select("file", "line", "clock").rows()
    assert found == [("01.csv", 25, "2015-09-10 07:00:24")]
    assert result.modes["fraction"][0] == pytest.approx(0.352, abs=0.005)
    assert result.facts[0].values["speed"][0] == pytest.approx(0.13, abs=0.005)
    assert "07:00:24 (01.csv, line 25)" in " ".join(result.findings)
