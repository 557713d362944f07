"""The forms of chart, as Vega draws them."""

import json
import math

import altair
import jsonschema
import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from polars import col

from praxigram.report.charts import Axis, paired_points
from praxigram.report.charts.grids import Shading, heatmap, stacks
from praxigram.report.charts.plots import MOST_POINTS, in_panels, lines, panels, points
from praxigram.report.charts.presets.measures import Box, runs_on_boxes
from praxigram.report.charts.presets.profiles import Dots, frame_of, run_map
from praxigram.report.charts.radar import radar, radars
from praxigram.report.charts.rows import bars, dots, labelled, strips, timeline
from praxigram.report.charts.theme import WHITE, profile_badge, stray_badge
from tests.report.drawn import Drawn

NAMES = ["a.b[0]", "<b>\"'\\", "__proto__", "${x}&"]


def forms(names, values=(1.0, 2.0, 4.0, 3.0)):
    """Each form, with two runs for each name, which is an operator, a label and a group."""
    frame = pl.DataFrame({"operator": names, "value": np.resize(values, len(names))})
    frame = frame.join(pl.DataFrame({"x": [1, 2]}), how="cross").with_columns(
        label="operator",
        group="operator",
        run=pl.format("{}-{}", "operator", "x"),
        y="value",
        low=col("value") - 0.5,
        high=col("value") + 0.5,
        column=col("x").cast(pl.String),
    )
    axis, first = Axis(names[0]), frame.filter(x=1)
    means = frame.group_by(level="column", maintain_order=True).agg(col("value").mean())
    paired = frame.select("operator", "value", level="column")
    small = lines(in_panels(frame.with_columns(panel="label"), 16), axis, axis, width=90)
    return {
        "dots": dots(first, axis, interval="range"),
        "bars": bars(first, axis),
        "strips": strips(frame.drop("low", "high"), axis),
        "timeline": timeline(frame.with_columns(start="low", end="high"), axis),
        "lines": lines(frame, axis, axis, band="range"),
        "points": points(frame, axis, axis),
        "paired": paired_points(paired, means, axis),
        "panels": panels(small, 3),
        "heatmap": heatmap(frame.drop("group"), Shading(names[0], (0, 4), ("#fff", "#00f"))),
        "stacks": stacks(frame, axis),
        "radars": radars(frame.with_columns(axis="x", value=0.5), "abc"),
    }


FORMS = forms(NAMES)
KINDS = ("symbol", "rect", "line", "rule")


@pytest.mark.parametrize("name", FORMS)
def test_a_form_is_valid_vega_lite(name):
    kind = "TopLevelFacetSpec" if name == "panels" else "TopLevelLayerSpec"
    schema = {**altair.load_schema(), "$ref": f"#/definitions/{kind}"}
    jsonschema.Draft7Validator(schema).validate(FORMS[name])


@pytest.mark.parametrize("name", sorted(FORMS.keys() - {"paired"}))
def test_names_stay_text(name):
    assert set(NAMES) <= {text.strip() for text in Drawn(FORMS[name]).texts}


@pytest.mark.parametrize("name", FORMS)
def test_choosing_an_operator_fades_the_others(name):
    def opacities(**chosen):
        drawn = Drawn(FORMS[name], **chosen)
        return np.array([mark.get("opacity", 1) for kind in KINDS for mark in drawn.marks(kind)])

    usual = opacities()
    faded = [opacities(chosen_operators=[who]) < usual for who in NAMES[:2]]
    assert faded[0].any()
    assert (faded[0] != faded[1]).any()
    assert (opacities(chosen_operators=NAMES, chosen_tasks=["any"]) == usual).all()


def test_hundreds_of_operators_are_cut_short_with_a_note():
    many = forms([f"operator {n}" for n in range(600)])
    for name in ("dots", "bars", "strips", "timeline", "heatmap", "lines"):
        assert "of 600" in many[name]["title"]["subtitle"][0]
        assert len(json.dumps(many[name])) < 40_000


@settings(max_examples=8, deadline=None)
@given(st.lists(st.floats(-1e100, 1e100) | st.just(math.nan), min_size=1, max_size=3))
def test_any_values_give_charts_that_json_can_hold(values):
    json.dumps(forms(NAMES, values), allow_nan=False)


@given(st.sets(st.text("ab _\n", max_size=70), min_size=1, max_size=6))
def test_labels_keep_to_three_lines_and_stay_apart(names):
    labels = labelled(pl.DataFrame({"label": sorted(names)}), "label")["label"]
    assert len({label.replace("\n", "") for label in labels}) == len(names)
    assert max(label.count("\n") for label in labels) <= 2


def test_fitted_values_are_hollow_and_a_fitted_line_has_no_dots():
    frame = pl.DataFrame({"label": ["a", "b"], "value": [1, 2], "x": [1, 2], "y": [1, 2]})
    for fitted in (False, True):
        drawn = Drawn(dots(frame, Axis("x"), fitted=fitted))
        assert {mark["fill"] == WHITE for mark in drawn.marks("symbol")} == {fitted}
        drawn = Drawn(lines(frame, Axis("x"), Axis("y"), fitted=fitted))
        assert len(drawn.marks("symbol")) == (0 if fitted else 2)


