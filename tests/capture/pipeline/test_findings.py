import polars as pl
import pytest

from praxigram.capture.result import capture_findings

SOUND = {"frames": 149, "registered": 1.0, "depth": 1.0, "hand": 1.0, "carried": 0.1}
SOUND |= {"fixed": False, "touches": 2, "doubtful": 0, "problems": ""}


def told(inferred, *recordings):
    table = pl.DataFrame([{"run": f"r{n}"} | SOUND | each for n, each in enumerate(recordings)])
    touches = pl.DataFrame(
        {"run": "r0", "inferred": inferred, "kept": True, "keep": None, "name": None}
    )
    return list(
        map(str, capture_findings(table, touches, pl.DataFrame({"hotspot": [1]}), by_skin=False))
    )


def test_a_sound_recording_raises_no_doubt():
    assert told([False, False], {}) == [
        "Found 2 touches at 1 hotspot in 1 recording.",
        "Of 149 frames, all could be placed on the map.",
    ]


def test_without_depth_touches_are_only_possible_and_the_doubtful_are_counted():
    first, doubtful, *_, depth = told([True, True], {"depth": 0.0, "doubtful": 3})
    assert first.startswith("Found 2 possible touches")
    assert doubtful.startswith("3 doubtful touches")
    assert depth.startswith("Where depth is missing (r0)")


@pytest.mark.parametrize(
    ("flaw", "warning"),
    [({"hand": 0.1}, "under 30% of the frames of r1"), ({"carried": 0.5}, "In r1, over 30%")],
)
def test_hands_too_poor_to_use_are_named(flaw, warning):
    assert warning in told([False], {}, flaw)[-1]


def test_another_scene_is_told_from_a_poor_map():
    other = {"frames": 1, "registered": 0.0, "hand": 0.0, "touches": 0}
    text = " ".join(told([False], {}, other))
    assert "Of 150 frames, 149 could" in text
    assert "No frame of r1 fits the map" in text
    assert "sharp" not in text
    assert "sharp" in " ".join(told([False], {"registered": 0.5}))
