import statistics

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

import praxigram
from praxigram import Study
from praxigram.competency.performance import summarize_performance
from praxigram.competency.performance.runs import MOST_POINTS
from praxigram.output.csv import csv_bytes
from praxigram.suites import Suite, load_suite

CALLS = "cumulative_api_calls"


def summarized(rows, columns="operator task run score", **options):
    scores = pl.DataFrame(rows, schema=columns.split(), orient="row")
    return summarize_performance(Study(scores=scores), **options)


def stepped(runs, **options):
    """Runs of one operator on one task, each as {timestep: value} for its score and calls."""
    rows = [("a", "t", str(n), t, v, v) for n, run in enumerate(runs) for t, v in run.items()]
    return summarized(rows, f"operator task run timestep score {CALLS}", **options)


def files(result):
    return {name: csv_bytes(table).decode() for name, table in result.tables().items()}


def left_out(result):
    return {item for omission in result.omissions for item in omission.items}


@pytest.mark.parametrize("tree", ["logs_3seeds_legacy_names", "logs_3seeds"])
def test_the_five_tables_are_those_of_crews_script(data, tree):
    folder = data / "crew" / "synthetic"
    written = files(summarize_performance(praxigram.read(folder / tree)))
    expected = sorted((folder / "expected_for_legacy_names").glob("*.csv"))
    assert len(expected) == 5
    for path in expected:
        lines = path.read_text(encoding="utf-8").splitlines()
        if tree == "logs_3seeds" and path.stem == "final_score_stats":
            suite, cut = load_suite("crew-wildfire"), (line.split(",", 1) for line in lines[1:])
            lines[1:] = sorted(f"{suite.name_of(level)},{rest}" for level, rest in cut)
        assert written[path.stem].splitlines() == lines


def test_one_seed_has_no_deviation_and_no_seed_no_cell():
    rows = [("b", "t", "1", -1), ("b", "t", "2", -3), ("=a", "t", "1", -5), ("b", "U", "1", 2)]
    text = files(summarized(rows))["final_score_stats"]
    assert text == ",'=a,b\nU,,2.00±nan\nt,-5.00±nan,-2.00±1.41\n"


def test_names_that_mean_something_to_polars_are_only_names():
    names = ["'=a", "*", "=a", "^.*$", "task"]
    result = summarized([(name, name, "1", 1) for name in names])
    assert files(result)["final_score_stats"].startswith(",'=a,*,'=a,^.*$,task\n")


def test_rates_are_pooled_with_the_population_deviation():
    suite = Suite(name="s", tasks={"t": {"agents": 4}})
    written = files(stepped([{0: 0, 1: 2}, {0: 0, 1: 1, 2: 5, 3: 12}], suite=suite))
    assert written["rate_stats"] == f",{CALLS}\na,2.00±1.00\n"
    assert written[f"{CALLS}_vs_agents"] == ",a\n4,2.00\n"


@pytest.mark.parametrize(
    ("timesteps", "length"), [([0, 1, 2], 3), ([1, 2, 3], 3), ([0, 50, 100], 100), ([20, 40], 40)]
)
def test_a_length_counts_timesteps_and_not_checkpoints(timesteps, length):
    run = stepped([dict.fromkeys(timesteps, 600)]).runs.row(0, named=True)
    assert (run["run_length"], run[f"rate_{CALLS}"]) == (length, 600 / length)


def test_runs_on_different_grids_keep_their_latest_value():
    curves = stepped([{0: 0, 10: 4}, {5: 2, 20: 8}]).curves.filter(metric="score")
    assert curves.select("timestep", "mean", "min", "max").rows() == [
        (0, 0, 0, 0),
        (5, 1, 0, 2),
        (10, 3, 2, 4),
        (20, 6, 4, 8),
    ]


def test_a_long_curve_is_thinned_and_keeps_its_ends():
    result = stepped([{step: 2 * step for step in range(5000)}])
    curve = result.curves.filter(metric="score")
    assert (curve.height, result.thinned) == (MOST_POINTS, ("t",))
    assert curve["mean"].gather([0, -1]).to_list() == [0, 9998]


RUNS = st.lists(
    st.dictionaries(st.integers(0, 9), st.integers(-99, 99), min_size=2), min_size=2, max_size=4
)


@settings(max_examples=20)
@given(RUNS)
def test_a_curve_ends_on_the_final_scores(runs):
    result = stepped([dict(sorted(run.items())) for run in runs])
    finals = [run[max(run)] for run in runs]
    expected = pytest.approx((statistics.mean(finals), min(finals), max(finals)), abs=1e-9)
    summary = result.summary.filter(metric="score")
    assert result.curves.filter(metric="score").select("mean", "min", "max").row(-1) == expected
    assert summary.select("mean", "min", "max").row(0) == expected
    assert summary["sd"].item() == pytest.approx(statistics.stdev(finals), abs=1e-9)


