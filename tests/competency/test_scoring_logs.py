"""The log trees on which CREW's own script crashes or misleads."""

import math
import shutil

import pytest

import praxigram
from praxigram.competency.scoring import score_competency
from praxigram.errors import InputError

HEADER = "cumulative_score,cumulative_api_calls,cumulative_input_tokens,cumulative_output_tokens\n"
CONTAIN, SCOUT = "Suppress_Fire_Contain", "Scout_Fire_small"
FINALS = {
    ("DO-NOTHING", CONTAIN): (-1000, -2000, -1500),
    ("DO-NOTHING", SCOUT): (0, 0, 0),
    ("COELA", CONTAIN): (-500, -1000, -750),
    ("COELA", SCOUT): (0, 1, 2),
}
SEEDS = (483, 1908, 2994)
HALFWAY = math.log2(1.5)


def log(final, steps=20):
    return HEADER + "0,0,0,0\n" * (steps - 1) + f"{final},1,1,1\n"


def write(tree, operator, level, seed, text, time="2025-06-02-10-00-00"):
    folder = tree / operator / level / str(seed) / time
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "action_reward.csv").write_text(text)


@pytest.fixture
def tree(tmp_path):
    for (operator, level), finals in FINALS.items():
        for seed, final in zip(SEEDS, finals, strict=True):
            write(tmp_path, operator, level, seed, log(final))
    return tmp_path


def scored(tree):
    """COELA's competencies, and the words on all that was left out."""
    study = praxigram.read(tree)
    result = score_competency(study, resamples=100)
    scores = dict(result.tables()["bcs_stats"]["Behaviour", "COELA"].rows())
    return scores, " ".join(map(str, study.omissions + result.omissions))


def test_three_seeds_and_absent_levels(tree):
    both = (HALFWAY + 0.5) / 2
    expected = {"TD": both, "AC": HALFWAY, "SR": both, "OS": 0.5, "RC": None, "PA": HALFWAY}
    assert scored(tree) == (pytest.approx(expected), "")


@pytest.mark.parametrize(
    "text",
    [log(""), log(0, steps=1), HEADER, ""],
    ids=["blank score", "died early", "header only", "zero bytes"],
)
@pytest.mark.parametrize(("broken", "expected"), [(SEEDS[:1], HALFWAY), (SEEDS, None)])
def test_a_broken_run_is_left_out_and_reported(tree, text, broken, expected):
    for seed in broken:
        write(tree, "COELA", CONTAIN, seed, text)
    scores, left_out = scored(tree)
    assert scores["PA"] == pytest.approx(expected)
    assert "483" in left_out


@pytest.mark.parametrize("final", [-2050, -9000])
def test_a_score_below_the_baseline_is_zero(tree, final):
    for seed in SEEDS:
        write(tree, "COELA", CONTAIN, seed, log(final))
    assert scored(tree)[0]["PA"] == 0


@pytest.mark.parametrize(
    ("operator", "expected"),
    [("COELA", HALFWAY), ("DO-NOTHING", (2 * HALFWAY + math.log2(2 - 500 / 1750)) / 3)],
)
def test_a_seed_is_absent(tree, operator, expected):
    shutil.rmtree(tree / operator / CONTAIN / "483")
    assert scored(tree)[0]["PA"] == pytest.approx(expected)


def test_a_level_whose_baseline_is_its_target_is_left_out(tree):
    for seed in SEEDS:
        write(tree, "DO-NOTHING", CONTAIN, seed, log(0))
    scores, left_out = scored(tree)
    assert (scores["PA"], scores["TD"]) == (None, 0.5)
    assert CONTAIN in left_out


def test_other_names_and_an_empty_newest_folder_change_nothing(tree):
    before, _ = scored(tree)
    (tree / "DO-NOTHING").rename(tree / "NOOP")
    (tree / "COELA" / CONTAIN).rename(tree / "COELA" / "Level_6")
    for file in list(tree.rglob("action_reward.csv")):
        file.rename(file.with_name("data.csv"))
    (tree / "COELA" / SCOUT / "2994" / "2025-07-01-00-00-00").mkdir()
    assert scored(tree)[0] == before


def test_further_algorithms_change_nobodys_score(tree):
    before, _ = scored(tree)
    for name in "ABCDE":
        write(tree, name, SCOUT, 483, log(50))
    assert scored(tree)[0] == before


def test_without_a_baseline_the_message_names_the_remedy(tree):
    shutil.rmtree(tree / "DO-NOTHING")
    with pytest.raises(InputError, match="DO-NOTHING, NOOP"):
        scored(tree)


def test_folder_order_changes_nothing(tree):
    folders = sorted(tree.iterdir())
    one, other = (
        score_competency(praxigram.read(paths), resamples=100).tables()
        for paths in (folders, folders[::-1])
    )
    assert {name: table.write_csv() for name, table in one.items()} == {
        name: table.write_csv() for name, table in other.items()
    }


def test_numbered_and_descriptive_levels_agree(data):
    one, other = (
        score_competency(praxigram.read(data / "crew" / "synthetic" / name), resamples=100).tables()
        for name in ("logs_3seeds", "logs_3seeds_legacy_names")
    )
    assert one["competency"].equals(other["competency"])
    assert (one["competency"]["tasks_run"] == one["competency"]["tasks"]).all()
