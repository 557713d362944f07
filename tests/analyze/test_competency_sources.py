import numpy as np
import polars as pl
import pytest
from polars import col
from polars.testing import assert_frame_equal

from praxigram.analyze import Analysis
from praxigram.analyze.competency import competency_results, score_competency
from praxigram.competency import summarize_performance
from praxigram.errors import InputError
from praxigram.metrics import Metric, compute_metrics
from praxigram.report.sections.competency import sections
from praxigram.report.sections.competency.shared import looks_of
from praxigram.report.sections.performance.figures import Figures
from praxigram.simulation import simulate_class
from praxigram.simulation.autopilots import with_autopilots
from praxigram.study import Study
from praxigram.suites import Suite, load_suite

SHARE = {"baseline": 0, "target": 1}


def runs_of(rows, *measures):
    table = pl.DataFrame(rows, ["operator", "task", *measures], orient="row")
    return table.with_columns(run=pl.int_range(pl.len()).cast(pl.String))


def scored(runs, measures=None, **behaviours):
    measures = measures or {"x": SHARE}
    suite = Suite(
        name="s", measures=measures, behaviours=behaviours or {"B": {"measures": [*measures]}}
    )
    return score_competency(Study(runs=runs), suite=suite)


def scores_in(result, code="B"):
    return dict(result.competency.filter(behaviour=code)["operator", "score"].rows())


def noisy_class(operators=12, runs=4):
    rng = np.random.default_rng(1)
    rows = [
        (f"p{n}", f"t{r % 2}", rng.normal(0.5, 0.05)) for n in range(operators) for r in range(runs)
    ]
    return runs_of(rows, "x")


@pytest.fixture(scope="module")
def trainees():
    return simulate_class(operators=4, trials=2)


@pytest.fixture(scope="module")
def mixed(trainees):
    return with_autopilots(trainees)


def test_a_suite_file_scales_measures_by_direction_and_task(tmp_path):
    (path := tmp_path / "course.toml").write_text(
        """
        [measures]
        hits = { baseline = 0, target = 10 }
        [measures.seconds]
        baseline = 10
        target = 2
        better = "lower"
        tasks.NIGHT = { baseline = 20, target = 4 }
        [behaviours]
        B = { measures = ["hits", "seconds"] }
        N = { measures = ["seconds"], tasks = ["Night"] }
        """
    )
    runs = runs_of([("a", "day", 5, 4), ("a", "night", 12, 16)], "Hits", "seconds")
    result = score_competency(Study(runs=runs), suite=path)
    assert result.competency["score"].to_list() == pytest.approx(
        [(0.5 + 0.75 + 1 + 0.25) / 4, 0.25]
    )


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("measures.x = {baseline = 5, target = 1}", 'better = "lower"'),
        ("measures.x = {baseline = 1, target = 1}", "equals"),
        ("measures.x = {baseline = 0, target = 1}", "no behaviour lists"),
        ("measures.x = {baseline = 0, target = 1}\nbehaviours.B.measures = ['y']", "'y'"),
    ],
)
def test_a_faulty_measure_is_named(tmp_path, text, cause):
    (path := tmp_path / "s.toml").write_text(text)
    with pytest.raises(InputError, match=cause):
        load_suite(path)


def test_a_copy_of_a_measure_adds_no_certainty():
    runs = noisy_class().with_columns(y="x", z="x")
    once, thrice = scored(runs), scored(runs, dict.fromkeys("xyz", SHARE))
    assert_frame_equal(once.competency, thrice.competency)


def test_the_order_of_rows_changes_nothing():
    runs = noisy_class()
    shuffled = scored(runs.sample(fraction=1, shuffle=True, seed=0))
    assert_frame_equal(scored(runs).competency, shuffled.competency, check_exact=True)


def test_easy_tasks_earn_nothing():
    rows = [
        ("both", "easy", 0.8),
        ("both", "hard", 0.2),
        ("lazy", "easy", 0.7),
        ("keen", "hard", 0.4),
    ]
    assert scores_in(scored(runs_of(rows, "x"))) == pytest.approx(
        {"keen": 0.7, "both": 0.5, "lazy": 0.4}
    )


