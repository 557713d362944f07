import altair
import jsonschema
import numpy as np
import pytest
import vl_convert

from praxigram.report.charts.evidence import bars_to_mark
from praxigram.report.charts.matrix import Pair, correlation_matrix
from praxigram.report.charts.radar import radar
from praxigram.report.charts.run_map import Dots, frame_of, run_map
from praxigram.report.charts.spread import Box, box_plot, runs_on_boxes
from praxigram.report.charts.theme import profile_badge, stray_badge, themed

BOX = Box("a.b[0]", low=10, q1=20, median=30, q3=40, high=50, decimals=0)

DOTS = [
    Dots(profile_badge(1, "a"), np.array([[0.0, 0], [1, 0], [0, 1]]), np.array([1, 0.5, 0]), "abc"),
    Dots(stray_badge("Stray"), np.array([[1e6, 0.5]]), np.ones(1), "d", strays=True),
]
CHARTS = {
    "bars": bars_to_mark([(profile_badge(1), 0.75)], mark=0.75, label="x", most=1, decimals=2),
    "map": run_map(DOTS, frame_of(DOTS), across="x", up="y"),
    "radar": radar(["a.b[0]", "b", "c", "d"], [1, 0.5, 0, 7], list("1234"), "#0072b2"),
    "box": box_plot(BOX),
    "runs": runs_on_boxes([BOX], [(profile_badge(1), [20]), (profile_badge(None), [None])]),
    "matrix": correlation_matrix(["a.b[0]", "b"], [Pair(0, 1, -0.9, True)]),
}


def rows(spec, mark):
    return next(one for one in spec["layer"] if one["mark"]["type"] == mark)["data"]["values"]


@pytest.mark.parametrize("name", CHARTS)
def test_a_chart_is_valid_vega_lite(name):
    schema = {**altair.load_schema(), "$ref": "#/definitions/TopLevelLayerSpec"}
    jsonschema.Draft7Validator(schema).validate(CHARTS[name])


def test_a_chart_becomes_a_picture_without_a_browser():
    assert vl_convert.vegalite_to_png(themed(CHARTS["radar"])).startswith(b"\x89PNG")


def test_a_radar_runs_clockwise_from_the_top_and_stops_at_the_rim():
    top, right, centre, left = ((row["x"], row["y"]) for row in rows(CHARTS["radar"], "circle"))
    x, y = centre
    radius = y - top[1]
    assert radius > 0
    assert (top[0], right, left) == (x, (x + radius / 2, y), (x - radius, y))


def test_a_box_spans_the_quartiles():
    (body,) = rows(CHARTS["box"], "rect")
    width = CHARTS["box"]["width"]
    assert (body["x"], body["x2"]) == (width / 4, 3 * width / 4)


def test_a_wild_stray_is_drawn_at_the_edge_and_does_not_squash_the_map():
    origin, right, above = rows(CHARTS["map"], "point")
    assert right["x"] - origin["x"] == pytest.approx(origin["y"] - above["y"], abs=0.02)
    assert right["x"] - origin["x"] > CHARTS["map"]["width"] / 2
    assert origin["opacity"] > right["opacity"] > above["opacity"] > 0
    (stray,) = (
        one for one in CHARTS["map"]["layer"] if one["data"]["values"][0].get("tooltip") == "d"
    )
    assert right["x"] < stray["data"]["values"][0]["x"] <= CHARTS["map"]["width"]


def test_a_bar_at_the_threshold_ends_on_its_line():
    assert rows(CHARTS["bars"], "rect")[0]["x2"] == rows(CHARTS["bars"], "rule")[0]["x"]


def test_a_missing_value_gets_no_disc():
    (disc,) = rows(CHARTS["runs"], "circle")
    assert disc["x"] == CHARTS["runs"]["width"] / 4


def test_a_measure_that_never_varies_is_labelled_once():
    layers = box_plot(Box("a", 4, 4, 4, 4, 4, decimals=0))["layer"]
    texts = [row["text"] for one in layers for row in one["data"]["values"] if "text" in row]
    assert texts == ["always 4"]
