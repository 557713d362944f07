import json
from collections import Counter
from itertools import pairwise

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from praxigram import Analysis, InputError, Study, check_runs, learn_task
from praxigram.report.blocks import Table
from praxigram.report.sections.task import sections
from praxigram.tasks import TaskBook, events_allow_tasks
from praxigram.tasks.guidance import Guide, performed_steps, recorded_runs

PROCEDURES = {
    "either order": ["abcde", "acbde"] * 8 + ["abde"],
    "regular repeats": ["sabacabad"] * 12 + ["sabcabad"],
    "a loop of any length": ["s" + "ab" * (2 + n % 7) + "e" for n in range(14)],
    "a cycle": ["abcd" * (1 + n % 9) for n in range(14)],
    "doubled inputs": ["aaabbbcccd", "abbbbcdd"] * 7,
}


def events_of(runs):
    """Capitals are alerts, and a dot is an input without a label."""
    rows = [
        (
            f"r{run}",
            2.0 * at,
            "alert" if label.isupper() else "interaction",
            label.strip(".") or None,
        )
        for run, labels in enumerate(runs)
        for at, label in enumerate(labels)
    ]
    return pl.DataFrame(rows, ["run", "time", "kind", "label"], orient="row")


def learn(runs, **options):
    return learn_task(Study(events=events_of(runs)), jobs=1, **options)


def play(count, seed=0):
    """Random inputs, in which the alert F is always answered by c."""
    rng = np.random.default_rng(seed)
    moves = ["a", "b", "c", "d", "Fc"]
    return ["".join(rng.choice(moves, rng.integers(10, 60))) for _ in range(count)]


def as_steps(events):
    inputs = events.filter(kind="interaction")
    return Study(steps=inputs.select("run", step="label", start="time"))


@pytest.mark.parametrize("name", PROCEDURES)
def test_a_procedure_gives_the_same_edges_and_checks_as_its_steps(name):
    events = events_of([run[:2] + "F" + run[2:] for run in PROCEDURES[name]])
    studies = Study(events=events), as_steps(events)
    logged, stepped = (learn_task(study, skill=False, jobs=1) for study in studies)
    assert (logged.basis, stepped.basis) == ("labelled events", "")
    assert logged.edges["enforced"].any()
    assert logged.edges.equals(stepped.edges)
    new = events_of([PROCEDURES[name][0][::-1]])
    checks = check_runs(Study(events=new), logged.model).checks
    assert checks["mistake"].any()
    assert checks.equals(check_runs(as_steps(new), stepped.model).checks)


@given(st.lists(st.text("abcF", max_size=12).map("a".__add__), min_size=1, max_size=6))
@settings(max_examples=6)
def test_any_events_in_any_row_order_give_the_edges_of_their_steps(runs):
    events = events_of(runs)
    shuffled = Study(events=events.sample(fraction=1, shuffle=True, seed=0))
    edges = (learn_task(s, skill=False, jobs=1).edges for s in (shuffled, as_steps(events)))
    logged, stepped = (set(table.select("before", "after").rows()) for table in edges)
    assert logged == stepped


@pytest.fixture(scope="module")
def played():
    return learn(play(30))


def test_free_play_has_no_mistakes_not_even_a_new_input(played):
    assert played.model.tasks["task"].free_play
    assert played.mistakes.is_empty()
    result = check_runs(Study(events=events_of([*play(5, seed=1), "d" * 200, "z"])), played.model)
    assert result.runs["mistakes"].sum() == result.checks["mistake"].sum() == 0
    assert "none of the recorded runs" in result.checks["reason"][-1]


def test_a_simulators_short_logs_are_free_play_however_alike():
    runs = pl.DataFrame({"run": [f"r{n}" for n in range(12)], "log_format": "dwr"})
    result = learn_task(Study(runs=runs, events=events_of(["abc"] * 11 + ["ba"])), jobs=1)
    assert result.mistakes.is_empty()
    assert not result.edges["enforced"].any()


