import polars as pl
import pytest

from praxigram.errors import InputError
from praxigram.study.ordering import natural_order
from praxigram.study.trials import count_trials


def counts(trials):
    return count_trials(pl.DataFrame({"operator": "a", "trial": trials, "false_start": False}))


@pytest.mark.parametrize(
    "trials",
    [
        ["pre", "post"],
        ["Before", "After"],
        ["Pre-test", "Mid-test", "Post-test", "Follow-up"],
        ["pre_training", "training 2", "training 10", "post_training", "delayed posttest"],
        ["baseline", "immediate_day3", "delayed_day7"],
        ["baseline", "week 2", "week 10"],
        ["pre1", "pre2", "post1", "post2"],
        ["first", "second", "third", "last"],
    ],
)
def test_named_occasions_come_in_their_order(trials):
    expected = list(range(len(trials), 0, -1))
    assert counts(trials[::-1]).to_list() == expected
    assert natural_order(pl.Series(trials[::-1])).to_list() == expected


@pytest.mark.parametrize(
    "trials", [["pre", "post", "6 months"], ["pre", "baseline"], ["pre", "post", "transfer"]]
)
def test_names_that_leave_the_order_open_are_refused(trials):
    with pytest.raises(InputError, match=r"order in study\.toml"):
        counts(trials)
