import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from praxigram import Study
from praxigram.errors import InputError
from praxigram.profiles.shortlist import draw_shortlist
from praxigram.study import Measures


def study_of(records, **columns):
    """A study from each operator's values of x."""
    rows = [(name, value) for name, values in records.items() for value in values]
    runs = pl.DataFrame(rows, {"operator": pl.String, "x": pl.Float64}, orient="row")
    extra = [pl.Series(name, values) for name, values in columns.items()]
    return Study(runs=runs.with_columns(*extra, run=pl.int_range(pl.len())))


def by_x(study, **options):
    return draw(study, criteria={"x": 1}, **options)


def draw(study, **options):
    return draw_shortlist(Measures.of_table(study), **options)


def said(shortlist):
    return " ".join(map(str, shortlist.facts))


def planted_class(seed, *, operators, spread, most_runs):
    """The shortlist of a simulated class, with each one's true merit and place."""
    rng = np.random.default_rng(seed)
    level = rng.normal(0, spread, operators)
    who = np.repeat(np.arange(operators), rng.integers(1, most_runs + 1, operators))
    task = rng.integers(0, 4, len(who))
    effects = rng.normal(0, 1, 4)
    x = level[who] + effects[task] + rng.normal(0, 1, len(who))
    runs = pl.DataFrame({"operator": who, "task": task, "x": x}).with_row_index("run")
    table = by_x(Study(runs=runs)).table
    own = level[table["operator"].cast(int)]
    truth = (own + effects[np.unique(task)].mean() - x.mean()) / x.std()
    return table.with_columns(truth=truth, best=own >= np.sort(level)[-(operators // 4)])


def test_intervals_cover_and_chances_are_calibrated():
    table = pl.concat(planted_class(s, operators=20, spread=1, most_runs=6) for s in range(60))
    assert 0.93 < table["truth"].is_between(table["low"], table["high"]).mean() < 0.99
    for low, high in [(0, 0.1), (0.1, 0.5), (0.5, 1)]:
        band = table.filter(pl.col("chance").is_between(low, high))
        assert band["best"].mean() == pytest.approx(band["chance"].mean(), abs=0.08)


def test_a_lucky_leader_of_a_small_even_class_is_not_safely_in():
    table = pl.concat(planted_class(s, operators=8, spread=0.3, most_runs=3) for s in range(100))
    assert table["chance"].max() > 0.85
    assert "safely in" not in table["verdict"]


def test_an_undecided_class_is_told_what_would_help_and_idle_runs_are_flagged():
    records = {f"op-{n}": [0.0, 1.0, 2.0 + n / 100] for n in range(8)}
    finding = said(by_x(study_of(records, interactions=[5] * 23 + [0])))
    assert "among all 8 operators" in finding
    assert "typical operator has 3" in finding
    assert "Check op-7, whose record includes runs with no input" in finding


def test_one_lucky_run_does_not_beat_a_steady_record():
    rng = np.random.default_rng(0)
    records = {f"op-{n}": rng.normal(rng.normal(0, 0.5), 1, 5) for n in range(20)}
    table = by_x(study_of(records | {"lucky": [2.0], "steady": [1.2, 1.8] * 5})).table
    lucky, steady = (table.filter(operator=name).row(0, named=True) for name in ("lucky", "steady"))
    assert lucky["mean_x"] > steady["mean_x"]
    assert steady["rank"] < lucky["rank"]
    assert steady["high"] - steady["low"] < lucky["high"] - lucky["low"]


def test_an_easy_task_does_not_pass_for_skill():
    records = {"a": [10, 10.1, 9.9, 0], "b": [11, 1, 1.1, 0.9], "c": [9, 9.1, -1, -1.1]}
    tasks = ["easy" if value > 5 else "hard" for values in records.values() for value in values]
    shortlist = by_x(study_of(records, task=tasks))
    assert shortlist.table["operator"].to_list() == ["b", "a", "c"]
    assert "b is safely in" in said(shortlist)


def test_tasks_that_nobody_links_are_not_adjusted_and_are_reported():
    shortlist = by_x(study_of({"a": [5, 5.1], "b": [1, 1.1]}, task=["s", "s", "t", "t"]))
    assert shortlist.table["operator"].to_list() == ["a", "b"]
    assert "no task in common" in said(shortlist)


def test_runs_that_agree_to_their_last_digit_prove_little():
    table = by_x(study_of({"a": [1, 1], "b": [2, 2]})).table
    assert table["verdict"].to_list() == [None] * 2


def test_no_interval_without_any_sign_of_noise():
    table = by_x(study_of({"a": [1], "b": [2]})).table
    assert table["merit"].to_list() == [1, -1]
    assert table.select("low", "high", "chance").count().row(0) == (0, 0, 0)


def test_close_rivals_are_undecided():
    records = {"top": [9, 10], "b": [5, 6], "c": [6, 5.1], "d": [0, 1], "e": [1, 0]}
    shortlist = by_x(study_of(records), places=2)
    assert shortlist.table["verdict"].to_list() == ["safely in", *["undecided"] * 2, "out", "out"]
    assert "cannot decide the other place among c and b" in said(shortlist)


def test_a_requirement_is_on_the_mean_and_includes_its_limit():
    study = study_of({"a": [9, 9.5], "b": [1, 2, 3]}, y=[0.9, 0.1, 0.7, 0.7, 0.7])
    table = by_x(study, require=["Y >= 0,7"], places=2).table
    assert table.select("rank", "operator", "unmet").rows() == [
        (1, "b", None),
        (None, "a", "y>=0.7"),
    ]
    assert "is empty" in said(by_x(study, require=["y>5"]))


def test_an_ideal_is_in_own_units_and_can_be_overshot():
    study = study_of({"a": [100], "b": [190], "c": [260]})
    table = draw(study, ideal={"x": 200}, spans={"x": 100}).table
    assert table.select("operator", "distance").rows() == [("b", 0.1), ("c", 0.6), ("a", 1.0)]


def test_runs_are_ranked_without_operators_and_a_tie_shares_the_place():
    study = Study(runs=pl.DataFrame({"run": list("pqrs"), "x": [3, 1, 1, None]}))
    shortlist = draw(study, criteria={"x": -1})
    assert shortlist.table.filter("shortlisted")["run"].to_list() == ["q", "r"]
    assert shortlist.omissions[0].items == ("s",)


def test_defaults_come_only_from_measures_with_a_better_end():
    records = {"a": [1], "b": [2]}
    assert draw(study_of(records)) is None
    metrics = {name: [0.2, 0.8] for name in ("aggressiveness", "precision", "score", "reflexes")}
    chosen = draw(study_of(records, **metrics)).criteria
    assert [(c.measure.name, c.value) for c in chosen] == [("score", 1), ("reflexes", 1)]
    flat = {"score": [1, 1], "reflexes": [0, 0]}
    assert draw(study_of(records, **metrics | flat)) is None
    assert draw(study_of(records, response_time=[1, 5])).table["operator"][0] == "a"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"criteria": {"z": 1}}, "no column 'z'"),
        ({"criteria": {"x": 0}}, "Every weight"),
        ({"criteria": {"x": 1, "X": 2}}, "twice"),
        ({"criteria": {"operator": 1}}, "is an id"),
        ({"criteria": {"x": 1}, "ideal": {"x": 1}}, "only one"),
        ({"criteria": {"x": 1}, "require": ["x"]}, "in quotes"),
        ({"criteria": {"x": 1}, "require": ["x>1,000"]}, "thousands"),
        ({"places": 3}, "something to rank by"),
    ],
)
def test_bad_options_are_named(options, message):
    with pytest.raises(InputError, match=message):
        draw(study_of({"a": [1], "b": [2]}), **options)


@settings(max_examples=60, deadline=None, derandomize=True)
@given(
    st.lists(
        st.tuples(st.sampled_from("abcde"), st.sampled_from("st"), st.integers(0, 4)), min_size=1
    )
)
def test_any_small_class_is_ranked_whole_and_repeatably(rows):
    runs = pl.DataFrame(rows, ["operator", "task", "x"], orient="row")
    study = Study(runs=runs.with_columns(run=pl.int_range(pl.len())))
    shortlist = by_x(study)
    table = shortlist.table
    assert table["runs"].sum() == len(rows)
    assert table["merit"].is_sorted(descending=True)
    assert table.equals(by_x(study).table)
    if table["chance"].count():
        assert table["chance"].sum() == pytest.approx(shortlist.places)
        assert (table["low"] < table["high"]).all()
