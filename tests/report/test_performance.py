import csv
import json
import statistics
import unicodedata

import altair
import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import praxigram
from praxigram import Study
from praxigram.analyze import analyze_study
from praxigram.competency.performance import summarize_performance
from praxigram.output import saving
from praxigram.report.blocks import Cards, Chart, Note, Picker, within
from praxigram.report.sections.performance import pictures, sections
from praxigram.report.sections.performance.figures import file_stems
from praxigram.simulation import simulate_agents
from tests.report.drawn import Drawn

TREE = "crew/synthetic/logs_3seeds_legacy_names"
EXPECTED = "crew/synthetic/expected_for_legacy_names"
TITLES = {
    "cumulative_score": "score",
    "cumulative_api_calls": "api calls",
    "cumulative_input_tokens": "input tokens",
    "cumulative_output_tokens": "output tokens",
}


@pytest.fixture(scope="module")
def crew(data):
    return pictures(summarize_performance(praxigram.read(data / TREE)))


def logs(data, level):
    """Each algorithm's newest runs, read with no help from the product."""
    return [
        [
            pl.read_csv(max(seed.iterdir()) / "action_reward.csv")
            for seed in (algorithm / level).iterdir()
        ]
        for algorithm in sorted((data / TREE).iterdir())
    ]


def assert_bars(spec, runs):
    drawn = Drawn(spec)
    means = list(map(statistics.mean, runs))
    tips = [
        bar["x2" if mean > 0 else "x"] for bar, mean in zip(drawn.marks("rect"), means, strict=True)
    ]
    drawn.assert_at("x", tips, means)
    ends = [end(values) for values in runs if len(set(values)) > 1 for end in (min, max)]
    drawn.assert_at("x", [rule[end] for rule in drawn.marks("rule") for end in ("x", "x2")], ends)


def benchmark(operators, tasks, steps=3):
    table = [
        (
            operator,
            task,
            str(run),
            step,
            (who + 1) * step + run,
            10.0 * step,
            5.0 * step,
            1.0 * step,
        )
        for who, operator in enumerate(operators)
        for task in tasks
        for run in range(2)
        for step in range(steps)
    ]
    columns = ["operator", "task", "run", "timestep", "score", *list(TITLES)[1:]]
    return summarize_performance(Study(scores=pl.DataFrame(table, columns, orient="row")))


def test_every_picture_of_the_script_and_the_tutorial_is_there(data, crew):
    names = (data / EXPECTED / "all_output_names.txt").read_text().split()
    levels = [path.name for path in (data / TREE / "CAMON").iterdir()]
    tutorial = {f"{level}_final_{metric}_bar.png" for level in levels for metric in TITLES}
    assert set(crew) == {name for name in names if name.endswith(".png")} | tutorial


@pytest.mark.parametrize("level", ["Level_1_large", "Level_10"])
@pytest.mark.parametrize("metric", TITLES)
def test_each_picture_shows_what_its_name_says(data, crew, level, metric):
    found = [[run[metric].to_list() for run in runs] for runs in logs(data, level)]
    curve, final = crew[f"{level}_{metric}.png"], crew[f"{level}_final_{metric}_bar.png"]
    assert_bars(final, [[run[-1] for run in runs] for runs in found])
    assert_bars(crew[f"{level}_run_length_bar.png"], [list(map(len, runs)) for runs in found])
    if metric == "cumulative_score":
        other = crew[f"{level}_final_score_bar.png"]
        assert other == final
    else:
        other = crew[f"{level}_rate_{metric}_bar.png"]
        assert_bars(other, [[run[-1] / len(run) for run in runs] for runs in found])
    longest = max(len(run) for runs in found for run in runs)
    means = [np.mean([r + r[-1:] * (longest - len(r)) for r in runs], axis=0) for runs in found]
    drawn = Drawn(curve)
    drawn.assert_at("y", [point["y"] for point in drawn.marks("line")], np.ravel(means))
    for spec in (curve, final, other):
        assert spec["title"]["text"].startswith(level)
        assert TITLES[metric] in spec["title"]["text"].lower()


@pytest.mark.parametrize("metric", list(TITLES)[1:])
def test_rates_against_agents_are_drawn_as_the_script_tabulates_them(data, crew, metric):
    _, *table = csv.reader((data / EXPECTED / f"{metric}_vs_agents.csv").read_text().splitlines())
    agents, *rates = np.array(table, dtype=float).T
    drawn = Drawn(crew[f"{metric}_vs_agents.png"])
    drawn.assert_at("x", [point["x"] for point in drawn.marks("line")], [*agents] * len(rates))
    drawn.assert_at("y", [point["y"] for point in drawn.marks("line")], np.ravel(rates))