def test_the_transitions_of_free_play_are_the_counted_ones_also_after_an_update(played):
    more = play(4, seed=2)
    result = learn(more, earlier=played.model)
    counted = Counter(m for run in play(30) + more for m in pairwise(run.replace("F", "")))
    states = result.model.tasks["task"].states.states
    assert {(s.step, states[to].step): n for s in states for to, n in s.next.items()} == counted
    session = Guide(result.model).start("x")
    view = session.done("a")
    assert view.expected[0][0] == max("abcd", key=lambda step: counted["a", step])
    assert not view.finished


def test_a_users_rules_hold_in_free_play(played):
    book = json.loads(played.documents()["task.json"])
    book["tasks"]["task"]["steps"]["d"]["essential"] = True
    edited = learn(play(2), earlier=TaskBook.model_validate(book)).model
    made = check_runs(Study(events=events_of(["abc", "dada"])), edited).run_mistakes
    assert made.select("run", "step", "what").rows() == [("r0", "d", "skipped")]


def test_a_burst_of_alerts_before_one_input_is_no_response():
    runs = ["".join(np.random.default_rng(run).choice([*"abcd"], 40)) for run in range(4)]
    once = learn([runs[0].replace("c", "F" * 12 + "c", 1), *runs[1:]])
    assert once.responses.select("step", "count", "alerts").rows() == [("c", 12, 12)]
    assert "tasks.alert_response" not in [fact.code for fact in once.facts]
    often = learn([run.replace("c", "Fc", 3) for run in runs])
    assert (often.facts[1].code, often.facts[1].subject) == ("tasks.alert_response", "F")


def test_the_planted_answer_to_an_alert_is_found_and_shown(played):
    assert played.responses.select("alert", "step", "share", "seconds").rows() == [("F", "c", 1, 2)]
    assert "After the alert “F”, the next input is most often “c” (100%" in played.findings[1]
    (section,) = sections(played, Analysis(Study(events=events_of(["a"])), (played,)))
    inputs, alerts = (block for block in section.blocks if isinstance(block, Table))
    assert (inputs.rows[0][0], alerts.rows[0][2:4]) == ("c", ("c", "100%"))


def test_an_alert_is_never_answered_from_the_next_run():
    responses = learn(["aF", "bFFa"]).responses
    assert responses.select("step", "count", "seconds").rows() == [("a", 2, 3), (None, 1, None)]


def test_what_is_no_step_is_reported():
    result = learn(["a.b", "ab.", "F."])
    assert any("the 3 inputs without a label" in finding for finding in result.findings)
    assert result.omissions[0].items == ("r2",)
    with pytest.raises(InputError, match="column of the events called label"):
        learn(["F."])


def test_a_large_log_is_sampled_by_the_seed_and_says_so(monkeypatch):
    monkeypatch.setattr("praxigram.tasks.events.MOST_INPUTS", 400)
    events = events_of(play(40))
    first, again, other = (
        learn_task(Study(events=table), seed=seed, jobs=1)
        for table, seed in ((events, 0), (events.reverse(), 0), (events, 1))
    )
    assert first.transitions.equals(again.transitions)
    assert not first.transitions.equals(other.transitions)
    assert f"random sample of {first.model.tasks['task'].runs} of the 40 runs" in first.findings[-1]


def test_only_recurring_labels_without_steps_invite_a_model():
    events = events_of(["abab", "ba"])
    assert events_allow_tasks(Study(events=events))
    assert not events_allow_tasks(Study(events=events, steps=as_steps(events).table("steps")))
    for table in (events.drop("label"), events_of(["aaaF"]), events_of(["abcdef"])):
        assert not events_allow_tasks(Study(events=table))


def test_a_model_of_events_takes_the_events_of_a_study_that_has_steps_too(played):
    study = Study(events=events_of(["aFb"]), steps=pl.DataFrame({"run": "r0", "step": ["z"]}))
    assert check_runs(study, played.model).checks["step"].to_list() == ["a", "b"]
    (runs,) = recorded_runs(study, played.model)
    assert performed_steps(runs, 0) == [("a", 1.5, 1.5), ("b", 5.5, 5.5)]
