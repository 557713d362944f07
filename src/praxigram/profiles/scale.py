"""The `scale` option."""

import numpy as np

from praxigram.errors import InputError
from praxigram.numerics.entropy import entropy_scales
from praxigram.numerics.scaling import SCALINGS, Scaling, central_range, clip_tails
from praxigram.profiles.features import Features
from praxigram.study.columns import plain_name
from praxigram.study.measure import SEVEN_METRICS
from praxigram.wording import listed, quoted

SCALES = ("auto", *SCALINGS, "entropy")

# A weight of 0 could not be saved as a divisor.
_LEAST_WEIGHT = 1e-3


def choose_scaling(features: Features, scale: str) -> tuple[Scaling, str]:
    """Fit a scaling, and say in a sentence what it does."""
    if scale not in SCALES:
        raise InputError(f"There is no scale {quoted(scale)}. Use {listed(SCALES, last='or')}.")
    if scale == "entropy":
        return _by_entropy(features)
    if scale != "auto":
        done = {
            "none": "The measures were compared in their own units.",
            "minmax": "Each measure was scaled to run from 0 to 1.",
            "zscore": "Each measure was scaled to a mean of 0 and a standard deviation of 1.",
        }
        return SCALINGS[scale](features.values), done[scale]

    meanings = {trait.name: trait.meaning for trait in SEVEN_METRICS}
    metric = np.array([meanings.get(plain_name(t.name)) == t.meaning for t in features.traits])
    metric &= ((features.values >= 0) & (features.values <= 1)).all(axis=0)
    ranged = central_range(features.values)
    scaling = Scaling(np.where(metric, 0.0, ranged.offset), np.where(metric, 1.0, ranged.span))
    if metric.all():
        return scaling, "The metrics all run from 0 to 1, so they were compared unscaled."
    which = "Each measure other than the seven metrics" if metric.any() else "Each measure"
    return scaling, f"{which} was scaled so that the middle 95% of its values spans 0 to 1."


def _by_entropy(features: Features) -> tuple[Scaling, str]:
    """Reweight the range-scaled measures, keeping the total variance of their middle 95%."""
    ranged = central_range(features.values)
    middle = ranged.apply(clip_tails(features.values))
    found = entropy_scales(None, middle)
    varies = found.scales > 0
    weights = np.ones(len(varies))  # a measure that differs only in its tails stays as it is
    if varies.any():
        weights[varies] = found.scales[varies] * np.sqrt(middle.var(axis=0, ddof=1)[varies].mean())
    sentence = (
        "Each measure was scaled to spread the variation over as many independent directions as "
        "possible (eigen-entropy). That favours a measure unlike the others, even if it is noise."
    )
    if repeats := [features.traits[column].title for column in found.redundant]:
        sentence += f" Almost no weight went to {listed(repeats)}, which the others largely repeat."
    if not found.converged:
        sentence += f" The search stopped up to {found.gap:.1g} nats short of the best scales."
    return Scaling(ranged.offset, ranged.span / np.maximum(weights, _LEAST_WEIGHT)), sentence
