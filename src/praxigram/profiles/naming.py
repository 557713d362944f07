"""Name and describe profiles from how their centres differ from all runs."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from praxigram.numerics.arrays import Floats
from praxigram.profiles.within.measures import is_ratio, is_relative
from praxigram.study.measure import Measure
from praxigram.wording import figure, listed

# How many standard deviations from the overall mean a centre must lie to be remarked on.
_NOTABLE = 0.4
_PHRASES_IN_A_NAME = 2
_MOST_IN_A_DESCRIPTION = 4
_AVERAGE = "near the average"


def name_profiles(gaps: Floats, traits: Sequence[Measure]) -> list[str]:
    """Name each profile by its most marked traits, with more of them where names would clash.

    Parameters
    ----------
    gaps
        (profiles, traits): each centre less the overall mean, in standard deviations.
    """
    phrases = [
        [traits[column].high if row[column] > 0 else traits[column].low for column in _marked(row)]
        for row in gaps
    ]
    names = [", ".join(row[:_PHRASES_IN_A_NAME]) or _AVERAGE for row in phrases]
    for length in range(_PHRASES_IN_A_NAME + 1, _MOST_IN_A_DESCRIPTION + 1):
        uses = Counter(names)
        names = [
            name if uses[name] == 1 else ", ".join(row[:length]) or _AVERAGE
            for name, row in zip(names, phrases, strict=True)
        ]
    uses = Counter(names)
    return [
        name[0].upper()
        + name[1:]
        + ("" if uses[name] == 1 else f" ({names[:row].count(name) + 1})")
        for row, name in enumerate(names)
    ]


def describe_profile(centre: Floats, mean: Floats, gap: Floats, traits: Sequence[Measure]) -> str:
    """Say in which measures one centre stands out, with the figures."""
    marked = _marked(gap)[:_MOST_IN_A_DESCRIPTION]
    if marked and is_relative(traits[0]):
        parts = [_beside_its_task(centre[column], traits[column]) for column in marked]
        return f"Against other runs of the same task: {'; '.join(parts)}."
    sentences = []
    for word, side in (("Higher", 1), ("Lower", -1)):
        parts = [
            f"{traits[column].title} ({_against(centre[column], mean[column])})"
            for column in marked
            if gap[column] * side > 0
        ]
        if parts:
            sentences.append(f"{word} than the average run in {listed(parts)}.")
    return " ".join(sentences) or "Close to the average run in every measure."


def _marked(gap: Floats) -> list[int]:
    order = np.argsort(-np.abs(gap), kind="stable")
    return [int(column) for column in order if abs(gap[column]) >= _NOTABLE]


def _beside_its_task(centre: float, trait: Measure) -> str:
    if is_ratio(trait):
        return f"{trait.title} {figure(2**centre)} times the typical"
    side = "above" if centre > 0 else "below"
    return f"{trait.title} {abs(centre):.1f} standard deviations {side} the mean"


def _against(value: float, mean: float) -> str:
    size = max(abs(value), abs(mean))
    if 1e-9 < size < 0.1:
        # Two digits of the larger, and both written alike: never 0.00029 against 6e-05.
        decimals = 1 - int(np.floor(np.log10(size)))
        return f"{value:.{decimals}f} against {mean:.{decimals}f}".replace("-", "−")
    return f"{figure(value, like=mean)} against {figure(mean, like=value)}"
