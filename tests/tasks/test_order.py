import json
import math

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import kendalltau

import praxigram
from praxigram.errors import InputError
from praxigram.study.options import checked
from praxigram.tasks.order import Edge, Order, edge_table, learn_order
from praxigram.tasks.order.evidence import Sample, _pooled_tau, weigh_pairs
from praxigram.tasks.order.learn import Likelihood
from praxigram.tasks.order.model import adjacency_matrix, transitive_closure
from praxigram.tasks.sequences import TaskRuns, runs_by_task


def learn(runs, **options):
    return learn_order(TaskRuns.of(runs), **options)


def drawn(order):
    return {edge.before + edge.after for edge in order.edges}


def enforced(order):
    return {edge.before + edge.after for edge in order.edges if edge.enforced}


def edited(order, *, add=(), delete=(), relax=()):
    saved = json.loads(order.model_dump_json())
    saved["edges"] = [
        edge | {"enforced": edge["enforced"] and edge["before"] + edge["after"] not in relax}
        for edge in saved["edges"]
        if edge["before"] + edge["after"] not in delete
    ] + [{"before": before, "after": after} for before, after in add]
    return checked(Order, saved, source="task.json")


def sample_of(orders):
    steps = tuple("abcdefgh"[: max(map(max, orders)) + 1])
    return Sample(steps, [np.array(order) for order in orders], np.ones(len(orders), np.int64))


@pytest.mark.parametrize(
    ("run", "choices", "held", "slips"),
    [
        ([0, 1, 2, 3], 1, 3, 0),
        ([0, 2, 3], 1, 2, 0),  # b is skipped, and blocks nothing
        ([1, 2, 3, 0], 3, 1, 1),  # a is put off: one of 3 blocked steps, then b frees c
        ([3, 0, 1, 2], 3, 2, 1),
    ],
)
def test_replay_of_a_chain_matches_counts_by_hand(run, choices, held, slips):
    chain = ~np.tri(4, dtype=bool)
    # Once a is put off, it is a second choice at each of the next two turns.
    choices *= 4 if run[-1] == 0 else 1
    tally = Likelihood(sample_of([run])).tally(chain[None])[:, 0, 0]
    assert tally == pytest.approx([math.log(choices), held, slips])


def test_agreement_of_two_runs_is_kendalls_test():
    sample = sample_of([list(range(8)), [1, 0, 2, 5, 3, 4, 7, 6]])
    tau, z = _pooled_tau(sample, weigh_pairs(sample).kept)
    reference = kendalltau(*sample.orders, method="asymptotic")
    assert (tau, math.erfc(z / math.sqrt(2))) == pytest.approx(tuple(reference))


def test_planted_order_is_found_despite_swaps():
    random = np.random.default_rng(0)
    runs = [
        list(random.choice(["abcdefgh", "acbdefgh", "abcdegfh", "acbdegfh"])) for _ in range(400)
    ]
    for run in runs[:120]:
        for at in np.flatnonzero(random.random(7) < 0.2):
            run[at], run[at + 1] = run[at + 1], run[at]
    order = learn(runs)
    assert drawn(order) == enforced(order) == {"ab", "ac", "bd", "cd", "de", "ef", "eg", "fh", "gh"}
    assert learn(runs[120:]).noise.careless < 0.01


@pytest.mark.parametrize(("careless", "slip"), [(0.2, 0.25), (0.6, 0.15)])
def test_planted_noise_is_found(careless, slip):
    random, runs = np.random.default_rng(0), []
    for number in range(500):
        left, rate = list("abcdefghijkl"), slip * (number < 500 * careless)
        slips = [random.integers(1, n) if random.random() < rate else 0 for n in range(12, 1, -1)]
        runs.append([left.pop(at) for at in [*slips, 0]])
    noise = learn(runs).noise
    assert noise.careless == pytest.approx(careless, abs=0.07)
    assert noise.slip == pytest.approx(slip, abs=0.05)


@pytest.mark.parametrize(("names", "count"), [(10, 3), (10, 10), (10, 100), (200, 100)])
def test_random_runs_enforce_nothing(names, count):
    random = np.random.default_rng(1)
    order = learn([list(map(str, random.permutation(names)[:10])) for _ in range(count)])
    assert not enforced(order)
    assert count < 10 or not drawn(order)


def test_one_ordered_pair_is_found_among_free_steps():
    random = np.random.default_rng(2)
    runs = ["".join(random.permutation(list("__cdefghijklmnop"))) for _ in range(100)]
    assert enforced(learn([run.replace("_", "a", 1).replace("_", "b") for run in runs])) == {"ab"}


@pytest.mark.parametrize("length", [8, 70, 300])
def test_three_identical_runs_show_an_order_and_one_does_not(length):
    run = [f"{step} " for step in range(length)]
    chain = {run[step] + run[step + 1] for step in range(length - 1)}
    assert enforced(learn([run] * 3)) == chain
    single = learn([run])
    assert (drawn(single), enforced(single)) == (chain, set())


