"""A run's data quality, the measures of its gaze, and what each measure needs of the data.

Each is a rate, a share or an average over the time that was seen, so that lost gaze adds nothing
and takes nothing. benchmarks/gaze.py tries the limits here on real recordings.
"""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from praxigram.gaze.detection import BLINK, FIXATION, MAX_FILLED_GAP, RESOLVED, Events
from praxigram.gaze.looks import Looks, Visits, entropy
from praxigram.gaze.recordings import Gaze, Recording
from praxigram.stats.arrays import Floats
from praxigram.study import Measure, Omission
from praxigram.study.columns import plain_name
from praxigram.study.result import run_names

SLOWEST_RATE = 25.0
MOST_LOST_FOR_ANY = 0.4
"""Trackers lose some places more than others, so what is left of less may be unlike the whole."""
MOST_LOST = 0.2
"""For the measures that need an unbroken sequence. Blinks alone seldom take half of this."""
_FEWEST_SECONDS = 3.0
_FEWEST_SECONDS_FOR_ENTROPY = 8.0
_FEWEST_SACCADES = 5
_FEWEST_TRANSITIONS = 20
_FEWEST_WHOLE = 0.75
_CELL = 5.0
# The main sequence: a saccade's seconds from its degrees (Carpenter 1988).
_SACCADE_SECONDS = np.polynomial.Polynomial((0.021, 0.0022))
PUPIL_MM = (1.5, 9.0)
"""The widths that a pupil can have. Some trackers count pixels instead."""

WITHHELD = {
    "slow_sampling": f"gaze is sampled fewer than {SLOWEST_RATE:g} times a second",
    "noisy_gaze": "the noise in the gaze would hide ordinary saccades",
    "little_gaze": "the run has too few seconds of gaze",
    "gaze_lost": "lost gaze may hide part of what is counted",
    "few_events": "it would rest on too few eye movements",
    "no_scale": "the angle that the gaze moves through is not known",
    "no_tracker_events": "the tracker marked no fixation in the run",
    "other_unit": "the pupil is not in millimetres, as that of other runs is",
}
"""Why a run may lack a measure, by code."""


def withheld_omissions(withheld: pl.DataFrame) -> Iterator[Omission]:
    """One for each reason, from rows of a run's keys, a measure and a code."""
    for (code,), own in withheld.group_by("code", maintain_order=True):
        pairs = zip(own["measure"], run_names(own), strict=True)
        items = tuple(f"{measure} of run {run}" for measure, run in pairs)
        yield Omission("value", WITHHELD[code], items, code)


def _style(name: str, title: str, unit: str, high: str, low: str, meaning: str) -> Measure:
    return Measure(name, meaning, high, low, title=title, unit=unit, role="style")


_SACCADES = f"saccades of {RESOLVED:g}° or more"
MEASURES = (
    _style(
        *("fixation_duration", "Fixation duration", "s", "holds long looks", "takes short looks"),
        f"The mean time that gaze rests on or follows something, between {_SACCADES}.",
    ),
    _style(
        *("saccade_rate", "Saccade rate", "a second", "shifts gaze often", "seldom shifts gaze"),
        f"The number of {_SACCADES} in a second of gaze.",
    ),
    _style(
        *("saccade_amplitude", "Saccade size", "degrees", "shifts gaze far", "shifts gaze little"),
        f"The mean size of the {_SACCADES}.",
    ),
    _style(
        *(
            "gaze_entropy",
            "Gaze entropy",
            "bits",
            "spreads gaze widely",
            "keeps gaze in few places",
        ),
        f"How evenly gaze is spread over squares of {_CELL:g}°.",
    ),
    _style(
        *("quiet_eye", "Quiet eye", "s", "looks long before acting", "looks briefly before acting"),
        "The median length of the last look to begin before a step.",
    ),
    _style(
        *("pupil_size", "Pupil size", "mm", "has wide pupils", "has narrow pupils"),
        "The mean size of the pupil. It follows the light more than it does effort.",
    ),
    _style(
        *("visit_rate", "Visit rate", "a minute", "changes area often", "seldom changes area"),
        "The number of visits to areas of interest that begin in a minute of gaze.",
    ),
    _style(
        *("aoi_entropy", "Area entropy", "bits", "shares gaze among areas", "keeps to few areas"),
        "How evenly gaze is shared among the areas of interest.",
    ),
    _style(
        *("transition_entropy", "Transition entropy", "bits", "scans freely", "scans by routine"),
        "How hard the next area is to predict from the present one.",
    ),
)


