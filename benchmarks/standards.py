"""Reliability beside lme4, and forecasts on real runs that are held out.

    python -m benchmarks.standards lme4 DATA [--rscript Rscript]
    python -m benchmarks.standards forecasts DATA

DATA is the folder of reference data.
"""

import argparse
import subprocess
import tempfile
from itertools import product
from pathlib import Path

import polars as pl
from polars import col

import praxigram
from benchmarks.calibration.standards import held_out
from benchmarks.timing import show

SHARES_PASSING = (0.25, 0.5, 0.75)


def lme4(options):
    """Print DWR's intraclass correlations by both programs."""
    study = praxigram.read(options.data / "dwr/export")
    measures, ours = praxigram.measure_runs(study), praxigram.assess_reliability(study).figures()
    with tempfile.TemporaryDirectory() as scratch:
        table = Path(scratch, "runs.csv")
        measures.runs.select("operator", "task", measures.practice, *measures.names).write_csv(
            table
        )
        script = Path(__file__).with_name("reliability.R")
        printed = subprocess.check_output([options.rscript, script, table], text=True)
    for name, theirs in map(str.split, printed.splitlines()):
        show(name, f"{ours['icc'][name]:.4f}", f"{float(theirs):.4f}")


def real_records(data):
    """Each set's name, its tables of operator, trial and x, and the numbers of runs to see."""

    suturing = pl.read_csv(data / "people/suturing_training/analysis_input.csv")
    training = suturing.filter(stage="training")
    trial = col("occasion").rank("dense")
    tables = [
        training.select(operator="participant_id", trial=trial, x=name)
        for name in training.columns[4:]
        if training[name].count()
    ]
    yield "Suturing, 22 trainees by 6 sessions", tables, (3, 4)
    sleep = pl.read_csv(data / "people/sleepstudy/sleepstudy.csv")
    table = sleep.select(operator="Subject", trial=col("Days") + 1, x="Reaction")
    yield "Sleep study, 18 people by 10 days", [table], (3, 5, 7)
    dwr = praxigram.measure_runs(data / "dwr/export")
    tables = [dwr.runs.select("operator", "task", dwr.practice, x=name) for name in dwr.names]
    yield "DWR, 42 operators by 1 to 11 runs", tables, (3, 4)
    scores = praxigram.read(data / "marl_eval").table("scores")
    learner, trial = pl.concat_str("operator", "run"), col("timestep").rank("dense")
    tables = [
        own.select(operator=learner, trial=trial, x="score") for own in scores.partition_by("task")
    ]
    yield "Reinforcement learning, 6 agents by 98 evaluations", tables, (5, 10, 20)


def forecasts(options):
    """Hold each measure to several standards, at quantiles of the runs that are held out."""
    show("Data", "Forecasts", "Met later", "Expected", "Inside", "Refuted", "Median error")
    for name, tables, cuts in real_records(options.data):
        found = []
        for table, seen, share, last in product(tables, cuts, SHARES_PASSING, (1, 2)):
            runs = table.drop_nulls("x").sort("operator", "trial").with_row_index("run")
            runs = runs.with_columns(seen=col("trial") <= seen)
            early, late = (runs.filter(seen=side)["x"] for side in (True, False))
            rises = late.mean() > early.mean()
            need = f"x>={late.quantile(1 - share)}" if rises else f"x<={late.quantile(share)}"
            found.append(held_out(runs, need, last).filter(col("left") > 0))
        table, took = pl.concat(found), col("took")
        low, high = col("low").fill_null(51), col("high").fill_null(10**6)
        inside = took.is_between(low, high)
        # Who has not met it by their last run refutes only an interval that ends by then.
        refuted = pl.when(took.is_null()).then(high <= col("left")).otherwise(~inside)
        figures = table.select(
            met=took.is_not_null().mean(),
            expected=(col("trials_needed") <= col("left")).fill_null(False).mean(),
            inside=inside.mean(),
            refuted=refuted.mean(),
            error=(col("trials_needed").fill_null(51) - took).abs().median(),
        ).row(0)
        show(name, table.height, *(f"{share:.1%}" for share in figures[:4]), figures[4])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    benchmarks = {one.__name__: one for one in (lme4, forecasts)}
    parser.add_argument("benchmark", choices=benchmarks)
    parser.add_argument("data", type=Path)
    parser.add_argument("--rscript", default="Rscript")
    options = parser.parse_args()
    benchmarks[options.benchmark](options)


if __name__ == "__main__":
    main()
