"""Put a run's debrief together."""

import threading
from dataclasses import asdict
from typing import Any

from praxigram.analyze import assign_profiles
from praxigram.errors import InputError
from praxigram.live.trainer.debrief.advice import things_to_practise
from praxigram.live.trainer.debrief.alerts import review_alerts
from praxigram.live.trainer.debrief.comparison import MetricsCache, compare, result_words
from praxigram.live.trainer.debrief.story import clock, retell
from praxigram.live.trainer.logbook import Entry, Logbook
from praxigram.live.trainer.playback import Playback
from praxigram.metrics import MetricSettings
from praxigram.metrics.formulas import OUTCOME_COLUMNS
from praxigram.profiles import ProfileModel
from praxigram.simulation.uav.engine import TOP_SPEED
from praxigram.study import Study
from praxigram.study.columns import plain_name
from praxigram.study.measure import COUNTS, MISSION_MEASURES, SEVEN_METRICS
from praxigram.study.options import checked
from praxigram.wording import listed, quoted, uncapitalised

_ENDINGS = {
    "complete": "You completed the mission in {}",
    "time limit": "Time ran out after {}",
    "fleet lost": "The mission ended after {}",
    "aborted": "You aborted the mission after {}",
    "unfinished": "The run broke off after {}",
    "flying": "The run is still going after {}",
}

_MEASURES = {*(trait.name for trait in SEVEN_METRICS + MISSION_MEASURES), *COUNTS, *OUTCOME_COLUMNS}
_CAUTIONS = {
    "weak": "These profiles were only weakly distinct, so take this as a hint.",
    "none": "The runs behind this model had no distinct profiles, so do not judge yourself by it.",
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
        self._measures = MetricsCache(logbook)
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
            if self._model is not None and measured.excluded is None:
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
    return f"{ending}, with {result_words(entry)}."


def require_usable(model: ProfileModel) -> None:
    """Refuse a model that could not place the trainer's runs, before anyone has flown."""
    remedy = "Give a profiles.json that `praxigram profile` made from the trainer's runs."
    known = set(map(plain_name, _MEASURES))
    if lacking := [quoted(c.name) for c in model.columns if plain_name(c.name) not in known]:
        raise InputError(
            f"The profiles rest on {listed(lacking)}, which the trainer does not measure. {remedy}"
        )
    settings = checked(MetricSettings, model.metrics or {}, source="The model's metrics")
    if settings.max_speed < TOP_SPEED:
        raise InputError(
            f"The profiles come from a simulator whose highest speed is {settings.max_speed:g}, "
            f"but the trainer's is {TOP_SPEED}. {remedy}"
        )


def place(study: Study, model: ProfileModel) -> dict[str, Any]:
    """The profile of a study's one run. Its "name" is None if the run fits none."""
    cautions = [_CAUTIONS[model.verdict]] if model.verdict in _CAUTIONS else []
    if model.simulated:
        cautions.append("These profiles were found in simulated data.")
    try:
        rows = assign_profiles(study, model).assignments.to_dicts()
    except InputError:  # The model's own filter may be stricter than the default one.
        rows = []
    if not rows:
        words = "This run is too short or too quiet for the saved profiles."
        return {"name": None, "words": words, "cautions": cautions}
    (row,) = rows
    nearest = next(each for each in model.profiles if each.profile == row["nearest"])
    if row["profile"] is None:
        words = f"This run {row['reason']}, “{nearest.name}”."
        return {"name": None, "words": words, "cautions": cautions}
    words = f"Typical of this profile: {uncapitalised(nearest.description)}"
    return {"name": nearest.name, "words": words, "cautions": cautions}
