"""Put a run's debrief together."""

import threading
from dataclasses import asdict
from typing import Any

from praxigram.errors import InputError
from praxigram.live.trainer.debrief.advice import things_to_practise
from praxigram.live.trainer.debrief.alerts import review_alerts
from praxigram.live.trainer.debrief.comparison import compare
from praxigram.live.trainer.debrief.measures import Measures
from praxigram.live.trainer.debrief.profile import place, require_usable
from praxigram.live.trainer.debrief.story import clock, retell
from praxigram.live.trainer.logbook import Entry, Logbook
from praxigram.live.trainer.playback import Playback
from praxigram.profiles import ProfileModel
from praxigram.wording import counted, quoted

_ENDINGS = {
    "complete": "You completed the mission in {}",
    "time limit": "Time ran out after {}",
    "fleet lost": "The mission ended after {}",
    "aborted": "You aborted the mission after {}",
    "unfinished": "The run broke off after {}",
    "flying": "The run is still going after {}",
}


class Debriefer:
    """Debriefs the runs of one logbook.

    Parameters
    ----------
    model
        Saved profiles, in which each run is then placed.

    Raises
    ------
    InputError
        If the model rests on measures that the trainer's runs lack.
    """

    def __init__(self, logbook: Logbook, model: ProfileModel | None = None) -> None:
        if model is not None:
            require_usable(model)
        self._logbook = logbook
        self._model = model
        self._measures = Measures(logbook)
        # One at a time, so that many debriefs cannot crowd out the flights.
        self._turn = threading.Lock()

    def debrief(self, run: str) -> dict[str, Any]:
        """The debrief of a run, as JSON. It names no other trainee and none of their runs.

        Call it in a thread: the first call measures every run that it compares with.
        """
        with self._turn:
            entry = self._logbook.entry(run)
            if entry is None:
                raise InputError(f"There is no run {quoted(run)}.")
            (measured,) = self._measures.of([entry])
            profile = None
            if self._model is not None and measured.values is not None:
                profile = place(self._logbook.study([run]), self._model)
            return {
                "entry": asdict(entry),
                "summary": _summary(entry),
                "excluded": measured.excluded,
                **compare(entry, self._logbook.entries(), self._measures),
                **_lessons(Playback(self._logbook.path(run))),
                "profile": profile,
            }


def _lessons(playback: Playback) -> dict[str, Any]:
    """The alerts and the advice, which rest on a faithful replay."""
    if playback.disagreement:
        return {"alerts": [], "practise": [], "no_replay": playback.disagreement}
    story = retell(playback)
    reviews = review_alerts(story)
    return {
        "alerts": [review.shown() for review in reviews],
        "practise": [asdict(each) for each in things_to_practise(story, reviews)],
        "no_replay": None,
    }


def _summary(entry: Entry) -> str:
    ending = _ENDINGS[entry.outcome].format(clock(entry.duration))
    found = f"{entry.targets_detected} of {counted(entry.targets, 'target')} found"
    lost = f"{entry.vehicles_lost} of {counted(entry.vehicles, 'UAV')}"
    return f"{ending}, with {found} and {lost if entry.vehicles_lost else 'no UAV'} lost."
