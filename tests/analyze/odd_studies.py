"""Small simulated studies with the oddities of real ones."""

import datetime as dt
from random import Random

import polars as pl

_NAMES = ("007", "NA", "Ann Lee", "1.0", "operator", "Zoë", "<b>", "all", "0")
_OUR_COLUMNS = (
    *("score", "kind", "name", "value", "grade", "duration", "runs", "profile", "measure"),
    *("len", "skill", "seed", "late", "false_start", "speed", "precision", "among", "row"),
    *("normalised", "behaviour", "status", "api_calls", "step", "time", "label", "n", "mean"),
    *("tokens", "cost", "difficulty", "agility", "reflexes", "Score", "weakness", "group", "rank"),
)
_TRIALS = (
    lambda n: n + 1,
    lambda n: n + 1,
    lambda n: n * 2.5,
    lambda n: None if n == 1 else n,
    lambda n: f"day {n + 1}",
    lambda n: ("pre", "mid", "post")[n % 3],
    lambda n: dt.date(2025, 3, 1 + n),
    lambda n: f"2025-03-{n + 1:02}",
    lambda n: 1,
    lambda n: None,
)
_NUMBERS = (
    lambda random: random.random(),
    lambda random: random.random(),
    lambda random: random.gauss(-50, 40),
    lambda random: 1.0,
    lambda random: 0.0,
    lambda random: float(random.random() < 0.2),
    lambda random: random.choice([float("nan"), None, random.random(), random.random()]),
    lambda random: 10 ** random.uniform(-3, 9),
    lambda random: None,
)


def odd_tables(random: Random) -> dict[str, pl.DataFrame]:
    """Any mix of tables about the same few runs."""
    runs = _runs(random)
    makers = {"events": _events, "scores": _scores, "steps": _steps, "signals": _signals}
    tables = {}
    for name in random.sample(list(makers), random.choice([0, 1, 1, 1, 2, 2, 4])):
        half = (runs.height + 1) // 2
        some = random.choice([runs, runs, runs.head(half), runs.tail(half)])
        rows = makers[name](some.drop("trial", strict=False).rows(named=True), random)
        tables[name] = pl.DataFrame(list(rows), infer_schema_length=None)
        tables[name] = _with_own_columns(tables[name], random)
    if "scores" in tables and "task" in runs.columns and random.random() < 0.6:
        tasks = runs.select("task").drop_nulls().unique(maintain_order=True)
        tables["references"] = tasks.with_columns(baseline=0, target=random.choice([1, 1, -90]))
    if "events" in tables and random.random() < 0.7:
        found = pl.Series([random.randrange(5) for _ in range(runs.height)])
        runs = runs.with_columns(targets=4, targets_detected=found, vehicles=2, vehicles_lost=0)
    return {"runs": _with_own_columns(runs, random), **tables}


def _runs(random):
    operators = random.sample(_NAMES, random.choice([1, 2, 3, 5, 7]))
    tasks = random.sample(_NAMES, random.choice([1, 1, 2, 3]))
    for names in (operators, tasks):
        if random.random() < 0.12:
            names[0] = None
    trial, trials = random.choice(_TRIALS), random.choice([1, 2, 4, 6])
    rows = [
        {"operator": operator, "task": random.choice(tasks), "trial": trial(n)}
        for operator in operators
        for n in range(random.choice([trials, trials, trials, 1]))
    ]
    runs = pl.DataFrame(rows, infer_schema_length=None)
    runs = runs.with_columns(run=pl.int_range(pl.len()).cast(pl.String).str.zfill(3))
    return runs.drop([name for name in ("operator", "task", "trial") if random.random() < 0.1])


def _with_own_columns(table, random):
    for name in random.sample(_OUR_COLUMNS, random.choice([0, 1, 3, 6])):
        number = random.choice(_NUMBERS)
        values = pl.Series([number(random) for _ in range(table.height)], dtype=pl.Float64)
        if name == "duration":
            values = values.abs() + 60
        elif name == "speed":
            values = values.abs()
        elif name in ("kind", "name", "label", "status") and random.random() < 0.6:
            values = pl.Series(random.choices(["human", "agent", "NA"], k=table.height))
        if name not in table.columns:
            table = table.with_columns(values.alias(name))
    return table


def _events(runs, random):
    most, labels = random.choice([1, 4, 14]), random.choice([[None], _NAMES[:1], _NAMES[:4]])
    for run in runs:
        for time in sorted(random.uniform(0, 60) for _ in range(random.randint(1, most))):
            yield run | {
                "time": time,
                "kind": random.choice(["interaction", "interaction", "waypoint", "alert"]),
                "speed": random.choice([1.0, 10.0]),
                "mode": random.choice(["monitor", "add", "manual"]),
                "label": random.choice(labels),
            }


def _scores(runs, random):
    number, steps = random.choice(_NUMBERS[:-1]), random.choice([0, 0, 3])
    for run in runs:
        for step in range(random.randint(1, steps or 1)):
            timestep = {"timestep": step} if steps else {}
            yield {"operator": "NA", "task": "0"} | run | {"score": number(random)} | timestep


def _steps(runs, random):
    names, takes = _NAMES[: random.choice([1, 3, 5])], random.choice([None, None, 0.0, 1.0])
    timed = random.random() < 0.8
    for run in runs:
        done = [name for name in names if random.random() < 0.85] or names
        for place, name in enumerate(done):
            end = 3.0 * place + (random.uniform(0.5, 2.5) if takes is None else takes)
            yield run | {"step": name} | ({"start": 3.0 * place, "end": end} if timed else {})


def _signals(runs, random):
    number, samples = random.choice(_NUMBERS[:7]), random.choice([1, 150])
    channels = random.choice([("gaze_x", "gaze_y"), ("gaze_x", "gaze_y", "hand_x", "hand_y")])
    for run in runs:
        for sample in range(samples):
            yield run | {"time": sample / 10} | {name: number(random) for name in channels}
