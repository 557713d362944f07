import json
import sys

import av
import cv2
import polars as pl

from praxigram import read
from praxigram.capture.pipeline import capturing
from praxigram.simulation.video import Scene, panel_map, write_recording


def test_from_video_to_a_named_task(praxigram, tmp_path, monkeypatch):
    scene = Scene([4, 1], seed=7, size=(320, 240), fps=15, hovers=0)
    clips, out, photo = tmp_path / "clips", tmp_path / "out", tmp_path / "photo.png"
    write_recording(scene, clips / "good", gaze="glasses")
    (clips / "broken.mp4").write_bytes(b"not a video")
    cv2.imwrite(str(photo), panel_map())

    printed = praxigram("capture", clips, "--map", photo, "-o", out, "--overlay")
    assert "2 touches at 2 hotspots" in printed
    summary = json.loads((out / "results.json").read_text())
    assert summary["simulated"]
    assert [omission["items"] for omission in summary["left_out"]] == [["broken"]]
    assert pl.read_csv(out / "steps.csv")["hand", "inferred"].rows() == [("right", False)] * 2
    with av.open(str(out / "overlays" / "1-good.mp4")) as video:
        assert len(list(video.decode(video=0))) == scene.truth.frames.height
    signals = read(out).table("signals")
    assert min(signals[name].count() for name in ("gaze_x", "hand_x", "right_x", "head_vx")) > 20
    assert signals["left_x"].count() == 0

    follow = capturing.follow

    def only_the_broken(recording, *arguments, **options):
        assert recording.name == "broken"
        return follow(recording, *arguments, **options)

    monkeypatch.setattr(capturing, "follow", only_the_broken)
    names, written = out / "names.csv", (out / "map.png").stat().st_mtime_ns
    scene.truth.hotspots.select("x", "y", name=pl.format("knob {}", "hotspot")).write_csv(names)
    praxigram(
        "capture", clips, "--map", out / "map.png", "-o", out, "--names", names, "--no-report"
    )
    assert (out / "map.png").stat().st_mtime_ns == written

    praxigram("task", out, "-o", tmp_path / "task", "--no-report")
    edges = pl.read_csv(tmp_path / "task" / "edges.csv").select("before", "after").rows()
    assert set(edges) == {("START", "knob 4"), ("knob 4", "knob 1"), ("knob 1", "END")}


def test_a_recording_with_no_hand_is_no_error(praxigram, data, tmp_path):
    printed = praxigram("capture", data / "video" / "realsense", "-o", tmp_path)
    assert "No touch was found" in printed
    assert "No hand was seen" in printed
    assert cv2.imread(str(tmp_path / "map.png")).shape[1] > 300


def test_a_missing_extra_says_what_to_install(praxigram, tmp_path, monkeypatch):
    for name in [name for name in sys.modules if name.startswith("praxigram.capture.pipeline")]:
        monkeypatch.delitem(sys.modules, name)
    monkeypatch.setitem(sys.modules, "cv2", None)
    assert "praxigram[video]" in praxigram("capture", "clip.mp4", "-o", tmp_path, status=2)


def test_without_the_weights_capture_stops_and_skin_needs_none(praxigram, data, tmp_path):
    command = "capture", data / "video" / "realsense", "--models", tmp_path, "--no-report"
    assert "pip download" in praxigram(*command, "-o", tmp_path / "out", status=2)
    assert "by its colour" in praxigram(*command, "-o", tmp_path / "out", "--hand", "skin")


def test_a_table_that_would_be_overwritten_is_refused_before_any_video_is_read(praxigram, tmp_path):
    for option, table in ("--names", "hotspots.csv"), ("--corrections", "touches.csv"):
        printed = praxigram("capture", "none", "-o", tmp_path, option, tmp_path / table, status=2)
        assert "overwritten" in printed