PEOPLE = pl.DataFrame(
    {
        "operator": list("aaabbc"),
        "level": ["before", "before", "after", "before", "after", "after"],
        "value": [1.0, 3, 5, 2, 7, 9],
    }
)
MEANS = pl.DataFrame({"level": ["before", "after"], "value": [2, 7], "low": [1, 5], "high": [3, 9]})


def test_paired_points_join_each_persons_levels_beside_the_means():
    drawn = Drawn(paired_points(PEOPLE, MEANS, Axis("Time (s)")))
    symbols, rules = drawn.marks("symbol"), drawn.marks("rule")
    drawn.assert_at("y", [mark["y"] for mark in symbols], [*PEOPLE["value"], 2, 7])
    drawn.assert_at("y", [rule[end] for rule in rules for end in ("y", "y2")], [1, 3, 5, 9])
    # Two runs at one level are joined to the next level by their mean.
    drawn.assert_at("y", [point["y"] for point in drawn.marks("line")], [2, 2, 5, 2, 7, 9])
    x = [mark["x"] for mark in symbols]
    assert max(x[0], x[3]) < x[6] < min(x[2], x[4], x[5]) <= max(x[2], x[4], x[5]) < x[7]


def test_people_with_one_level_each_are_not_joined():
    apart = PEOPLE.with_columns(operator=pl.int_range(6))
    assert Drawn(paired_points(apart, MEANS, Axis("y"))).marks("line") == []


def test_a_second_factor_has_colours_and_lanes_of_its_own():
    factor = pl.DataFrame({"group": ["old", "new"]})
    people, means = (one.join(factor, how="cross") for one in (PEOPLE, MEANS))
    drawn = Drawn(paired_points(people, means, Axis("y")))
    middles = drawn.marks("symbol")[-4:]
    assert [mark["x"] for mark in middles] == sorted({mark["x"] for mark in middles})
    assert middles[0]["fill"] == middles[2]["fill"] != middles[1]["fill"]
    assert {"old", "new"} <= set(drawn.texts)


def test_thousands_of_paired_points_are_sampled_by_person():
    people = pl.DataFrame({"operator": range(3000)}).join(MEANS["level", "value"], how="cross")
    spec = paired_points(people, MEANS, Axis("y"))
    shown = [row["operator"] for row in spec["data"]["values"] if not row["mean"]]
    assert (len(shown), len(set(shown))) == (MOST_POINTS, MOST_POINTS / 2)
    assert "of 6,000" in spec["title"]["subtitle"][0]


def test_a_radar_runs_clockwise_from_the_top_and_stops_at_the_rim():
    corners = Drawn(radar("abcd", [1, 0.5, 0, 7], "1234", "#0072b2")).marks("symbol")
    top, right, (x, y), left = ((mark["x"], mark["y"]) for mark in corners)
    radius = y - top[1]
    assert radius > 0
    assert (top[0], right, left) == (x, (x + radius / 2, y), (x - radius, y))


def test_a_missing_score_leaves_a_gap_in_the_radar():
    frame = pl.DataFrame({"group": "x", "axis": range(4), "value": [1.0, 0.5, None, 0]})
    drawn = Drawn(radars(frame, "abcd"))
    assert len(drawn.marks("symbol")) == 3
    assert sum("strokeDash" in rule for rule in drawn.marks("rule")) == 2


@pytest.mark.parametrize("width", [320, 700])
def test_a_map_has_one_scale_and_a_wild_stray_does_not_squash_it(width):
    places = np.array([[0.0, 0], [1, 0], [0, 1]])
    groups = [
        Dots(profile_badge(1, "a"), places, np.array([1, 0.5, 0]), "abc"),
        Dots(stray_badge("Stray"), np.array([[1e6, 0.5]]), np.ones(1), "d", strays=True),
    ]
    drawn = Drawn(run_map(groups, frame_of(groups), across="x", up="y"), width)
    origin, right, above, stray = drawn.marks("symbol")
    assert right["x"] - origin["x"] == pytest.approx(origin["y"] - above["y"], abs=0.1)
    assert right["x"] - origin["x"] > 150
    assert origin["opacity"] > right["opacity"] > above["opacity"] > 0
    assert right["x"] < stray["x"] <= width


def test_runs_stand_on_the_box_of_all_runs_and_a_missing_value_gets_no_dot():
    box = Box("a", low=10, q1=20, median=30, q3=40, high=50, decimals=0)
    runs = [(profile_badge(1), [20]), (profile_badge(None), [None])]
    drawn = Drawn(runs_on_boxes([box], runs, ["r1", "r2"]))
    (body, _), (dot,) = drawn.marks("rect"), drawn.marks("symbol")
    drawn.assert_at("x", [body["x"], body["x2"], dot["x"]], [0.25, 0.75, 0.25])
