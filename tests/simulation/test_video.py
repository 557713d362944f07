"""The truth of a simulated recording agrees with its pixels."""

import tomllib
from itertools import islice, pairwise

import av
import cv2
import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from praxigram.errors import InputError
from praxigram.simulation.video import Scene, panel_map, write_recording

SMALL = {"size": (320, 240), "fps": 10}
PIXELS_PER_METRE = 800 / 0.5


@pytest.fixture(scope="module")
def scene():
    return Scene([0, 4, 2], seed=11, hovers=2, **SMALL)


@pytest.fixture(scope="module")
def frames(scene):
    return list(scene.frames())


def intrinsics(scene):
    fx, fy, cx, cy = scene.camera
    return np.array([[fx, 0, cx], [0, fy, cy], [0, 0, 1]])


def pose(scene, index):
    """Recover the turn and shift from panel to camera out of the homography alone."""
    scale = np.diag([PIXELS_PER_METRE, PIXELS_PER_METRE, 1])
    columns = np.linalg.inv(scene.truth.homographies[index] @ intrinsics(scene)) @ scale
    x, y, shift = (columns / np.linalg.norm(columns[:, 0]) * np.sign(columns[2, 2])).T
    return np.column_stack([x, y, np.cross(x, y)]), shift


def on_panel(scene, frames, index, x, y):
    """Return the map's x and y and the height in metres of what a pixel's depth shows."""
    column, row = round(x), round(y)
    near = frames[index][2][row - 1 : row + 2, column - 1 : column + 2]
    depth = np.median(near[near > 0]) if near.any() else np.nan
    turn, shift = pose(scene, index)
    point = turn.T @ (np.linalg.solve(intrinsics(scene), [x, y, 1]) * depth - shift)
    return point * [PIXELS_PER_METRE, PIXELS_PER_METRE, -1]


def in_frame(scene, index, x, y):
    point = np.linalg.solve(scene.truth.homographies[index], [x, y, 1])
    return point[:2] / point[2]


@pytest.mark.parametrize("kind", ["touches", "hovers"])
def test_depth_puts_the_fingertip_where_the_truth_says(scene, frames, kind):
    stays = getattr(scene.truth, kind)
    assert stays.height >= 2
    last = range(len(frames) - 3, len(frames))
    for hotspot, start, end, x, y, air in stays.iter_rows():
        during = scene.truth.frames.with_row_index().filter(pl.col("time").is_between(start, end))
        tips = during.select("index", "tip_x", "tip_y").iter_rows()
        tip = np.nanmedian([on_panel(scene, frames, *row) for row in tips], axis=0)
        _, *centre = scene.truth.hotspots.row(hotspot)
        bare = [on_panel(scene, frames, i, *in_frame(scene, i, *centre))[2] for i in last]
        assert tip[:2] == pytest.approx([x, y], abs=4)
        assert tip[2] - np.nanmedian(bare) == pytest.approx(air + 0.01, abs=0.004)


def test_the_homography_lays_each_hotspot_on_the_map(scene, frames):
    surface = panel_map()
    warped = cv2.warpPerspective(frames[-1][1], scene.truth.homographies[-1], (800, 600))
    for _, x, y in scene.truth.hotspots.cast(pl.Int64).iter_rows():
        patch = surface[y - 32 : y + 33, x - 32 : x + 33]
        around = warped[y - 52 : y + 53, x - 52 : x + 53]
        _, match, _, place = cv2.minMaxLoc(cv2.matchTemplate(around, patch, cv2.TM_CCOEFF_NORMED))
        assert match > 0.7
        # A button stands up to 8 mm proud of the face, which shifts it by parallax.
        assert place == pytest.approx((20, 20), abs=6)


def test_the_panel_is_not_flat(scene, frames):
    face, step = (on_panel(scene, frames, -1, *in_frame(scene, -1, 320, y))[2] for y in (150, 85))
    assert face == pytest.approx(0, abs=0.004)
    assert step == pytest.approx(0.02, abs=0.005)


def test_the_picture_slides_against_the_head(scene, frames):
    strips = [cv2.cvtColor(colour[:70], cv2.COLOR_BGR2GRAY) for _, colour, _ in frames]
    slides = []
    for before, after in pairwise(strips):
        corners = cv2.goodFeaturesToTrack(before, 40, 0.05, 5)
        moved, _, _ = cv2.calcOpticalFlowPyrLK(before, after, corners, None)
        slides.append(np.median(moved - corners, axis=(0, 1)))
    seen = -np.degrees(np.array(slides) / scene.camera.fx) * scene.fps
    for axis, name in enumerate(["head_vx", "head_vy"]):
        truth = scene.truth.frames[name].to_numpy()[1:]
        assert np.corrcoef(truth, seen[:, axis])[0, 1] > 0.9
        assert np.polyfit(truth, seen[:, axis], 1)[0] == pytest.approx(1, abs=0.25)