def area_measures(area: str) -> tuple[Measure, Measure]:
    """An area's share of the gaze, and the time to the first look at it."""
    return (
        _style(
            *(f"dwell_share_{area}", f"Share of gaze on {area}", ""),
            *(f"looks much at {area}", f"looks little at {area}"),
            f"The share of the gaze that was seen which lay on {area}.",
        ),
        _style(
            *(f"first_look_{area}", f"Time to first look at {area}", "s"),
            *(f"looks late at {area}", f"looks early at {area}"),
            f"The time from the start of the recording to the first visit to {area}, if any.",
        ),
    )


def is_gaze_measure(name: str) -> bool:
    """Whether a user's word is the name of one of these measures."""
    plain, of_areas = plain_name(name), (plain_name(one.name) for one in area_measures(""))
    return plain in (plain_name(one.name) for one in MEASURES) or plain.startswith((*of_areas,))


class Value(NamedTuple):
    """A measure of one run, or else a code of `WITHHELD`."""

    name: str
    value: float
    withheld: str | None = None


def _unless(*faults: tuple[str, bool]) -> str | None:
    return next((code for code, holds in faults if holds), None)


def data_quality(recording: Recording, events: Events) -> dict[str, float | str | None]:
    """A run's row of the table of quality."""
    gaze, clock = recording.gaze, recording.clock
    return {
        "length": clock.length + clock.step,
        "rate": recording.loss.rate,
        "gaze_lost": recording.loss.share,
        "longest_gap": recording.loss.longest,
        "resolution": events.resolution,
        "scale": gaze.scale_from if gaze else None,
        "head": gaze.head if gaze else None,
        "fixations": int((events.kind == FIXATION).sum()),
        "blinks": int((events.kind == BLINK).sum()),
    }


def fault_of(gaze: Gaze, events: Events, lost: float) -> str | None:
    """Why a recording's saccades cannot be counted like any other's, if they cannot."""
    return _unless(
        # This comes first, since much loss also makes gaze look slow and noisy.
        ("gaze_lost", lost > MOST_LOST_FOR_ANY),
        ("slow_sampling", 1 / gaze.step < SLOWEST_RATE - 0.5),
        ("noisy_gaze", events.resolution * gaze.doubt > RESOLVED),
    )


def of_movements(gaze: Gaze, looks: Looks, fault: str | None) -> Iterator[Value]:
    """Saccades are counted against the time in which they could have been seen.

    The mean of the fixations that were seen whole would favour short ones wherever there are gaps.
    """
    counted = gaze.is_clear((looks.end[:-1] + looks.start[1:]) / 2) & ~np.isnan(looks.amplitude)
    # A change of surface has no known size, and is given the time of a large saccade.
    sizes, exposure = looks.amplitude[counted], gaze.exposure
    moving = _SACCADE_SECONDS(np.minimum(sizes, 30)).sum()
    fault = fault or _unless(("little_gaze", exposure < _FEWEST_SECONDS))
    yield Value("saccade_rate", len(sizes) / (exposure or 1), fault)
    fault = fault or _unless(("few_events", len(sizes) < _FEWEST_SACCADES))
    yield Value("fixation_duration", (exposure - moving) / (len(sizes) or 1), fault)
    unscaled = gaze.scale_from == "assumed" or bool(np.ptp(gaze.surface))
    fault = fault or _unless(("no_scale", unscaled))
    yield Value("saccade_amplitude", sizes.sum() / (len(sizes) or 1), fault)


