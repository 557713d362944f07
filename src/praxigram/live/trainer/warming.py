"""Do once, before any clock runs, the work that is slow only the first time."""

from pathlib import Path
from tempfile import TemporaryDirectory

from praxigram.live.trainer.debrief import Debriefer
from praxigram.live.trainer.logbook import Logbook
from praxigram.profiles.model import ProfileModel
from praxigram.simulation.uav import inputs
from praxigram.simulation.uav.engine import TICKS_PER_SECOND
from praxigram.simulation.uav.mission import shipped_missions


def warm_up(model: ProfileModel | None) -> None:
    """Debrief a throwaway run. Loading a compiled library holds up every thread while it lasts."""
    with TemporaryDirectory() as folder:
        logbook = Logbook(Path(folder))
        journal = logbook.start("warm-up", shipped_missions()[0])
        for speed in (10, 40, 80):
            journal.apply(inputs.SetSimulationSpeed(speed))
            journal.advance(10 * TICKS_PER_SECOND)
        journal.apply(inputs.Abort())
        journal.close()
        Debriefer(logbook, model).debrief(journal.run)
