import pytest

from praxigram.report.sections.skill.clues import sections
from praxigram.simulation.sewing import simulate_sewing
from praxigram.skill.clues import find_clues
from praxigram.skill.features import measure
from tests.skill.clues.studies import grid, measured


def drawn(study):
    return list(sections(study, find_clues(study)))


def test_a_full_study_has_every_figure():
    text = repr(drawn(measure(simulate_sewing(operators=3, trials=3, rate=10.0).study)))
    for words in ("Trend", "Trial by trial", "Gaze against head", "rated difficulty", "stands in"):
        assert words in text
    assert "cannot be told from task" not in text


@pytest.mark.parametrize(
    ("keys", "expected"),
    [
        ({}, []),
        ({"operator": [0, 0, 1, 1]}, ["skill-change"]),
        ({"grade": [1, 2, 3, 4]}, ["skill-clues"]),
        ({"difficulty": [1, 2, 3, 4]}, ["difficulty-clues"]),
        ({"trial": [1, 2, 3, 4]}, ["skill-clues", "skill-change"]),
    ],
)
def test_only_what_the_data_supports_is_drawn(keys, expected):
    assert [section.id for section in drawn(measured({"f": [4, 3, 1, 2]}, **keys))] == expected


def test_confounding_leads_the_section():
    keys = grid(3, 1, 3)
    study = measured({"f": 5 - keys["trial"]}, **keys | {"task": keys["trial"]})
    assert drawn(study)[0].blocks[0].title == "Practice cannot be told from task."
