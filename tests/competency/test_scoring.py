import json
import math

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from polars.testing import assert_frame_equal
from scipy import stats

import praxigram
from praxigram.competency.scoring import score_competency
from praxigram.errors import InputError
from praxigram.readers import read_references
from praxigram.study import Study
from praxigram.suites import Suite


def study(cells, *, seeds=True):
    rows = [
        (operator, task, str(10 + run), float(value))
        for (operator, task), values in cells.items()
        for run, value in enumerate(values)
    ]
    scores = pl.DataFrame(rows, ["operator", "task", "run", "score"], orient="row")
    return Study(scores=scores if seeds else scores.drop("run"))


def suite(tasks="x", *, task=None, **more):
    tasks = {name: task or {"baseline": 0, "target": 10} for name in tasks}
    return Suite(name="s", baseline_operators=["idle"], tasks=tasks, **more)


def score(cells, scale=None, *, seeds=True, **options):
    return score_competency(study(cells, seeds=seeds), suite=scale, resamples=200, **options)


def runs_of(result, column, operator="a"):
    return result.tables()["run_scores"].filter(operator=operator)[column].to_list()


@pytest.mark.parametrize(("name", "which"), [(None, "b"), ("crew-wildfire-script", "a")])
def test_published_scores_give_the_expected_table(data, name, which):
    folder = data / "crew" / "published"
    tables = score_competency(praxigram.read(folder / "scores.csv"), suite=name).tables()
    expected = pl.read_csv(folder / f"expected_bcs_map_{which}.csv")
    assert_frame_equal(tables["bcs_stats"].drop("DO-NOTHING"), expected, abs_tol=1e-5, rel_tol=0)
    assert tables["competency"]["low"].count() == tables["aggregates"]["low"].count() == 0
    assert "DO-NOTHING" not in tables["aggregates"]["operator"]


def test_atari_matches_rliable(data):
    folder = data / "atari"
    references = read_references(folder / "references.csv")
    scores = praxigram.read(folder / "scores.csv")
    result = score_competency(scores, references=references, interval="percentile")
    expected, tables = json.loads((folder / "expected_rliable.json").read_text()), result.tables()
    assert tables["aggregates"].height == 24
    for operator, statistic, value, low, high, _ in tables["aggregates"].iter_rows():
        theirs = expected["aggregates"][operator][statistic]
        assert value == pytest.approx(theirs["point"], abs=1e-9)
        noise = 0.05 * (theirs["high"] - theirs["low"])
        assert (low, high) == pytest.approx((theirs["low"], theirs["high"]), abs=noise)
    chances = {row[:2]: row[2:5] for row in tables["improvement"].iter_rows()}
    for pair in expected["probability_of_improvement_points"]:
        assert chances[pair["x"], pair["y"]][0] == pytest.approx(pair["point"], abs=1e-9)
        assert chances[pair["y"], pair["x"]][0] == pytest.approx(1 - pair["point"], abs=1e-9)
    ends = expected["probability_of_improvement_ci"]
    assert chances["IQN", "Rainbow"][1:] == pytest.approx((ends["low"], ends["high"]), abs=0.006)
    ours = dict(tables["performance_profiles"].filter(operator="C51")["threshold", "share"].rows())
    profile = expected["profiles"]["values"]["C51"]["point"]
    assert [ours[0], ours[1], ours[2]] == pytest.approx(profile[0:9:4], abs=1e-9)
    games = ("airraid", "carnival", "elevatoraction", "journeyescape", "pooyan")
    assert games in [omission.items for omission in result.omissions]


def test_runs_are_clipped_then_tasks_weigh_alike_and_aggregates_are_not_clipped():
    tables = score({("a", "x"): [30, -10, 4, 6], ("a", "y"): [9]}, suite("xy")).tables()
    assert tables["competency"]["score"][0] == pytest.approx((0.5 + 0.9) / 2)
    assert tables["aggregates"].filter(statistic="mean")["value"][0] == pytest.approx(0.825)


def test_an_open_task_is_logarithmic_and_far_below_the_baseline_is_zero():
    scale = suite(task={"kind": "open", "baseline": -100, "target": 0})
    result = score({("a", "x"): [-50, -9000]}, scale)
    assert runs_of(result, "clipped") == pytest.approx([math.log2(1.5), 0])
    assert runs_of(result, "normalised") == [0.5, -89]


