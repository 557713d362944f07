"""Small hand-made exports, whose answers are worked out by hand."""

import json
import tempfile
from pathlib import Path

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import praxigram
from praxigram.errors import InputError

T0 = 1_700_000_000_000_000_001
MS = 10**6
CORE = "gaze_timestamp,confidence,norm_pos_x,norm_pos_y,base_data"
CORE_SURFACE = "world_timestamp,gaze_timestamp,x_norm,y_norm,on_surf,confidence"
GAZE = "recording id,timestamp [ns],gaze x [px],gaze y [px],worn,blink id"
MAPPED = (
    "recording id,timestamp [ns],gaze detected on surface,"
    "gaze position on surface x [normalized],gaze position on surface y [normalized]"
)
IMU = "recording id,timestamp [ns],gyro x [deg/s],gyro y [deg/s],gyro z [deg/s]"
EVENTS = "recording id,timestamp [ns],name,type"


def table(header, *rows):
    return "\n".join([header, *(",".join(map(str, row)) for row in rows)]) + "\n"


def pro_lab(unit="", tick=1):
    header = (
        f"Recording timestamp{unit}|Sensor|Participant name|Recording name|Event|Gaze point X|"
        "Gaze point Y|Validity left|Validity right|Gyro X|Gyro Y|Accelerometer X"
    )
    rows = [
        (0, "|p1|r1|RecordingStart|||||||"),
        (10, "|p1|r1|cut IntervalStart|||||||"),
        (15, "Gyroscope|p1|r1||||||1,5|-2,5|"),
        (20, "Eye Tracker|p1|r1||100|200|Valid|Invalid|||"),
        (22, "Accelerometer|p1|r1||||||||9,8"),
        (25, "Gyroscope|p1|r1||||||2,5|-3,5|"),
        (40, "Eye Tracker|p1|r1||0|0|Invalid|Invalid|||"),
        (50, "|p1|r1|cut IntervalEnd|||||||"),
        (20, "Eye Tracker|p2|r2||7|8|Valid|Valid|||"),
    ]
    return "\n".join([header, *(f"{t * tick}|{rest}" for t, rest in rows)]).replace("|", "\t")


def cloud(*ids):
    return table(GAZE, *((run, T0 + 5 * MS * n, n, 9, 1.0, "") for run in ids for n in range(4)))


def livedata():
    lines = [{"ts": 20_000 * n, "s": 0, "gidx": n, "gp": [0.1, 0.2]} for n in range(4)]
    return "\n".join(map(json.dumps, [*lines, {"ts": 20_000, "s": 0, "gy": [1, 2, 3]}]))


