"""Made-up language-model agents that answer support requests with tools, and pass or fail."""

from itertools import product
from typing import NamedTuple

import numpy as np
import polars as pl
from scipy.special import expit

from praxigram.numerics.seeds import check_seed
from praxigram.study import RUN_KEYS, Study


class Model(NamedTuple):
    """An agent's log odds of success in each of the `DOMAINS`, its price a call, and its errors."""

    abilities: tuple[float, float, float]
    price: float
    error_rate: float


DOMAINS = {
    "billing": ("find_customer", "get_invoice", "check_policy", "refund", "reply"),
    "orders": ("find_customer", "get_order", "check_stock", "change_order", "reply"),
    "travel": ("find_customer", "get_booking", "search_flights", "rebook", "reply"),
}
MODELS = {
    "large": Model((1.6, 1.4, 0.6), 0.060, 0.0),
    "hasty": Model((2.2, 2.0, 1.4), 0.075, 0.3),
    "medium": Model((1.0, -0.4, 0.4), 0.015, 0.02),
    "small": Model((-0.8, -0.6, -2.2), 0.004, 0.02),
}
_TASKS_PER_DOMAIN, _TRIALS, _TASK_SPREAD = 20, 4, 1.8


def simulate_tool_use(*, seed: int = 0) -> Study:
    """Simulate four agents on 60 tasks in three domains, four times each.

    "hasty" is the best when it finishes, but often times out. A run that fails skips a tool.

    Returns
    -------
    Study
        `scores` has score (0 or 1), status, cost and category, and `steps` has the tool calls.

    Examples
    --------
    >>> simulate_tool_use().runs.height
    960
    """
    check_seed(seed)
    rng = np.random.default_rng(seed)
    scores, steps = [], []
    for (place, domain), number in product(enumerate(DOMAINS), range(_TASKS_PER_DOMAIN)):
        task, difficulty = f"{domain}-{number + 1:02}", rng.normal(0, _TASK_SPREAD)
        for (name, model), trial in product(MODELS.items(), range(_TRIALS)):
            calls, status = list(DOMAINS[domain]), "ok"
            solved = bool(rng.random() < expit(model.abilities[place] - difficulty))
            if rng.random() < model.error_rate:
                calls, status, solved = calls[:2] + calls[1:2] * 4, "timeout", False
            elif not solved:
                del calls[rng.integers(1, len(calls) - 1)]
            key = (f"{name}-{task}-{trial + 1}", name, task)
            cost = round(model.price * len(calls) * rng.lognormal(0, 0.2), 4)
            scores.append((*key, float(solved), status, cost, domain))
            steps += [(*key, call) for call in calls]
    table = pl.DataFrame(scores, [*RUN_KEYS, "score", "status", "cost", "category"], orient="row")
    return Study(
        runs=table.select(RUN_KEYS).with_columns(kind=pl.lit("agent"), simulated=True),
        scores=table,
        steps=pl.DataFrame(steps, [*RUN_KEYS, "step"], orient="row"),
    )
