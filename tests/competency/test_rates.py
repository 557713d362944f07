import gzip
import json
import math

import numpy as np
import polars as pl
import pytest
from scipy import stats

import praxigram
from praxigram.analyze.learning import allows_learning
from praxigram.competency import score_competency, summarize_performance
from praxigram.errors import InputError
from praxigram.study import Study
from praxigram.suites import Suite


def table(**scores):
    """From each operator's scores, as (tasks, runs) or (tasks,)."""
    rows = [
        (name, f"t{task:03}", str(run), score)
        for name, own in scores.items()
        for task, runs in enumerate(own)
        for run, score in enumerate(np.atleast_1d(runs).astype(float).tolist())
    ]
    return pl.DataFrame(rows, ["operator", "task", "run", "score"], orient="row")


def scored(scores, **options):
    return score_competency(Study(scores=scores), resamples=100, **options)


def rate(result, operator, statistic="success_rate"):
    return result.aggregates.filter(operator=operator, statistic=statistic).row(0, named=True)


def gap(result):
    return result.differences.filter(statistic=result.standing.statistic).row(0, named=True)


def facts(result):
    assert all(result.findings)
    return {fact.code.partition(".")[2]: fact for fact in result.facts}


def test_tau_bench_gives_its_published_figures(data):
    runs = json.loads(
        gzip.decompress((data / "agents/tau-bench-airline/gpt-4o-airline.json.gz").read_bytes())
    )
    rows = [("gpt-4o", run["task_id"], run["trial"], run["reward"]) for run in runs]
    study = Study(scores=pl.DataFrame(rows, ["operator", "task", "trial", "score"], orient="row"))
    result = score_competency(study)
    for sign, published in (("^", [0.42, 0.273, 0.22, 0.2]), ("@", [0.42, 0.567, 0.66, 0.72])):
        found = [rate(result, "gpt-4o", f"pass{sign}{k}")["value"] for k in (1, 2, 3, 4)]
        assert found == pytest.approx(published, abs=5e-4)
    assert rate(result, "gpt-4o")["standard_error"] == pytest.approx(0.05222, abs=1e-5)
    assert facts(result)["task_extremes"].values == {"nobody": 14, "everybody": 10, "tasks": 50}
    assert not allows_learning(study)


@pytest.mark.parametrize("with_references", [False, True])
def test_one_trial_a_task_gives_binomial_intervals_and_mcnemars_test(with_references):
    scores = table(a=np.arange(100) < 20, b=np.arange(100) < 8, c=np.zeros(100))
    scale = scores.select(pl.col("task").unique(), baseline=0, target=1)
    result = scored(scores, references=scale if with_references else None)
    for name, solved in (("a", 20), ("b", 8), ("c", 0)):
        found, exact = rate(result, name), stats.binomtest(solved, 100).proportion_ci()
        assert [found[n] for n in ("value", "low", "high")] == pytest.approx(
            [solved / 100, *exact], abs=0.003
        )
    assert gap(result)["p_uncorrected"] == pytest.approx(stats.binomtest(12, 12).pvalue)
    assert (gap(result)["wins"], gap(result)["losses"]) == (12, 0)
    assert list(facts(result)["best_rate"].values["beaten"]) == ["b", "c"]
    assert "single_runs" not in facts(result) | facts(summarize_performance(Study(scores=scores)))
    assert result.improvement.filter(operator="a", versus="b")["probability"][0] == pytest.approx(
        0.56
    )
    assert ("iqm" in result.aggregates["statistic"]) == with_references


def test_a_lead_on_these_tasks_need_not_hold_for_others():
    a = np.repeat([[1.0]] * 11 + [[0.0]] * 9, 5, axis=1)
    a[:2, 0] = 0
    scores = table(a=a, b=1 - a)
    sampled, fixed = scored(scores), scored(scores, tasks="fixed")
    assert rate(sampled, "a")["standard_error"] == pytest.approx(stats.sem(a.mean(axis=1)))
    assert gap(sampled)["p"] == pytest.approx(stats.ttest_rel(a.mean(1), 1 - a.mean(1)).pvalue)
    assert (gap(sampled)["supported"], gap(fixed)["supported"]) == (False, True)
    assert (rate(fixed, "a")["low"], rate(fixed, "a")["high"]) == pytest.approx(
        (0.5, 0.56), abs=0.005
    )
    assert [facts(one)["tasks_read"].values["sampled"] for one in (sampled, fixed)] == [True, False]
    spread = (2 * a.mean(axis=1) - 1).var(ddof=1)
    assert gap(sampled)["tasks_needed"] == pytest.approx(2.8016**2 * spread / 0.06**2, abs=1)


