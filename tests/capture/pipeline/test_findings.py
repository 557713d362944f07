import io

import cv2
import numpy as np
import polars as pl
import pytest

from praxigram.capture.frames import Frame
from praxigram.capture.pipeline.following import Snapshots
from praxigram.capture.result import capture_findings

SOUND = dict(frames=149, registered=1.0, depth=1.0, hand=1.0, still=0.1, touches=2, problems="")  # noqa: C408


def told(inferred, *recordings):
    table = pl.DataFrame([{"run": f"r{n}"} | SOUND | each for n, each in enumerate(recordings)])
    steps = pl.DataFrame({"run": "r0", "inferred": inferred})
    return list(map(str, capture_findings(table, steps, pl.DataFrame({"hotspot": [1]}))))


def test_a_sound_recording_raises_no_doubt():
    assert told([False, False], {}) == [
        "Found 2 touches at 1 hotspot in 1 recording.",
        "Of 149 frames, all could be placed on the map.",
    ]


def test_pauses_before_a_fixed_camera_are_only_possible_touches():
    first, _, depth, camera = told([True, True], {"depth": 0.0, "still": 0.99})
    assert first.startswith("Found 2 possible touches")
    assert "mid-air" in depth
    assert camera.startswith("The camera is fixed in r0")


def test_another_scene_is_told_from_a_poor_map():
    other = {"frames": 1, "registered": 0.0, "hand": 0.0, "touches": 0}
    text = " ".join(told([False], {}, other))
    assert "Of 150 frames, 149 could" in text
    assert "No frame of r1 fits the map" in text
    assert "sharp" not in text
    assert "sharp" in " ".join(told([False], {"registered": 0.5}))


def test_a_snapshot_is_grey_beyond_the_frame():
    snapshots = Snapshots(io.BytesIO())
    snapshots.offer(Frame(0, 0.0, np.full((240, 320, 3), 250, np.uint8), None), (0, 120))
    picture = cv2.imdecode(np.frombuffer(snapshots.nearest(0), np.uint8), cv2.IMREAD_GRAYSCALE)
    assert (picture[:, :80].mean(), picture[:, 96:].mean()) == pytest.approx((128, 250), abs=2)
