"""Real exports, against values taken from the files with the standard library alone."""

import csv
import gzip
import json
import statistics

import numpy as np
import pytest

import praxigram
from praxigram.errors import InputError

BEGIN = 1685088812484000000


@pytest.fixture(scope="module")
def folder(data):
    return data / "eye_trackers"


def records(path, delimiter=","):
    with path.open(encoding="utf-8-sig", newline="") as stream:
        return list(csv.DictReader(stream, delimiter=delimiter))


def test_pro_lab_gives_the_eye_trackers_rows_alone(folder):
    rows = records(folder / "tobii_pro_lab" / "data_export.tsv", "\t")
    rows = [row for row in rows if row["Sensor"] == "Eye Tracker"]
    study = praxigram.read(folder / "tobii_pro_lab")
    signals = study.table("signals")
    assert study.runs.select("run", "operator", "gaze_space").rows() == [
        ("Recording1", "Participant1", "screen")
    ]
    times = [int(row["Recording timestamp [ms]"]) / 1000 for row in rows]
    assert signals["time"].to_list() == pytest.approx(times)
    for axis in "XY":
        cells = [row[f"Gaze point {axis} [DACS px]"] for row in rows]
        assert signals[f"gaze_{axis.lower()}"].to_list() == [float(c) if c else None for c in cells]


def test_glasses_2_keeps_faulty_samples_empty_and_reads_the_gyroscope(folder):
    path = folder / "tobii_glasses2" / "livedata.json.gz"
    lines = sorted(map(json.loads, gzip.decompress(path.read_bytes()).splitlines()), key=stamp)
    good = [line for line in lines if "gp" in line and line["s"] == 0]
    turns = [line for line in lines if "gy" in line]
    study = praxigram.read(path)
    seen = study.table("signals").drop_nulls("gaze_x")
    assert seen.select("gaze_x", "gaze_y").rows() == [tuple(line["gp"]) for line in good]
    assert seen["time"].to_list() == pytest.approx([(g["ts"] - 84415010) / 1e6 for g in good])
    middle = stamp(good[500])
    for name, axis, sign in (("head_vx", 1, -1), ("head_vy", 0, 1)):
        rate = np.interp(middle, list(map(stamp, turns)), [turn["gy"][axis] for turn in turns])
        assert seen[name][500] == pytest.approx(sign * rate)
    assert "video starts at 0.960 s" in study.notes[0]


def stamp(line):
    return line["ts"]


def test_core_flips_y_and_empties_blinks_and_doubtful_samples(folder):
    rows = records(folder / "pupil_core" / "gaze_positions.csv")
    blinks = [
        (float(row["start_timestamp"]), float(row["end_timestamp"]))
        for row in records(folder / "pupil_core" / "blinks.csv")
    ]
    signals = praxigram.read(folder / "pupil_core").table("signals")
    assert signals.height == len(rows) == 2054
    for row, y in zip(rows, signals["gaze_y"], strict=True):
        time = float(row["gaze_timestamp"])
        if float(row["confidence"]) < 0.6 or any(a <= time < b for a, b in blinks):
            assert y is None
        elif " " in row["base_data"]:
            assert y == pytest.approx(1 - float(row["norm_pos_y"]))


def test_invisible_counts_exact_time_from_the_recordings_begin(folder):
    rows = records(folder / "pupil_invisible_cloud" / "gaze.csv")
    imu = records(folder / "pupil_invisible_cloud" / "imu.csv")
    study = praxigram.read(folder / "pupil_invisible_cloud")
    signals = study.table("signals")
    times = [(int(row["timestamp [ns]"]) - BEGIN) / 1e9 for row in rows]
    assert signals["time"].to_list() == pytest.approx(times, abs=1e-12, rel=0)
    usable = [row["worn"] == "1.0" and not row["blink id"] for row in rows]
    assert signals["gaze_x"].to_list() == [
        float(row["gaze x [px]"]) if ok else None for row, ok in zip(rows, usable, strict=True)
    ]
    assert signals.drop_nulls("head_vx")["time"][0] >= (int(imu[0]["timestamp [ns]"]) - BEGIN) / 1e9
    spread = statistics.stdev(float(row["gyro y [deg/s]"]) for row in imu)
    assert signals["head_vx"].std() == pytest.approx(spread, rel=0.1)
    assert set(study.tables) == {"runs", "signals", "tracker_events"}
    for kind in ("fixation", "blink"):
        listed = records(folder / "pupil_invisible_cloud" / f"{kind}s.csv")
        ends = [(int(row["end timestamp [ns]"]) - BEGIN) / 1e9 for row in listed]
        assert study.table("tracker_events").filter(kind=kind)["end"].to_list() == ends