@settings(max_examples=5)
@given(st.permutations([(o, t, str(r), 0.1 * r) for o in "ab" for t in "xy" for r in range(4)]))
def test_the_order_of_rows_changes_nothing(rows):
    assert files(summarized(rows)) == files(summarized(sorted(rows)))


def test_final_scores_alone_give_their_tables_and_say_what_is_missing(data):
    result = summarize_performance(praxigram.read(data / "atari" / "scores.csv"))
    assert list(result.tables()) == ["final_score_stats", "performance_runs", "performance_summary"]
    assert result.tables()["final_score_stats"].shape == (60, 7)
    assert left_out(result) >= {"curves", "run lengths", "rates"}


def test_totals_without_timesteps_give_no_rate():
    result = summarized([("a", "t", "1", 5, 30)], "operator task run score api_calls")
    assert result.runs[CALLS].item() == 30
    assert "rate_stats" not in result.tables()
    assert "rates" in left_out(result)


@pytest.mark.parametrize(("better", "leader"), [("higher", "a"), ("lower", "b")])
def test_a_lead_is_clear_only_where_it_passes_a_test(better, leader):
    scores = {("a", "x"): (8, 9), ("b", "x"): (1, 2), ("a", "y"): (3, 9), ("b", "y"): (1, 4)}
    rows = [(*key, str(n), s) for key, runs in scores.items() for n, s in enumerate(runs)]
    lead, evidence, caution = summarized(
        rows, suite=Suite(name="s", better=better, tasks={"x": {}})
    ).findings
    assert lead.startswith(f"{leader} has the best mean final score on each of the 2 tasks. On 1 ")
    assert "rests on 2 runs" in evidence
    assert "more runs could change a lead" in caution


def test_single_runs_prove_nothing_and_an_unbeaten_baseline_is_named():
    suite = Suite(name="s", baseline_operators=["idle"], tasks={"t": {}})
    text = " ".join(summarized([("a", "t", "1", 1), ("idle", "t", "1", 2)], suite=suite).findings)
    assert "no difference on these tasks could be tested" in text
    assert "lead is" not in text
    assert "No operator’s mean beats idle on “t”." in text


def test_costs_are_compared_on_shared_tasks_only():
    rows = [("a", "x", "1", 0, 100), ("b", "x", "1", 0, 200), ("a", "y", "1", 0, 9000)]
    findings = summarized(rows, f"operator task run score {CALLS}").findings
    assert "a uses the fewest, 100 a run, and b the most, 200, on 1 task" in " ".join(findings)


def test_a_leader_is_tested_against_its_closest_rival_and_over_all_tasks():
    scores = {"a": (7, 8, 9), "b": (4, 5, 6), "c": (0, 1, 2)}
    rows = [(o, t, str(n), s) for o in scores for t in "xyz" for n, s in enumerate(scores[o])]
    leads = summarized(rows).leads
    assert leads["p"].to_list() == pytest.approx(
        [3 * stats.ttest_ind(scores["a"], scores["b"]).pvalue] * 3
    )
    assert leads["operator", "clear"].rows() == [("a", False)] * 3


@pytest.mark.parametrize(
    ("own", "rival"),
    [([0.8333333333333334], [0.8333333333333333]), ([0.1, 0.2], [0.15]), ([0.1, 0.2, -0.3], [0])],
)
def test_rounding_error_is_no_lead(own, rival):
    rows = [
        (o, "t", str(n), float(s))
        for o, runs in (("a", own), ("idle", rival))
        for n, s in enumerate(runs)
    ]
    result = summarized(rows, suite=Suite(name="s", baseline_operators=["idle"], tasks={"t": {}}))
    assert result.leads["operator", "shared"].rows() == [("a", True), ("idle", True)]
    assert {"performance.no_leader", "performance.baseline_unbeaten"} <= {
        f.code for f in result.facts
    }


def test_many_leaders_are_said_in_one_sentence():
    winners = ["a", "a", "a", "b", "c", "d", "e", "f", "af"]
    rows = [(o, f"t{n}", "1", int(o in best)) for n, best in enumerate(winners) for o in "abcdef"]
    assert summarized([*rows, ("a", "alone", "1", 1)]).findings[0] == (
        "a has the best mean final score on 3 of the 9 tasks that several operators ran; b on 1, "
        "c on 1, d on 1 and others on 2. The lead is shared on 1."
    )