def test_one_lucky_run_neither_leads_nor_is_certain():
    more = [("lucky", "t0", 0.6), *(("able", f"t{n % 2}", 0.57 + n % 3 / 100) for n in range(12))]
    result = scored(pl.concat([noisy_class(), runs_of(more, "x")]))
    rows = result.competency.rows_by_key("operator", named=True, unique=True)
    assert rows["lucky"]["score"] > rows["able"]["score"]
    assert result.operators[0] == "able"
    assert (rows["able"]["versus_class"], rows["lucky"]["versus_class"]) == ("above", "unclear")


def test_single_runs_give_no_interval_and_unlinked_operators_no_comparison():
    result = scored(runs_of([("a", "t", 0.9), ("b", "t", 0.1), ("c", "u", 0.5)], "x"))
    assert result.competency["low"].count() == 0
    assert result.differences["operator", "versus", "supported"].rows() == [("a", "b", False)]
    assert any("2 groups" in finding for finding in result.findings)


def test_a_run_without_one_of_its_measures_is_named():
    runs = runs_of([("a", "t", 0.2, 0.4), ("a", "t", 1.0, None), (None, "t", 0.1, 0.1)], "x", "y")
    result = scored(runs, dict.fromkeys(["x", "y", "typo"], SHARE))
    assert scores_in(result) == pytest.approx({"a": 0.3})
    assert {item for o in result.omissions for item in o.items} == {"1 (a, t)", "2 (t)", "typo"}


def test_a_large_class_has_bounded_pairs_and_charts():
    result = scored(noisy_class(operators=500))
    assert (result.competency.height, result.differences.height) == (500, 499)
    text = repr(list(sections(result, Analysis(Study(runs=noisy_class()), (result,)))))
    assert "40 of 500 operators" in text
    assert "400 of the 500 operators" in text


def test_logs_get_the_default_suite_and_its_caveat(trainees):
    result, means = score_competency(trainees), compute_metrics(trainees).table
    handled = (col("effective_responses") + col("prompt_rerouting")) / 2
    expected = means.group_by("operator").agg(handled.mean())
    assert scores_in(result, "HA") == pytest.approx(dict(expected.rows()))
    assert list(result.standing.behaviours) == ["MR", "HA", "FE"]
    assert any("no validated test" in finding for finding in result.findings)


def test_a_metric_of_ones_own_can_be_a_measure(trainees):
    metrics = compute_metrics(trainees, extra=[Metric("go", lambda run: run.info["trial"])])
    suite = Suite(
        name="s",
        measures={"go": {"baseline": 0, "target": 4}},
        behaviours={"B": {"measures": ["go"]}},
    )
    assert set(scores_in(score_competency(trainees, metrics=metrics, suite=suite)).values()) == {
        0.375
    }


def test_people_and_agents_are_in_one_comparison(trainees, mixed):
    joint, people = competency_results(mixed)
    assert dict(joint.competency["kind"].value_counts().rows()) == {"person": 4, "agent": 2}
    means = mixed.table("scores").group_by("operator").agg(col("score").mean()).rows()
    means += (
        compute_metrics(trainees)
        .table.group_by("operator")
        .agg(col("mission_success").mean())
        .rows()
    )
    assert scores_in(joint, "all") == pytest.approx(dict(means))
    assert scores_in(joint, "all")["plan-follower"] == pytest.approx(0)
    assert "(agent)" in joint.findings[0]
    assert_frame_equal(people.competency.drop("kind"), score_competency(trainees).competency)
    assert_frame_equal(mixed.events, trainees.events)


@pytest.mark.parametrize(
    ("unit", "metric"), [("Mission success", "mission_success"), ("Score metric", "score")]
)
def test_the_unit_chooses_the_metric_of_logs_and_of_a_metrics_table(trainees, mixed, unit, metric):
    scores, metrics = (
        mixed.table("scores").with_columns(unit=pl.lit(unit)),
        compute_metrics(trainees),
    )
    expected = dict(metrics.table.group_by("operator").agg(col(metric).mean()).rows())
    for tables in (trainees.tables, {"runs": metrics.table}):
        found = scores_in(score_competency(Study(**tables, scores=scores), resamples=50), "all")
        assert {name: found[name] for name in expected} == pytest.approx(expected)


