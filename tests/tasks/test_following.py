import functools

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from praxigram import Study
from praxigram.tasks import learn_task
from praxigram.tasks.following import Follower
from praxigram.tasks.model import TaskModel

CHAIN = "abcdefgh"
# Speed and pattern in either order, then start, cloth and lever in turns, and an end.
SEWING = ("pq" + "scslclscs" + "z", "qp" + "scslclscs" + "z")


@functools.cache
def learned(*runs):
    rows = [(str(run), step) for run, steps in enumerate(runs) for step in steps]
    study = Study(steps=pl.DataFrame(rows, ["run", "step"], orient="row"))
    return learn_task(study, jobs=1).model.tasks["task"]


def chain():
    return learned(*[CHAIN] * 12)


def sewing():
    slips = ("pqsslclscsz", "pqscsllclscsz", "qpscslclcsz", "pqxscslclscsz")
    return learned(*SEWING * 6, *slips)


def flags(model, run):
    follower = Follower(model)
    checks = [follower.observe(step) for step in run]
    return [(at, check.kind, check.skipped) for at, check in enumerate(checks) if check.mistake]


def guesses(model, run):
    follower, found = Follower(model), ""
    for step in run:
        found += follower.expected()[0][0]
        follower.observe(step)
    return found


def edited(model, change):
    values = model.model_dump(mode="json")
    change(values)
    return TaskModel.model_validate(values)


@pytest.mark.parametrize(
    ("run", "expected"),
    [
        (CHAIN, []),
        ("abdefgh", [(2, "order", ("c",))]),
        ("abefgh", [(2, "order", ("c", "d"))]),
        ("abdcefgh", [(2, "order", ("c",)), (3, "order", ())]),
        ("acdefgbh", [(1, "order", ("b",)), (6, "order", ())]),
        ("ahbcdefg", [(1, "order", tuple("bcdefg")), (2, "order", ())]),
        ("abbcdefgh", [(2, "repeat", ())]),
        ("ab?cdefgh", [(2, "unknown", ())]),
    ],
)
def test_one_slip_is_flagged_where_it_happens(run, expected):
    assert flags(chain(), run) == expected


def test_it_says_where_the_run_stands():
    follower = Follower(chain())
    assert not follower.finished
    reasons = [follower.observe(step).reason for step in "abd"]
    assert reasons == [None, None, "“c” was skipped. It comes before “d”."]
    assert (follower.done, follower.remaining) == (tuple("abd"), tuple("efgh"))
    assert {step for step, _ in follower.expected(2)} == {"c", "e"}
    for step in "efgh":
        follower.observe(step)
    assert follower.finished
    assert follower.missing == ("c",)


def test_a_skip_after_a_leap_is_still_noticed():
    assert (4, "order", ("d",)) in flags(chain(), "ahbcefg")


def test_habits_count_only_in_a_run_that_has_gone_wrong():
    model = learned(*["abcdxy"] * 16, *["abcdyx"] * 4, *["abcdxy"] * 16, *["abcdyx"] * 6)
    assert flags(model, "abcdyx") == []
    assert flags(model, "abdyx") == [(2, "order", ("c",)), (3, "order", ())]


@pytest.mark.parametrize("runs", [("abcd", "acd"), ("abd", "acd"), ("abcf", "adef")])
def test_options_and_other_methods_are_never_skipped(runs):
    model = learned(*[runs[0]] * 12, *[runs[1]] * 8)
    assert [flags(model, run) for run in runs] == [[], []]


def test_a_method_once_begun_is_expected_to_go_on():
    model = learned(*["abcd"] * 10, *["axyz"] * 5, *["pqcd"] * 5)
    assert guesses(model, "axyz")[2:] == "yz"


def test_a_rare_method_excuses_the_usual_one():
    model = learned(*["abde"] * 17, *["acde"] * 3)
    assert flags(model, "acde") == []
    assert flags(model, "ade") == [(1, "order", ("b",))]