def test_the_baseline_is_the_seeds_unless_it_is_absent_or_reaches_the_target():
    result = score({("a", "x"): [6, 6, 6], ("idle", "x"): [2, 10]}, suite())
    assert runs_of(result, "baseline") == [2, 6, 6]
    assert runs_of(result, "clipped", "idle") == [0, 0]
    assert sum("mean baseline stands in for 1 run" in line for line in result.findings) == 2


def test_runs_numbered_by_their_rows_are_not_paired():
    result = score({("a", "x"): [6, 8], ("idle", "x"): [0, 4]}, suite(), seeds=False)
    assert runs_of(result, "baseline") == [2, 2]


def test_references_win_over_the_suite_under_any_name_of_the_task():
    scale = suite(task={"baseline": 0, "target": 10, "aliases": ["old"]})
    references = pl.DataFrame({"Level": ["OLD"], "baseline": 1, "target": 5})
    result = score({("a", "x"): [3], ("a", "old"): [4]}, scale, references=references)
    assert result.tables()["task_scores"]["task", "runs", "clipped"].rows() == [("x", 2, 0.625)]
    clash = pl.DataFrame({"task": ["x", "old"], "baseline": 1, "target": [5, 6]})
    with pytest.raises(InputError, match="twice"):
        score({("a", "x"): [3]}, scale, references=clash)


def test_a_task_without_a_sound_target_is_left_out_and_named():
    references = pl.DataFrame({"task": list("wxy"), "baseline": 5, "target": [7, 5, 1]})
    result = score({("a", task): [6] for task in "wxyz"}, references=references)
    assert result.tables()["competency"]["score"].to_list() == [0.5]
    assert [omission.items for omission in result.omissions] == [("x", "y"), ("z",)]
    assert [omission.code for omission in result.omissions] == ["target_below_baseline", "no_scale"]


def test_lower_can_be_better():
    scale = suite(task={"baseline": 60, "target": 20}, better="lower")
    result = score({("slow", "x"): [50, 55], ("a", "x"): [30, 10]}, scale)
    assert runs_of(result, "clipped") == [0.75, 1]
    assert result.improvement.row(0)[:3] == ("a", "slow", 1)


def test_operators_are_compared_on_shared_tasks_and_a_behaviour_without_runs_is_missing():
    behaviours = {"P": {"tasks": ["x", "y"]}, "Q": {"tasks": ["y"]}}
    cells = {("a", "x"): [8, 9], ("a", "y"): [0, 1], ("b", "x"): [6, 7]}
    result = score(cells, suite("xy", behaviours=behaviours))
    tables = result.tables()
    assert result.operators == ("a", "b")
    assert tables["bcs_stats"]["b"].to_list() == [pytest.approx(0.65), None]
    assert tables["competency"]["tasks_run"].to_list() == [2, 1, 1, 0]
    assert tables["differences"]["difference"].to_list() == pytest.approx([0.2, 0.2])
    assert result.standing.weakest.row(0)[:2] == ("a", "Q")


def test_operators_without_a_shared_task_are_not_ranked():
    result = score({("a", "x"): [8, 9], ("b", "y"): [1, 2]}, suite("xy"))
    assert result.improvement.is_empty()
    assert "too few tasks for one ranking" in result.findings[0]


def test_only_a_planted_difference_is_supported():
    rng = np.random.default_rng(0)
    means = {"a": 7, "b": 4, "c": 4, "d": 4}
    cells = {(o, task): rng.normal(mean, 1, 3) for o, mean in means.items() for task in "uvwxyz"}
    rows = score(cells, suite("uvwxyz")).tables()["differences"]
    assert rows["supported"].to_list() == (rows["operator"] == "a").to_list()


def test_many_operators_are_compared_in_few_pairs():
    cells = {(f"op-{n}", "x"): [n, n + 1] for n in range(25)}
    result = score(cells, suite(task={"baseline": 0, "target": 30}))
    assert result.improvement.height == 2 * (24 + 23)
    assert any("only 47 pairs" in finding for finding in result.findings)


def test_without_a_scale_only_ranks_count():
    result = score({("a", "x"): [1, 3], ("b", "x"): [1, 2]})
    assert list(result.tables()) == ["improvement"]
    assert result.improvement["probability"].to_list() == [0.625, 0.375]
    with pytest.raises(InputError, match="--references"):
        score({("a", "x"): [1, 3]})


