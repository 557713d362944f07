"""Hand-made files of EyeLink, Tobii Glasses 3 and Gazepoint, with answers worked out by hand."""

import gzip
import json
import math

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from praxigram.errors import InputError
from praxigram.readers.eye_trackers.recording import mean_of_eyes
from tests.readers.eye_trackers.test_made_exports import column, read, table

ASC = """** CONVERTED FROM p1.edf
**
MSG|900 TRIALID 1
START|1000 |LEFT|RIGHT|SAMPLES|EVENTS
PRESCALER|1
SAMPLES|GAZE|LEFT|RIGHT|RATE| 500.00|TRACKING|CR|FILTER|2
SFIX L   1000
1000|  300.0|  400.0|  900.0|  310.0|  402.0|  920.0|.....
MSG|1004 2 aim start
1002|   .|   .|    0.0|  311.0|  402.0|  920.0|.C...
1004|  302.0|  400.0|  900.0|  312.0|  402.0|  920.0|.....
EFIX L   1000|1004|6|  301.0|  400.0|    900
EBLINK L 1002|1002|2
MSG|1006 aim end
1006|   .|   .|    0.0|   .|   .|    0.0|.C.C.
END|1007 |SAMPLES|EVENTS|RES|  40.00|  40.00
START|5000 |RIGHT|SAMPLES|EVENTS
SAMPLES|GAZE|RIGHT|VEL|RATE|2000.00
5000|   10.0|   20.0|  700.0|    5.0|    6.0|...
5000|   11.0|   20.0|  700.0|    5.0|    6.0|...
5001|   12.0|   20.0|  700.0|    5.0|    6.0|...
END|5002 |SAMPLES|EVENTS|RES|   .|   .
""".replace("|", "\t")


def events(study, *more):
    return study.table("tracker_events").select("kind", "start", "end", *more).rows()


@pytest.mark.parametrize(
    "respell",
    [
        str.encode,
        lambda text: text.replace("\t", "  ").encode(),
        lambda text: text.replace("\n", "\r\n").encode("utf-16"),
        lambda text: text.replace("\n", "\r").replace(".0", ",0").encode(),
        lambda text: gzip.compress(text.split("**\n")[1].encode()),
        lambda text: text.replace("   .\t   .\t    0.0", "0.0\t0.0\t0.0").encode(),
    ],
    ids=["tabs", "spaces", "windows", "decimal commas", "packed with no preamble", "zeros"],
)
def test_eyelink_gives_a_run_for_each_block(tmp_path, respell):
    study = read(tmp_path, {"p1.asc": respell(ASC)})
    assert study.runs.select("run", "operator", "trial", "degrees_per_pixel").rows() == [
        ("p1-1", "p1", 1, 0.025),
        ("p1-2", "p1", 2, None),
    ]
    assert column(study, "time") == [0, 0.002, 0.004, 0.006, 0, 0.0005, 0.001]
    assert column(study, "gaze_x") == [305, 306, 307, None, 10, 11, 12]
    assert column(study, "pupil") == [910, 910, 910, None, 700, 700, 700]
    assert events(study, "eye") == [("fixation", 0, 0.006, "left"), ("blink", 0.002, 0.004, "left")]
    assert study.table("steps").select("step", "start", "end").rows() == [("aim", 0.002, 0.006)]
    assert study.omissions == ()


def test_eyelink_lists_the_lines_that_it_cannot_use(tmp_path):
    text = ASC.replace("302.0", "3O2.0").replace("START\t5000", "4000\t1\t1\t1\nSTART\t5000")
    study = read(
        tmp_path, {"p1.asc": text[: text.index("12.0\t   20.0")], "p1.edf": "SR_RESEARCH_1"}
    )
    assert {omission.code: omission.items for omission in study.omissions} == {
        "unknown_run": ("p1.asc, line 17",),
        "unreadable": ("p1.asc, line 11", "p1.asc, line 22"),
        "other_format": ("p1.edf",),
    }
    assert "no END line" in study.notes[0]


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("p1.asc", ASC.replace("GAZE", "HREF"), "line 6: the samples are not gaze"),
        ("p1.asc", ASC.replace("START\t5000", "START\tx"), "line 17: the START line is damaged"),
        ("p1.edf", "SR_RESEARCH_1000FILE", "edf2asc"),
    ],
    ids=["HREF", "START", "EDF"],
)
def test_eyelink_refuses_what_it_does_not_understand(tmp_path, name, text, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, {name: text})


@given(st.lists(st.tuples(st.integers(-99, 99), st.sampled_from(["l", "r", "lr", ""]))))
def test_two_eyes_a_fixed_way_apart_give_one_path_whichever_is_lost(samples):
    samples = [*samples, (0, "lr")]
    rows = [(x - 3 if "l" in seen else None, x + 3 if "r" in seen else None) for x, seen in samples]
    eyes = pl.DataFrame(rows, {"l": pl.Float64, "r": pl.Float64}, orient="row")
    mean = eyes.select(mean_of_eyes(pl.col("l"), pl.col("r"))).to_series()
    assert mean.to_list() == [x if seen else None for x, seen in samples]


def lines(kind, *rows):
    return "".join(json.dumps({"type": kind, "timestamp": t, "data": d}) + "\n" for t, d in rows)


