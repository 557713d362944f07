"""What the exports of Pupil Labs and Pro Lab hold beside gaze, in each of their layouts."""

import json

import pytest

from tests.readers.eye_trackers.test_logs import events
from tests.readers.eye_trackers.test_made_exports import (
    CORE,
    CORE_SURFACE,
    EVENTS,
    GAZE,
    IMU,
    MAPPED,
    MS,
    T0,
    cloud,
    column,
    read,
    table,
)

INFO = json.dumps({"recording_id": "a", "start_time": T0 - 2000 * MS, "wearer_name": "P1"})
SPAN = "start timestamp [ns],end timestamp [ns]"


def steps(study):
    return study.table("steps").select("step", "start", "end").rows()


def core(times, x=0.5):
    return table(CORE, *((time, 1, x, 0.5, "1-0 1-1") for time in times))


@pytest.mark.parametrize(
    ("later", "runs", "x"),
    [((1, 2, 3), ["p1"], [0.75] * 3), ((2, 2.5), ["p1"], [0.5] * 3), ((7,), ["000", "001"], None)],
    ids=["the same time", "a part", "another time"],
)
def test_two_exports_of_one_recording_count_once(tmp_path, later, runs, x):
    files = {"000": core((1, 2, 3)), "001": core(later, 0.75)}
    study = read(tmp_path, {f"p1/exports/{n}/gaze_positions.csv": t for n, t in files.items()})
    assert study.runs["run"].to_list() == runs
    assert column(study, "gaze_x") == (x or [0.5, 0.5, 0.5, 0.75])
    assert [omission.code for omission in study.omissions] == ["superseded"] * bool(x)


def test_each_sample_is_on_the_surface_that_it_falls_on(tmp_path):
    across = {"left": (0.5, 0.6, 1.2, 1.8), "right": (-0.8, -0.7, -0.1, 0.25)}
    files = {
        f"surfaces/gaze_positions_on_surface_{name}.csv": table(
            CORE_SURFACE, *((0, n, x, 0.5, 0 <= x <= 1, 1) for n, x in enumerate(places))
        )
        for name, places in across.items()
    }
    study = read(tmp_path, files)
    assert column(study, "surface") == ["left", "left", None, "right"]
    assert column(study, "gaze_x") == [0.5, 0.6, 1.2, 0.25]
    assert "25% lie on no surface" in study.notes[0]


def test_core_gives_pupils_in_millimetres_and_fixations_in_seconds(tmp_path):
    pupils = [
        (1 + n / 100 + eye / 1000, eye, 1, 40, size)
        for n in range(-1, 3)
        for eye in (0, 1)
        for size in ("", 3 + eye)
    ]
    files = {
        "gaze_positions.csv": core((1, 1.01)),
        "pupil_positions.csv": table(
            "pupil_timestamp,eye_id,confidence,diameter,diameter_3d", *pupils
        ),
        "fixations.csv": table("id,start_timestamp,duration,dispersion", (1, 1, 250, 0.5)),
    }
    study = read(tmp_path, files)
    assert (column(study, "pupil"), events(study)) == ([3.5, 3.5], [("fixation", 0, 0.25)])


def test_neon_player_5_has_annotations_in_nanoseconds(tmp_path):
    marks = [(-2000, "recording.begin", 0), (200, "cut.start", 0), (300, "cut.end", 0)]
    marks.append((400, "sew", 100))
    files = {
        "gaze_positions.csv": table("timestamp [ns],gaze x [px],gaze y [px]", (T0, 800, 600)),
        "annotations.csv": table(
            "index,timestamp [ns],label,duration [ms]", *((0, T0 + t * MS, *m) for t, *m in marks)
        ),
    }
    study = read(tmp_path, {f"rec/neon_player/exports/000/{n}": t for n, t in files.items()})
    assert (study.runs["run"].to_list(), column(study, "time")) == (["rec"], [2])
    assert steps(study) == [("cut", 2.2, 2.3), ("sew", 2.4, 2.5)]


def test_neon_player_6_ties_its_surfaces_to_the_recording_and_keeps_a_trimmed_start(tmp_path):
    files = {
        "gaze.csv": cloud("a"),
        "gaze_positions_on_surface_panel.csv": table(
            MAPPED.removeprefix("recording id,"),
            *((T0 + 5 * MS * n, True, 0.25, 0.5) for n in range(4)),
        ),
        "blinks.csv": table(f"recording id,blink id,{SPAN}", ("a", 1, T0 + 4 * MS, T0 + 6 * MS)),
        "events.csv": table(EVENTS),
        "info.json": INFO,
    }
    study = read(tmp_path, files)
    assert study.runs.select("run", "operator", "gaze_space").rows() == [("a", "P1", "surface")]
    assert column(study, "time") == [2, 2.005, 2.01, 2.015]
    assert column(study, "gaze_x") == [0.25, None, 0.25, 0.25]


