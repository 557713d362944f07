import numpy as np
import polars as pl
import pytest
from hmmlearn.hmm import CategoricalHMM
from hypothesis import given, settings
from hypothesis import strategies as st

from praxigram.errors import InputError
from praxigram.study import Study
from praxigram.study.options import checked
from praxigram.tasks.sequences import TaskRuns, runs_by_task
from praxigram.tasks.states import (
    States,
    Tracker,
    align,
    learn_states,
    log_likelihood,
    state_table,
    transition_table,
    variant_table,
)
from praxigram.tasks.states.learning import MOST_PER_STEP
from praxigram.tasks.states.model import MOST_REPEATS, MOST_SUCCESSORS
from praxigram.tasks.states.tables import MOST_VARIANTS
from praxigram.tasks.steps import Step

SEAM = "636737636"
some_runs = st.lists(st.text("abcde", min_size=1, max_size=12), min_size=1, max_size=8)
quick = settings(max_examples=30, deadline=None, derandomize=True)


def learned(sequences, prototypes=(0,), earlier=None):
    return learn_states(TaskRuns.of(sequences), prototypes, earlier=earlier)


def spelled(states):
    return "".join(state.step for state in states.states)


def back_jumps(states):
    return transition_table(states).filter(kind="back").select("from", "to", "count").rows()


def tracked(states, steps):
    tracker, places = Tracker(states), []
    for step in steps:
        tracker.observe(step)
        places.append(tracker.state)
    return tracker, places


def reference(states):
    markov = states.markov
    model = CategoricalHMM(len(states.states))
    model.startprob_, model.transmat_ = markov.start, markov.transition
    model.emissionprob_ = markov.emission
    return model


def test_repeated_steps_are_distinct_states():
    states = learned([SEAM])
    assert spelled(states) == SEAM
    assert align(states, SEAM) == list(range(9))


def test_redone_steps_jump_back():
    states = learned(["abcd", "abcbcd", "abcbcd", "abbcd"])
    assert spelled(states) == "abcd"
    assert back_jumps(states) == [("1", "1", 1), ("2", "1", 2)]


def test_a_new_step_gets_a_state_off_the_main_path():
    table = state_table(learned(["abc", "abc", "abc", "abxc"]))
    assert table.select("step", "share", "main", "position").rows() == [
        ("a", 1, True, 0),
        ("b", 1, True, 1),
        ("x", 0.25, False, 1.5),
        ("c", 1, True, 2),
    ]


def test_an_early_slip_does_not_derail_the_rest():
    # Matching greedily would take the first z to the last state, and go back from there.
    states = learned(["abcdz", "azbcdz"])
    assert spelled(states) == "azbcdz"
    assert back_jumps(states) == []


def test_a_skipped_step_leaves_its_namesakes_in_place():
    states = learned([SEAM, "63677636"])
    assert [state.runs for state in states.states] == [2, 2, 2, 2, 1, 2, 2, 2, 2]


@pytest.mark.parametrize(("copies", "prototypes"), [(1, [0, 5]), (3, [0])])
def test_another_method_gets_its_own_branch(copies, prototypes):
    states = learned(["abxyz"] * 5 + ["xyzab"] * copies, prototypes)
    assert spelled(states) == "abxyzab"
    assert back_jumps(states) == []


def test_transitions_by_hand():
    assert transition_table(learned(["ab", "abb", "b", "ab"])).rows() == [
        ("START", "0", 3, 0.75, "forward"),
        ("START", "1", 1, 0.25, "forward"),
        ("0", "1", 3, 1.0, "forward"),
        ("1", "1", 1, 0.2, "back"),
        ("1", "END", 4, 0.8, "forward"),
    ]


def test_each_state_has_its_own_time():
    rows = [
        (str(run), step, 20.0 * place, 20.0 * place + seconds + run)
        for run in range(3)
        for place, (step, seconds) in enumerate(zip("aba", (1, 4, 9), strict=True))
    ]
    steps = pl.DataFrame(rows, ["run", "step", "start", "end"], orient="row")
    runs = runs_by_task(Study(steps=steps))[0][0]
    states = learn_states(runs, [0])
    assert state_table(states)["seconds"].to_list() == [2, 5, 10]
    assert learn_states(runs, [0], earlier=states).states[2].seconds.count == 6


def test_new_runs_join_a_saved_model():
    saved = States.model_validate_json(learned(["abc", "abbc"]).model_dump_json())
    assert (
        learned(["xabc", "ac"], earlier=saved).states
        == learned(["abc", "abbc", "xabc", "ac"]).states
    )


