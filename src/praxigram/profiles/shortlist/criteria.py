"""What a shortlist is ranked by."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from praxigram.errors import InputError
from praxigram.numerics.arrays import Floats
from praxigram.numerics.scaling import central_range
from praxigram.study import Measure, Measures
from praxigram.study.columns import plain_name
from praxigram.study.measure import MISSION_MEASURES, is_metrics_table
from praxigram.study.requirements import named_measure
from praxigram.wording import quoted

_FEWEST_PRESENT = 2 / 3


@dataclass(frozen=True)
class Criterion:
    """A measure, and its weight or its ideal value."""

    measure: Measure
    value: float


def given_criteria(given: Mapping[str, float], measures: Measures) -> tuple[Criterion, ...]:
    """The user's weights or ideal values, each with the column that it names."""
    criteria = tuple(Criterion(named_measure(n, measures), value) for n, value in given.items())
    names = [criterion.measure.name for criterion in criteria]
    if twice := [name for name in names if names.count(name) > 1]:
        raise InputError(f"The shortlist's criteria name {quoted(twice[0])} twice. Give it once.")
    return criteria


def default_criteria(measures: Measures) -> tuple[Criterion, ...]:
    """Every measure that most runs have and can be judged on, each with the same weight.

    Where there are mission measures, they take the place of Reflexes, which any input earns.
    """
    columns = measures.runs.columns
    if is_metrics_table(columns) and "prompt_rerouting" in columns:
        # Vehicles kept is in Score already, and alone it would reward an early abort.
        mission = (m.name for m in MISSION_MEASURES if m.name in columns and m.name != "share_kept")
        measures = measures.choose([*(n for n in measures.names if n != "reflexes"), *mission])
    return tuple(
        Criterion(measure, measure.direction)
        for measure in measures
        for values in [measures.runs[measure.name]]
        if measure.judged and values.count() >= _FEWEST_PRESENT * len(values)
        if values.min() != values.max()
    )


def precision_alone(criteria: Sequence[Criterion]) -> bool:
    """Whether the only criterion is the metric on which doing nothing earns 0.5."""
    return [plain_name(c.measure.name) for c in criteria if c.measure.meaning] == [
        "precision"
    ] and (len(criteria) == 1)


def weighted_merit(values: Floats, weights: Floats) -> Floats:
    """The weighted mean of each run's standard scores. A constant measure adds nothing.

    >>> weighted_merit(np.array([[1.0, 9.0], [3.0, 5.0]]), np.array([3.0, -1.0]))
    array([-1.,  1.])
    """
    spread = np.where(np.ptp(values, axis=0) > 0, values.std(axis=0), np.inf)
    shares = weights / np.abs(weights).max()
    merit: Floats = (values - values.mean(axis=0)) / spread @ (shares / np.abs(shares).sum())
    return merit


def distance_from_ideal(
    values: Floats, criteria: Sequence[Criterion], spans: Mapping[str, float]
) -> Floats:
    """Each run's Euclidean distance from the ideal, with each measure divided by its span.

    A measure that was not clustered has no span, and takes that of its middle 95%.
    """
    fallback = central_range(values).span
    span = [spans.get(c.measure.name, other) for c, other in zip(criteria, fallback, strict=True)]
    distance: Floats = np.linalg.norm((values - [c.value for c in criteria]) / span, axis=1)
    return distance
