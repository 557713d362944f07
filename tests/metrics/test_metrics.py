import math

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from praxigram.errors import InputError
from praxigram.metrics import Metric, compute_metrics
from praxigram.study import Study
from praxigram.study.measure import KNOWN, measure_of

SCHEMA = {"time": pl.Float64, "kind": pl.String, "speed": pl.Float64, "mode": pl.String}
OUTCOME = {
    "targets": 4,
    "targets_detected": 3,
    "vehicles": 2,
    "vehicles_lost": 1,
    "fuel_start": 200,
    "fuel_end": 150,
}


def study_of(*rows, **run):
    events = pl.DataFrame(rows, SCHEMA, orient="row").with_columns(run=pl.lit("r"))
    return Study(events=events, runs=pl.DataFrame([{"run": "r", "duration": 60} | run]))


def metrics_of(*rows, constants=None, **run):
    return compute_metrics(study_of(*rows, **run), **constants or {}).table.row(0, named=True)


def test_all_seven_against_a_run_worked_by_hand():
    found = metrics_of(
        (1, "waypoint", 10, "monitor"),
        (10, "alert", 10, None),
        (13, "interaction", 100, None),
        (19, "waypoint", 100, "manual"),
        (30, "waypoint", 190, "add"),
        (40, "alert", 190, None),
        **OUTCOME,
    )
    assert found["agility"] == pytest.approx(400 / 4 / 1000)
    assert found["consumption"] == 0.75
    assert found["score"] == (3 / 4 + 1 / 2) / 2
    assert found["attention"] == pytest.approx(2 / 3)
    assert found["aggressiveness"] == pytest.approx((0.15 + 1 + 0.5) / 3)
    assert found["precision"] == pytest.approx(((1 / 2 + 0) / 2 + 1 / 3) / 2)
    assert found["reflexes"] == pytest.approx(((0.8 + 0.4) / 2 + 0) / 2)
    assert found["alerts_answered"] == 0.5
    assert (found["share_found"], found["share_kept"], found["mission_success"]) == (
        0.75,
        0.5,
        0.375,
    )
    assert found["effective_responses"] == 1 / 2 * 1 / 2
    assert found["prompt_rerouting"] == pytest.approx((0.8 + 0) / 2)
    assert found["fuel_economy"] == 0.75 * 0.375


@given(
    st.lists(
        st.tuples(st.integers(0, 90), st.sampled_from(["alert", "interaction", "waypoint"])),
        max_size=12,
    )
)
def test_a_response_lasts_until_a_whole_window_passes_with_no_input(events):
    events = [(5, "alert"), *events]
    ratings = []
    for alert in (time for time, kind in events if kind == "alert"):
        response = []
        for time, kind in sorted(e for e in events if e[1] != "alert" and e[0] >= alert):
            if time - (response[-1][0] if response else alert) <= 15:
                response.append((time, kind))
        edited = any(kind == "waypoint" for _, kind in response)
        ratings.append(1 - (response[0][0] - alert) / 15 if edited else None)
    found = metrics_of(*((time, kind, 1, "add") for time, kind in events), **OUTCOME)
    rerouted = [rating for rating in ratings if rating is not None]
    assert found["effective_responses"] == pytest.approx(len(rerouted) / len(ratings) / 2)
    assert found["prompt_rerouting"] == pytest.approx(sum(rerouted) / len(ratings))


def test_a_column_of_the_users_keeps_the_name_of_a_mission_measure():
    result = compute_metrics(study_of((1, "alert", 1, "add"), **OUTCOME, mission_success=7))
    assert result.measures.runs["mission_success"].to_list() == [7]


def test_both_ends_of_a_window_count_despite_binary_fractions():
    start = next(n / 100 for n in range(2000) if n / 100 + 15 < (n + 1500) / 100)
    edits = [(time, "waypoint", 1, "add") for time in (start, round(start + 15, 2))]
    found = metrics_of(*edits, (start, "alert", 1, None))
    assert found["precision"] == pytest.approx((2 / 3 + 1) / 2)
    assert found["reflexes"] == pytest.approx(0.5)


def test_doing_nothing_gives_zeros_and_half_precision():
    found = metrics_of((5, "alert", None, None))
    names = ["agility", "attention", "aggressiveness", "precision", "reflexes"]
    assert [found[name] for name in names] == [0, 0, 0, 0.5, 0]


def test_what_the_source_cannot_supply_is_missing_and_reported():
    events = pl.DataFrame({"run": "r", "time": [25, 26], "kind": ["alert", "interaction"]})
    result = compute_metrics(Study(events=events))
    absent = ["agility", "consumption", "score", "aggressiveness", "precision"]
    assert result.table.select(absent).row(0) == (None,) * 5
    assert [o.items[0] for o in result.omissions] == [KNOWN[name].title for name in absent]
    assert result.measures.names == ["attention", "reflexes"]


def test_one_source_does_not_lend_its_zeros_to_another():
    events = pl.DataFrame(
        {"run": ["a", "b"], "time": 30, "kind": "alert", "speed": [1, None], "mode": ["add", None]}
    )
    runs = pl.DataFrame({"run": ["a", "b"], "log_format": ["dwr", "openmatb"]})
    table = compute_metrics(Study(runs=runs, events=events)).table
    assert table.select("agility", "precision").rows() == [(0, 0.5), (None, None)]


