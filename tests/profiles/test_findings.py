import numpy as np
import polars as pl
import pytest

from praxigram import InputError, Study, find_profiles
from praxigram.numerics.mixture.rivals import Margins
from praxigram.numerics.mixture.separation import Separation
from praxigram.profiles.evidence import Evidence
from praxigram.profiles.features import Features
from praxigram.profiles.findings import follows_design
from praxigram.profiles.findings import verdict as judged

OPERATOR, TRIAL = np.divmod(np.arange(36), 3)


def class_with(kinds):
    """Twelve simulated operators with three trials each, whose runs are of the given kinds."""
    values = 12 * np.eye(3)[kinds] + np.random.default_rng(0).normal(size=(36, 3))
    runs = pl.DataFrame(values, ["a", "b", "c"], orient="row").with_row_index("run")
    runs = runs.with_columns(operator=pl.Series(OPERATOR).cast(pl.String), trial=TRIAL + 1)
    return find_profiles(Study(runs=runs), k=[3], algorithms=["kmeans"])


@pytest.fixture(scope="module")
def stages():
    return class_with(TRIAL)


def test_profiles_that_are_the_trials_are_called_stages_right_after_the_verdict(stages):
    verdict, warning = stages.findings[:2]
    assert verdict.startswith("Clear profiles.")
    assert "stages of practice, not kinds of operator" in warning
    assert "100% of the runs" in warning
    assert "praxigram learning" in warning


def test_real_kinds_of_operator_get_no_such_warning():
    result = class_with(OPERATOR % 3)
    assert result.evidence.verdict == "clear"
    assert not any("not kinds of operator" in finding for finding in result.findings)


def test_trials_with_their_own_task_or_operators_are_not_called_practice(stages):
    def warnings(column):
        runs = stages.assignments.with_columns(pl.col("trial").cast(pl.String).alias(column))
        features = Features(runs, stages.measures, stages.values.to_numpy(), ())
        return list(map(str, follows_design(runs, features)))

    (warning,) = warnings("task")
    assert "kinds of task, not kinds of operator" in warning
    assert warnings("operator") == []


REASONS = {
    "one": "one group with a single peak",
    "merged": "parts that shade into each other",
    "close": "profiles 1 and 2 shade into their neighbours",
    "shaky": "profile 2 does not hold up",
    "lone": "2 holds the runs of only one operator",
}


@pytest.mark.parametrize(
    ("verdict", "gap", "margin", "stability", "operators", "reasons"),
    [
        ("none", 2.9, 9, 0.9, 5, {"merged"}),
        ("none", 13.6, 4, 0.9, 5, {"one"}),
        ("none", 13.6, 4, 0.6, 1, {"one", "lone"}),
        ("weak", 3.8, 9, 0.9, 5, {"close"}),
        ("weak", 13.6, 9, 0.6, 5, {"shaky"}),
        ("weak", 13.6, 9, 0.6, 1, {"shaky", "lone"}),
        ("weak", 3.8, 9, 0.6, 5, {"close", "shaky"}),
    ],
)
def test_the_verdict_gives_its_own_reasons(verdict, gap, margin, stability, operators, reasons):
    recurs = np.array([0.9, stability])
    apart = Separation(np.full(2, gap), np.array([1, 0]), gap)
    evidence = Evidence(verdict, Margins(margin, 9, 9), apart, recurs, "operators")
    profiles = pl.DataFrame(
        {"profile": [1, 2], "separation": gap, "stability": recurs, "operators": [5, operators]}
    )
    sentence = str(judged(profiles, evidence))
    assert {reason for reason, words in REASONS.items() if words in sentence} == reasons


def test_one_group_on_request_is_no_verdict_on_the_runs():
    values = 12 * np.eye(3)[TRIAL] + np.random.default_rng(0).normal(size=(36, 3))
    study = Study(runs=pl.DataFrame(values, ["a", "b", "c"], orient="row").with_row_index("run"))
    said = " ".join(find_profiles(study, k=[1]).findings)
    assert "Only one group was asked for. Another number may give" in said
    assert "by degree" not in said
    assert "standard deviations apart on average." in find_profiles(study).findings[0]
    with pytest.raises(InputError, match=r"^Unknown algorithm: 'kmean'.* or give all\.$"):
        find_profiles(study, algorithms="kmean")