def read(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(text if isinstance(text, bytes) else text.encode())
    return praxigram.read(folder)


def column(study, name):
    return study.table("signals")[name].to_list()


def check_pro_lab(study):
    assert study.table("signals").drop("task").rows() == [
        ("r1", "p1", 0.015, None, None, 2.5, 1.5),
        ("r1", "p1", 0.02, 100, 200, 3, 2),
        ("r1", "p1", 0.04, None, None, None, None),
        ("r2", "p2", 0.02, 7, 8, None, None),
    ]
    assert study.table("steps").select("run", "step", "start", "end").rows() == [
        ("r1", "cut", 0.01, 0.05)
    ]
    assert "50% of 2 gaze samples" in study.notes[0]


@pytest.mark.parametrize(
    ("unit", "tick"),
    [("", 1), ("", 1000), (" [ms]", 1), (" [\u03bcs]", 1000), (" [\u00b5s]", 1000)],
)
def test_pro_lab_reads_alike_with_any_unit_or_none(tmp_path, unit, tick):
    check_pro_lab(read(tmp_path, {"export.tsv": pro_lab(unit, tick)}))


def test_pro_lab_reads_from_a_workbook(tmp_path):
    frame = pl.read_csv(pro_lab().encode(), separator="\t", decimal_comma=True)
    frame.write_excel(tmp_path / "export.xlsx")
    check_pro_lab(praxigram.read(tmp_path))


def test_pro_lab_parts_samples_within_a_millisecond_and_prefers_a_snapshot(tmp_path):
    header = (
        "Recording timestamp [ms],Eyetracker timestamp [us],Gaze point X,Gaze point Y,"
        "Mapped gaze data X [Desk],Mapped gaze data Y [Desk]"
    )
    study = read(tmp_path, {"a.csv": table(header, (5, 100, 1, 1, 50, 6), (5, 933, 1, 1, "", ""))})
    assert column(study, "time") == pytest.approx([0.005, 0.005833])
    assert (column(study, "gaze_x"), study.runs["gaze_space"][0]) == ([50, None], "surface")


def test_glasses_2_joins_segments_names_the_wearer_and_reports_a_cut_line(tmp_path):
    later = '{"ts":90000,"s":1,"gidx":9,"gp":[0,0]}\n{"ts":99000,"s":0,"gp":[0.'
    files = {
        "abc/segments/1/livedata.json": livedata(),
        "abc/segments/2/livedata.json": later,
        "abc/participant.json": '{"pa_info": {"Name": "trainee-01"}}',
    }
    study = read(tmp_path, files)
    assert study.runs.select("run", "operator").rows() == [("abc", "trainee-01")]
    assert column(study, "gaze_x") == [0.1, 0.1, 0.1, 0.1, None]
    assert study.omissions[0].items == ("abc/segments/2/livedata.json, line 2",)


def test_timestamps_that_go_backwards_or_repeat_are_sorted_and_reported(tmp_path):
    rows = [(1.0, 1, 0.1), (1.02, 0.1, 0.9), (1.01, 1, 0.2), (1.02, 1, 0.3)]
    study = read(tmp_path, {"g.csv": table(CORE, *((*row, 0, "1-0 1-1") for row in rows))})
    assert column(study, "time") == pytest.approx([0, 0.01, 0.02])
    assert column(study, "gaze_x") == [0.1, 0.2, 0.3]
    assert "time goes backwards 1 time" in study.notes[0]
    assert study.omissions[0].items == ("g.csv, line 3",)


def test_a_clock_that_is_set_back_does_not_shuffle_two_stretches_into_movement(tmp_path):
    rows = [(n / 100, 1, 0.1, 0, "1-0 1-1") for n in range(200)]
    rows += [(1.005 + n / 100, 1, 0.9, 0, "1-0 1-1") for n in range(200)]
    x = read(tmp_path, {"g.csv": table(CORE, *rows)}).table("signals")["gaze_x"]
    assert (x.diff().abs().max(), x[0], x[-1], len(x)) == (0, 0.1, 0.9, 400)


@pytest.mark.parametrize("labelled", [True, False])
def test_two_interleaved_eyes_at_rest_do_not_move(tmp_path, labelled):
    rows = [(n / 240, 1, 0.4 + n % 2 / 10, 0.25, f"1.5-{n % 2}" * labelled) for n in range(20)]
    signals = read(tmp_path, {"g.csv": table(CORE, *rows)}).table("signals")
    assert signals["gaze_x"][1:].to_list() == pytest.approx([0.45] * 19)
    assert signals["gaze_y"][1] == 0.75


def test_core_takes_the_most_seen_surface_its_start_and_its_annotations(tmp_path):
    export, times = "p1/exports/000", (10.5, 10.51, 10.52)
    files = {
        "p1/info.player.json": '{"start_time_synced_s": 10.0}',
        f"{export}/gaze_positions.csv": table(CORE, *((t, 1, 0, 0, "1-0 1-1") for t in times)),
        f"{export}/surfaces/gaze_positions_on_surface_Desk.csv": table(
            CORE_SURFACE, (0, 10.5, 0.2, 0.25, True, 1), (0, 10.52, 1.5, 0, False, 1)
        ),
        f"{export}/surfaces/gaze_positions_on_surface_Ceiling.csv": table(
            CORE_SURFACE, (0, 10.5, 3, 3, False, 1)
        ),
        f"{export}/annotations.csv": table("index,timestamp,label,duration", (1, 10.25, "sew", 2)),
    }
    study = read(tmp_path, files)
    assert study.runs.select("run", "gaze_space").rows() == [("p1", "surface")]
    assert column(study, "time") == pytest.approx([0.5, 0.51, 0.52])
    assert column(study, "gaze_y") == [0.75, None, 1]
    assert study.table("steps").select("step", "start", "end").rows() == [("sew", 0.25, 2.25)]
    assert column(study, "surface") == ["Desk", None, None]


@pytest.mark.parametrize(("extra", "yaw"), [("yaw", 2), ("quaternion w", -3)])
def test_invisible_and_neon_have_their_own_axes(tmp_path, extra, yaw):
    imu = table(f"{IMU},{extra}", *(("a", T0 + t * MS, 1, 2, 3, "") for t in (0, 9, 15)))
    study = read(tmp_path, {"gaze.csv": cloud("a"), "imu.csv": imu})
    assert (column(study, "head_vx"), column(study, "head_vy")) == ([yaw] * 4, [-1] * 4)


def test_nothing_is_invented_across_a_gap_in_either_stream(tmp_path):
    gaze = table(GAZE, *(("a", T0 + t * MS, 1, 1, 1, "") for t in (5, 15, 25, 35, 500, 510)))
    imu = table(IMU, *(("a", T0 + t * MS, 0, t, 0) for t in (0, 10, 20, 30, 300, 900)))
    study = read(tmp_path, {"gaze.csv": gaze, "imu.csv": imu})
    assert column(study, "head_vx") == [0, 5, 15, 25, None, 300, None, None, 900]
    assert column(study, "gaze_x") == [None, 1, 1, 1, 1, None, 1, 1, None]


def test_marker_mapper_wins_for_the_recordings_that_it_covers(tmp_path):
    gaze = [("a", T0, 1, 1, 1, ""), ("a", T0 + 1, 1, 1, 0, ""), ("a", T0 + 2, 1, 1, 1, 7)]
    marks = [(-MS, "recording.begin"), (0, "pin.start"), (MS, "pin.end"), (MS, "sew start")]
    files = {
        "one/gaze.csv": table(GAZE, *gaze),
        "one/events.csv": table(EVENTS, *(("a", T0 + t, name, "x") for t, name in marks)),
        "two/gaze.csv": cloud("b"),
        "desk/gaze.csv": table(MAPPED, *(("a", T0 + n, True, 0.5, 0.25) for n in range(3))),
        "sections.csv": table("recording id,wearer name,section start time [ns]", ("a", "p1", T0)),
    }
    study = read(tmp_path, files)
    assert study.runs.select("run", "operator", "gaze_space").rows() == [
        ("a", "p1", "surface"),
        ("b", None, "scene"),
    ]
    assert column(study, "gaze_y")[:3] == [0.25, None, None]
    assert column(study, "time")[:3] == pytest.approx([0.001, 0.001000001, 0.001000002], abs=1e-13)
    assert study.table("steps")["step"].to_list() == ["pin"]
    assert study.omissions[0].items == ("'sew start' in a",)


@pytest.mark.parametrize("spelling", ["{}.0", '"{:,}"'])
def test_respelled_nanoseconds_stay_exact(tmp_path, spelling):
    rows = (("a", spelling.format(T0 + n), 1, 1, 1, "") for n in range(2))
    assert column(read(tmp_path, {"gaze.csv": table(GAZE, *rows)}), "time") == [0, 1e-9]


def test_an_unknown_validity_code_is_refused(tmp_path):
    with pytest.raises(InputError, match="line 5: 'Good' in column 'Validity left'"):
        read(tmp_path, {"export.tsv": pro_lab().replace("200\tValid", "200\tGood")})


def test_stamps_that_a_spreadsheet_rounded_are_refused(tmp_path):
    with pytest.raises(InputError, match=r"line 2: .* was rounded"):
        read(tmp_path, {"gaze.csv": table(GAZE, *[("a", "1.68509E+18", 1, 1, 1, "")] * 3)})


def test_steps_of_one_run_join_the_one_recording_from_a_second_input(tmp_path):
    read(tmp_path / "export", {"gaze.csv": cloud("a")})
    (tmp_path / "mine.csv").write_text(table("run,step,start,end", ("first", "cut", 0, 1)))
    study = praxigram.read(tmp_path / "export", tmp_path / "mine.csv")
    assert study.runs.select("run", "gaze_space").rows() == [("first", "scene")]
    assert "joined to the one recording, 'a'" in study.notes[-1]


def test_steps_join_by_id_and_their_operator_wins(tmp_path):
    steps = table("run,operator,step,start,end", ("r1", "me", "sew", 0, 1), ("x", "me", "a", 0, 1))
    study = read(tmp_path, {"export.tsv": pro_lab(), "steps.csv": steps})
    assert study.runs.select("run", "operator").rows() == [("r1", "me"), ("r2", "p2"), ("x", "me")]
    assert study.table("steps")["step"].to_list() == ["sew", "a"]
    assert any("id 'x'. The recordings' ids are 'r1' and 'r2'" in note for note in study.notes)


def test_steps_that_match_nothing_get_the_recordings_ids(tmp_path):
    with pytest.raises(InputError, match=r"steps\.csv: no recording .* ids: 'a' and 'b'"):
        read(tmp_path, {"gaze.csv": cloud("a", "b"), "steps.csv": "run,step\nx,cut\n"})


EXPORTS = [
    {"export.tsv": pro_lab()},
    {"livedata.json": livedata()},
    {"g.csv": table(CORE, *((n / 100, 1, 0.4, 0.2, f"1.5-{n % 2}") for n in range(6)))},
    {
        "gaze.csv": cloud("a"),
        "imu.csv": table(IMU, ("a", T0, 1, 2, 3), ("a", T0 + MS, 1, 2, 3)),
        "events.csv": table(EVENTS, ("a", T0, "a.start", "x"), ("a", T0 + 1, "a.end", "x")),
    },
]
JUNK = [
    b"",
    b"\n",
    b",",
    b"\t",
    b'"',
    b"\0",
    b"\xff",
    b"nan",
    b"inf",
    b"-",
    b"e99",
    b"[",
    b"9" * 20,
]
DAMAGE = st.tuples(st.integers(0, 999), st.sampled_from([0, 1, 3, 20, 999]), st.sampled_from(JUNK))


@pytest.mark.parametrize("export", EXPORTS)
@settings(max_examples=20)
@given(st.integers(0, 2), st.lists(DAMAGE, min_size=1, max_size=3))
def test_a_damaged_export_gives_a_study_or_a_message(export, which, damage):
    name = list(export)[which % len(export)]
    data = export[name].encode()
    for place, length, junk in damage:
        at = len(data) - place % (len(data) + 1)
        data = data[:at] + junk + data[at + length :]
    with tempfile.TemporaryDirectory() as folder:
        try:
            study = read(Path(folder), {**export, name: data})
        except InputError:
            return
    if "gaze_space" in study.runs.columns:
        rising = pl.col("time").diff().over("run").fill_null(0) >= 0
        assert study.table("signals").select(rising.all()).item()