def kinds(study):
    return dict(study.table("tracker_events")["kind"].value_counts().rows())


def test_eyelinks_trials_give_their_known_counts(data):
    study = praxigram.read(data / "gaze" / "eyelink_trials" / "trials.asc")
    signals = study.table("signals")
    assert (study.runs["trial"].to_list(), signals.height) == (list(range(1, 85)), 29_578)
    assert kinds(study) == {"fixation": 266, "saccade": 213, "blink": 23}
    assert signals["time"].diff().median() == pytest.approx(1 / 250)
    assert (len(study.notes), study.omissions) == (1, ())
    # The file's first saccade goes from (316.3, 235.9) to (165.6, 122.9), which it calls 8.70°.
    degrees = np.hypot(150.7, 113) * study.runs["degrees_per_pixel"][0]
    assert degrees == pytest.approx(8.70, rel=0.02)


def test_eyelinks_two_eyes_give_their_known_counts(data):
    study = praxigram.read(data / "gaze" / "eyelink_binocular" / "binocular.asc")
    signals = study.table("signals")
    assert (signals.height, kinds(study)) == (368, {"fixation": 4, "saccade": 2, "blink": 2})
    assert signals.select("gaze_x", "pupil").row(0) == pytest.approx((962.4, 296.5))
    assert signals["gaze_x"].null_count() == 80  # The shorter blink lies within the longer.


def test_the_angular_scales_agree_with_what_is_known_of_each_tracker(folder):
    def scale(name):
        return praxigram.read(folder / name).runs.select("degrees_per_pixel", "gaze_aspect").row(0)

    # The export gives its validation's accuracy both as 0.32° and as 12 pixels.
    assert scale("tobii_pro_lab") == pytest.approx((0.32 / 12, 1), rel=0.05)
    # Its scene camera takes in 82° with 1,088 pixels.
    assert scale("pupil_invisible_cloud") == pytest.approx((82 / 1088, 1), rel=0.05)
    for wide in ("tobii_glasses2", "pupil_core"):
        assert scale(wide)[1] == pytest.approx(16 / 9, rel=0.05)


def test_pro_labs_fixations_last_as_long_as_it_says(folder):
    rows = records(folder / "tobii_pro_lab" / "data_export.tsv", "\t")
    said = {
        row["Eye movement type index"]: int(row["Eye movement event duration [ms]"]) / 1000
        for row in rows
        if row["Eye movement type"] == "Fixation"
    }
    events = praxigram.read(folder / "tobii_pro_lab").table("tracker_events")
    found = events.filter(kind="fixation")
    whole = (found["end"] - found["start"]).to_list()[:-1]  # The file ends within the last.
    assert whole == pytest.approx(list(said.values())[:-1], abs=0.002)


def test_the_whole_folder_gives_four_runs(folder):
    study = praxigram.read(folder)
    assert study.runs["gaze_space"].to_list() == ["screen", "scene", "scene", "scene"]
    assert {omission.kind for omission in study.omissions} == {"file", "column"}


@pytest.mark.parametrize("name", ["events.csv", "fixations.csv", "imu.csv"])
def test_a_side_file_alone_is_not_taken_for_a_native_table(folder, name):
    with pytest.raises(InputError, match="no gaze samples in it or beside it"):
        praxigram.read(folder / "pupil_invisible_cloud" / name)
