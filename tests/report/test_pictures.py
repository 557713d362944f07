import subprocess
import sys
from contextlib import nullcontext
from xml.etree import ElementTree

import pytest
import vl_convert

from praxigram.numerics.progress import listening
from praxigram.report.charts.comparison import Line, Spread, bar_chart, line_chart, point_chart
from praxigram.report.charts.sheet import Look, Sheet
from praxigram.report.charts.svg import is_placed, svg_of
from praxigram.report.charts.theme import themed
from praxigram.report.pictures import render_pictures

SHEET = Sheet(335, 150, "A <title> & more\0", "The key")
A, B = Spread(Look("</text>", 0), 2, 3, 1, 5), Spread(Look("b", 9), 2, -2, -4, 1)
LINES = [Line(A.look, [(0, 1, 0, 2), (4, 3, 1, 5)]), Line(B.look, [(2, 1, 1, 1)])]
CHARTS = {
    "bars": bar_chart([A, B], SHEET, axis="Score"),
    "lines": line_chart(LINES, SHEET, across="Timestep", up="Score"),
    "points": point_chart([(A, A), (B, B)], SHEET, across="Tokens", up="Score"),
}

UNGUARDED_SCRIPT = """
from praxigram.report.charts.canvas import canvas, layer
from praxigram.report.pictures import render_pictures

print("started")
fixed = {"autosize": "none", "padding": 0}
specs = {n: canvas(n, 2, [layer("rule", [{"x": 0, "y": 0}])]) | fixed for n in range(2, 130, 2)}
drawn = render_pictures(specs, jobs=2)
assert drawn == render_pictures(specs, jobs=1)
assert len(set(drawn.values())) == len(specs)
"""


def written(svg):
    return [text.text for text in ElementTree.fromstring(svg).iterfind(".//{*}text")]


@pytest.mark.parametrize("name", CHARTS)
def test_the_short_cut_writes_what_vega_writes(name):
    spec = CHARTS[name]
    assert is_placed(spec)
    ours = svg_of(spec)
    assert written(ours) == written(vl_convert.vegalite_to_svg(themed(spec)))
    assert written(ours)[0].startswith("A <title> & more")


def test_any_other_chart_is_drawn_by_vega_and_a_repeated_one_once():
    other = {"data": {"values": [{"a": 1}]}, "mark": "bar", "encoding": {"x": {"field": "a"}}}
    stages = []

    def listener(label, steps):
        stages.append(steps)
        return nullcontext(lambda: None)

    with listening(listener):
        drawn = render_pictures({"a": other, "b": CHARTS["bars"], "c": other}, jobs=None)
    assert stages == [2]
    assert drawn["a"] == drawn["c"] != drawn["b"]
    assert all(picture.startswith(b"\x89PNG") for picture in drawn.values())


def test_workers_give_the_same_pictures_from_a_script_without_a_guard(tmp_path):
    (script := tmp_path / "script.py").write_text(UNGUARDED_SCRIPT)
    done = subprocess.run([sys.executable, script], capture_output=True, text=True, timeout=120)
    assert (done.returncode, done.stdout, done.stderr) == (0, "started\n", "")