def test_curves_of_different_lengths_hold_their_last_score():
    steps = {"run": list("11122"), "timestep": [0, 1, 2, 0, 1], "score": [0, 2, 4, 0, 10]}
    scores = pl.DataFrame({"operator": "a", "task": "x", **steps})
    curves = score_competency(Study(scores=scores), suite=suite()).tables()["sample_efficiency"]
    assert curves["iqm"].to_list() == pytest.approx([0, 0.6, 0.7])


@pytest.mark.parametrize(
    "rows",
    [
        {"episode": [1, 2, 3, 4], "score": [2, 8, 4, 6]},
        {"timestep": [1, 2, 2, 3], "score": [1, 2, 3, 5]},
    ],
    ids=["episodes", "resumed"],
)
def test_the_rows_of_one_run_give_no_interval(rows):
    scores = pl.DataFrame({"operator": "a", "task": "x", "run": "7", **rows})
    competency = score_competency(Study(scores=scores), suite=suite()).tables()["competency"]
    assert competency["score", "low", "high"].rows() == [(0.5, None, None)]


@settings(max_examples=10)
@given(
    st.dictionaries(
        st.tuples(st.sampled_from(["a", "b", "idle"]), st.sampled_from("xy")),
        st.lists(st.floats(-50, 9), min_size=1, max_size=4),
    ),
    st.booleans(),
)
def test_row_order_and_workers_change_nothing(cells, seeds):
    scores = study(cells | {("a", "x"): [1, 20, 3]}).table("scores")
    scores = scores if seeds else scores.drop("run")
    one, other = (
        score_competency(Study(scores=rows), suite=suite("xy"), resamples=50, jobs=jobs).tables()
        for rows, jobs in ((scores, 1), (scores.reverse(), 2))
    )
    assert one["competency"]["score"].is_between(0, 1).all()
    for name in one.keys() - {"run_scores"}:
        assert one[name].write_csv() == other[name].write_csv()


def test_a_clean_sweep_is_not_called_certain():
    result = score({("a", "x"): [5, 6, 7, 8], ("b", "x"): [1, 2, 3, 4]})
    assert result.improvement["probability", "high"].row(0) == (1, 1)
    assert 0.3 < result.improvement["low"][0] < 0.6
    longer = score({("a", "x"): range(8, 16), ("b", "x"): range(8)})
    assert longer.findings[1].startswith(
        "a ranks best within tasks. Its chance of beating b is 1.00"
    )


def test_the_remedy_for_targets_below_their_baselines_works(tmp_path):
    times = {("a", "x"): [30, 30], ("b", "x"): [50, 50]}
    references = pl.DataFrame({"task": ["x"], "baseline": 60, "target": 20})
    with pytest.raises(InputError, match='better = "lower"'):
        score(times, references=references)
    (tmp_path / "times.toml").write_text('better = "lower"')
    result = score(times, tmp_path / "times.toml", references=references)
    assert result.tables()["competency"]["operator", "score"].rows() == [("a", 0.75), ("b", 0.25)]


def noisy(means, tasks="uvwxyz", runs=3, seed=0):
    rng = np.random.default_rng(seed)
    return {(o, task): rng.normal(mean, 1, runs) for o, mean in means.items() for task in tasks}


def codes(result):
    return {fact.code.partition(".")[2] for fact in result.facts}


def test_a_differences_interval_and_its_p_value_agree():
    rows = score(
        noisy({name: 4 + n / 4 for n, name in enumerate("abcdefgh")}), suite("uvwxyz")
    ).differences
    clear = (rows["low"] > 0) | (rows["high"] < 0)
    assert 0 < clear.sum() < rows.height
    assert clear.equals(rows["p_uncorrected"] < 0.05)
    assert rows["supported"].equals(rows["p"] < 0.05)


def test_percentile_intervals_are_named_and_change_no_point_or_verdict():
    cells = noisy({"a": 5, "b": 4.2, "c": 4})
    usual, theirs = (score(cells, suite("uvwxyz"), **o) for o in ({}, {"interval": "percentile"}))
    for name, table in usual.tables().items():
        ends = pl.exclude("low", "high")
        assert_frame_equal(table.select(ends), theirs.tables()[name].select(ends))
    for name in ("aggregates", "competency", "differences"):
        wide, narrow = (r.tables()[name]["high"] - r.tables()[name]["low"] for r in (usual, theirs))
        assert (wide > narrow).all()
    assert (usual.settings["interval"], theirs.settings["interval"]) == (
        "small-sample",
        "percentile",
    )
    assert codes(theirs) - codes(usual) >= {"percentile_intervals"}
    assert "95% small-sample intervals" in usual.documents()["competency.md"]
    assert "percentile bootstrap intervals" in theirs.documents()["aggregates.tex"]


