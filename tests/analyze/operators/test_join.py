from dataclasses import replace
from itertools import combinations

import numpy as np
import polars as pl
import pytest
from polars import col
from scipy.stats import fisher_exact

from praxigram.analyze import analyze_study
from praxigram.analyze.competency import score_competency
from praxigram.analyze.operators import join_operators
from praxigram.competency import summarize_performance
from praxigram.errors import InputError
from praxigram.simulation import simulate_agents
from praxigram.simulation.agents import SUITE_FILE
from praxigram.skill import assess_skill
from praxigram.study import Study
from praxigram.study.measure import KNOWN
from praxigram.suites import Suite
from praxigram.tasks import check_runs, learn_task
from tests.analyze.operators.classes import as_metrics, class_runs, class_steps, joined, shifted


def said(result):
    return " ".join(result.findings)


def advice(result):
    return result.practice.select("operator", "what").rows()


def test_planted_weaknesses_come_in_order_with_their_figures():
    runs = shifted(shifted(class_runs(0, tasks=1), "reflexes", -8), "score", -3.5)
    result = joined(runs)
    assert advice(result) == [("op0", "Reflexes"), ("op0", "Score")]
    own, others = (runs.filter((col("operator") == "op0") == is_own) for is_own in (True, False))
    first = result.practice.row(0, named=True)
    means = own["reflexes"].mean(), others["reflexes"].mean()
    assert (first["own"], first["others"]) == pytest.approx(means)
    assert first["why"].startswith("Slow to react. Averages −")
    assert "op0 (Reflexes)" in said(result)


def test_equal_operators_are_seldom_advised():
    results = [joined(class_runs(seed, noise="skewed")) for seed in range(20)]
    assert sum(result.practice.height > 0 for result in results) <= 2
    assert "None of the 12 operators is clearly behind" in said(results[0])


def test_a_style_is_never_advised_on():
    assert advice(joined(shifted(class_runs(0), "aggressiveness", -20))) == []


def test_one_run_is_never_advised_on_and_does_not_hide_the_others():
    runs = class_runs(0).filter((col("operator") != "op0") | (col("trial") == 1))
    runs = shifted(shifted(runs, "score", -20), "reflexes", -6, col("operator") == "op1")
    result = joined(runs)
    assert advice(result) == [("op1", "Reflexes")]
    assert "11 operators who could be compared (of 12)" in said(result)


def test_hard_tasks_are_no_weakness():
    hard = col("operator").is_in(["op0", "op1", "op2"])
    runs = class_runs(0, tasks=1).with_columns(task=hard.cast(pl.String))
    assert advice(joined(shifted(runs, "score", -20, hard))) == []


@pytest.mark.parametrize(
    "written",
    [col("trial"), pl.format("day {}", "trial"), col("trial").cast(pl.Date)],
    ids=["numbers", "labels", "dates"],
)
def test_a_gap_that_later_trials_closed_is_not_advised_on(written):
    early = (col("operator") == "op0") & (col("trial") <= 20)
    runs = shifted(class_runs(0, runs=40), "score", -5, early)
    result = joined(runs.with_columns(trial=written))
    assert advice(result) == []
    assert result.comparisons.filter(verdict="caught up")["name"].to_list() == ["score"]


def test_a_sure_but_small_gap_is_not_advised_on():
    result = joined(shifted(class_runs(0, operators=4, runs=2000), "score", -0.2))
    assert result.comparisons["p_adjusted"].min() < 1e-3
    assert advice(result) == []


def test_where_lower_is_better_a_high_value_is_the_weakness():
    runs = class_runs(0).rename({"score": "response_time"})
    assert advice(joined(shifted(runs, "response_time", 6))) == [("op0", "Response time")]
    assert advice(joined(shifted(runs, "response_time", -6))) == []