def test_rare_steps_get_no_edges_and_alternatives_none_between_them():
    assert drawn(learn(["abcd"] * 20 + ["abxcd"] * 2)) == {"ab", "bc", "cd"}
    assert enforced(learn(["abxcd", "abycd"] * 10)) == {"ab", "bx", "by", "xc", "yc", "cd"}


def test_a_doubtful_step_does_not_unlink_its_neighbours():
    order = learn(["abcxdefg", "abcxdefg", "abcdefg"])
    assert drawn(order) - enforced(order) == {"cx", "xd"}
    assert "cd" in enforced(order)
    assert edge_table(order, "abcdefgx").filter(before="c")["after"].to_list() == ["x"]


def test_pooled_jobs_require_only_steps_that_come_together():
    order = learn(["abmcd", "efmgh", "ijmkl"] * 20)
    assert {"ab", "bm"} <= drawn(order)
    assert "ab" in enforced(order)
    assert not any(edge.endswith("m") for edge in enforced(order))


def test_only_first_occurrences_count():
    assert learn(["abacbd"] * 9) == learn(["abcd"] * 9)


def test_table_has_start_end_and_the_counts():
    table = edge_table(learn(["ab"] * 30 + ["ba"]), "abz")
    assert table.drop("supported").rows() == [
        ("START", "a", False, None, None),
        ("START", "z", False, None, None),
        ("a", "b", True, 30, 1),
        ("b", "END", False, None, None),
        ("z", "END", False, None, None),
    ]


def test_memory_is_bounded_and_weighs_old_and_new_runs_alike():
    order = learn(["ba"] * 3000, earlier=learn(["ab"] * 9000))
    assert sum(order.memory.sample.values()) == 2000
    assert order.memory.sample["1 0"] == pytest.approx(500, abs=80)


def test_corrections_survive_two_updates():
    runs = ["abcdefg", "abcdegf"] * 8
    order = edited(learn(runs), add=["fg"], delete=["ab"], relax=["cd"])
    for _ in range(2):
        order = learn(runs, earlier=order)
        assert enforced(order) == {"bc", "de", "ef", "eg", "fg"}
        assert drawn(order) - enforced(order) == {"cd"}
    assert "ab" in enforced(learn(runs, earlier=edited(order, add=["ab"])))


def test_corrections_are_not_undone_by_a_detour():
    order = edited(learn(["abcde"] * 8), delete=["ab"], relax=["cd"])
    order = learn(["axbcyde"] * 30, earlier=order)
    assert drawn(order) == {"ax", "bc", "cd", "cy", "yd", "de"}
    assert enforced(order) == {"ax", "bc", "cy", "de"}


def test_a_written_edge_wins_over_the_runs():
    order = learn(["abc"] * 20, earlier=Order(edges=(Edge(before="c", after="a"),)))
    assert "ca" in enforced(order)
    assert len(order.edges) == 2


@pytest.mark.parametrize(
    ("add", "message"),
    [("ca", "cycle, 'a' before 'b' before 'c' before 'a'"), ("aa", "cycle"), ("ab", "twice")],
)
def test_impossible_edits_are_named(add, message):
    with pytest.raises(InputError, match=message):
        edited(learn(["abc"] * 9), add=[add])


@pytest.mark.parametrize("sample", [{}, {"0 7": 1}, {"0 0": 1}, {"0 x": 1}, {"0 1": 10**12}])
def test_a_damaged_memory_is_refused(sample):
    memory = {"runs": 5, "steps": ["a", "b"], "sample": sample}
    with pytest.raises(InputError, match="memory"):
        checked(Order, {"memory": memory}, source="task.json")


RUNS = st.lists(st.text("abcde", min_size=1, max_size=7), min_size=1, max_size=5)


@settings(max_examples=15, deadline=None, derandomize=True)
@given(RUNS, RUNS)
def test_learning_in_parts_equals_learning_at_once(first, second):
    order = learn(first * 4 + second)
    saved = Order.model_validate_json(learn(second).model_dump_json())
    assert learn(first * 4, earlier=saved) == order
    assert all(edge.kept > edge.broken for edge in order.edges)
    place = {step: row for row, step in enumerate("abcde")}
    assert not transitive_closure(adjacency_matrix(drawn(order), place)).diagonal().any()


@pytest.mark.parametrize(("kind", "target"), [("curated", 0.897), ("raw", 0.85)])
def test_recipes_are_recovered(data, kind, target):
    true, scores = pl.read_csv(data / "cooking/true_edges.csv"), []
    for runs in runs_by_task(praxigram.read(data / "cooking" / kind))[0]:
        truth = set(true.filter(task=runs.task).select("before", "after").rows())
        found = set(edge_table(learn_order(runs), runs.steps).select("before", "after").rows())
        scores.append(2 * len(found & truth) / (len(found) + len(truth)))
    assert np.mean(scores) >= target