def test_intervals_of_passes_and_failures_have_width_and_stay_within_0_and_1():
    cells = {("a", "x"): [10, 10, 10], ("b", "x"): [0, 0, 0], ("c", "x"): [0, 10, 10]}
    for name, table in score(cells, suite()).tables().items():
        if "low" in table.columns:
            least = -1 if name == "differences" else 0
            assert (
                (least <= table["low"]) & (table["low"] < table["high"]) & (table["high"] <= 1)
            ).all()


def test_scores_that_differ_only_by_rounding_are_ties():
    cells = {("a", "x"): [0.8333333333333333] * 9, ("b", "x"): [0.8333333333333334] * 9}
    result = score(cells, suite(task={"baseline": 0, "target": 1}))
    assert result.facts[0].code == "competency.shared_lead"
    assert result.differences["difference", "p"].rows() == [(0, 1), (0, 1)]
    for found in (result, score(cells)):
        assert found.improvement["probability"].to_list() == [0.5, 0.5]


def test_means_baselines_and_thresholds_tie_too():
    scale = suite(task={"baseline": 0, "target": 1})
    result = score({("a", "x"): [0.15, 0.15], ("b", "x"): [0.1, 0.2]}, scale)
    assert result.facts[0].values["operators"] == ["a", "b"]
    shares = score({("a", "x"): [0.1 + 0.2]}, scale).standing.profiles
    assert shares.filter(threshold=0.3)["share"].item() == 0
    at_baseline = score({("a", "x"): [0.1 + 0.2]}, suite(task={"baseline": 0.3, "target": 1}))
    assert runs_of(at_baseline, "normalised") == [0]


def test_a_weakest_behaviour_is_tested_on_the_tasks_that_set_it_apart():
    scale = suite("xyz", behaviours={"P": {"tasks": ["x", "z"]}, "Q": {"tasks": ["y", "z"]}})
    shared = {("a", "z"): [0, 5, 10]}
    apart = score(shared | {("a", "x"): [1, 2, 3], ("a", "y"): [6, 7, 8]}, scale)
    assert "P is the weakest behaviour of a (0.35)." in apart.findings
    close = score(shared | {("a", "x"): [1, 2, 3], ("a", "y"): [3, 4, 5]}, scale)
    assert stats.ttest_ind([1, 2, 3], [3, 4, 5]).pvalue > 0.05
    assert "no_weakest" in codes(close)
    once = score({("a", "x"): [1], ("a", "y"): [9], ("a", "z"): [5]}, scale)
    assert codes(once) & {"weakest", "lowest", "no_weakest"} == {"lowest"}
    level = score({("a", "x"): [0.1 + 0.2], ("a", "y"): [0.3], ("a", "z"): [5]}, scale)
    assert codes(level) & {"weakest", "lowest", "no_weakest"} == {"no_weakest"}
    assert "weakest" not in codes(score({("a", "x"): [1, 2, 3]}, scale))


def test_the_intervals_of_pairs_that_the_scores_chose_allow_for_the_choice():
    cells = noisy({f"op-{n}": 5 for n in range(60)}, "xy", runs=8)
    result = score(cells, suite("xy"))
    rows = result.differences.filter(statistic="competency")
    assert (rows["p_uncorrected"] < 0.05).mean() > 0.1
    assert (rows["low"] > 0).mean() < 0.05


def test_autocorrelated_trials_count_for_fewer_runs():
    rng, lags = np.random.default_rng(0), np.abs(np.subtract.outer(range(20), range(20)))
    values = rng.multivariate_normal(np.full(20, 5), 0.6**lags, 6)
    rows = [("a", "uvwxyz"[task], n, value) for (task, n), value in np.ndenumerate(values)]
    seeds, trials = (
        score_competency(
            Study(scores=pl.DataFrame(rows, ["operator", "task", order, "score"], orient="row")),
            suite=suite("uvwxyz"),
        )
        for order in ("run", "trial")
    )
    narrow, wide = ((r.competency["high"] - r.competency["low"]).item() for r in (seeds, trials))
    assert 1.7 < wide / narrow < 3.5
    assert codes(trials) - codes(seeds) == {"autocorrelated"}
    assert "Successive trials" in trials.findings[-1]