def test_at_most_three_items_and_the_commonest_is_named():
    runs = shifted(class_runs(0), "score", -9, col("operator").is_in(["op0", "op1"]))
    other = class_runs(1).select(share_found="score", effective_responses="reflexes")
    runs = runs.hstack(other)
    for measure in ("reflexes", *other.columns):
        runs = shifted(runs, measure, -6)
    result = joined(runs)
    assert result.practice.filter(operator="op0")["rank"].to_list() == [1, 2, 3]
    assert result.findings[-1] == "The commonest thing to practise is Score, for 2 operators."


def test_the_order_of_the_runs_changes_nothing():
    runs = shifted(class_runs(1), "score", -5)
    first, second = joined(runs), joined(runs.sample(fraction=1, shuffle=True, seed=0))
    assert first.findings == second.findings
    assert first.operators["operator"].equals(second.operators["operator"])


def test_runs_without_an_operator_are_refused_or_passed_over():
    runs = class_runs(0)
    with pytest.raises(InputError, match="No run names its operator"):
        joined(runs.with_columns(operator=pl.lit(None, pl.String)))
    some = runs.with_columns(col("operator").replace("op3", None))
    assert joined(some).operators.height == 11


def test_a_users_suite_says_which_end_is_good():
    runs = shifted(class_runs(0, tasks=1), "agility", 8)
    scale = {"baseline": 20, "target": -20, "better": "lower"}
    suite = Suite(
        name="own",
        measures={"agility": scale},
        behaviours={"C": {"name": "Calm", "measures": ["agility"]}},
    )
    study, metrics = Study(runs=runs), as_metrics(runs)
    result = join_operators(study, [metrics, score_competency(study, metrics=metrics, suite=suite)])
    assert advice(result) == [("op0", "Calm")]


def of_steps(study):
    skill = assess_skill(study)
    return join_operators(study, [skill, learn_task(study, skill=skill)])


def test_one_slow_step_is_told_from_general_slowness():
    assert advice(of_steps(class_steps(0, slow={"e": 2.5}))) == [("op0", "Speed at “e”")]
    slow = dict.fromkeys("abcdef", 2)
    assert advice(of_steps(class_steps(0, slow=slow))) == [("op0", "Pace")]


def test_a_habitual_skip_is_found_by_fishers_test():
    study = class_steps(0, slip=0.02, skips="d")
    model = learn_task(class_steps(1, slip=0), skill=False).model
    for found in (check_runs(study, model), learn_task(study, skill=False)):
        result = join_operators(study, [found])
        assert advice(result)[0] == ("op0", "Not skipping “d”")
        mistake = result.mistakes.row(0, named=True)
        steps = study.table("steps")
        others = 42 - steps.filter(step="d")["run"].n_unique()
        counts = [mistake[name] for name in ("runs", "of_runs", "others", "of_others")]
        assert counts == [6, 6, others, 42]
        p = fisher_exact([[6, 0], [others, 42 - others]], alternative="greater").pvalue
        assert result.comparisons.filter(kind="mistake")["p"].min() == pytest.approx(p)


@pytest.fixture(scope="module")
def agents(tmp_path_factory):
    suite = tmp_path_factory.mktemp("agents") / "suite.toml"
    suite.write_text(SUITE_FILE, encoding="utf-8")
    return analyze_study(simulate_agents(), suite=suite), suite


def test_agents_have_weaknesses_and_the_baseline_has_none(agents):
    analysis, suite = agents
    result = join_operators(analysis.study, analysis.results, suite=suite)
    weakest = dict(result.operators.select("operator", "weakness").rows())
    assert weakest["delegator"] == "Information Sharing"
    assert [weakest[name] for name in ("planner", "debater", "idle")] == [None] * 3
    assert result.operators["benchmarked"].all()
    assert "practise" not in " ".join(result.findings)


def test_any_subset_of_results_can_be_joined_and_no_file_name_is_taken(agents):
    analysis, _ = agents
    results = [result for result in analysis.results if result.name != "operators"]
    for chosen in (each for size in range(len(results)) for each in combinations(results, size)):
        result = join_operators(analysis.study, chosen)
        assert result.operators.height == 5
    assert not set(result.tables()) & {name for other in results for name in other.tables()}


