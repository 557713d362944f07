from dataclasses import replace
from itertools import combinations

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from praxigram import Study
from praxigram.analyze import Analysis
from praxigram.report.blocks import Chart, Details, Note, Paragraph
from praxigram.report.charts.diagram import text_width, wrapped
from praxigram.report.charts.flow import Move, lanes_of
from praxigram.report.charts.precedence import arrange, crossings, precedence_chart, rules_among
from praxigram.report.page import render_report
from praxigram.report.sections import glances
from praxigram.report.sections.task import lists, order, states
from praxigram.report.sections.task.view import TaskView
from praxigram.tasks import check_runs
from praxigram.tasks.learn import learn_task
from tests.report.flaws import flaws

HOSTILE = ["<script>alert(1)</script>", '"><img src=x onerror=alert(1)>', "{{7*7}} datum.x", "END"]
quick = settings(max_examples=40, deadline=None, derandomize=True)
pairs = st.lists(st.tuples(st.integers(0, 9), st.integers(0, 9)), min_size=1, max_size=20)


def study_of(**tasks):
    rows = [
        (f"<i>{number}", task, step)
        for task, runs in tasks.items()
        for number, run in enumerate(runs)
        for step in run
    ]
    return Study(steps=pl.DataFrame(rows, ["run", "task", "step"], orient="row"))


@pytest.fixture(scope="module")
def result():
    study = study_of(
        planted=["abcbd"] * 28 + ["abxcbd"] * 11 + ["abcbyd"],
        long=[[f"s{n}" for n in range(70)]],
        one=["a"],
    )
    return learn_task(study, jobs=1)


def texts(block):
    layers = (one for one in block.spec["layer"] if one["mark"]["type"] == "text")
    return [row["text"] for one in layers for row in one["data"]["values"]]


def only(kind, blocks):
    [block] = [block for block in blocks if isinstance(block, kind)]
    return block


def test_repeats_are_distinct_and_rare_states_are_counted(result):
    blocks = list(states.blocks(TaskView(result, "planted")))
    assert texts(only(Chart, blocks)) == ["Start", "a", "b", "x (28%)", "c", "b", "d", "End"]
    assert "1 of 7 states and 2 of 10 moves" in only(Note, blocks).text


def test_an_essential_step_is_drawn_however_rare_its_states(result):
    steps = result.model.tasks["planted"].steps
    edited = result.model.model_copy(deep=True)
    edited.tasks["planted"].steps["y"] = steps["y"].model_copy(update={"essential": True})
    chart = only(Chart, states.blocks(TaskView(replace(result, model=edited), "planted")))
    assert "y (2%)" in texts(chart)


def test_a_long_path_is_drawn_whole_in_parts(result):
    blocks = list(states.blocks(TaskView(result, "long")))
    charts = [only(Chart, blocks), *(b.blocks[0] for b in blocks if isinstance(b, Details))]
    assert len(charts) == 3
    assert [name for chart in charts for name in texts(chart)[1:-1]] == [f"s{n}" for n in range(70)]
    assert not any(isinstance(block, Note) for block in blocks)


def test_unessential_steps_follow_the_essential_with_their_shares(result):
    rows = only(Chart, lists.steps(TaskView(result, "planted"))).spec["data"]["values"]
    assert [row["label"] for row in rows] == list("abcdxy")
    assert [row["note"] for row in rows] == [*["100%"] * 4, "28%", "2%"]


def test_no_order_is_said_and_not_drawn(result):
    blocks = list(order.blocks(TaskView(result, "one")))
    assert "no firm order" in only(Paragraph, blocks).text
    assert not any(isinstance(block, Chart) for block in blocks)


def test_the_scores_against_the_manual_are_the_task_s_own(result):
    scores = {"task": ["one", "planted"], "recall": [0.1, 0.9], "precision": [0.1, 0.6]}
    scored = replace(result, manual_scores=pl.DataFrame(scores | {"f": [0.1, 0.72]}))
    text = only(Paragraph, lists.prototypes(TaskView(scored, "planted"))).text
    assert text.index("90%") < text.index("recall") < text.index("60%") < text.index("0.72")


def test_crossings_that_can_be_undone_are():
    rules = [("a", "x", True), ("b", "y", True), ("c", "x", True), ("b", "z", True)]
    layers, links = arrange(rules)
    assert crossings([sorted(lanes) for lanes in layers], links) == 2
    assert crossings(layers, links) == 0


@quick
@given(pairs)
def test_every_rule_leads_downwards(edges):
    edges = [(str(min(pair)), str(max(pair)), sum(pair) % 3 > 0) for pair in edges]
    edges = [("0", "1", True), *(edge for edge in edges if edge[0] != edge[1])]
    rules = rules_among(edges, "0123456789")
    assert set(rules) <= set(edges)
    names = precedence_chart(rules, {step: step for step in "0123456789"})["layer"][-1]
    height = {row["text"]: row["y"] for row in names["data"]["values"]}
    assert all(height[before] < height[after] for before, after, _ in edges)


@quick
@given(pairs)
def test_moves_in_one_lane_never_meet(rows):
    lanes = lanes_of([Move(*pair, 1, "") for pair in set(rows)])
    for one, other in combinations(lanes, 2):
        if lanes[one] == lanes[other]:
            assert max(one[:2]) < min(other[:2]) or max(other[:2]) < min(one[:2])


@quick
@given(st.text("Wil 字-\n", max_size=400), st.integers(80, 430))
def test_any_name_fits_three_lines(name, pixels):
    lines = wrapped(name, pixels)
    assert 1 <= len(lines) <= 3
    assert max(map(text_width, lines)) <= pixels


@quick
@given(st.lists(st.sampled_from("abcd")), st.lists(st.sampled_from("abcd")))
def test_a_compared_variant_keeps_its_steps(usual, other):
    chips = lists.compared(usual, other)
    assert [chip.text for chip in chips if chip.look != "missing"] == other
    for step in "abcd":
        assert chips.count((step, step, "missing")) == max(usual.count(step) - other.count(step), 0)


def test_hostile_names_stay_text_and_fit_a_phone(open_html):
    steps = [*HOSTILE, "W" * 300]
    runs = [steps] * 12 + [steps[1:]] + [[*steps[:3], steps[1], *steps[3:]]] * 3
    study = study_of(**{"</template><b>": runs, "plain": ["ab"]})
    analysis = Analysis(study, (learn_task(study, jobs=1),))
    seen = open_html(render_report(analysis), width=390)
    assert flaws(seen) == []
    assert f"1. {HOSTILE[0]}" in seen.page.locator("#tasks svg text").all_text_contents()
    assert seen.page.locator("#tasks :is(img, b, i)").count() == 0


def test_the_overview_has_one_bar_for_a_mistake_with_several_reasons(monkeypatch):
    model = learn_task(study_of(t=["abcde"] * 8)).model
    result = check_runs(study_of(t=["adbce", "dabce", "dabce"]), model)
    assert result.mistakes.select("step", "what").rows() == [("d", "early")] * 2
    drawn, bars = [], glances.bars
    monkeypatch.setattr(glances, "bars", lambda rows, axis: drawn.append(rows) or bars(rows, axis))
    list(glances.checks(result, None))
    assert drawn[0].select("label", "value").rows() == [("d: early", 3)]
