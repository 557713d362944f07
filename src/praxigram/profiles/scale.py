"""The `scale` option."""

import numpy as np

from praxigram.errors import InputError
from praxigram.numerics.scaling import SCALINGS, Scaling, central_range
from praxigram.profiles.features import Features
from praxigram.study.columns import plain_name
from praxigram.study.traits import SEVEN_METRICS
from praxigram.wording import listed, quoted

SCALES = ("auto", *SCALINGS)


def choose_scaling(features: Features, scale: str) -> tuple[Scaling, str]:
    """Fit a scaling, and say in a sentence what it does."""
    if scale not in SCALES:
        raise InputError(f"There is no scale {quoted(scale)}. Use {listed(SCALES, last='or')}.")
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
