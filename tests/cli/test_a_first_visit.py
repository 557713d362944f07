"""What a new user does: install the wheel, run the demo, and follow the manual."""

import json
import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import polars as pl
from sklearn.metrics import adjusted_rand_score

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs/tutorials").glob("*.md"))]


def test_the_wheel_runs_the_demo_and_the_tutorials_follow_from_it(praxigram, tmp_path, monkeypatch):
    """It is one test, so that the demo runs once however the tests are shared out."""
    monkeypatch.chdir(tmp_path)
    run_demo_from_a_wheel(tmp_path)
    check_planted_truths(tmp_path / "praxigram-demo")
    for page in PAGES:
        follow(page.read_text(encoding="utf-8"), praxigram)


def python(*arguments, **how):
    command = [sys.executable, *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True, check=False, **how)
    assert done.returncode == 0, done.stderr
    return done.stdout


def run_demo_from_a_wheel(folder):
    python("-m", "hatchling", "build", "--target", "wheel", "--directory", folder, cwd=ROOT)
    (wheel,), site = folder.glob("*.whl"), folder / "site"
    python("-m", "pip", "install", "--no-deps", "--no-index", "--target", site, wheel)
    env = os.environ | {"PYTHONPATH": str(site)}
    assert str(site) in python("-c", "import praxigram; print(praxigram.__file__)", env=env)
    assert "simulated" in python("-m", "praxigram", "demo", env=env)


def check_planted_truths(demo):
    assert 'href="uav-class/report.html"' in (demo / "report.html").read_text(encoding="utf-8")
    runs = pl.read_csv(demo / "uav-class/input/runs.csv")
    both = pl.read_csv(demo / "uav-class/assignments.csv").join(runs, on="run")
    assert adjusted_rand_score(both["style"], both["profile"].fill_null(0)) >= 0.8
    assert json.loads((demo / "uav-class/results.json").read_bytes())["simulated"]
    assert (demo / "agents/bcs_radar.png").exists()  # from the suite.toml among its input
    rates = pl.read_csv(demo / "tool-use/aggregates.csv").filter(statistic="success_rate")
    assert rates.sort("value")["operator"].gather([0, -1]).to_list() == ["small", "large"]
    assert pl.read_csv(demo / "tool-use/costs.csv").filter(operator="hasty")["frontier"][0] is False


def follow(text, praxigram):
    """Run a page's commands and programs, and find each file that it says they write."""
    commands = re.findall(r"^praxigram (?!demo)(.*)", text, re.MULTILINE)
    assert commands
    for command in commands:
        praxigram(*shlex.split(command, comments=True))
    for program in re.findall(r"^```python\n(.*?)^```", text, re.MULTILINE | re.DOTALL):
        exec(program, {})
    written = re.findall(r"`([\w-]+/[\w/-]+\.(?:csv|html|json))`", text)
    assert [name for name in written if not Path(name).exists()] == []
