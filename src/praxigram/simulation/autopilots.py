"""Scripted autopilots on the UAV missions, to set beside a class. No real agent is behind them."""

from dataclasses import replace
from itertools import product
from random import Random

import polars as pl

from praxigram.readers.flights.tables import totals
from praxigram.simulation.uav.engine import Engine
from praxigram.simulation.uav.mission import shipped_missions
from praxigram.simulation.uav.scripted import styles
from praxigram.simulation.uav.scripted.operator import fly
from praxigram.simulation.uav.snapshot import snapshot
from praxigram.study import RUN_KEYS, Study

_CALM = styles.STYLES["calm and precise"]
AUTOPILOTS = {
    "autopilot": replace(_CALM, reaction=0.1, click=0.1, patience=5, aim=0.3),
    # It flies the plan that it is given, and turns to an alert far too late.
    "plan-follower": replace(_CALM, speed=1000, reaction=600, patience=600),
}

_SEEDS = 3


def with_autopilots(study: Study, *, seed: int = 0) -> Study:
    """A simulated class, with a scores table of the `AUTOPILOTS` on the missions that it flew.

    Each flies each mission three times, in the same simulator. Its score is Mission success, as the
    column unit says, since Score gives 0.5 for doing nothing. The class's own rows are unchanged,
    but for a kind column in `runs`.
    """
    random, flown = Random(f"autopilots {seed}"), set(study.runs["task"])
    missions = [mission for mission in shipped_missions() if mission.name in flown]
    rows = []
    for (name, habits), mission, run in product(AUTOPILOTS.items(), missions, range(1, _SEEDS + 1)):
        engine = fly(mission, styles.varied(habits, styles.RUN_SPREAD, random), random)
        end = totals(snapshot(Engine(mission)), snapshot(engine), engine.play_time)
        found, lost = (
            end["targets_detected"] / end["targets"],
            end["vehicles_lost"] / end["vehicles"],
        )
        watched = found < 1 and not any(event.kind == "waypoint" for event in engine.events)
        rows.append((str(run), name, mission.name, 0.0 if watched else found * (1 - lost)))
    scores = pl.DataFrame(rows, [*RUN_KEYS, "score"], orient="row")
    own = scores.select(*RUN_KEYS, simulated=True, kind=pl.lit("agent"))
    runs = pl.concat([study.runs.with_columns(kind=pl.lit("person")), own], how="diagonal")
    tables = {
        **study.tables,
        "runs": runs,
        "scores": scores.with_columns(unit=pl.lit("Mission success")),
    }
    return Study(omissions=study.omissions, notes=study.notes, files=study.files, **tables)
