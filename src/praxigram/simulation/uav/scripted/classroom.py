"""A simulated class: scripted operators of known styles, and the Study of their runs."""

import math
from collections.abc import Iterator, Mapping
from random import Random

from praxigram.errors import InputError
from praxigram.readers.flights.tables import flight_tables, totals
from praxigram.simulation.uav.engine import Engine
from praxigram.simulation.uav.mission import shipped_missions
from praxigram.simulation.uav.scripted import styles
from praxigram.simulation.uav.scripted.operator import fly
from praxigram.simulation.uav.snapshot import snapshot
from praxigram.study import Study
from praxigram.wording import quoted

RUNS_PER_FALSE_START = 60


def simulate_class(
    *,
    operators: int = 24,
    trials: int = 5,
    conditions: Mapping[str, float] | None = None,
    seed: int = 0,
) -> Study:
    """Have a class of scripted operators fly the shipped missions.

    Parameters
    ----------
    operators
        Size of the class. The four styles are dealt out as evenly as it allows.
    trials
        Runs for each operator. They fly the missions easiest first, then start over.
    conditions
        Ways of training, for the column ``condition``. Everyone then begins with 3 s of hesitation
        at each alert, which fades by a power law with their condition's exponent: at 1, it has
        halved by the second trial. The operators of each style are dealt out evenly among them.
    seed
        The same seed gives the same Study.

    Returns
    -------
    A Study with ``runs``, ``events`` and ``tracks``. In ``runs``, ``style`` is the planted truth
    and ``simulated`` is true. One run in 60 is a false start, aborted within 15 s. The tracks are
    in km and seconds of mission time, with a position every 20 minutes.
    """
    for name, value in (("operators", operators), ("trials", trials)):
        if not isinstance(value, int) or value < 1:
            raise InputError(f"{name} cannot be {quoted(value)}. Give a whole number from 1.")
    flights = []
    for operator, planted, trial, engine in _flights(operators, trials, conditions or {}, seed):
        run = f"{operator}-{trial}"
        names = {"run": run, "operator": operator, "task": engine.mission.name, "trial": trial}
        ending = totals(snapshot(Engine(engine.mission)), snapshot(engine), engine.play_time)
        events = [(e.time, e.kind, e.speed, e.mode, e.label) for e in engine.events]
        flights.append((names | ending | planted | {"simulated": True}, events, engine.fixes))
    tables = flight_tables(flights)
    return Study(runs=tables["runs"], events=tables["events"], tracks=tables["tracks"])


def _flights(
    operators: int, trials: int, conditions: Mapping[str, float], seed: int
) -> Iterator[tuple[str, dict[str, str], int, Engine]]:
    random = Random(f"class {seed}")
    missions, names = shipped_missions(), list(styles.STYLES)
    dealt = [names[index % len(names)] for index in range(operators)]
    random.shuffle(dealt)
    size = operators * trials
    false_starts = set(random.sample(range(size), size // RUNS_PER_FALSE_START))
    for index, style in enumerate(dealt):
        person = styles.varied(styles.STYLES[style], styles.PERSONAL_SPREAD, random)
        planted, rate = {"style": style}, None
        if conditions:
            turn = dealt[:index].count(style) + names.index(style)
            planted["condition"], rate = list(conditions.items())[turn % len(conditions)]
        for trial in range(1, trials + 1):
            habits = styles.practised(person, trial)
            habits = habits if rate is None else styles.hesitant(habits, trial, rate)
            habits = styles.varied(habits, styles.RUN_SPREAD, random)
            false_start = index * trials + trial - 1 in false_starts
            limit = random.uniform(5, 14) if false_start else math.inf
            engine = fly(missions[(trial - 1) % len(missions)], habits, random, give_up_after=limit)
            yield f"trainee-{index + 1:02}", planted, trial, engine