@quick
@given(some_runs, some_runs)
def test_every_step_is_counted_once(first, second):
    states = learned(second, earlier=learned(first))
    assert states.runs == sum(state.ends for state in states.states) == len(first + second)
    for number, state in enumerate(states.states):
        arrivals = sum(other.next.get(number, 0) for other in states.states)
        assert state.starts + arrivals == state.visits == state.ends + sum(state.next.values())
    for step in "abcde":
        visits = sum(state.visits for state in states.states if state.step == step)
        assert visits == "".join(first + second).count(step)


@quick
@given(some_runs)
def test_the_order_of_the_runs_changes_nothing(runs):
    assert learned(runs) == learned(runs[::-1], [len(runs) - 1])


@quick
@given(some_runs, st.text("abcde?", min_size=1, max_size=30))
def test_likelihood_and_best_path_agree_with_hmmlearn(runs, steps):
    states = learned(runs)
    model, shown = reference(states), np.array([states.markov.column(step) for step in steps])
    assert log_likelihood(states, steps) == pytest.approx(model.score(shown[:, None]), rel=1e-9)
    # Paths may tie, so compare how likely they are.
    path = align(states, steps)
    chances = [
        model.startprob_[path[0]],
        *model.transmat_[path[:-1], path[1:]],
        *model.emissionprob_[path, shown],
    ]
    assert np.log(chances).sum() == pytest.approx(model.decode(shown[:, None])[0], rel=1e-9)


@pytest.mark.parametrize("copies", [1, 500])
@pytest.mark.parametrize(
    "steps", ["1636737", "1636?737", "1636177", "16367137", "163677", "16366737", "163737"]
)
def test_the_tracker_finds_its_place_after_a_slip(steps, copies):
    tracker, places = tracked(learned(["1" + SEAM] * copies), steps + "6")
    assert places[-1] == 7
    assert next(iter(tracker.next_steps())) == "3"


def test_the_tracker_expects_the_start_and_the_end():
    states = learned(["ab"] * 75 + ["cb"] * 25)
    tracker, places = tracked(states, "?")
    assert places == [None]
    assert tracker.next_steps() == pytest.approx({"a": 0.75, "c": 0.25, "b": 0}, abs=0.02)
    assert sum(tracked(states, "ab")[0].next_steps().values()) < 0.01


def test_runs_of_ten_thousand_steps():
    rng = np.random.default_rng(0)
    runs = ["".join(rng.choice(list("abcd"), 10_000)) for _ in range(2)]
    states = learned(runs)
    assert len(states.states) <= 4 * MOST_PER_STEP
    assert sum(state.visits for state in states.states) == 20_000
    shown = [[states.markov.column(step)] for step in runs[1]]
    assert log_likelihood(states, runs[1]) == pytest.approx(reference(states).score(shown))
    assert len(align(states, runs[1])) == 10_000


def test_unordered_runs_give_a_bounded_model():
    rng = np.random.default_rng(0)
    states = learned([rng.permutation(80).astype(str).tolist() for _ in range(400)], [0, 1, 2])
    assert len(states.states) <= 80 + MOST_REPEATS
    assert max(len(state.next) for state in states.states) == MOST_SUCCESSORS
    assert states.markov.transition.sum(axis=1) == pytest.approx(1)


def test_a_single_step():
    states = learned(["a"])
    assert state_table(states).rows() == [(0, "a", 1, 1.0, None, True, 0.0)]
    assert align(states, "a?a") == [0, 0, 0]
    assert (align(states, ""), log_likelihood(states, "")) == ([], 0)


@pytest.mark.parametrize(
    ("edit", "words"),
    [
        ({"next": {7: 1}}, "state 7"),
        ({"next": {1: 5}}, "visits"),
        ({"starts": 0}, "starts"),
        ({"ends": -1}, "ends"),
    ],
)
def test_a_damaged_model_is_refused(edit, words):
    document = learned(["ab"]).model_dump()
    document["states"][0].update(edit)
    with pytest.raises(InputError, match=words):
        checked(States, document, source="task.json")


def test_variants_are_capped_with_shares_of_all_runs():
    rng = np.random.default_rng(0)
    runs = TaskRuns.of(
        ["abxcdef"] * 100 + [rng.permutation(list("abcdef")).tolist() for _ in range(100)]
    )
    table = variant_table(runs, dict.fromkeys("abcdef", Step()) | {"x": Step(essential=False)})
    assert table.height == MOST_VARIANTS
    assert table.row(0) == (1, list("abcdef"), 100, 0.5)


def test_no_essential_step_means_no_variant():
    table = variant_table(TaskRuns.of("abc"), dict.fromkeys("abc", Step(essential=False)))
    assert table.is_empty()
    assert table.schema["steps"] == pl.List(pl.String)


def test_the_main_path_is_one_method_and_not_two_in_a_row():
    states = learn_states(TaskRuns.of(["abxyz"] * 9 + ["xyzab"] * 10), [0, 9])
    assert "".join(state_table(states).filter("main")["step"]) in ("abxyz", "xyzab")
