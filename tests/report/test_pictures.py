import struct
import subprocess
import sys
from contextlib import nullcontext

import polars as pl

from praxigram.numerics.progress import listening
from praxigram.report.charts.base import Axis, titled
from praxigram.report.charts.rows import bars
from praxigram.report.pictures import render_pictures

UNGUARDED_SCRIPT = """
from praxigram.report.pictures import render_pictures

print("started")
specs = {n: {"mark": "point", "width": n, "height": 2} for n in range(2, 130, 2)}
drawn = render_pictures(specs, jobs=2)
assert drawn == render_pictures(specs, jobs=1)
assert len(set(drawn.values())) == len(specs)
"""


def test_a_chart_is_drawn_at_one_width_and_a_repeated_one_once():
    rows = pl.DataFrame({"label": ["</text>\0", "b"], "value": [3, -2]})
    ours = titled(bars(rows, Axis("Score")), "A <title> & more\0", "The key")
    other = {"data": {"values": [{"a": 1}]}, "mark": "bar", "encoding": {"x": {"field": "a"}}}
    stages = []

    def listener(label, steps):
        stages.append(steps)
        return nullcontext(lambda: None)

    with listening(listener):
        drawn = render_pictures({"a": other, "b": ours, "c": other}, jobs=None)
    assert stages == [2]
    assert drawn["a"] == drawn["c"] != drawn["b"]
    assert all(picture.startswith(b"\x89PNG") for picture in drawn.values())
    assert struct.unpack(">I", drawn["b"][16:20]) == (960,)


def test_workers_give_the_same_pictures_from_a_script_without_a_guard(tmp_path):
    (script := tmp_path / "script.py").write_text(UNGUARDED_SCRIPT)
    done = subprocess.run([sys.executable, script], capture_output=True, text=True, timeout=120)
    assert (done.returncode, done.stdout, done.stderr) == (0, "started\n", "")