def test_people_and_agents_of_one_study_are_each_judged_on_their_own_records():
    people = shifted(class_runs(0), "reflexes", -6)
    names = np.repeat(["bot", "dud"], 8)
    score = np.random.default_rng(0).normal(size=16) - 6 * (names == "dud")
    study = Study(
        runs=people,
        scores=pl.DataFrame({"operator": names, "task": "t0", "score": score}).with_row_index(
            "run", 1000
        ),
    )
    metrics = replace(as_metrics(people), operators=study.runs.select("operator").unique())
    result = join_operators(study, [metrics, summarize_performance(study)])
    assert sorted(advice(result)) == [("dud", "Task “t0”"), ("op0", "Reflexes")]
    assert set(result.operators.filter("benchmarked")["operator"]) == {"bot", "dud"}


def test_raw_scores_follow_the_suites_direction():
    names = np.repeat(["a", "b", "c", "d", "e", "f"], 8)
    score = np.random.default_rng(0).normal(size=48) + 6 * (names == "a")
    study = Study(scores=pl.DataFrame({"operator": names, "task": "race", "score": score}))
    timed = summarize_performance(study, suite=Suite(name="times", better="lower"))
    assert advice(join_operators(study, [timed])) == [("a", "Task “race”")]
    assert "a" not in join_operators(study, [summarize_performance(study)]).practice["operator"]


@pytest.mark.parametrize("style", ["agility", "attention", "aggressiveness"])
def test_a_style_is_never_a_weakness_or_a_strength(style):
    for by in (-9, 9):
        result = joined(shifted(class_runs(0), style, by))
        assert style not in result.comparisons["name"]
        assert not result.practice.filter(kind="measure").height


def test_advice_says_what_to_do_and_names_the_worst_runs_for_their_trial():
    runs = shifted(class_runs(0, tasks=1), "reflexes", -6)
    runs = shifted(runs, "reflexes", -20, col("trial") == 1)
    runs = shifted(runs, "reflexes", -5, col("run").is_in(["2", "4", "5"]))
    (row,) = joined(runs).practice.filter(operator="op0", what="Reflexes").rows(named=True)
    assert sorted(row["seen_in"].split("; ")) == ["2", "4", "5"]
    assert "act on each alert" in row["action"]


def test_a_lost_fleet_is_named_even_from_one_run():
    runs = class_runs(0, operators=3, runs=1).with_columns(
        vehicles=3, vehicles_lost=pl.Series([1, 3, 0])
    )
    result = joined(runs)
    assert result.practice.select("operator", "kind", "seen_in").rows() == [("op1", "fleet", "1")]
    assert "op1 lost most or all of the vehicles, in 1 run." in result.findings


def test_whoever_is_clearly_last_gets_advice_without_any_one_clear_gap():
    runs = class_runs(3, tasks=1).with_columns(col(list(KNOWN)[:7]) / 20 + 0.5)
    for name in ("score", "consumption", "precision", "reflexes", "agility", "attention"):
        runs = shifted(runs, name, -0.055)
    result = joined(runs)
    assert result.operators.filter(operator="op0")["versus_class"].item() == "below"
    assert not result.comparisons.filter(verdict="behind").height
    (row,) = result.practice.rows(named=True)
    assert (row["operator"], row["kind"]) == ("op0", "overall")
    assert "is the furthest behind" in row["why"]
    assert row["seen_in"]


def test_a_mistake_comes_with_runs_that_have_it():
    study = class_steps(0, skips="c", slip=0)
    (row,) = of_steps(study).practice.filter(kind="mistake").rows(named=True)
    assert row["action"] == "Check that “c” is done before going on."
    assert row["seen_in"] == "0-0; 0-1; 0-2"