def test_an_impossible_outcome_costs_only_its_metric():
    result = compute_metrics(study_of((5, "alert", 1, "add"), **OUTCOME | {"vehicles_lost": 3}))
    assert result.table.select("score", "consumption").row(0) == (None, 0.75)
    assert result.omissions[0].reason == "vehicles_lost is not between 0 and vehicles"


def test_the_filter_gives_each_excluded_run_its_reason():
    events = pl.DataFrame(
        {"run": list("abcd"), "time": [20.0, 19.9, 50, 3], "kind": ["alert"] * 2 + ["waypoint"] * 2}
    )
    result = compute_metrics(Study(events=events))
    assert result.table["run"].to_list() == ["a"]
    assert result.excluded.select("run", "reason").rows() == [
        ("b", "shorter than 20 s"),
        ("c", "no alert"),
        ("d", "shorter than 20 s and no alert"),
    ]


def test_a_class_with_no_valid_run_still_says_why():
    result = compute_metrics(study_of((1, "interaction", 1, None), duration=2))
    assert result.table.is_empty()
    assert "shorter than 20 s" in result.findings[0]


def test_clock_times_do_not_make_a_short_run_long():
    events = pl.DataFrame({"run": "r", "time": [1.7e9, 1.7e9 + 5], "kind": "alert"})
    assert compute_metrics(Study(events=events)).excluded.height == 1


def test_constants_can_be_changed_and_are_checked():
    rows = (0, "alert", 5, None), (5, "waypoint", 5, "add")
    found = metrics_of(*rows, constants={"max_speed": 10, "response_window": 20, "add_weight": 0.9})
    assert (found["agility"], found["reflexes"], found["aggressiveness"]) == (0.5, 0.75, 0.9)
    with pytest.raises(InputError, match="alert_window"):
        metrics_of(*rows, constants={"alert_window": 0})
    with pytest.raises(InputError, match="--set max_speed"):
        metrics_of(*rows, constants={"max_speed": 2})


def test_a_users_metric_sees_the_run_in_time_order():
    share = Metric("start", lambda run: run.events["time"][0] / run.info["duration"])
    study = study_of((30, "alert", 1, None), (6, "interaction", 1, None))
    result = compute_metrics(study, extra=[share])
    assert result.table["start"].to_list() == [0.1]
    assert result.measures.names[-1] == "start"
    with pytest.raises(InputError, match="'score' is taken"):
        compute_metrics(study, extra=[Metric("score", lambda run: 1)])


def by_definition(events):
    """Precision and Reflexes exactly as the paper's sets define them, on whole seconds."""
    alerts = [time for time, kind in events if kind == "alert"]
    inputs = [time for time, kind in events if kind != "alert"]
    edits = [time for time, kind in events if kind == "waypoint"]
    prompted = [1 - 1 / (1 + sum(a <= t <= a + 15 for t in edits)) for a in alerts]
    unprompted = sum(not any(a <= t <= a + 15 for a in alerts) for t in edits)
    ratings = [[1 - (t - a) / 15 for t in inputs if a <= t <= a + 15] for a in alerts]
    return (
        (math.fsum(prompted) / len(alerts) + 1 / (1 + unprompted)) / 2,
        math.fsum(sum(rating) / len(rating) for rating in ratings if rating) / len(alerts),
    )


EVENT = st.tuples(st.integers(0, 90), st.sampled_from(["interaction", "waypoint", "alert"]))


@given(st.lists(st.lists(EVENT, max_size=25), min_size=1, max_size=3), st.randoms())
def test_windows_agree_with_the_definitions_in_any_row_order(runs, random):
    runs = [[*events, (45, "alert")] for events in runs]
    rows = [(str(run), *event, "add") for run, events in enumerate(runs) for event in events]
    random.shuffle(rows)
    events = pl.DataFrame(rows, ["run", "time", "kind", "mode"], orient="row")
    table = compute_metrics(Study(events=events)).table.sort("run")
    for found, run in zip(table.select("precision", "reflexes").rows(), runs, strict=True):
        assert found == pytest.approx(by_definition(run), abs=1e-12)


def test_a_run_without_input_is_pointed_out_and_can_be_excluded():
    study = study_of((1, "alert", 1, None), operator="Ann", **OUTCOME)
    said = " ".join(compute_metrics(study).findings)
    assert "1 measured run (by Ann) had no input at all" in said
    assert compute_metrics(study, min_inputs=1).excluded["reason"].to_list() == ["no input"]


def test_the_counts_of_runs_and_operators_explain_one_another():
    events = pl.DataFrame({"run": list("abc"), "time": [30, 30, 3], "kind": "alert"})
    runs = pl.DataFrame([{"run": "a"} | OUTCOME, {"run": "b"}, {"run": "c"}])
    result = compute_metrics(Study(events=events, runs=runs.with_columns(operator="run")))
    assert result.findings[0].endswith("leaves 1 of the 3 operators without a run.")
    assert result.findings[1].endswith("of the 1 run with a Score.")
    (gap,) = (omission for omission in result.omissions if omission.kind == "value")
    assert gap.reason.startswith("no Consumption (fuel left) or Score")
    assert result.measures.false_starts["run"].to_list() == ["c"]


def test_only_the_metric_consumption_is_shown_as_fuel_left():
    assert KNOWN["consumption"].title == "Consumption (fuel left)"
    assert measure_of("consumption", ["consumption"]).title == "consumption"