def look(n):
    """The picture spans 80° by 40°."""
    ray = [-math.tan(math.radians(0.8 * n)), -math.tan(math.radians(0.4 * n)), 1]
    left = {"pupildiameter": 3} if n != 2 else {}
    eyes = {"eyeleft": left, "eyeright": {"gazeorigin": [1, 2, 3], "pupildiameter": 4}}
    return {"gaze2d": [0.5 + n / 100, 0.5 + n / 100], "gaze3d": ray, **eyes}


GLASSES_3 = {
    "rec/gazedata": lines("gaze", (0.02, {}), *((0.02 + n / 50, look(n)) for n in range(1, 5))),
    "rec/imudata": lines(
        "imu",
        (0.02, {"magnetometer": [1, 2, 3]}),
        *((n / 50, {"accelerometer": [0, -9.8, 0], "gyroscope": [1, 2, 3]}) for n in range(1, 6)),
    ),
    "rec/eventdata": lines(
        "event", (0.03, {"tag": "cut.start", "object": {"a": [[1]]}}), (0.09, {"tag": "cut.end"})
    ),
    "rec/meta/participant": '{"name": "Zoë"}',
    "rec/meta/RuSerial": "TG03B",
    "rec/recording.g3": '{"duration": 0.1}',
}


def test_glasses_3_is_read_as_it_lies_on_the_card(tmp_path):
    packed = {f"{n}.gz": gzip.compress(t.encode()) for n, t in GLASSES_3.items() if "data" in n}
    study = read(tmp_path, packed | {n: t for n, t in GLASSES_3.items() if "data" not in n})
    assert study.runs.select("run", "operator", "gaze_space").rows() == [("rec", "Zoë", "scene")]
    scale = study.runs.select("degrees_per_pixel", "gaze_aspect").row(0)
    assert scale == pytest.approx((math.sqrt(80 * 40), 2))
    assert column(study, "time") == [0.02, 0.04, 0.06, 0.08, 0.1]
    assert column(study, "gaze_x") == [None, 0.51, 0.52, 0.53, 0.54]
    assert column(study, "pupil") == [None, 3.5, 3.5, 3.5, 3.5]
    assert (column(study, "head_vx"), column(study, "head_vy")) == ([-2] * 5, [1] * 5)
    assert study.table("steps").select("step", "start", "end").rows() == [("cut", 0.03, 0.09)]
    assert [omission.code for omission in study.omissions] == ["side_file"]


def test_glasses_3_is_known_by_more_than_its_first_line(tmp_path):
    text = "{" + GLASSES_3["rec/gazedata"].removeprefix('{"type": "gaze",').replace("\n", "\r")
    assert column(read(tmp_path, {"p1.jsonl": text}), "gaze_x") == [0.51, 0.52, 0.53, 0.54]


def test_glasses_3_may_have_no_events_and_a_last_line_that_is_cut(tmp_path):
    files = {"gazedata": GLASSES_3["rec/gazedata"][:-2], "eventdata.gz": gzip.compress(b"")}
    study = read(tmp_path, files)
    assert study.table("signals").height == 4
    assert [omission.items for omission in study.omissions] == [("gazedata, line 5",)]


GAZEPOINT = table(
    "MEDIA_ID,MEDIA_NAME,TIME(2025/01/01 10:00:00.000),FPOGS,FPOGD,FPOGID,FPOGV,BPOGX,BPOGY,BPOGV,"
    "USER,BKID,LPMM,LPMMV,RPMM,RPMMV,AOI,",
    (0, "map", 0.0, 0.0, 0.0, 1, 1, 0.25, 0.5, 1, "", 0, 3, 1, 4, 1, "key", ""),
    (0, "map", 0.1, 0.0, 0.1, 1, 1, 0.26, 0.5, 1, "find_start", 0, 9, 0, 4, 1, "key", ""),
    (0, "map", 0.2, 0.0, 0.1, 1, 0, 0.26, 0.5, 0, "find_start", 7, 3, 0, 4, 0, "", ""),
    (0, "map", 0.3, 0.0, 0.1, 1, 0, 0.75, 0.5, 1, "find_end", 0, 3, 1, 4, 1, "", ""),
    (1, "chart", 0.0, 0.0, 0.0, 1, 0, 0.5, 0.5, 1, "", 0, 3, 1, 4, 1, "", ""),
)


def test_gazepoint_gives_a_run_for_each_media_item(tmp_path):
    study = read(tmp_path, {"User 1_all_gaze.csv": GAZEPOINT, "User 1_fixations.csv": GAZEPOINT})
    assert study.runs.select("run", "operator", "task", "gaze_space").rows() == [
        ("User 1-1", "User 1", "map", "screen"),
        ("User 1-2", "User 1", "chart", "screen"),
    ]
    assert column(study, "gaze_x") == [0.25, 0.26, None, 0.75, 0.5]
    assert column(study, "pupil") == [3.5, 3.5, None, 3.5, 3.5]
    assert column(study, "aoi") == ["key", "key", None, None, None]
    assert events(study) == [("fixation", 0, 0.1), ("blink", 0.2, 0.3)]
    assert study.table("steps").select("step", "start", "end").rows() == [("find", 0.1, 0.3)]


def test_gazepoints_fixations_are_not_taken_for_samples(tmp_path):
    rows = ((n, n - 0.5, 0.5, n, 1, 0.5, 0.5, 1) for n in range(1, 9))
    with pytest.raises(InputError, match="one row for each fixation"):
        read(tmp_path, {"p1.csv": table("TIME,FPOGS,FPOGD,FPOGID,FPOGV,BPOGX,BPOGY,BPOGV", *rows)})
