"""Scripted operators' runs, recorded in a logbook."""

from random import Random

from praxigram.simulation.uav.mission import shipped_missions
from praxigram.simulation.uav.scripted.operator import fly
from praxigram.simulation.uav.scripted.styles import STYLES


def record(logbook, operator, *, mission=0, seed=0, until=None):
    """Record a run and give its closed journal. It is left unfinished at the tick `until`."""
    habits = list(STYLES.values())[seed % len(STYLES)]
    flown = fly(shipped_missions()[mission], habits, Random(seed))
    last = flown.tick if until is None else until
    journal = logbook.start(operator, flown.mission, simulated=True)
    for tick, action in flown.history:
        if tick <= last:
            journal.advance(tick - journal.engine.tick)
            journal.apply(action)
    if journal.engine.outcome is None:
        journal.advance(last - journal.engine.tick)
    journal.close()
    return journal