def test_neon_gives_pupils_saccades_and_a_pose_that_does_not_wrap(tmp_path):
    stamps = [T0 + 10 * MS * n for n in range(3)]
    files = {
        "gaze.csv": cloud("a"),
        "imu.csv": table(
            f"{IMU},roll [deg],pitch [deg],yaw [deg]",
            *(("a", t, 0, 0, 0, 5, -20, y) for t, y in zip(stamps, (179, -179, -177), strict=True)),
        ),
        "3d_eye_states.csv": table(
            "recording id,timestamp [ns],pupil diameter left [mm],pupil diameter right [mm]",
            *(("a", t, 3, 4) for t in stamps),
        ),
        "saccades.csv": table(f"recording id,saccade id,{SPAN}", ("a", 1, T0, stamps[1])),
    }
    study = read(tmp_path, files)
    assert column(study, "head_yaw")[:4] == [-179, -180, -181, -182]
    assert study.table("signals").select("head_pitch", "head_roll", "pupil").row(1) == (20, 5, 3.5)
    assert events(study) == [("saccade", 0, 0.01)]


def test_an_enrichments_sections_are_steps_and_its_fixations_name_the_areas(tmp_path):
    times = (0, 20, 40, 9000, 9020)
    files = {
        "gaze.csv": table(
            f"{MAPPED},fixation id",
            *(("a", T0 + t * MS, True, 0.5, 0.5, 1 + (t > 99)) for t in times),
        ),
        "sections.csv": table(
            "recording id,wearer name,section start time [ns],section end time [ns],"
            "start event name",
            *(("a", "P1", T0 + t * MS, T0 + (t + 60) * MS, "knot.start") for t in (0, 9000)),
        ),
        "aoi_fixations.csv": table(
            "aoi name,recording id,fixation id",
            ("bench", "a", 1),
            ("bench", "a", 2),
            ("rope", "a", 2),
        ),
    }
    study = read(tmp_path, files)
    assert steps(study) == [("knot", 0, 0.06), ("knot", 9, 9.06)]
    assert events(study) == [("fixation", 0, 0.06), ("fixation", 9, 9.04)]
    assert column(study, "section") == [*"11122"]
    assert column(study, "aoi") == ["bench"] * 3 + ["rope"] * 2


def test_angles_that_do_not_follow_gaze_give_no_scale(tmp_path):
    def runs(angle):
        rows = (("a", T0 + n, 10 * n, 20 * n, 1, "", angle(n), -angle(n)) for n in range(20))
        return read(
            tmp_path, {"gaze.csv": table(f"{GAZE},azimuth [deg],elevation [deg]", *rows)}
        ).runs

    assert runs(lambda n: n)["gaze_aspect"].to_list() == [2]
    assert "degrees_per_pixel" not in runs(lambda n: n * 7 % 20)


@pytest.mark.parametrize("name", ["Mapped gaze data", "Mapped gaze point"])
@pytest.mark.parametrize("unit", ["", " [MCS px]"])
def test_pro_labs_snapshot_is_found_under_either_name(tmp_path, name, unit):
    mapped = ",".join(f"{name} {axis} [panel]{unit}" for axis in "XY")
    header = f"Recording timestamp,Gaze point X,Gaze point Y,{mapped}"
    study = read(tmp_path, {"a.csv": table(header, (0, 960, 540, 200, 100))})
    assert study.table("signals").select("gaze_x", "gaze_y", "surface").rows() == [
        (200, 100, "panel")
    ]


def test_pro_labs_point_in_space_shows_glasses_and_gives_their_scale(tmp_path):
    header = "Recording timestamp,Gaze point X,Gaze point Y,"
    header += ",".join(f"Gaze point 3D {axis} [HUCS mm]" for axis in "XYZ")
    rows = ((20 * n, 960 + 10 * n, 540 + 10 * n, -5 * n, -5 * n, 573) for n in range(9))
    runs = read(tmp_path, {"a.csv": table(header, *rows)}).runs
    assert runs["gaze_space"][0] == "scene"
    assert runs["degrees_per_pixel"][0] == pytest.approx(0.05, rel=0.01)  # 10 mm are 1° at 573 mm.


def test_pro_labs_areas_of_one_name_do_not_stop_the_reading(tmp_path):
    header = "Recording timestamp,Gaze point X,Gaze point Y," + "AOI hit [s - Rectangle]," * 2
    study = read(tmp_path, {"a.csv": table(f"{header}AOI hit [s - lid]", (0, 5, 5, 1, 0, 1))})
    assert column(study, "aoi") == ["lid"]
    assert study.omissions[0].items == ("AOI hit [s - Rectangle]",)


def test_pro_lab_gives_areas_pupils_and_eye_movements(tmp_path):
    header = (
        "Recording timestamp [ms],Gaze point X,Gaze point Y,Pupil diameter left [mm],"
        "Pupil diameter right [mm],Eye movement type,Eye movement type index,"
        "AOI hit [scene - monitor],AOI hit [scene - needle (tip)]"
    )
    rows = [("Fixation", 1, 1, 0), ("Fixation", 2, 1, 1), ("Fixation", 2, 1, 1)]
    rows += [("Unclassified", 1, -1, -1), ("Saccade", 1, 0, 0)]
    study = read(
        tmp_path, {"a.csv": table(header, *((10 * n, 5, 5, 3, 4, *r) for n, r in enumerate(rows)))}
    )
    assert column(study, "aoi") == ["monitor", "needle (tip)", "needle (tip)", None, None]
    assert column(study, "pupil") == [3.5] * 5
    assert events(study) == [
        ("fixation", 0, 0.01),
        ("fixation", 0.01, 0.03),
        ("saccade", 0.04, 0.05),
    ]
    assert study.omissions == ()
