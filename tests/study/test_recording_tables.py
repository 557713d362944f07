"""The tables and columns that hold recordings of eyes and hands."""

import pytest

import praxigram
from praxigram.errors import InputError
from praxigram.study.bookkeeping import measure_columns

FILES = {
    "runs.csv": "run,duration,Degrees per pixel\na,3,0.03\nb,4,0.02\n",
    "signals.csv": "run,time,Left X,right_z,Pupil,AOI,surface,head_yaw\na,0,1,2,3,07,1,-4\n",
    "tracker_events.csv": "run,kind,start,end\na,Smooth pursuit,0,1\nb,Blink,2,3\nb,saccade,5,4\n",
}


def read(folder, files):
    for name, text in files.items():
        (folder / name).write_text(text)
    return praxigram.read(folder)


def test_hands_pupil_areas_and_the_trackers_events_are_native(tmp_path):
    study = read(tmp_path, FILES)
    signals = study.table("signals").select("left_x", "right_z", "pupil", "aoi", "surface")
    assert signals.rows() == [(1.0, 2.0, 3.0, "07", "1")]
    events = study.table("tracker_events").drop("operator", "task")
    assert events.rows() == [("a", "pursuit", 0.0, 1.0), ("b", "blink", 2.0, 3.0)]
    assert [omission.code for omission in study.omissions] == ["impossible_value"]


def test_the_angular_scale_is_no_measure(tmp_path):
    runs = read(tmp_path, FILES).runs
    assert runs["degrees_per_pixel"].to_list() == [0.03, 0.02]
    assert measure_columns(runs)[0] == ["duration"]


def test_a_hand_that_is_text_is_refused(tmp_path):
    with pytest.raises(InputError, match="left_x"):
        read(tmp_path, {"signals.csv": "run,time,left_x\na,0,1\na,1,far\n"})
