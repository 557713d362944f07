import numpy as np
import polars as pl
import pytest

from benchmarks import inputs


def test_before_and_after_is_a_paired_gain(praxigram, tmp_path):
    rng = np.random.default_rng(0)
    before = rng.normal(60, 8, 12).round(1)
    after = (before + rng.normal(12, 2, 12)).round(1)
    sheet = {"operator": [f"p{n}" for n in range(12)] * 2, "trial": ["post"] * 12 + ["pre"] * 12}
    pl.DataFrame(sheet | {"accuracy": [*after, *before]}).write_csv(tmp_path / "sheet.csv")
    said = praxigram("compare", tmp_path / "sheet.csv", "--by", "trial", "-o", tmp_path / "out")
    row = pl.read_csv(tmp_path / "out/comparisons.csv").row(0, named=True)
    assert (row["level"], row["versus"], row["paired"]) == ("post", "pre", True)
    assert row["difference"] == pytest.approx((after - before).mean())
    assert "varies within operators" in " ".join(said.split())
    assert "higher in “post” than in “pre”" in (tmp_path / "out/report.html").read_text("utf-8")


@pytest.mark.parametrize("column", ["grade", "expertise"])
def test_skill_compares_experts_with_novices(praxigram, tmp_path, column):
    rng, study = np.random.default_rng(1), tmp_path / "study"
    study.mkdir()
    labels = ["novice", "expert"] * 6
    runs = {"run": range(12), "operator": [f"p{n}" for n in range(12)], column: labels}
    pl.DataFrame(runs).write_csv(study / "runs.csv")
    run, step = np.indices((12, 4))
    end = (rng.normal(7, 0.5, run.shape) / (1 + run % 2)).cumsum(axis=1)
    steps = {"run": run, "step": step, "start": np.pad(end, ((0, 0), (1, 0)))[:, :-1], "end": end}
    pl.DataFrame({name: one.ravel() for name, one in steps.items()}).write_csv(study / "steps.csv")
    praxigram("skill", study, "-o", tmp_path / "out", "--no-report")
    row = (
        pl.read_csv(tmp_path / "out/comparisons.csv").filter(measure="duration").row(0, named=True)
    )
    assert (row["factor"], row["level"], row["versus"]) == (column, "expert", "novice")
    assert row["difference"] == pytest.approx(end[1::2, -1].mean() - end[::2, -1].mean())
    assert row["effect_size"] < -3


@pytest.mark.parametrize("command", [("compare", "--by", "arm"), ("analyze",)])
def test_the_compared_column_is_not_called_unused(praxigram, tmp_path, command):
    events = inputs.events(2000, 100)["events"]
    runs = events.select("run", "operator", "task").unique(maintain_order=True)
    events.write_csv(tmp_path / "events.csv")
    runs.with_columns(arm=pl.Series(["a", "b"] * runs.height)[: runs.height]).write_csv(
        tmp_path / "runs.csv"
    )
    said = praxigram(*command, tmp_path, "-o", tmp_path / "out", "--no-report")
    assert "By arm" in said
    assert "used by no analysis" not in said