@pytest.mark.parametrize("how", ["blank", "status", "status of runs"])
def test_errors_fail_unless_dropped_and_the_order_is_said_to_turn_on_them(how):
    flaky = [[1, n % 2, np.nan, np.nan] for n in range(10)]
    scores = table(flaky=flaky, steady=[[1, 1, n < 4, 0] for n in range(10)])
    tables = {"scores": scores}
    if how != "blank":
        status = pl.when(pl.col("score").is_nan()).then(pl.lit("Timed out")).otherwise(pl.lit("ok"))
        marked = scores.with_columns(pl.col("score").fill_nan(1), status=status)
        tables = {"scores": marked}
        if how == "status of runs":
            tables = {"scores": marked.drop("status"), "runs": marked.drop("score")}
    study = Study(**tables)
    failed, dropped = score_competency(study), score_competency(study, errors="drop")
    assert [rate(one, "flaky")["value"] for one in (failed, dropped)] == [0.375, 0.75]
    assert (failed.operators[0], dropped.operators[0]) == ("steady", "flaky")
    for result in (failed, dropped):
        assert result.errors["error_rate"].to_list() == [0.5, 0]
        assert result.errors["timeouts"][0] == 20 * (how != "blank")
        assert facts(result)["turns_on_errors"].values["versus"] == "flaky"
    assert not failed.omissions
    assert len(dropped.omissions[0].items) == 20
    assert summarize_performance(study).runs.filter(operator="flaky")["score"].mean() == 0.375


def test_a_crash_logged_as_a_loss_of_zero_neither_wins_nor_moves_the_baseline():
    scores = table(stock=[[0, 1, 1]], tuned=[[0.9] * 3], wide=[[0, 1, 1]])
    scores = scores.with_columns(status=pl.when(pl.col("score") == 0).then(pl.lit("crash")))
    suite = Suite(
        name="s", baseline_operators=["stock"], better="lower", tasks={"t000": {"target": 0.5}}
    )
    result = scored(scores, suite=suite)
    assert [rate(result, n, "iqm")["value"] for n in ("tuned", "wide")] == pytest.approx([0.2, 0])
    assert set(result.standing.run_scores["baseline"]) == {1}
    assert result.errors.filter(operator="wide")["errors"][0] == 1


def test_without_a_scale_a_crash_ranks_last():
    scores = table(a=[[-5, -5, -5]], b=[[0, 0, 0]])
    result = scored(scores.with_columns(status=pl.when(operator="b").then(pl.lit("error"))))
    assert result.operators == ("a", "b")
    assert facts(result)["ranked_last"].values["runs"] == 3


def test_a_crash_is_no_point_of_a_learning_curve():
    losses = [0, 1, 0.991, 0.979, 0.972, 0.96, 0.951, 0.94]
    scores = table(a=[losses]).with_columns(
        trial=pl.int_range(1, 9), status=pl.Series(["crash"] + ["ok"] * 7)
    )
    result = praxigram.fit_learning(Study(scores=scores))
    assert result.followed.runs["score"].drop_nulls().to_list() == losses[1:]
    assert "broke_off" in {omission.code for omission in result.omissions}


def test_an_error_in_one_episode_fails_that_episode_alone():
    scores = pl.DataFrame(
        {"operator": "a", "task": "t", "run": "1", "episode": range(4), "score": 1.0}
    ).with_columns(status=pl.Series(["ok", "ok", "ok", "error"]))
    assert rate(scored(scores), "a", "mean")["value"] == 0.75


def test_an_unknown_status_is_named():
    result = scored(table(a=[1, 0, 1]).with_columns(status=pl.Series(["ok", "odd", "ok"])))
    assert list(facts(result)["statuses"].values["words"]) == ["odd"]


