"""Task models: rules of order, the flags that follow from them, and responses to alerts."""

from typing import NamedTuple

import numpy as np
import polars as pl
from polars import col

from benchmarks.calibration.harness import Check, false_claim, power
from praxigram import Study
from praxigram.tasks import check_runs, learn_task
from praxigram.tasks.events import alert_responses, clearest_response, training_runs


class Orders(NamedTuple):
    """Runs that each do some of the steps, each so many times, in an order drawn afresh."""

    runs: int
    steps: int
    done: int
    times: int = 1


class Stages(NamedTuple):
    """Runs whose stages come in a fixed order, while the steps within each come in any."""

    runs: int
    stages: int = 5
    steps_each: int = 2


class Alerts(NamedTuple):
    """Logs of five inputs, in which alerts come in bursts and inputs are repeated in streaks."""

    runs: int
    labels: int
    burst: int = 1
    streak: int = 1


def _steps(runs) -> pl.DataFrame:
    rows = [(str(run), str(step)) for run, steps in enumerate(runs) for step in steps]
    return pl.DataFrame(rows, ["run", "step"], orient="row")


def _learned(steps: pl.DataFrame):
    return learn_task(Study(steps=steps), skill=False, jobs=1)


def random_orders(design: Orders, rng):
    """No order holds, so every rule and every flag of order is false."""
    runs = [
        rng.permutation(rng.permutation(design.steps)[: design.done].repeat(design.times))
        for _ in range(design.runs + 10)
    ]
    result = _learned(_steps(runs[10:]))
    yield false_claim("rule of order, in random runs", result.edges["enforced"].any())
    checks = check_runs(Study(steps=_steps(runs[:10])), result.model).checks
    yield false_claim("order flag, in ten new random runs", "order" in checks["kind"])


def staged_orders(design: Stages, rng):
    """A rule between two stages is true, and one within a stage is false."""
    width = design.steps_each
    steps = np.arange(design.stages * width).reshape(-1, width)
    result = _learned(_steps(rng.permuted(steps, axis=1).ravel() for _ in range(design.runs)))
    rules = result.edges.filter("enforced", "supported").select(
        col("before", "after").cast(int) // width
    )
    false = rules.filter(col("before") >= col("after"))
    yield false_claim("supported rule of order, between steps that may swap", false.height)
    yield power(
        "supported rule of order, between stages",
        np.isin(range(design.stages - 1), rules["before"]),
    )
    swapped = np.r_[steps[1], steps[0], steps[2:].ravel()]
    checks = check_runs(Study(steps=_steps([swapped])), result.model).checks
    yield power("order flag, for two stages swapped", "order" in checks["kind"])


def loose_orders(design: Orders, rng):
    """Each step comes about a place away from its usual one, and every such run is good."""
    places = np.arange(design.steps)
    runs = [np.argsort(places + rng.normal(size=design.steps)) for _ in range(design.runs + 2)]
    runs[1] = np.roll(runs[1], 1)
    book = _learned(_steps(runs[2:])).model
    good, leaping = check_runs(Study(steps=_steps(runs[:2])), book).runs["mistakes"]
    yield false_claim("mistake, in a good run of a loose task", good)
    yield power("mistake, for a loose task's last step done first", leaping > 0)


def _responds(design: Alerts, rng, chance: float) -> bool:
    """Whether a response is named, if input 0 follows alert 0 with this chance."""
    length, logs = 60, []
    for run in range(design.runs):
        habits = rng.dirichlet(np.full(5, 3))
        inputs = rng.choice(5, length // design.streak, p=habits).repeat(design.streak)
        before, labels = rng.integers(length, size=12), rng.integers(design.labels, size=12)
        inputs[before[(labels == 0) & (rng.random(12) < chance)]] = 0
        logs += [(str(run), time + 1.0, "interaction", f"i{i}") for time, i in enumerate(inputs)]
        alerts = zip(before + 0.5, labels, strict=True)
        logs += [(str(run), time, "alert", f"a{i}") for time, i in alerts] * design.burst
    table = pl.DataFrame(logs, ["run", "time", "kind", "label"], orient="row")
    table = table.with_columns(col("time") + rng.uniform(0, 0.1, table.height))
    events = training_runs(Study(events=table), "events", 0).events
    return bool(clearest_response(events, alert_responses(events), seed=0).height)


def alerts(design: Alerts, rng):
    """Each operator has favourite inputs, which the alerts do or do not change."""
    yield false_claim("response to an alert", _responds(design, rng, 0))
    yield power("response to an alert", _responds(design, rng, 0.8))


CHECKS = [
    Check(
        random_orders,
        [
            *(Orders(runs, steps, steps) for runs in (2, 5, 20) for steps in (3, 10)),
            Orders(200, 10, 10),
            Orders(3, 30, 30),
            Orders(50, 200, 15),
            *(Orders(runs, 3, 3, times=2) for runs in (3, 10)),
        ],
        share=0.5,
    ),
    Check(staged_orders, [Stages(5), Stages(10), Stages(20), Stages(100)], share=0.25),
    Check(loose_orders, [Orders(runs, 10, 10) for runs in (10, 20, 60)], share=0.5),
    Check(
        alerts,
        [Alerts(1, 1), Alerts(2, 2, burst=3), Alerts(5, 4, streak=4), Alerts(40, 10, 3, 4)],
        share=0.5,
    ),
]