def test_repeats_are_mistakes_only_where_they_are_unusual():
    model = learned(*("a" + "b" * times + "c" for times in [1, 1, 1, 1, 2, 2, 2, 3, 3, 4] * 2))
    assert flags(model, "abbbc") == []
    assert flags(model, "aabc") == [(1, "repeat", ())]
    assert flags(learned("abc"), "aabc") == []


def test_regular_repeats_are_predicted_and_pass():
    for run in SEWING:
        assert flags(sewing(), run) == []
        assert guesses(sewing(), run)[1:] == run[1:]


@pytest.mark.parametrize("at", range(2, 11))
def test_skips_and_swaps_among_regular_repeats_are_noticed(at):
    run = SEWING[0]
    assert len(flags(sewing(), run[:at] + run[at + 1 :])) == 1
    assert len(flags(sewing(), run[:at] + run[at + 1] + run[at] + run[at + 2 :])) in (1, 2)
    assert len(flags(sewing(), run[:at] + run[at] + run[at:])) == 1


def test_a_last_turn_that_never_comes_is_missing():
    follower = Follower(learned(*["scscs"] * 6))
    for step in "scsc":
        follower.observe(step)
    assert (follower.missing, follower.finished) == (("s",), False)


def test_loops_of_any_length_raise_no_alarm():
    rng = np.random.default_rng(0)
    runs = ["p" + "ab" * n + "cd" * m + "z" for n, m in rng.integers(6, 11, (40, 2))]
    assert not any(flags(learned(*runs), run) for run in runs)
    assert guesses(learned(*runs), "pababab") == "pababab"


def test_edits_take_effect():
    def optional(values):
        values["steps"]["c"]["essential"] = False

    def freed(values):
        values["order"]["edges"][2]["enforced"] = False

    def added(values):
        values["order"]["edges"].append({"before": "q", "after": "p"})

    def required(values):
        values["steps"]["b"]["essential"] = True

    assert flags(edited(chain(), optional), "abdefgh") == []
    assert flags(edited(chain(), freed), "abdcefgh") == []
    assert flags(edited(sewing(), added), SEWING[0])[0] == (0, "order", ("q",))
    seldom = learned(*["abc"] * 8, *["ac"] * 12)
    assert flags(edited(seldom, required), "ac") == [(1, "order", ("b",))]


def test_random_orders_raise_no_alarm():
    rng = np.random.default_rng(0)
    runs = ["".join(rng.permutation(list("aabbcdefg"))) for _ in range(60)]
    assert not any(flags(learned(*runs[:30]), run) for run in runs[30:])


def test_a_run_of_ten_thousand_steps_recovers_from_a_skip():
    run = "abcde" * 2000
    assert flags(learned(run, run, run), run[:5002] + run[5003:]) == [(5002, "order", ("c",))]


@settings(max_examples=40, deadline=None, derandomize=True)
@given(st.text("pqsclzx?", max_size=25))
def test_any_run_gets_chances_and_reasons(run):
    follower = Follower(sewing())
    for step in run:
        check = follower.observe(step)
        assert check.mistake == bool(check.reason)
        chances = [chance for _, chance in follower.expected(99)]
        assert chances == pytest.approx(sorted(chances, reverse=True))
        assert sum(chances) <= 1 + 1e-9


def test_a_stray_touch_makes_no_essential_step_late():
    follower = Follower(learned(*["abcd"] * 14, *["abxcd"] * 10))
    checks = [follower.observe(step) for step in "ax"]
    assert follower.expected()[0][0] == "b"
    checks += [follower.observe(step) for step in "bcd"]
    assert [check.reason for check in checks if check.mistake] == [
        "“x” came early. It belongs after “b”."
    ]


def test_a_reason_names_a_long_step_in_full():
    step = "Pour the mixture into the bowl, " * 4 + "slowly"
    assert step in Follower(chain()).observe(step).reason