@pytest.mark.parametrize("tasks", ["sampled", "fixed"])
@pytest.mark.parametrize("seed", range(4))
def test_intervals_have_width_and_no_figure_depends_on_the_order_of_rows(seed, tasks):
    rng = np.random.default_rng(seed)
    shape = (rng.integers(2, 30), rng.integers(1, 5))
    mixed = rng.random(shape) < 0.5
    scores = table(none=np.zeros(shape), all=np.ones(shape), same=np.ones(shape), mixed=mixed)
    result = scored(scores, tasks=tasks)
    for rows, value in ((result.aggregates, "value"), (result.differences, "difference")):
        assert (rows["low"] < rows["high"]).all(ignore_nulls=False)
        assert rows.select(pl.col(value).is_between("low", "high").all()).item()
    k, subsets = (
        shape[1],
        [math.comb(int(c), 2) / max(math.comb(shape[1], 2), 1) for c in mixed.sum(1)],
    )
    assert rate(result, "mixed", f"pass@{k}")["value"] == pytest.approx(mixed.any(axis=1).mean())
    assert k == 1 or rate(result, "mixed", "pass^2")["value"] == pytest.approx(np.mean(subsets))
    again = scored(scores.sample(fraction=1, shuffle=True, seed=seed), tasks=tasks).tables()
    assert all(own.equals(again[name]) for name, own in result.tables().items())


def test_what_could_not_be_tested_is_said_so():
    said = facts(scored(table(a=[1], b=[0])))
    assert (
        list(said["best_rate"].values["untested"]),
        list(said["best_rate"].values["close"]),
    ) == (["b"], [])
    assert "no_interval" in said
    assert "ranks_untested" in facts(scored(table(a=[5, 7], b=[3, 2])))


def test_partial_credit_leads_with_the_mean_and_is_paired():
    rng = np.random.default_rng(0)
    a = rng.uniform(0.2, 0.9, 30)
    b = a - rng.normal(0.03, 0.03, 30)
    result = scored(table(a=a, b=b))
    assert rate(result, "a", "mean")["value"] == pytest.approx(a.mean())
    assert gap(result)["p"] == pytest.approx(stats.ttest_rel(a, b).pvalue)
    assert result.improvement["probability"][0] == pytest.approx((a > b).mean())
    assert "unit_scale" in facts(result)


def test_an_operator_that_ran_only_the_easy_tasks_is_not_called_the_best():
    result = scored(table(few=[1] * 9 + [0], every=[1] * 10 + [0] * 10))
    assert "rates_apart" in facts(result)
    assert (gap(result)["tasks"], gap(result)["difference"]) == (10, pytest.approx(-0.1))


def test_other_scores_keep_fixed_tasks_unless_asked():
    scores = table(a=[[2, 4], [6, 8], [1, 3]])
    scale = scores.select(pl.col("task").unique(), baseline=0, target=10)
    assert scored(scores, references=scale).settings["tasks"] == "fixed"
    found = rate(scored(scores, references=scale, tasks="sampled"), "a", "mean")
    assert found["standard_error"] == pytest.approx(stats.sem([0.3, 0.7, 0.2]))
    with pytest.raises(InputError, match="one scale"):
        scored(scores, tasks="sampled")
    with pytest.raises(InputError, match="errors is"):
        scored(scores, errors="skip")


def test_costs_give_the_cost_of_a_success_and_the_frontier():
    scores = table(best=[1, 1, 1, 0], cheap=[1, 0, 0, 0], dear=[1, 1, 0, 0], nil=[0, 0, 0, 0])
    prices = {"best": 3.0, "cheap": 0.5, "dear": 4.0, "nil": 0.5}
    result = scored(scores.with_columns(cost=pl.col("operator").replace_strict(prices)))
    assert result.tables()["costs"]["operator", "cost_per_success", "frontier"].rows() == [
        ("cheap", 2, True),
        ("nil", None, False),
        ("best", 4, True),
        ("dear", 8, False),
    ]
    assert facts(result)["cost"].subject == "cheap"


def test_a_task_is_no_easier_for_being_run_by_the_best_alone():
    result = scored(table(strong=[0.9, 0.7, 0.7], weak=[0.5, 0.3]))
    assert result.task_difficulty["difficulty"].to_list() == pytest.approx(
        [0.5, 0.5, 0.3], abs=1e-6
    )


def test_categories_are_competencies_unless_a_task_has_several():
    scores = table(a=[[1, 1]] * 4 + [[0, 1]] * 2)
    domain = pl.when(pl.col("task") < "t004").then(pl.lit("web")).otherwise(pl.lit("code"))
    result = scored(scores.with_columns(Domain=domain))
    assert result.competency["behaviour", "score", "tasks"].rows() == [
        ("code", 0.5, 2),
        ("web", 1, 4),
    ]
    assert "category_range" in facts(result)
    assert [o.code for o in scored(scores.with_columns(category="run")).omissions] == [
        "category_varies"
    ]


