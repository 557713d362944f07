import av
import cv2
import numpy as np
import polars as pl
import pytest

from praxigram.capture import capture_study
from praxigram.capture.pipeline.tables import working_hand
from praxigram.capture.pipeline.touching import lasting_change, snapshot
from praxigram.simulation.video import Scene, panel_map, write_recording


@pytest.mark.parametrize(("skin", "depth"), [(4, True), (1, False)])
def test_touches_become_steps_and_a_hover_does_not(tmp_path, skin, depth):
    scene = Scene([5, 0], seed=70 + skin, skin=skin, size=(480, 360), fps=10)
    cv2.imwrite(str(tmp_path / "map.png"), panel_map())
    recording = write_recording(scene, tmp_path / "clip", depth=depth)
    result = capture_study(recording, surface_map=tmp_path / "map.png", jobs=1)
    steps, truth = result.study.table("steps"), scene.truth.touches
    assert steps["hand", "inferred"].rows() == [("right", not depth)] * 2
    for columns, tolerance in (["x", "y"], 15), (["start", "end"], 0.3):
        assert np.abs(steps[columns].to_numpy() - truth[columns].to_numpy()).max() < tolerance
    assert depth or result.recordings["doubtful"][0] >= 1


def test_pouring_before_a_fixed_camera_has_two_hands_no_touch_and_no_head(data):
    result = capture_study(data / "video/hands_at_table/coffee.mp4")
    signals = result.study.table("signals")
    assert result.study.table("steps").is_empty()
    assert result.recordings["fixed", "registered", "hand"].row(0) == (True, 1, 1)
    assert signals["head_vx"].count() == 0
    # Model-labelled: the left hand stays on the mug, and the right lifts the kettle out of view.
    assert signals["left_x"].is_between(440, 540).sum() == 144
    assert signals["right_x"].count() > 30
    assert signals["right_x"].max() < 280


def test_taking_and_putting_down_a_tin_are_touches_and_the_pauses_between_are_not(data):
    result = capture_study(data / "video/hand_clip/pick_and_place.mp4")
    # Model-labelled: the tin is grasped around 2 s, and released around 4.4 s.
    assert (
        result.study.table("steps")
        .select(
            pl.col("start") < pl.Series([2.0, 4.4]), pl.col("end") > pl.Series([2.0, 4.4]), "hand"
        )
        .rows()
        == [(True, True, "right")] * 2
    )


@pytest.mark.parametrize("fixed", [False, True])
def test_a_bare_scene_is_placed_once_the_camera_is_said_to_be_fixed(tmp_path, fixed):
    with av.open(str(tmp_path / "bare.mp4"), "w") as video:
        stream = video.add_stream("mpeg4", rate=10, width=160, height=120)
        for _ in range(4):
            image = np.full((120, 160, 3), 200, np.uint8)
            video.mux(stream.encode(av.VideoFrame.from_ndarray(image, format="bgr24")))
        video.mux(stream.encode())
    result = capture_study(tmp_path / "bare.mp4", fixed=fixed, hand="skin")
    assert result.recordings["registered"][0] == fixed
    assert ("--fixed" in str(result)) != fixed


def test_only_a_lasting_change_counts():
    bare = np.full((40, 40, 3), (150, 160, 170), np.uint8)
    block, shaded = bare.copy(), bare.copy()
    block[10:30, 14:30], shaded[10:30, 14:30] = (30, 30, 200), (105, 112, 119)
    assert lasting_change(block, block, bare, bare) > 0.6
    assert lasting_change(shaded, shaded, bare, bare) == 0
    assert lasting_change(block, block, bare, np.roll(bare // 2 + block // 2, 5, axis=0)) == 0


def test_the_working_hand_is_the_one_that_touches_next_and_never_jumps():
    left, right = np.full((8, 2), 1.0), np.full((8, 2), 2.0)
    right[6:] = np.nan
    touches = pl.DataFrame({"hand": ["left", "right"], "end": [1.0, 5.0]})
    path = working_hand(np.arange(8.0), left, right, touches)
    np.testing.assert_equal(path[:, 0], [1, 1, np.nan, 2, 2, 2, np.nan, 1])


def test_a_snapshot_is_grey_beyond_the_frame():
    jpeg = snapshot(np.full((240, 320, 3), 250, np.uint8), np.array([0, 120]))
    picture = cv2.imdecode(np.frombuffer(jpeg, np.uint8), cv2.IMREAD_GRAYSCALE)
    assert (picture[:, :80].mean(), picture[:, 96:].mean()) == pytest.approx((128, 250), abs=2)
