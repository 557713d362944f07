import json

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from praxigram.capture.gaze import map_gaze
from praxigram.capture.sources.settings import fit_calibration, project
from praxigram.errors import InputError
from tests.capture.sources.made import only, write_video

VIEW = np.array([[5, 0.4, 100], [-0.3, 6, 50], [0.002, 0.001, 1]])
SQUARE = np.array([[0, 0], [60, 0], [60, 40], [0, 40]], float)
TIMES = np.arange(10) / 30
STILL = np.tile(VIEW, (10, 1, 1))
HEADER = "time,gaze_x,gaze_y\n"


def through(homography, points):
    return cv2.perspectiveTransform(np.array([points], float), homography)[0]


def recorded(folder, gaze, camera="", name="gaze.csv"):
    write_video(folder / "v.mp4", [0])
    (folder / name).parent.mkdir(parents=True, exist_ok=True)
    (folder / name).write_text(gaze)
    (folder / "camera.toml").write_text(camera)
    return only(folder)


def positions(gaze):
    return gaze.select("gaze_x", "gaze_y").to_numpy()


def test_glasses_hold_a_point_still_while_the_head_turns(tmp_path):
    views = np.array([VIEW @ [[1, 0, 2 * n], [0, 1, -n], [0, 0, 1]] for n in range(10)])
    looks = [through(np.linalg.inv(view), [[280, 140]])[0] for view in views]
    rows = [
        f"{t + 100 + 0.01 * (-1) ** n},{x},{y}\n"
        for n, (t, (x, y)) in enumerate(zip(TIMES, looks, strict=True))
    ]
    recording = recorded(tmp_path, HEADER + "".join(rows[::-1]), "gaze_offset = -100")
    views[3] *= -2  # The same homography.
    gaze = map_gaze(recording, TIMES, views)
    assert positions(gaze) == pytest.approx(np.tile([280, 140], (10, 1)))
    assert gaze["time"].to_numpy() == pytest.approx(TIMES, abs=0.0101)
    assert recording.problems == []


def test_gaps_stay_null(tmp_path):
    kept = [0, 1, 2, 3, 7, 8, 9]
    views = STILL[kept]
    views[1] = np.nan
    rows = "-0.1,9,9\n0,9,9\n0.03,9,9\n0.06,9,\n0.1,9,9\n0.16,9,9\n0.3,9,9\n0.4,9,9\n,9,9\n"
    recording = recorded(tmp_path, HEADER + rows)
    gaze = map_gaze(recording, TIMES[kept], views)
    for column in ("gaze_x", "gaze_y"):
        assert gaze[column].is_not_null().arg_true().to_list() == [1, 4, 6]
    assert gaze.height == 8
    assert "1 row with no time" in recording.problems[0]


NEON = "recording id,timestamp [ns],gaze x [px],gaze y [px],worn\nr,1700000000000000000,400,900,1\n"
CORE = "gaze_timestamp,world_index,confidence,norm_pos_x,norm_pos_y\n512.5,0,0.99,0.25,0.25\n"


@pytest.mark.parametrize(
    ("name", "text", "camera"),
    [
        ("gaze.csv", "Time;Gaze X;Gaze Y\n0,0;16,0;36,0\n", ""),
        ("looks.tsv", "run\ttime\tgaze_x\tgaze_y\na\t0\t0.25\t0.75\n", ""),
        ("gaze.csv", NEON, "gaze_size = [1600, 1200]"),
        ("exports/000/gaze_positions.csv", CORE, ""),
    ],
    ids=["decimal commas", "shares", "Neon", "Pupil Core"],
)
def test_each_form_of_gaze_gives_the_same_point(tmp_path, name, text, camera):
    gaze = map_gaze(recorded(tmp_path, text, camera, name), TIMES, STILL)
    assert positions(gaze) == pytest.approx(through(VIEW, [[16, 36]]))


def time_of_the_jump(folder):
    """On the video's clock, when gaze first lies right of the picture's middle."""
    gaze = map_gaze(only(folder), np.arange(60) / 30, np.tile(np.eye(3), (60, 1, 1)))
    return gaze.filter(gaze["gaze_x"] > 32)["time"][0]


@pytest.mark.parametrize(("camera", "expected"), [("", 1.0), ("gaze_offset = -0.5", 1.2)])
def test_glasses_2_gaze_is_put_on_the_videos_clock(tmp_path, camera, expected):
    lines = [
        {"ts": 5_000_000 + 20_000 * n, "s": 0, "gp": [0.25 if n < 85 else 0.75, 0.5]}
        for n in range(100)
    ]
    lines.append({"ts": 5_900_000, "s": 0, "vts": 200_000})
    recorded(tmp_path, "\n".join(map(json.dumps, lines)), camera, "livedata.json")
    assert time_of_the_jump(tmp_path) == pytest.approx(expected)
    map_gaze(recording := only(tmp_path), TIMES, STILL)
    assert ("shifted by -0.700 s" in " ".join(recording.problems)) == (not camera)