def test_twenty_operators_with_long_names_are_told_apart():
    names = [f"{'long-' * 12}{number:02}{'-name' * 12}" for number in range(20)]
    charts = pictures(benchmark(names, ["t"]))
    curve, bars = Drawn(charts["t_cumulative_score.png"]), Drawn(charts["t_final_score_bar.png"])
    styles = list(dict.fromkeys((p["stroke"], *p["strokeDash"]) for p in curve.marks("line")))
    assert [bar["fill"] for bar in bars.marks("rect")] == [style[0] for style in styles]
    assert len(styles) == 20
    for drawn in (curve, bars):
        assert all(any(f"-{n:02}-" in text for text in drawn.texts) for n in range(20))


def test_an_operator_keeps_its_colour_where_another_is_absent():
    scores = pl.DataFrame({"operator": ["a", "b", "b"], "task": ["x", "x", "y"], "score": 1})
    charts = pictures(summarize_performance(Study(scores=scores)))
    both, one = (Drawn(charts[f"{task}_final_score_bar.png"]).marks("rect") for task in "xy")
    assert both[0]["fill"] != both[1]["fill"] == one[0]["fill"]


def sections_of(result):
    return sections(result, praxigram.Analysis(result.source, (result,)))


def test_operators_stand_in_the_order_of_their_competency():
    analysis = analyze_study(simulate_agents(), jobs=1)
    ranked = list(analysis["competency"].operators)
    assert ranked != sorted(ranked)
    scores, each_task, *_ = sections(analysis["performance"], analysis)
    assert [column.title for column in scores.blocks[0].columns[1:]][: len(ranked)] == ranked
    bars = next(one for one in within(each_task.blocks) if isinstance(one, Chart)).spec
    assert [row["operator"] for row in bars["data"]["values"]][: len(ranked)] == ranked


def test_the_report_sets_score_against_tokens_and_calls():
    _, each_task, _ = sections_of(benchmark("ab", ["t"]))
    (picker,) = (block for block in each_task.blocks if isinstance(block, Picker))
    cards = picker.panels[0][1][0]
    assert isinstance(cards, Cards)
    charts = {card.title: card.blocks[0].spec for card in cards.cards}
    tip = charts["Score against tokens"]["data"]["values"][1]["tip"]
    assert tip == "b: Final score 4.50 (4.00 to 5.00). Tokens per run 12."
    assert charts["Score against API calls"]["data"]["values"][0]["tip"].endswith("run 20.")
    for title in ("Final score", "Score over time", "Score against tokens"):
        altair.LayerChart.validate(charts[title])


def test_the_report_of_many_tasks_is_cut_short_and_says_so():
    scores = pl.DataFrame({"task": [f"t{n}" for n in range(1200)], "operator": "a", "score": 1})
    table, each_task = sections_of(summarize_performance(Study(scores=scores)))
    assert "1,000 of the 1,200 tasks" in table.blocks[0].note
    assert isinstance(each_task.blocks[-1], Note)
    assert "100 of the 1,200 tasks" in each_task.blocks[-1].text


def test_no_charts_name_ends_in_anothers(crew):
    endings = [name.removeprefix("Level_6") for name in crew if name.startswith("Level_6")]
    assert [a for a in endings for b in endings if a != b and a.endswith(b)] == []


@given(
    st.sets(
        st.text("aAß/\\. -2_é\u0301:\0\u0131I", max_size=4) | st.text(max_size=300), max_size=30
    )
)
def test_file_names_are_safe_and_never_collide(tasks):
    stems = list(file_stems(tasks).values())
    for fold in (str.upper, str.casefold):
        assert len({unicodedata.normalize("NFD", fold(stem)) for stem in stems}) == len(tasks)
    for stem in stems:
        assert 0 < len(stem.encode()) < 100
        assert stem.isprintable()
        assert not set(stem) & set('/\\.:*?"<>| ')


@pytest.mark.parametrize(("tasks", "files"), [(30, 60), (31, 0)])
def test_only_a_small_suite_gets_pictures_of_each_task(tmp_path, monkeypatch, tasks, files):
    monkeypatch.setattr(saving, "render_pictures", lambda specs, jobs: dict.fromkeys(specs, b""))
    scores = pl.DataFrame({"task": [f"t{n}" for n in range(tasks)], "operator": "a", "score": 1})
    praxigram.save(praxigram.summarize_performance(Study(scores=scores)), tmp_path)
    assert len(list(tmp_path.glob("*.png"))) == files
    left_out = json.loads((tmp_path / "results.json").read_text(encoding="utf-8"))["left_out"]
    assert ("too_many_tasks" in [one["code"] for one in left_out]) == (not files)
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert ("drawn for up to 30 tasks, and there are 31" in page) == (not files)
