import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from praxigram.capture.hotspots import find_hotspots
from praxigram.capture.result import CONFIDENT
from praxigram.capture.touches import FingerPath, confidence, find_stays, one_at_a_time

A, B, LOST = (100.0, 200.0), (400.0, 220.0), (np.nan, np.nan)
AIR = (10, A, 0.05)


def stays(*spells, fps=20, tremor=0.0, seen=True):
    """Find the stays in spells of (frames, place, height)."""
    counts, places, heights = zip(*spells, strict=True)
    times = np.arange(sum(counts)) / fps
    tips, heights = np.repeat(places, counts, axis=0), np.repeat(heights, counts)
    slips = np.diff(tremor * np.sin(12 * times[:, None] + (0, 2)), axis=0, prepend=0)
    path = FingerPath(times, tips, heights, slips, np.full(len(times), seen))
    return find_stays(path, scale=1500, measured=np.isfinite(heights))


def touches(*spells, **options):
    return stays(*spells, **options).select("start", "end", "x", "y", "inferred").rows()


def test_a_touch_has_its_times_and_place():
    assert touches(AIR, (11, A, 0.002), AIR) == [(0.5, 1.0, *A, False)]


@pytest.mark.parametrize(
    "spells",
    [
        pytest.param([(40, A, 0.02)], id="hovering"),
        pytest.param([(9, A, 0.02), (1, A, 0.0), (9, A, 0.02)], id="stray reading"),
        pytest.param([(1, A, 0.0), (20, A, 0.013), (1, A, 0.0)], id="near miss"),
        pytest.param([(1, (30.0 * n, 50.0), 0.0) for n in range(20)], id="sweeping past"),
        pytest.param([(20, LOST, 0.0)], id="not registered"),
        pytest.param([(9, A, 0.03), (9, A, np.nan), (9, A, 0.03)], id="hole while hovering"),
    ],
)
def test_what_is_no_touch(spells):
    assert touches(AIR, *spells, AIR) == []


@pytest.mark.parametrize(
    "gap", [(3, LOST, 0.0), (3, A, np.nan), (3, A, 0.013), (1, A, 0.04), (1, B, 0.0), (2, B, 0.0)]
)
def test_a_short_dropout_is_bridged(gap):
    end = (19 + gap[0]) / 20
    assert touches((10, A, 0.0), gap, (10, A, 0.0)) == [(0.0, end, *A, False)]


@pytest.mark.parametrize("gap", [(3, A, 0.03), (20, LOST, np.nan)])
def test_a_lift_or_a_long_gap_parts_two_touches(gap):
    assert len(touches((10, A, 0.0), gap, (10, A, 0.0))) == 2


def test_sliding_to_another_place_is_another_touch():
    assert [row[2:4] for row in touches((10, A, 0.0), (10, B, 0.0))] == [A, B]


def test_slow_video_is_not_all_dropouts():
    assert touches((3, A, 0.0), fps=2) == [(0.0, 1.0, *A, False)]


def test_without_heights_a_dwell_is_inferred_and_a_pause_is_not():
    assert touches((11, A, np.nan), (4, B, np.nan)) == [(0.0, 0.5, *A, True)]


def test_touches_are_inferred_once_the_depth_ends():
    assert [row[2:] for row in touches((10, A, 0.0), (30, B, np.nan))] == [(*A, False), (*B, True)]


MOVING = [(1, (300.0 - 40 * n, 300.0), np.nan) for n in range(4)]
PAUSE = (20, A, np.nan)


@pytest.mark.parametrize(
    ("spells", "options", "change", "is_step"),
    [
        pytest.param([AIR, (9, A, 0.002), AIR], {}, None, True, id="measured"),
        pytest.param([AIR, (9, A, 0.009), AIR], {"seen": False}, None, False, id="barely, unseen"),
        pytest.param([*MOVING, PAUSE, *MOVING], {"tremor": 5e-5}, None, True, id="dead still"),
        pytest.param([*MOVING, PAUSE, *MOVING], {"tremor": 1e-3}, 0.0, False, id="hovering"),
        pytest.param([*MOVING, PAUSE, *MOVING], {"tremor": 1e-3}, 0.5, True, id="left a change"),
        pytest.param([*MOVING, PAUSE, *MOVING], {"tremor": np.nan}, None, False, id="just a pause"),
        pytest.param([*MOVING, PAUSE], {"tremor": 5e-5}, None, False, id="resting to the end"),
    ],
)
def test_a_touch_must_be_earned(spells, options, change, is_step):
    found = stays(*spells, **options).with_columns(change=pl.lit(change, pl.Float64))
    assert (found.select(confidence()).item() >= CONFIDENT) == is_step


def test_fingers_that_stay_together_are_one_touch_of_their_hand():
    rows = [
        ("left", "thumb", 0.0, 1.0, 0.95),
        ("left", "index", 0.1, 0.9, 0.8),
        ("right", "index", 0.1, 0.9, 0.2),
        ("right", "middle", 0.2, 0.9, 0.9),
        ("left", "ring", 0.9, 2.0, 0.6),
    ]
    table = pl.DataFrame(rows, ["hand", "finger", "start", "end", "confidence"], orient="row")
    assert one_at_a_time(table).rows() == [rows[1], rows[3], rows[4]]


def test_no_frames_give_an_empty_table_and_no_hotspots():
    found = stays((0, A, 0.0))
    numbers, hotspots = find_hotspots(found, map_width=800)
    assert hotspots.columns == ["hotspot", "x", "y", "touches"]
    assert len(found) == len(numbers) == len(hotspots) == 0


@settings(max_examples=30, deadline=None, derandomize=True)
@given(st.lists(st.integers(0, 5), min_size=1, max_size=60), st.sampled_from([200, 800, 5000]))
def test_planted_hotspots_are_numbered_from_the_left(visits, width):
    places = np.array([(0.1 + 0.07 * spot, 0.3 + 0.02 * (spot % 2)) for spot in range(6)]) * width
    points = (
        places[visits] + np.random.default_rng(0).uniform(-1, 1, (len(visits), 2)) * width / 150
    )
    numbers, hotspots = find_hotspots(
        pl.DataFrame(points, ["x", "y"], orient="row"), map_width=width
    )
    used, rank, counts = np.unique(visits, return_inverse=True, return_counts=True)
    assert numbers.tolist() == (rank + 1).tolist()
    assert hotspots["touches"].to_list() == counts.tolist()
    assert np.abs(hotspots.select("x", "y").to_numpy() - places[used]).max() < 0.01 * width