def test_trials_are_practice_for_people_and_not_for_agents():
    scores = table(a=np.eye(20)[:, :3]).rename({"run": "trial"})
    assert not allows_learning(Study(scores=scores))
    assert allows_learning(Study(scores=scores.with_columns(kind=pl.lit("person"))))


def test_copies_of_a_task_in_one_cluster_add_no_evidence():
    rng = np.random.default_rng(0)
    once = table(a=rng.random(30) < 0.7, b=rng.random(30) < 0.4)
    copies = pl.concat(
        once.with_columns(pl.col("task") + f"-{copy}", cluster="task") for copy in range(5)
    )
    plain, clustered = scored(once), scored(copies)
    for name in ("value", "low", "high", "standard_error"):
        assert rate(clustered, "a")[name] == pytest.approx(rate(plain, "a")[name])
    for name in ("difference", "low", "high", "p"):
        assert gap(clustered)[name] == pytest.approx(gap(plain)[name])
    assert gap(clustered)["wins"] == 5 * gap(plain)["wins"]
    assert facts(clustered)["tasks_read"].values["clusters"] == 30
    assert gap(scored(copies.drop("cluster")))["p"] < gap(plain)["p"] / 10


def test_unequal_clusters_get_the_jackknifes_error():
    rng = np.random.default_rng(1)
    cluster = np.repeat(np.arange(12), rng.integers(1, 9, 12))
    scores = rng.random(len(cluster)) < rng.random(12)[cluster]
    without = np.array([scores[cluster != each].mean() for each in range(12)])
    found = rate(scored(table(a=scores).with_columns(cluster=cluster)), "a")
    assert found["value"] == pytest.approx(scores.mean())
    assert found["standard_error"] == pytest.approx(math.sqrt(11 * without.var()))


def test_an_operators_page_names_the_category_in_which_they_trail():
    rng = np.random.default_rng(2)
    chances = {"a": 0.8, "b": 0.8, "c": np.repeat([0.8, 0.2], 60)}
    scores = table(**{name: rng.random(120) < own for name, own in chances.items()})
    kind = pl.when(pl.col("task") < "t060").then(pl.lit("mail")).otherwise(pl.lit("bank"))
    found = praxigram.analyze_study(Study(scores=scores.with_columns(category=kind)))
    weak = found["operators"].operators.drop_nulls("weakness")
    assert weak["operator", "weakness"].rows() == [("c", "bank")]


def test_a_log_of_a_few_experiments_is_summarised_without_its_crashes():
    log = {"loss": [0.0, 1.0, 0.98, 0, 0.95], "status": ["crash", "keep", "keep", "crash", "keep"]}
    result = praxigram.analyze_study(pl.DataFrame(log | {"run": [*"abcde"]}))["summary"]
    row = result.tables()["summary"].row(0, named=True)
    assert (row["first"], row["lowest"], row["lowest_run"]) == (1, 0.95, "e")
    assert [(one.code, one.items) for one in result.omissions] == [("broke_off", ("a", "d"))]


@pytest.mark.parametrize(("tasks", "is_clear"), [("fixed", True), ("sampled", False)])
def test_people_and_agents_together_take_the_tasks_as_asked(tasks, is_clear):
    """The agent always solves two tasks of eight that the person never does."""
    person, agent = (np.repeat(np.arange(8)[:, None] < solved, 5, axis=1) for solved in (4, 6))
    people = table(ann=person * 1.0).with_columns(run=pl.concat_str("task", "run"))
    study = Study(runs=people, scores=table(bot=agent * 1.0))
    result = praxigram.score_competency(study, tasks=tasks)
    rates = result.aggregates.filter(statistic="success_rate")
    assert rates["operator", "value"].rows() == [("ann", 0.5), ("bot", 0.75)]
    assert (rates["high"][0] < rates["low"][1]) is is_clear


def test_single_runs_of_a_benchmark_are_called_tasks_in_reliability():
    values = np.random.default_rng(0).random((4, 12)) + np.arange(4)[:, None] / 4
    scores = table(**dict(zip("abcd", values, strict=True)))
    assert "usual 12 tasks" in str(praxigram.assess_reliability(Study(scores=scores)).facts[0])


def test_a_lone_agent_is_not_compared_with_others(data):
    study = praxigram.read(data / "agents/tau-bench-airline")
    operators = next(
        one for one in praxigram.analyze_study(study).results if one.name == "operators"
    )
    assert "advice.nobody_behind" not in [fact.code for fact in operators.facts]
