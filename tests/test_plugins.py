"""An outside package adds a reader, a measure and an analysis, with no edit to Praxigram."""

import json
import os
import subprocess
import sys
import tomllib
import zipfile
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import praxigram
from praxigram.analyze.registry import ANALYSES
from praxigram.readers.formats import FORMATS
from praxigram.study.finding import TEMPLATES
from praxigram.study.measures import MEASURES
from tests.browser import chromium

__all__ = ["chromium"]

PLUGIN = Path(__file__).parents[1] / "examples" / "plugin"


def install(folder, name, entry_points, source):
    """Install one module with pip, from a wheel made here so that no network is needed."""
    info, wheel = f"{name}-1.0.dist-info", folder / f"{name}-1.0-py3-none-any.whl"
    points = "".join(f"{key} = {module}\n" for key, module in entry_points.items())
    files = {
        f"{name}.py": source,
        f"{info}/METADATA": f"Metadata-Version: 2.1\nName: {name}\nVersion: 1.0\n",
        f"{info}/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
        f"{info}/entry_points.txt": f"[praxigram]\n{points}",
        f"{info}/RECORD": "",
    }
    with zipfile.ZipFile(wheel, "w") as archive:
        for path, text in files.items():
            archive.writestr(path, text)
    pip = [sys.executable, "-m", "pip", "install", "--no-index", "--no-deps", "--quiet"]
    subprocess.run([*pip, "--target", folder / "site", wheel], check=True, capture_output=True)
    return folder / "site"


