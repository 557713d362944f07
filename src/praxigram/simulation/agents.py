"""A simulated agent benchmark with planted strengths and costs. No real agent is behind it."""

import tomllib
from dataclasses import dataclass
from importlib.resources import files
from itertools import product

import numpy as np
import polars as pl

from praxigram.numerics.arrays import Floats
from praxigram.numerics.seeds import check_seed
from praxigram.study import RUN_KEYS, Study
from praxigram.suites import Suite, Task

SUITE_FILE = files(__package__).joinpath("agents.toml").read_text(encoding="utf-8")
"""The text of the benchmark's suite file."""


@dataclass(frozen=True)
class Agent:
    """A simulated operator.

    Attributes
    ----------
    strengths
        Its skill in each of the suite's behaviours, from 0 to 1. On a task it gets about as far
        from the baseline to the target as its mean skill in that task's behaviours.
    calls
        Model calls per team member and timestep.
    prompt, reply
        Tokens per call. A prompt grows with the team, which it must describe.
    """

    strengths: tuple[float, float, float, float]
    calls: float
    prompt: float
    reply: float


AGENTS = {
    "planner": Agent((0.85, 0.80, 0.70, 0.60), calls=0.6, prompt=1400, reply=260),
    # As good as the planner but for a sliver, at several times the cost.
    "debater": Agent((0.85, 0.79, 0.72, 0.60), calls=2.5, prompt=1900, reply=340),
    "delegator": Agent((0.65, 0.75, 0.15, 0.40), calls=0.9, prompt=900, reply=150),
    "reactive": Agent((0.55, 0.15, 0.20, 0.10), calls=0.4, prompt=500, reply=60),
    "idle": Agent((0.0, 0.0, 0.0, 0.0), calls=0, prompt=0, reply=0),
}
MISSING_RUN = ("4", "delegator", "ferry_supplies")
CRASHED_RUN = ("2", "reactive", "hold_levee")

_SEEDS = 5
_STEP_LIMIT = 40
_CRASH_STEP = 7
_FORM_SD = 0.45  # Between runs, in log odds.
_DAMAGE_PER_MEMBER = 1.5  # In each timestep, if nobody acts.
_PROMPT_GROWTH = 0.08  # For each team member.


def simulate_agents(*, seed: int = 0) -> Study:
    """Simulate four agents and an idle baseline on the five tasks of `SUITE_FILE`.

    Each has five runs of each task, except that `MISSING_RUN` is absent. `CRASHED_RUN` stops
    early, and so shows less damage than any run that finished.

    Returns
    -------
    Study
        `scores` has a row per timestep with score, cumulative_api_calls, cumulative_input_tokens
        and cumulative_output_tokens. `runs` marks every run as simulated.

    Examples
    --------
    >>> simulate_agents().runs.height
    124
    """
    check_seed(seed)
    suite = Suite.model_validate(tomllib.loads(SUITE_FILE))
    rng = np.random.default_rng(seed)
    # Every operator meets the same flood in a given task and run, as with a shared seed.
    floods = {name: rng.lognormal(0, 0.15, _SEEDS) for name in suite.tasks}
    logs = []
    for (operator, agent), name, index in product(AGENTS.items(), suite.tasks, range(_SEEDS)):
        key = (str(index + 1), operator, name)
        if key == MISSING_RUN:
            continue
        tested = [name in behaviour.tasks for behaviour in suite.behaviours.values()]
        skill = float(np.average(agent.strengths, weights=tested))
        log = _run(agent, suite.tasks[name], skill, floods[name][index], rng)
        labelled = pl.DataFrame(dict(zip(RUN_KEYS, key, strict=True)) | log)
        logs.append(labelled.head(_CRASH_STEP) if key == CRASHED_RUN else labelled)
    scores = pl.concat(logs)
    runs = scores.select(RUN_KEYS).unique(maintain_order=True).with_columns(simulated=True)
    return Study(runs=runs, scores=scores)


def _run(
    agent: Agent, task: Task, skill: float, flood: float, rng: np.random.Generator
) -> dict[str, object]:
    """The columns of one run's log."""
    team = task.agents or 1
    odds = skill / (1 - skill) * rng.lognormal(0, _FORM_SD)
    share = odds / (1 + odds)
    if task.kind == "open":
        score = _damage(_DAMAGE_PER_MEMBER * team * flood * (1 - share))
    else:
        score = _progress(int(task.target or 0), share, rng)
    calls = rng.poisson(agent.calls * team, len(score))
    return {
        "timestep": np.arange(1, len(score) + 1),
        "score": score,
        "cumulative_api_calls": calls.cumsum(),
        "cumulative_input_tokens": rng.poisson(
            calls * agent.prompt * (1 + _PROMPT_GROWTH * team)
        ).cumsum(),
        "cumulative_output_tokens": rng.poisson(calls * agent.reply).cumsum(),
    }


def _progress(target: int, share: float, rng: np.random.Generator) -> Floats:
    """Items done by each timestep, until all are done or time is up."""
    times = rng.integers(_STEP_LIMIT, size=rng.binomial(target, share))
    done = np.bincount(times, minlength=_STEP_LIMIT).cumsum().astype(np.float64)
    return done[: np.searchsorted(done, target) + 1]


def _damage(rate: float) -> Floats:
    """The score under a flood that rises and falls, doing `rate` damage a timestep on average."""
    crest = np.sin(np.linspace(0.1, np.pi - 0.1, _STEP_LIMIT))
    score: Floats = -np.round(rate * (crest / crest.mean()).cumsum(), 2)
    return score
