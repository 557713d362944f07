"""Small studies, written as strings of steps."""

import polars as pl

from praxigram import Study, check_runs, learn_task


def study_of(runs, **columns):
    rows = [(f"r{run:03}", step) for run, steps in enumerate(runs) for step in steps]
    steps = pl.DataFrame(rows, ["run", "step"], orient="row")
    names = steps["run"].unique(maintain_order=True)
    return Study(steps=steps, runs=pl.DataFrame({"run": names, **columns}))


def learn(runs, **options):
    return learn_task(study_of(runs), skill=False, jobs=1, **options)


def mistakes(result, run):
    return check_runs(study_of([run]), result.model).run_mistakes.select("what", "step").rows()
