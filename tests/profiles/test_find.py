import numpy as np
import polars as pl
import pytest
from sklearn.metrics import adjusted_rand_score

from praxigram import InputError, Metric, Study, assign_profiles, compute_metrics, find_profiles
from praxigram.profiles.portraits import name_profiles
from praxigram.simulation import simulate_class
from praxigram.study.measure import Measure
from tests.cohorts import SEVEN, three_groups


def profiles_of(runs, **options):
    return find_profiles(Study(runs=runs), **options)


def reasons(result):
    return {omission.reason: omission.items for omission in result.omissions}


def test_planted_groups_get_their_size_centre_and_name():
    runs, truth = three_groups()
    result = profiles_of(runs)
    assert result.assignments["profile"].to_list() == list(truth + 1)
    assert result.profiles["size"].to_list() == [30, 25, 20]
    assert result.centres.to_numpy()[2] == pytest.approx(runs[-20:, SEVEN].mean().row(0))
    first_phrases = [name.split(",")[0] for name in result.profiles["name"]]
    assert first_phrases == ["Works at high speed", "Scores well", "Fast to react"]
    assert result.candidates["selected"].sum() == 1


def test_auto_leaves_the_seven_metrics_alone():
    runs, _ = three_groups()
    assert profiles_of(runs).candidates.equals(profiles_of(runs, scale="none").candidates)


def test_auto_makes_units_irrelevant():
    runs, truth = three_groups()
    runs = runs.select("run", a="agility", b="score", c="reflexes", noise="precision")
    in_other_units = profiles_of(runs.with_columns(pl.col("noise") * 1024, pl.col("a") / 4096))
    assert in_other_units.assignments.equals(profiles_of(runs).assignments)
    assert adjusted_rand_score(truth, in_other_units.assignments["profile"]) > 0.8


def test_ids_text_grades_and_constants_are_passed_over_and_reported():
    runs, _ = three_groups()
    more = runs.with_columns(
        SessionID=pl.int_range(75) * 7,
        line=pl.int_range(75) + 2,
        note=pl.lit("fine"),
        grade=pl.int_range(75) % 5,
        wind=3.0,
        unused=None,
    )
    result = profiles_of(more)
    assert result.settings["columns"] == SEVEN
    left_out = {name for names in reasons(result).values() for name in names}
    assert left_out == {"SessionID", "line", "note", "wind", "unused"}
    assert result.label is not None  # the grade is compared with the profiles instead


def test_a_few_gaps_cost_no_run_and_many_cost_their_column():
    runs, _ = three_groups()
    row = pl.int_range(pl.len())
    result = profiles_of(
        runs.with_columns(pl.when(row != 4).then("score"), pl.when(row < 9).then("attention"))
    )
    assert reasons(result)["not profiled, because too many runs lack it"] == ("attention",)
    assert result.assignments.height == 75


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        (lambda runs: runs.head(5), {}, "Too few runs"),
        (lambda runs: runs.head(0), {}, "Too few runs"),
        (lambda runs: runs.with_columns(pl.col(SEVEN) * 0), {}, "the same in every run"),
        (lambda runs: runs.select("run", pl.col("score").round()), {}, "2 distinct runs"),
        (lambda runs: runs, {"columns": ["speed"]}, "no column 'speed'. Choose from 'agility'"),
        (lambda runs: runs, {"scale": "log"}, "no scale 'log'"),
        (lambda runs: runs, {"k": [0]}, "greater than or equal to 1"),
        (
            lambda runs: runs.with_columns(runs["score"].cast(pl.String).scatter(2, "good")),
            {},
            "row 3: the column 'score' holds the text 'good'",
        ),
    ],
)
def test_unusable_input_gets_its_cause(change, options, message):
    with pytest.raises(InputError, match=message):
        profiles_of(change(three_groups()[0]), **options)


def test_equal_runs_share_a_profile():
    runs, _ = three_groups()
    twice = pl.concat([runs, runs.with_columns(pl.col("run") + "b")])
    profile = profiles_of(twice).assignments["profile"]
    assert profile[:75].equals(profile[75:])


def test_any_column_name_is_only_a_name():
    runs, truth = three_groups()
    names = {"agility": "^a.*$", "score": "*", "reflexes": "size"}
    result = profiles_of(runs.select("run", *names).rename(names))
    assert adjusted_rand_score(truth, result.assignments["profile"]) == 1
    assert [name.strip() for name in result.tables()["profiles"].columns[-3:]] == [
        "^a.*$",
        "*",
        "mean_size",
    ]


def test_each_operator_gets_the_profiles_of_their_runs():
    runs, _ = three_groups()
    owners = {"r0": "a", "r1": "a", "r74": "a", "r2": "b", "r73": "b"}
    runs = runs.with_columns(operator=pl.col("run").replace_strict(owners, default=None))
    assert profiles_of(runs).operators.rows() == [
        ("a", 3, 1, 2, 0, 1, 0),
        ("b", 2, None, 1, 0, 1, 0),
    ]


def test_names_that_would_clash_say_more():
    measures = [Measure(name) for name in "abc"]
    names, _ = name_profiles(
        np.array([[2, 1.5, 1], [2, 1.5, -1], [0, 0, 0], [0.1, 0, 0]]), measures
    )
    assert names == [
        "High a, high b, high c",
        "High a, high b, low c",
        "Near the average (1)",
        "Near the average (2)",
    ]


def test_logs_are_profiled_by_their_metrics_and_by_a_users_own():
    study = simulate_class(operators=8, trials=3)
    assert find_profiles(study).settings["columns"] == SEVEN
    busy = Metric("events", lambda run: run.events.height, high="does a lot")
    result = find_profiles(study, metrics=compute_metrics(study, extra=[busy]))
    assert result.measures[-1].high == "does a lot"
    chosen = find_profiles(study, columns=["Score", "fuel_end"])
    assert chosen.settings["columns"] == ["score", "fuel_end"]


@pytest.mark.parametrize(
    ("gap", "verdict", "advice"), [(12, "weak", "Try --k 2."), (0, "none", "try --k 1-8.")]
)
def test_a_k_that_does_not_suit_is_given_with_advice(gap, verdict, advice):
    points = np.random.default_rng(0).normal(size=(80, 3))
    points[:40, :2] += gap
    runs = pl.DataFrame(points, ["a", "b", "c"]).with_row_index("run")
    result = profiles_of(runs, k=[8], algorithms=["kmeans"])
    assert (result.profiles.height, result.evidence.verdict) == (8, verdict)
    assert result.findings[1].endswith(advice)


def test_an_outcome_among_the_measures_is_pointed_out():
    runs = three_groups()[0].select("run", LeagueIndex="score", APM="agility")
    said = {fact.code: str(fact) for fact in profiles_of(runs).facts}
    assert "LeagueIndex and APM" in said["profiles.columns"]
    assert "--label LeagueIndex" in said["profiles.outcome_used"]
    with pytest.raises(InputError, match="Did you mean 'LeagueIndex'"):
        profiles_of(runs, label="league")


def test_the_trial_is_clustered_only_on_request():
    runs = three_groups()[0].with_columns(trial=pl.int_range(75) % 4)
    result = profiles_of(runs, columns=["score", "Trial"])
    assert result.model.names == ["score", "trial"]
    assert assign_profiles(Study(runs=runs), result.model).assignments.height == 75