@pytest.mark.parametrize(
    ("change", "code"),
    [
        ({"score": col("score") * 100}, "class.apart_other_unit"),
        ({"unit": None}, "class.apart_unit_unknown"),
        ({"unit": pl.lit("points")}, "class.apart_unit_unknown"),
    ],
    ids=["points", "unstated", "another unit"],
)
def test_only_a_table_said_to_hold_a_metric_is_joined_with_it(mixed, change, code):
    scores = mixed.table("scores").with_columns(**change)
    result = score_competency(Study(**{**mixed.tables, "scores": scores}), resamples=50)
    assert set(result.operators) == {"autopilot", "plan-follower"}
    assert code in [fact.code for fact in result.facts[:3]]


def test_a_score_column_joins_on_shared_tasks_by_a_file_of_references(tmp_path):
    (path := tmp_path / "scale.csv").write_text("task,baseline,target\nt,0,50\nu,0,10\n")
    agents = runs_of([("bot", "t", 40.0), ("bot", "u", 5.0)], "score")
    people = runs_of([("ann", "T", 10.0), ("ann", "T", 20.0)], "score")
    joint, alone = competency_results(Study(runs=people, scores=agents), references=path)
    assert scores_in(joint, "all") == pytest.approx({"bot": 0.8, "ann": 0.3})
    assert [omission.items for omission in joint.omissions] == [("u",)]
    assert scores_in(alone, "all") == pytest.approx({"bot": 0.65})
    raw = score_competency(Study(runs=people, scores=agents))
    assert raw.improvement["operator", "probability"].rows() == [("ann", 0), ("bot", 1)]
    shares = Study(runs=people.with_columns(col("score") / 50), scores=agents)
    assert "another unit" in score_competency(shares, references=path).findings[1]


def test_one_scores_table_is_marked_by_kind_and_keeps_its_colours():
    rows = [("ann", "t", 0.1, "Human"), ("bot", "t", 0.9, "AI"), ("cy", "t", 0.5, None)]
    study = Study(
        scores=runs_of(rows, "score", "kind"), references=pl.DataFrame({"task": ["t"], **SHARE})
    )
    performance = summarize_performance(study)
    result = score_competency(study, performance=performance)
    assert result.kinds == {"ann": "person", "bot": "agent"}
    assert result.operators == ("bot", "cy", "ann")
    assert looks_of(result) == Figures(performance, 10)._looks


def test_an_agent_among_the_logs_is_no_part_of_the_classs_mean():
    runs = noisy_class().with_columns(kind=pl.when(col("operator") == "p0").then(pl.lit("agent")))
    rows = scored(runs).competency
    mean = rows.filter(col("operator") != "p0")["score"].mean()
    assert (rows["score"] - rows["lead"]).to_list() == pytest.approx([mean] * 12)


def test_a_bootstrap_of_mostly_single_runs_gives_no_interval():
    scores = runs_of([("a", task, n / 9) for n, task in enumerate("ttuvw")], "score")
    scale = pl.DataFrame({"task": [*"tuvw"], **SHARE})
    assert score_competency(Study(scores=scores), references=scale).aggregates["low"].count() == 0


def test_a_tie_for_the_weakest_behaviour_is_no_headline():
    means = {"tied": (0.3, 0.32, 0.9), "clear": (0.1, 0.8, 0.9)}
    rows = [
        (who, t, m + d)
        for who, own in means.items()
        for t, m in zip("abc", own, strict=True)
        for d in (-0.05, 0, 0.05)
    ]
    suite = Suite(
        name="s",
        tasks=dict.fromkeys("abc", SHARE),
        behaviours={t.upper(): {"tasks": [t]} for t in "abc"},
    )
    findings = score_competency(
        Study(scores=runs_of(rows, "score")), suite=suite, resamples=200
    ).findings
    assert "A is the weakest behaviour of clear (0.10)." in findings
    assert "No one behaviour is clearly the weakest of tied." in findings


def test_a_suite_of_measures_does_not_cost_a_mixed_study_its_comparison(mixed):
    people, joint = competency_results(mixed, suite="operator-metrics")
    assert (len(people.operators), len(joint.operators)) == (4, 6)
