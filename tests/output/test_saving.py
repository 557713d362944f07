"""No failure in drawing costs the tables."""

import json
import subprocess
import sys

import polars as pl
import pytest

import praxigram
from praxigram.output import saving
from praxigram.report import bundle
from praxigram.report.converter import ConverterStoppedError, converter

SCORES = pl.DataFrame(
    {
        "operator": list("aaabbb"),
        "task": "t",
        "run": list("123456"),
        "score": [1.0, 2, 3, 5, 6, 8],
    }
)
REFERENCES = pl.DataFrame({"task": ["t"], "baseline": [0.0], "target": [10.0]})

LIMITED = """
import resource, sys
import polars as pl
import praxigram

study = praxigram.Study(scores=pl.read_csv("scores.csv"), references=pl.read_csv("references.csv"))
result = praxigram.score_competency(study, resamples=100)
# As `ulimit -v 10000000`, but after the libraries have started a thread for each core.
resource.setrlimit(resource.RLIMIT_AS, (10_000_000 * 1024,) * 2)
praxigram.save(result, "out")
"""


@pytest.fixture(scope="module")
def result():
    study = praxigram.Study(scores=SCORES, references=REFERENCES)
    return praxigram.score_competency(study, resamples=100)


def record(folder):
    return json.loads((folder / "results.json").read_text(encoding="utf-8"))


def visible(folder):
    return {path.name for path in folder.iterdir() if not path.name.startswith(".")}


@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux enforces the limit")
def test_a_limit_on_memory_that_aborts_the_drawing_costs_only_the_pictures(tmp_path):
    SCORES.write_csv(tmp_path / "scores.csv")
    REFERENCES.write_csv(tmp_path / "references.csv")
    command = [sys.executable, "-c", LIMITED]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=120)
    assert done.returncode == 0, done.stderr
    assert "stack trace" not in done.stderr
    out = tmp_path / "out"
    assert pl.read_csv(out / "competency.csv")["score"].sort().round(2).to_list() == [0.2, 0.63]
    assert visible(out) == {*record(out)["files"], "results.json"}
    assert "report.html" in visible(out)
    (lost,) = (one for one in record(out)["left_out"] if one["items"] == ["pictures"])
    assert "out of memory" in lost["reason"]


def test_the_tables_are_in_place_before_anything_is_drawn(result, tmp_path, monkeypatch):
    praxigram.save(result, tmp_path)
    whole = visible(tmp_path)
    assert whole == {*record(tmp_path)["files"], "results.json"}

    def interrupted(*_, **__):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(saving, "render_pictures", interrupted)
        with pytest.raises(KeyboardInterrupt):
            praxigram.save(result, tmp_path)
    # The old drawings would pass for those of the new tables.
    assert whole - visible(tmp_path) == {"bcs_radar.png", "report.html"}
    assert visible(tmp_path) == {*record(tmp_path)["files"], "results.json"}
    assert praxigram.save(result, tmp_path) == []
    assert visible(tmp_path) == whole


def test_an_edited_report_is_moved_aside_and_not_lost(result, tmp_path):
    praxigram.save(result, tmp_path)
    (tmp_path / "report.html").write_text("mine")
    (moved,) = praxigram.save(result, tmp_path)
    assert moved.read_text() == "mine"


def test_a_report_without_the_chart_libraries_is_written_and_says_so(result, tmp_path, monkeypatch):
    def stopped():
        raise ConverterStoppedError("vl-convert stopped")

    monkeypatch.setattr(bundle, "chart_libraries", stopped)
    monkeypatch.setattr(saving, "chart_libraries", stopped)
    with pytest.warns(RuntimeWarning, match="No charts in the report"):
        praxigram.save(result, tmp_path)
    assert "vl-convert stopped" in (tmp_path / "report.html").read_text(encoding="utf-8")


def test_a_bad_chart_is_an_error_that_the_converter_outlives():
    with converter() as convert:
        with pytest.raises(ValueError, match="conversion failed"):
            convert("vegalite_to_svg", {"mark": "no such mark"})
        assert convert("vegalite_to_svg", {"mark": "point"}).startswith("<svg")
