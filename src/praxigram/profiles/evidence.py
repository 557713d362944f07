"""How far a set of profiles can be trusted."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from praxigram.numerics.mixture.density import STRAY, Mixture
from praxigram.numerics.mixture.rivals import Margins
from praxigram.numerics.mixture.separation import Separation
from praxigram.numerics.parallel import parallel_map
from praxigram.stats.arrays import Bools, Floats, Ints, codes, group_means, mid_ranks

Verdict = Literal["clear", "weak", "none"]
Resampled = Literal["operators", "operator–task pairs", "runs"]

RESAMPLES = 100
STABLE = 0.75
"""The mean Jaccard similarity from which Hennig (2007) calls a cluster stable."""
CLEAR_GAP = 4.0
"""The separation from which two groups lie apart: about 2% of runs fall on the wrong side."""

# Fewer cannot be resampled, and are taken as a fixed few whose runs are what is asked about.
_FEWEST_OPERATORS = 5
# In a large table every run must be placed again by each refit, so fewer of them are asked.
_MOST_PLACINGS, _FEWEST_REFITS, _BLOCK = 400_000, 20, 10_000


def noun_for(verdict: Verdict) -> str:
    """What to call the groups: they are profiles only if they beat one group."""
    return "group" if verdict == "none" else "profile"


@dataclass(frozen=True)
class Units:
    """The number (n,) of each run's sampling unit, whose runs are not independent."""

    numbers: Ints
    name: Resampled

    @property
    def count(self) -> int:
        """How many units there are."""
        return int(self.numbers.max()) + 1

    def of(self, rows: Ints) -> "Units":
        """The units of some runs, numbered from 0. If they are too few, each run is its own."""
        numbers = codes(self.numbers[rows])
        if _FEWEST_OPERATORS <= numbers.max() + 1 < len(rows):
            return Units(numbers, self.name)
        return Units(np.arange(len(rows)), "runs")

    def weights(self, points: Floats) -> Floats:
        """How much of an independent run each one is: 1 over Kish's design effect.

        The intraclass correlation is the mean over the columns (n, d) of that of their ranks.
        """
        if self.name == "runs":
            return np.ones(len(points))
        ranks = np.column_stack([mid_ranks(column) for column in points.T])
        known = ~np.isnan(ranks)
        ranks = np.nan_to_num(ranks - np.nansum(ranks, axis=0) / known.sum(axis=0).clip(1))
        present = group_means(known * 1.0, self.numbers)
        means = group_means(ranks, self.numbers) / present.clip(1e-9)
        df = known.sum(axis=0) - (present > 0).sum(axis=0)
        within = np.square((ranks - means[self.numbers]) * known).sum(axis=0) / df.clip(1)
        total = np.square(ranks).sum(axis=0) / (known.sum(axis=0) - 1).clip(1)
        icc = float(np.clip(1 - within.sum() / max(total.sum(), 1e-12), 0, 1))
        return np.asarray(1 / (1 + (np.bincount(self.numbers)[self.numbers] - 1) * icc))

    def resamples(self, rng: np.random.Generator) -> Floats:
        """(resamples, n): how often each run is drawn, when whole units are."""
        draws = rng.multinomial(self.count, np.full(self.count, 1 / self.count), RESAMPLES)
        return np.asarray(draws[:, self.numbers], np.float64)


@dataclass(frozen=True)
class Evidence:
    """The tests of one set of profiles.

    Attributes
    ----------
    verdict
        "none" unless several groups decisively beat one. "clear" if they do, and every profile is
        stable and lies `CLEAR_GAP` from the next. Otherwise "weak".
    margins
        By how much the best division beat each kind of single group. None if none could be made.
    separation
        How far apart the profiles lie.
    stability
        Each profile's mean Jaccard similarity to its closest match in a resample.
    resampled
        What the bootstrap drew.
    """

    verdict: Verdict
    margins: Margins | None
    separation: Separation
    stability: Floats
    resampled: Resampled


@dataclass(frozen=True)
class Replicate:
    """The groups found in one resample, with the profile that most of each came from."""

    mixture: Mixture
    profile_of_group: Ints
    jaccard: Floats

    def renumbered(self, rank: Ints) -> "Replicate":
        """With profile i numbered `rank[i]`."""
        profiles = np.append(rank, STRAY)[self.profile_of_group]
        return replace(self, profile_of_group=profiles, jaccard=self.jaccard[np.argsort(rank)])


def replicate(
    mixture: Mixture, found: Ints, labels: Ints, drawn: Bools, parts: Ints | None = None
) -> Replicate:
    """Match the groups `found` in a resample with the profiles `labels`, over the runs `drawn`.

    `parts` counts each profile's components. One that has several is matched by all of its own.
    """
    shared = overlaps(labels[drawn], found[drawn], labels.max() + 1, len(mixture.weights))
    # A profile that the resample missed altogether scores 0: it rests on too few people.
    sizes, totals, shared = shared.sum(axis=1)[:-1, None], shared.sum(axis=0)[:-1], shared[:-1, :-1]
    jaccard = shared / np.maximum(sizes + totals - shared, 1)
    profile_of_group, best = jaccard.argmax(axis=0), jaccard.max(axis=1)
    if parts is not None and parts.max() > 1:
        profile_of_group = shared.argmax(axis=0)
        own = profile_of_group == np.arange(len(parts))[:, None]
        common = (shared * own).sum(axis=1)
        joined = common / np.maximum(sizes[:, 0] + own @ totals - common, 1)
        best = np.where(parts > 1, joined, best)
    return Replicate(mixture, np.append(profile_of_group, STRAY), best)


def judge(
    margins: Margins | None, apart: Separation, replicates: list[Replicate], units: Units
) -> Evidence:
    """The verdict on some groups. One group has no replicates, and no stability."""
    stability = np.mean([one.jaccard for one in replicates] or [np.full(1, np.nan)], axis=0)
    verdict: Verdict = "weak"
    if not (replicates and margins and margins.decisive):
        verdict = "none"
    elif apart.gaps.min() >= CLEAR_GAP and stability.min() >= STABLE:
        verdict = "clear"
    return Evidence(verdict, margins, apart, stability, units.name)


def firmness(
    points: Floats, labels: Ints, replicates: list[Replicate], *, jobs: int | None
) -> Floats:
    """For each point, the share of the replicates that place it in its profile, or as a stray."""
    if not replicates:
        return np.ones(len(points))
    asked = replicates[: max(_MOST_PLACINGS // len(points), _FEWEST_REFITS)]

    def agreement(rows: slice) -> Floats:
        placed = (one.profile_of_group[one.mixture.place(points[rows]).labels] for one in asked)
        return np.asarray(sum(found == labels[rows] for found in placed) / np.float64(len(asked)))

    blocks = [slice(row, row + _BLOCK) for row in range(0, len(points), _BLOCK)]
    return np.concatenate(parallel_map(agreement, blocks, jobs=jobs, label="Placing the runs"))


def overlaps(first: Ints, second: Ints, rows: int, columns: int) -> Ints:
    """How many points each group of `first` shares with each of `second`; strays come last."""
    cells = first % (rows + 1) * (columns + 1) + second % (columns + 1)
    return np.bincount(cells, minlength=(rows + 1) * (columns + 1)).reshape(rows + 1, columns + 1)
