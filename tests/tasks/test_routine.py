import numpy as np
import pytest

from praxigram.errors import InputError
from praxigram.study.options import checked
from praxigram.tasks.sequences import TaskRuns
from praxigram.tasks.steps import MOST_TRACES, Routine, Step, learn_routine


def routine(runs, names, earlier=None):
    return learn_routine(TaskRuns.of(runs), dict.fromkeys(names, Step()), earlier=earlier)


def test_adding_runs_equals_learning_from_them_all():
    first, second = ["bc", "bc", "cb"], ["abc", "bc"]
    assert routine(second, "abc", routine(first, "bc")) == routine(first + second, "abc")


def test_a_sample_keeps_the_common_way_and_the_weight_of_the_rare_ones():
    rng = np.random.default_rng(0)
    runs = ["abcdefghij"] * 1000 + ["".join(rng.permutation([*"abcdefghij"])) for _ in range(3000)]
    ways = routine(runs, "abcdefghij").ways
    assert len(ways) == MOST_TRACES
    assert (ways[0].codes, ways[0].runs) == (list(range(10)), 1000)
    assert sum(way.runs for way in ways[1:]) == pytest.approx(3000, rel=0.25)
    assert ways == routine(runs[::-1], "abcdefghij").ways


@pytest.mark.parametrize("steps", ["0 1", "", "0 x", "-1"])
def test_a_damaged_way_is_refused(steps):
    with pytest.raises(InputError, match="way"):
        checked(Routine, {"steps": ["a"], "ways": [{"steps": steps, "runs": 1}]}, source="model")
