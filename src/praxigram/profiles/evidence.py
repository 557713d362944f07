"""How far a set of profiles can be trusted."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal, Protocol

import numpy as np

from praxigram.numerics.arrays import Floats, Ints
from praxigram.numerics.mixture.density import STRAY, Mixture
from praxigram.numerics.mixture.fitting import Cloud
from praxigram.numerics.mixture.separation import Separation, separation
from praxigram.numerics.parallel import parallel_map
from praxigram.numerics.unstructured import even_box, single_peak
from praxigram.profiles.robust_rule import CLEAR_GAP, cloud_jobs
from praxigram.stats.inference import LEVEL

Verdict = Literal["clear", "weak", "none"]
Resampled = Literal["operators", "operator–task pairs", "runs"]

RESAMPLES = 100
STABLE = 0.75
"""The mean Jaccard similarity from which Hennig (2007) calls a cluster stable."""

_DRAWS = 49
_NULL_ROWS = 1000
# In a large table the least excess is significant, although no reference is exactly right.
_LEAST_EXCESS = 1.08
_FEWEST_OPERATORS = 5
_REFERENCES = {"single peak": single_peak, "even box": even_box}


def noun_for(verdict: Verdict) -> str:
    """What to call the groups: they are profiles only if they beat chance."""
    return "group" if verdict == "none" else "profile"


class Method(Protocol):
    """The chosen way of grouping, applied afresh to other points."""

    def __call__(
        self, cloud: Cloud, rng: np.random.Generator, /, *, resampled: bool
    ) -> tuple[Ints, Mixture]:
        """Give the points' labels, and a mixture that places further points in those groups."""


@dataclass(frozen=True)
class Evidence:
    """The tests of one set of profiles.

    Attributes
    ----------
    verdict
        "none" if data without groups separates as well. "clear" if it does not, and every profile
        is stable and lies `CLEAR_GAP` from the next. Otherwise "weak".
    separation
        How far apart the profiles lie.
    references
        For each kind of data without groups, the mean separation in each of its draws.
    chance
        The median of those, for the kind where it is highest.
    p_value
        The share of draws that separate at least as well, for the kind where it is highest.
    stability
        Each profile's mean Jaccard similarity to its closest match in a resample.
    resampled
        What the bootstrap drew.
    """

    verdict: Verdict
    separation: Separation
    references: dict[str, Floats]
    chance: float
    p_value: float
    stability: Floats
    resampled: Resampled


@dataclass(frozen=True)
class Replicate:
    """The groups found in one resample, with the profile that most of each came from."""

    mixture: Mixture
    profile_of_group: Ints
    jaccard: Floats


def weigh_evidence(
    cloud: Cloud,
    labels: Ints,
    owners: Ints,
    method: Method,
    *,
    seed: int,
    jobs: int | None,
    owner: Resampled = "operators",
) -> tuple[Evidence, list[Replicate]]:
    """Test the profiles `labels` against data without groups, and against resampling.

    `owners` numbers the points that stand or fall together, and `owner` says what they share.
    """
    owners = np.unique(owners, return_inverse=True)[1]
    by_operator = _FEWEST_OPERATORS <= owners.max() + 1 < len(owners)
    units = owners if by_operator else np.arange(len(owners))
    jobs = cloud_jobs(cloud, jobs)

    found, members = separation(cloud, labels), labels != STRAY
    references = _reference_separations(cloud.points[members], units[members], method, seed, jobs)
    p_value = max((1 + (draws >= found.mean).sum()) / (1 + _DRAWS) for draws in references.values())
    chance = max(float(np.median(draws)) for draws in references.values())
    replicates = parallel_map(
        lambda number: _replicate(cloud, labels, units, method, _stream(seed, 2, number)),
        range(RESAMPLES),
        jobs=jobs,
        label="Resampling",
    )
    stability = np.mean([replicate.jaccard for replicate in replicates], axis=0)

    verdict: Verdict = "weak"
    if p_value > LEVEL or found.mean < _LEAST_EXCESS * chance:
        verdict = "none"
    elif found.gaps.min() >= CLEAR_GAP and stability.min() >= STABLE:
        verdict = "clear"
    unit: Resampled = owner if by_operator else "runs"
    return Evidence(verdict, found, references, chance, float(p_value), stability, unit), replicates


def firmness(
    points: Floats, labels: Ints, replicates: list[Replicate], *, jobs: int | None
) -> Floats:
    """For each point, the share of the replicates that place it in its profile, or as a stray."""

    def agreement(rows: slice) -> Floats:
        placed = (r.profile_of_group[r.mixture.place(points[rows]).labels] for r in replicates)
        return np.asarray(
            sum(found == labels[rows] for found in placed) / np.float64(len(replicates))
        )

    blocks = [slice(row, row + 10_000) for row in range(0, len(points), 10_000)]
    return np.concatenate(parallel_map(agreement, blocks, jobs=jobs, label="Placing the runs"))


def overlaps(first: Ints, second: Ints, rows: int, columns: int) -> Ints:
    """How many points each group of `first` shares with each of `second`; strays come last."""
    cells = first % (rows + 1) * (columns + 1) + second % (columns + 1)
    return np.bincount(cells, minlength=(rows + 1) * (columns + 1)).reshape(rows + 1, columns + 1)


def _stream(seed: int, *keys: int) -> np.random.Generator:
    return np.random.default_rng([seed, *keys])


def _reference_separations(
    points: Floats, units: Ints, method: Method, seed: int, jobs: int | None
) -> dict[str, Floats]:
    # Fewer rows separate better by chance, so thinning a large table errs on the safe side.
    rows = np.argsort(_stream(seed, 3).random(units.max() + 1)[units], kind="stable")[:_NULL_ROWS]
    owners = np.unique(units[rows], return_inverse=True)[1]

    def separate(draw: Callable[[np.random.Generator], Floats], kind: int) -> Floats:
        def once(number: int) -> float:
            rng = _stream(seed, 4 + kind, number)
            drawn = Cloud(draw(rng))
            return separation(drawn, method(drawn, rng, resampled=False)[0]).mean

        return np.array(
            parallel_map(once, range(_DRAWS), jobs=jobs, label="Testing against chance")
        )

    return {
        name: separate(reference(points[rows], owners), kind)
        for kind, (name, reference) in enumerate(_REFERENCES.items())
    }


def _replicate(
    cloud: Cloud, labels: Ints, units: Ints, method: Method, rng: np.random.Generator
) -> Replicate:
    count = units.max() + 1
    copies = np.bincount(rng.integers(count, size=count), minlength=count)[units]
    rows = np.repeat(np.arange(len(units)), copies)
    found, mixture = method(Cloud(cloud.points[rows]), rng, resampled=True)

    drawn, first = np.unique(rows, return_index=True)
    shared = overlaps(labels[drawn], found[first], labels.max() + 1, len(mixture.weights))
    union = shared.sum(axis=1, keepdims=True) + shared.sum(axis=0) - shared
    # A profile that the resample missed altogether scores 0: it rests on too few people.
    jaccard = (shared / np.maximum(union, 1))[:-1, :-1]
    return Replicate(mixture, np.append(jaccard.argmax(axis=0), STRAY), jaccard.max(axis=1))