@pytest.mark.parametrize("told_by", ["info.player.json", "world_timestamps.npy"])
def test_cores_gaze_is_put_on_the_videos_clock(tmp_path, told_by):
    rows = (f"{100 + n / 50},0,1,{0.25 if n < 65 else 0.75},0.5\n" for n in range(100))
    (tmp_path / "gaze_positions.csv").write_text(CORE.splitlines(True)[0] + "".join(rows))
    if told_by.endswith("json"):
        write_video(tmp_path / "world.mp4", range(9, 15))  # The first frame is shown at 0.3 s.
        (tmp_path / told_by).write_text('{"start_time_synced_s": 100}')
    else:
        write_video(tmp_path / "world.mp4", range(6))
        np.save(tmp_path / told_by, 100.3 + np.arange(6) / 30)
    assert time_of_the_jump(tmp_path) == pytest.approx(1.0, abs=0.002)


def test_a_damaged_clock_file_leaves_gaze_out(tmp_path):
    (tmp_path / "v_timestamps.npy").write_bytes(b"\x93NUMPY\x01\x00\x04\x00{'a\n")
    recording = recorded(tmp_path, CORE, name="gaze_positions.csv")
    assert map_gaze(recording, TIMES, STILL) is None
    assert "v_timestamps.npy is damaged" in recording.problems[-1]


def test_a_fixed_tracker_needs_no_registered_frame(tmp_path):
    pairs = np.c_[SQUARE, through(VIEW, SQUARE)].tolist()
    recording = recorded(tmp_path, HEADER + "0,20,30\n0.1,,\n", f"calibration = {pairs}")
    gaze = map_gaze(recording, TIMES, STILL * np.nan)
    assert positions(gaze)[0] == pytest.approx(through(VIEW, [[20, 30]])[0])
    assert gaze.row(1) == (0.1, None, None)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (NEON, "gaze_size"),
        (NEON + "s,1700000000000000000,400,900,1\n", "2 recordings"),
        (
            NEON.replace(
                "gaze x [px],gaze y", "gaze position on surface x [px],gaze position on surface y"
            ),
            "refers to a surface",
        ),
        (HEADER + "500,1,1\n", "gaze_offset"),
        (HEADER + "0,,\n", "no usable sample"),
        (HEADER + "0,1,1\n1,left,1\n", "line 3"),
        ("when,x,y\n0,1,1\n", "needs the columns time, gaze_x and gaze_y"),
        ("run," + HEADER + "a,0,1,1\nb,0,1,1\n", "several runs"),
        ("", "is empty"),
    ],
    ids=range(9),
)
def test_unusable_gaze_is_left_out_with_the_remedy(tmp_path, text, message):
    recording = recorded(tmp_path, text)
    assert map_gaze(recording, TIMES, STILL) is None
    assert message in recording.problems[-1]


def test_a_recording_may_have_no_gaze(tmp_path):
    recording = only(write_video(tmp_path / "v.mp4", [0]))
    assert (map_gaze(recording, TIMES, STILL), recording.problems) == (None, [])


@given(st.integers(0, 10**6), st.integers(0, 8), st.sampled_from([1 / 60, 1, 30]))
def test_calibration_recovers_a_planted_view(seed, extra, scale):
    rng = np.random.default_rng(seed)
    view = cv2.getPerspectiveTransform(
        np.float32(SQUARE * scale), np.float32(10 * SQUARE + rng.uniform(-90, 90, (4, 2)))
    )
    points = np.r_[SQUARE, rng.uniform(0, 40, (extra + 3, 2))] * scale
    fit = fit_calibration(np.c_[points, through(view, points)][:-3])
    assert project(fit, points[-3:]) == pytest.approx(through(view, points[-3:]), abs=1e-4)


@pytest.mark.parametrize(
    ("gaze", "on_map", "message"),
    [
        (SQUARE[:3], SQUARE[:3], "four or more"),
        ([[0, 0], [1, 1], [2, 2], [3, 3]], SQUARE, "one line"),
        (SQUARE, [[0, 0], [30, 0.1], [60, 0], [0, 40]], "one line"),
        ([[0, 0], [30, 0], [60, 0], [0, 40]], [[0, 0], [30, 0], [60, 0], [0, 40]], "one line"),
        (np.ones((4, 2)), np.ones((4, 2)), "repeat"),
        (SQUARE, through(VIEW, SQUARE)[[0, 1, 3, 2]], "each other's place"),
    ],
)
def test_degenerate_calibration_gets_a_message(gaze, on_map, message):
    with pytest.raises(InputError, match=message):
        fit_calibration(np.c_[gaze, on_map])