def gaze_entropy(gaze: Gaze, resolution: float, lost: float) -> Value:
    """Noise scatters gaze over more squares, and so counts against this measure too."""
    degrees = gaze.points * gaze.scale[:, None]
    across, up = np.clip(degrees // _CELL, -1000, 1000).astype(np.int64)
    across, up = across - across.min(), up - up.min()
    cells = ((gaze.surface + 1) * (across.max() + 1) + across) * (up.max() + 1) + up
    cells[gaze.off_surface] = -1
    fault = _unless(
        ("gaze_lost", lost > MOST_LOST_FOR_ANY),
        ("noisy_gaze", resolution * gaze.doubt > _CELL),
        ("little_gaze", gaze.held.sum() < _FEWEST_SECONDS_FOR_ENTROPY),
    )
    return Value("gaze_entropy", entropy(cells), fault)


def quiet_eye(durations: Floats, lost: float, fault: str | None) -> Value:
    """`durations` is NaN for each step whose last look was not seen whole."""
    whole = durations[~np.isnan(durations)]
    hidden = lost > MOST_LOST or len(whole) < _FEWEST_WHOLE * len(durations)
    fault = fault or _unless(("gaze_lost", hidden))
    return Value("quiet_eye", np.nan if fault else float(np.median(whole)), fault)


def pupil_size(pupil: Floats) -> Value:
    """The mean of the middle 80%, since the eyelid distorts the samples beside a blink."""
    tenth = len(pupil) // 10
    middle = np.partition(pupil, (tenth, len(pupil) - tenth - 1))[tenth : len(pupil) - tenth]
    return Value("pupil_size", float(middle.mean()))


def of_visits(recording: Recording, visits: Visits, lost: float, fault: str | None) -> list[Value]:
    """The measures of all the areas together."""
    seen, (left, reached) = recording.seen, visits.transitions
    rate = 60 * seen.is_clear(visits.start).sum() / (seen.exposure or 1)
    in_areas = recording.area[recording.area >= 0]
    brief = _unless(
        ("gaze_lost", lost > MOST_LOST_FOR_ANY),
        ("little_gaze", len(in_areas) * seen.step < _FEWEST_SECONDS_FOR_ENTROPY),
    )
    broken = fault or _unless(
        ("gaze_lost", lost > MOST_LOST), ("few_events", len(left) < _FEWEST_TRANSITIONS)
    )
    bits = 0.0 if broken else entropy(left * (reached.max() + 1) + reached) - entropy(left)
    return [
        Value(
            "visit_rate", rate, fault or _unless(("little_gaze", seen.exposure < _FEWEST_SECONDS))
        ),
        Value("aoi_entropy", np.nan if brief else entropy(in_areas), brief),
        Value("transition_entropy", max(bits, 0.0), broken),
    ]


def by_area(recording: Recording, visits: Visits, lost: float) -> dict[str, Any]:
    """Columns for the areas that any gaze lay on. A first look is `sure` if no gap hides one."""
    seen, codes = recording.seen, recording.area + 1
    dwell = np.bincount(codes, seen.held)[1:]
    areas = np.flatnonzero(dwell)
    first = np.full(len(dwell), np.nan)
    first[visits.area[::-1]] = visits.start[::-1]
    waited = first[areas] - recording.clock.time[0]
    watched = np.append(0, seen.held.cumsum())[np.searchsorted(seen.time, first[areas])]
    hidden = waited - watched > MAX_FILLED_GAP + MOST_LOST / 2 * waited
    return {
        "area": areas,
        "dwell": dwell[areas],
        "visits": np.bincount(visits.area, minlength=len(dwell))[areas],
        "share": dwell[areas] / seen.held.sum(),
        "first_look": waited,
        "sure": ~hidden & (lost <= MOST_LOST),
    }