def python(site, *arguments):
    path = os.pathsep.join(filter(None, [str(site), os.environ.get("PYTHONPATH")]))
    return subprocess.run(
        [sys.executable, *map(str, arguments)],
        env=os.environ | {"PYTHONPATH": path, "PYTHONUTF8": "1"},
        capture_output=True,
        encoding="utf-8",
    )


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    project = tomllib.loads((PLUGIN / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    source = (PLUGIN / "praxigram_tally.py").read_text(encoding="utf-8")
    points = project["entry-points"]["praxigram"]
    return install(tmp_path_factory.mktemp("plugin"), "praxigram_tally", points, source)


@pytest.fixture(scope="module")
def logs(tmp_path_factory):
    """Everyone's pauses shorten with practice, and those of op0 are 30 s longer."""
    folder, rng = tmp_path_factory.mktemp("logs"), np.random.default_rng(0)
    for who, trial in np.ndindex(6, 6):
        pause = 40 - 4 * trial + 30 * (who == 0) + rng.normal(0, 1)
        lines = [f"TALLY op{who} {trial + 1}", f"{rng.uniform(1, 4):.2f} alert", "5 interaction"]
        lines += [f"{5 + pause + step:.2f} interaction" for step in range(rng.integers(1, 5))]
        (folder / f"{who}-{trial}.log").write_text("\n".join(lines))
    return folder


def test_all_three_reach_analyze_and_the_report(site, logs, tmp_path, chromium):
    done = python(site, "-m", "praxigram", "analyze", logs, "-o", tmp_path)
    assert (done.returncode, done.stderr) == (0, "")
    pauses = pl.read_csv(tmp_path / "metrics.csv")["longest_pause"]
    said = f"op0 stalled longest, for {pauses.max():.2f} s."
    assert len(pauses) == 36
    assert said in done.stdout
    assert pl.read_csv(tmp_path / "stalls.csv").height == 6
    learning = pl.read_csv(tmp_path / "learning.csv").filter(measure="longest_pause")
    assert learning["status"].item() == "still improving"
    assert ("op0", "Longest pause") in pl.read_csv(tmp_path / "practice.csv")[
        "operator", "what"
    ].rows()
    facts = json.loads((tmp_path / "results.json").read_text(encoding="utf-8"))["facts"]
    assert [fact["subject"] for fact in facts if fact["code"] == "stalls.worst"] == ["op0"]

    page = chromium.new_page()
    page.goto((tmp_path / "report.html").as_uri())
    assert said in page.locator("#overview").inner_text()
    page.get_by_role("navigation").get_by_role("link", name="Stalls").click()
    section = page.locator("#stalls")
    section.scroll_into_view_if_needed()
    section.locator("svg .mark-rect path").first.wait_for()
    assert section.locator("svg .mark-rect path").count() == 6
    assert said in section.inner_text()
    page.close()


def test_all_three_reach_a_notebook(site, logs):
    cell = (
        "import sys, praxigram; analysis = praxigram.analyze_study(sys.argv[1]); "
        "print(analysis['stalls']._repr_html_(), analysis['learning']._repr_html_(), sep='\\f')"
    )
    stalls, learning = python(site, "-c", cell, logs).stdout.split("\f")
    assert "op0 stalled longest" in stalls
    assert 'src="data:image' in stalls
    assert "<table" in stalls
    assert "improves in Longest pause" in learning


def test_a_plugin_that_fails_costs_only_itself_but_the_status_is_1(tmp_path):
    source = "import praxigram\n@praxigram.register_analysis('odd')\ndef odd(study): return 1 / 0\n"
    site = install(tmp_path, "faulty", {"faulty": "faulty", "gone": "no_such_module"}, source)
    sheet = tmp_path / "runs.csv"
    pl.DataFrame(
        {"run": range(12), "operator": [*"abcd"] * 3, "trial": sorted([1, 2, 3] * 4)}
    ).with_columns(x=np.random.default_rng(0).normal(size=12)).write_csv(sheet)
    done = python(site, "-m", "praxigram", "analyze", sheet, "-o", tmp_path / "out", "--no-report")
    assert done.returncode == 1
    assert "The plug-in faulty failed" in done.stdout
    assert "'gone' could not be loaded" in done.stderr
    assert (tmp_path / "out" / "learning.csv").exists()


@pytest.fixture
def registries(monkeypatch):
    """What a test registers is gone after it."""
    for registry in (ANALYSES, FORMATS, MEASURES, TEMPLATES):
        len(registry)
        monkeypatch.setattr(registry, "_parts", dict(registry._parts))
        monkeypatch.setattr(registry, "_owners", dict(registry._owners))


STUDY = praxigram.Study(runs=pl.DataFrame({"run": [*"abc"], "x": [1.0, 4, 2]}))


def test_an_analysis_gets_what_it_names_and_runs_only_where_its_needs_are_met(registries):
    @praxigram.register_analysis("first")
    def first(measures, seed):
        return praxigram.Outcome({"seen": pl.DataFrame({"names": measures.names, "seed": seed})})

    @praxigram.register_analysis("second")
    def second(first, skill=None):
        return praxigram.Outcome({"again": first.tables()["seen"].with_columns(skill=skill)})

    @praxigram.register_analysis("third")
    def third(skill):
        raise AssertionError

    assert second(STUDY, seed=7).tables()["again"].rows() == [("x", 7, None)]
    assert list(praxigram.analyze_study(STUDY).by_name) == ["summary", "first", "second"]
    with pytest.raises(praxigram.InputError, match="lacks what Third needs"):
        third(STUDY)


@pytest.mark.parametrize(
    ("outcome", "cause"),
    [
        (praxigram.Outcome({"../up": pl.DataFrame()}), "is no name"),
        (praxigram.Outcome(facts=[praxigram.Finding("odd.unsaid")]), "No template"),
        ("text", "returned a str"),
        (praxigram.Outcome({"lists": pl.DataFrame({"x": [[1]]})}), "more than one value"),
        (praxigram.Outcome({"none": 3}), "no usable frame"),
    ],
)
def test_a_faulty_outcome_is_a_failure_of_its_own_analysis(registries, outcome, cause):
    odd = praxigram.register_analysis("odd")(lambda: outcome)
    with pytest.warns(RuntimeWarning), pytest.raises(praxigram.FailureError, match=cause):
        odd(STUDY)


def test_a_failing_measure_is_reported_and_spares_the_others(registries):
    praxigram.register_measure("twice")(lambda study: pl.DataFrame({"run": "a", "twice": [1, 2]}))
    praxigram.register_measure("half")(lambda study: study.runs.select("run", half=pl.col("x") / 2))
    praxigram.register_measure("x")(lambda study: 1 / 0)  # The study's own column wins.
    with pytest.warns(RuntimeWarning, match="No values of twice"):
        measures = praxigram.measure_runs(STUDY)
    assert measures.runs[measures.names].rows() == [(1, 0.5), (4, 2), (2, 1)]
    assert [omission.code for omission in measures.omissions] == ["failed"]


@pytest.mark.parametrize("gives", [None, {"evnts": pl.DataFrame()}, {"runs": 3}])
def test_a_faulty_reader_is_named_and_nothing_is_read(registries, tmp_path, gives):
    (tmp_path / "runs.csv").write_text("run,x\na,1\n")
    praxigram.register_reader("odd", claim=list)(lambda files, options: gives)
    with pytest.raises(praxigram.FailureError, match=r"The plug-in .*test_plugins failed"):
        praxigram.read(tmp_path)
    assert praxigram.read(tmp_path, format="native").runs.height == 1


def test_a_chart_that_cannot_be_drawn_costs_only_its_page(registries, tmp_path):
    outcome = praxigram.Outcome({"seen": STUDY.runs}, charts={"Bad": {"mark": "no such mark"}})
    result = praxigram.register_analysis("odd")(lambda: outcome)(STUDY)
    with pytest.warns(RuntimeWarning, match="No pages"):
        praxigram.save(result, tmp_path)
    assert (tmp_path / "seen.csv").exists()
    assert '"code": "failed"' in (tmp_path / "results.json").read_text(encoding="utf-8")


def test_a_built_in_name_cannot_be_taken(registries):
    with pytest.raises(ValueError, match="already has one"):
        praxigram.register_analysis("metrics")(lambda: None)
    with pytest.raises(ValueError, match="already has one"):
        praxigram.register_reader("dwr", claim=list)(lambda files, options: {})
    with pytest.raises(ValueError, match="The tables are"):
        praxigram.register_measure("pause", needs=["event"])(lambda study: None)
