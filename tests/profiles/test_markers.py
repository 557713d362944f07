import numpy as np
import polars as pl
import pytest
from scipy import stats

from praxigram import read
from praxigram.profiles.features import choose_features
from praxigram.profiles.markers import find_markers
from praxigram.study import Measures, Study


def markers_of(table, label=None):
    study = (
        table if isinstance(table, Study) else Study(runs=pl.DataFrame(table).with_row_index("run"))
    )
    features = choose_features(Measures.of_table(study, label=label), named=False, label=label)
    return find_markers(features, label)


def test_numbers_get_spearmans_correlation_and_categories_kruskal_and_wallis():
    speed, slips, noise = np.random.default_rng(1).normal(size=(3, 90))
    table = {"speed": speed, "slips": slips, "noise": noise, "stars": (speed - slips / 2).round()}
    found = markers_of(table, "stars").table
    assert found.filter("clear")["measure"].to_list() == ["speed", "slips"]
    assert found["strength"][1] == pytest.approx(stats.spearmanr(slips, table["stars"]).statistic)

    kinds = np.digitize(speed + noise, [-1, 1])
    first = markers_of({"speed": speed, "kind": np.array(list("abc"))[kinds]}, "kind").table.row(
        0, named=True
    )
    h = stats.kruskal(*(speed[kinds == kind] for kind in range(3))).statistic
    assert (first["strength"], first["highest_in"]) == (pytest.approx((h - 2) / (90 - 3)), "c")


def test_an_easy_task_makes_no_marker():
    rng, operator = np.random.default_rng(0), np.repeat(np.arange(40), 6)
    easy = rng.random(240) < np.where(operator % 2, 0.85, 0.15)
    score, clicks = 5 * easy + rng.normal(size=(2, 240))
    table = {"operator": operator, "task": easy.astype(str), "score": score, "clicks": clicks}
    markers = markers_of(table)
    assert (markers.column, markers.unit) == ("score", "operator")
    assert markers.facts[0].code == "profiles.no_markers"


def test_a_few_operators_support_no_claim_however_many_their_runs():
    level = np.repeat(np.arange(4.0), 50) / 3
    assert markers_of({"operator": level.astype(str), "score": level, "pace": level}) is None


@pytest.mark.parametrize("label", ["LeagueIndex", None])
def test_skillcrafts_better_players_act_sooner_and_more_often(data, label):
    markers = markers_of(read(data / "skillcraft" / "players.csv"), label)
    assert markers.table["measure"][:2].to_list() == ["ActionLatency", "APM"]
    assert "lower ActionLatency (−0.69), higher APM (0.68)" in str(markers.facts[0])