def test_depth_is_in_millimetres_with_a_few_holes(frames):
    depth = frames[0][2]
    assert depth.dtype == np.float32
    assert np.abs(depth * 1000 - np.rint(depth * 1000)).max() < 1e-3
    assert 0.005 < (depth == 0).mean() < 0.08


def test_skins_run_from_light_to_dark():
    greys = []
    for skin in range(5):
        scene = Scene([0], skin=skin, **SMALL)
        _, colour, depth = next(scene.frames())
        greys.append(np.median(colour[(depth > 0) & (depth < 0.45)]))
    assert np.all(np.diff(greys) < -15)


def test_the_seeds_decide_everything(scene, frames):
    for first, again in zip(frames, islice(scene.frames(), 2), strict=False):
        assert np.array_equal(first[1], again[1])
        assert np.array_equal(first[2], again[2])
    other = Scene([0, 4, 2], seed=12, hovers=2).truth
    assert other.hotspots.equals(scene.truth.hotspots)
    assert not other.touches.equals(scene.truth.touches)
    assert not np.array_equal(panel_map(0), panel_map(1))


@settings(max_examples=20, deadline=None, derandomize=True)
@given(st.lists(st.integers(0, 5), min_size=1, max_size=8), st.integers(0, 3), st.integers(0, 999))
def test_any_procedure_is_planted_in_view(steps, hovers, seed):
    truth = Scene(steps, hovers=hovers, seed=seed, fps=10).truth
    assert truth.touches["hotspot"].to_list() == steps
    assert (truth.touches["end"] - truth.touches["start"]).is_between(0.5, 1.2).all()
    assert truth.hovers.height == hovers
    assert truth.hovers["height"].is_between(0.02, 0.04).all()
    for _, start, end, x, y, _ in truth.touches.iter_rows():
        during = truth.frames.filter(pl.col("time").is_between(start, end))
        assert np.allclose(during.select("hand_x", "hand_y").to_numpy(), [x, y])
    assert np.isfinite(truth.frames["hand_x"][0])
    assert np.isnan(truth.frames["hand_x"][-1])


def test_a_written_recording_reads_back(tmp_path):
    scene = Scene([3], hovers=0, size=(320, 240), fps=4)
    write_recording(scene, tmp_path, gaze="glasses")
    with av.open(str(tmp_path / "video.mp4")) as video:
        decoded = [(frame.time, frame.to_ndarray(format="bgr24")) for frame in video.decode()]
    pngs = sorted((tmp_path / "depth").iterdir())
    camera = tomllib.loads((tmp_path / "camera.toml").read_text())
    assert camera["simulated"] is True
    assert camera["fx"] == scene.camera.fx
    for (time, colour, depth), (stamp, read), png in zip(
        scene.frames(), decoded, pngs, strict=True
    ):
        assert stamp == pytest.approx(time)
        assert cv2.absdiff(colour, read).mean() < 6
        assert np.allclose(cv2.imread(str(png), cv2.IMREAD_UNCHANGED) * camera["depth_unit"], depth)
    looked = scene.truth.frames.select("gaze_x", "gaze_y").row(5)
    written = pl.read_csv(tmp_path / "gaze.csv").row(5)
    assert written[1:] == pytest.approx(in_frame(scene, 5, *looked), abs=1e-3)
    with pytest.raises(InputError, match="in use"):
        write_recording(scene, tmp_path)


def test_a_recording_may_have_colour_alone(tmp_path):
    write_recording(Scene([3], size=(64, 48), fps=2), tmp_path, depth=False)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["camera.toml", "video.mp4"]


@pytest.mark.parametrize(
    "bad", [{"steps": []}, {"steps": [6]}, {"skin": 5}, {"size": (321, 240)}, {"fps": 0}]
)
def test_impossible_scenes_are_refused(bad):
    with pytest.raises(InputError):
        Scene(**{"steps": [0], **bad})


@pytest.mark.parametrize("option", ["seed", "panel"])
def test_a_negative_seed_is_refused(option):
    with pytest.raises(InputError, match="seed is -1"):
        Scene([0], **{option: -1})
