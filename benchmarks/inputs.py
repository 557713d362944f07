"""Seeded, simulated tables that can grow along each of their axes."""

import numpy as np
import polars as pl


def _keys(runs, operators, tasks):
    """Operators take turns, and each goes through the tasks in turn."""
    index = pl.int_range(runs)
    return pl.select(
        run="run-" + index.cast(pl.String).str.zfill(7),
        operator="trainee-" + (index % operators).cast(pl.String).str.zfill(5),
        task="mission-" + ((index // operators + index % operators) % tasks).cast(pl.String),
        trial=index // operators + 1,
    )


def runs(operators=12, trials=8, tasks=2, columns=5):
    """Measures in three planted groups, with a little practice and two conditions."""
    rng, size = np.random.default_rng(0), operators * trials
    keys, who = _keys(size, operators, tasks), np.arange(size) % operators
    centres = rng.uniform(20, 80, (3, columns))[who % 3] + rng.normal(0, 3, (operators, 1))[who]
    values = rng.normal(centres + 8 / keys["trial"].to_numpy()[:, None], 5).round(3)
    names = ["accuracy", *(f"measure_{number}" for number in range(1, columns))]
    group = pl.Series("group", ["control", "coached"]).gather(who % 2)
    return {"runs": keys.with_columns(group).hstack(pl.DataFrame(values, names))}


def events(rows=120, length=20, order="run"):
    """Runs of about `length` events, with their rows in order of run, of time or at random."""
    rng = np.random.default_rng(0)
    lengths = rng.integers(length // 2, 3 * length // 2, 2 * rows // length + 1)
    run = np.repeat(np.arange(len(lengths), dtype=np.int32), lengths)[:rows]
    keys = _keys(int(run[-1]) + 1, max(int(run[-1]) // 20, 3), 5).drop("trial")
    kinds = pl.Series(["interaction", "waypoint", "alert"])
    table = keys[run].with_columns(
        time=rng.exponential(1.5, rows),
        kind=kinds.gather(rng.choice(3, rows, p=[0.7, 0.25, 0.05])),
        speed=rng.choice([1, 2, 5, 10, 50, 100, 1000], rows),
        mode=pl.Series(["monitor", "add", "manual"]).gather(rng.integers(0, 3, rows)),
    )
    table = table.with_columns(
        pl.col("time").cum_sum().over("run").round(3),
        pl.when(pl.col("kind") == "waypoint").then("mode"),
    )
    if order != "run":
        table = table[table["time"].arg_sort() if order == "time" else rng.permutation(rows)]
    return {"events": table}


def event_files(files=100):
    """The same, with each run in a folder of its own."""
    whole = events(200 * files, 200)["events"]
    return {f"{run}/events": rows for (run,), rows in whole.group_by("run")}


def scores(operators=3, tasks=8, seeds=4, passes=False):
    """A benchmark's scores, which are pass/fail or returns, with their references."""
    rng, shape = np.random.default_rng(0), (operators, tasks, seeds)
    level = rng.normal(0, 0.7, (operators, 1, 1)) + rng.normal(0, 1.5, (1, tasks, 1))
    value = level + rng.logistic(size=shape)
    operator, task, run = (pl.Series(index) for index in np.indices(shape).reshape(3, -1))
    table = pl.select(
        operator="agent-" + operator.cast(pl.String),
        task="task-" + task.cast(pl.String),
        run=run,
        score=pl.Series((value > 0 if passes else 50 + 8 * value).astype(float).ravel().round(3)),
    )
    target = 1 if passes else 100
    references = table.select(pl.col("task").unique().sort(), baseline=0, target=target)
    return {"scores": table, "references": references}


def steps(runs=12, length=8, tasks=1):
    """Timed runs of a procedure. Neighbouring steps are sometimes swapped, and 2% are skipped."""
    rng, operators = np.random.default_rng(0), max(runs // 20, 4)
    order = (np.arange(length) + rng.normal(0, 0.4, (runs, length))).argsort(axis=1)
    pace = rng.lognormal(0, 0.3, (operators, 1))[np.arange(runs) % operators]
    took = pace * rng.lognormal(1, 0.3, (runs, length))
    ends = took.cumsum(axis=1)
    table = _keys(runs, operators, tasks)[np.repeat(np.arange(runs), length)].with_columns(
        step="step-" + pl.Series(order.ravel()).cast(pl.String),
        start=(ends - 0.9 * took).ravel().round(3),
        end=ends.ravel().round(3),
    )
    return {"steps": table.filter(rng.random(table.height) > 0.02)}


def signals(samples=60, runs=2):
    """Gaze that jumps between fixations, at 250 Hz."""
    rng, size = np.random.default_rng(0), samples * runs
    places = rng.uniform(200, 800, (size // 20 + 1, 2))[(rng.random(size) < 0.015).cumsum()]
    x, y = rng.normal(places, 1.5).T.round(2)
    keys = _keys(runs, runs, 1).with_columns(degrees_per_pixel=0.03)
    table = keys.select("run")[np.repeat(np.arange(runs), samples)]
    time = np.tile(np.arange(samples) / 250, runs)
    return {"signals": table.with_columns(time=time, gaze_x=x, gaze_y=y), "runs": keys}


def tracks(frames=25, animals=5):
    """A group that drifts, at 5 frames a second."""
    rng = np.random.default_rng(0)
    drift = rng.normal(0.1, 0.05, (frames, 1, 2)).cumsum(axis=0)
    beat = np.arange(frames)[:, None, None] * rng.uniform(0.01, 0.1, (animals, 2))
    places = drift + rng.normal(0, 5, (animals, 2)) + 2 * np.sin(beat)
    frame, animal = np.indices((frames, animals)).reshape(2, -1)
    x, y = rng.normal(places, 0.01).reshape(-1, 2).T.round(3)
    return {"tracks": pl.DataFrame({"id": animal, "time": frame / 5, "x": x, "y": y})}


def write(folder, make, sizes):
    """Save the tables of one of these functions as CSV files."""
    for name, table in make(**sizes).items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        table.write_csv(folder / f"{name}.csv")
