"""Who leads, by delayed directional correlation (Nagy et al. 2010, Nature 464:890).

Each individual is set against the mean heading of the other members. That gives the mean of its
pairwise curves, at a cost that is linear in the individuals.
"""

from dataclasses import dataclass

import numpy as np

from praxigram.numerics.arrays import Bools, Floats, Ints
from praxigram.numerics.kernels import linear_kernel
from praxigram.shapes.collective.kinematics import Movement, Order
from praxigram.shapes.tracking.trajectory import Placed
from praxigram.stats.inference import Estimate

FEWEST_CLUSTERS = 6
"""With fewer blocks of time or runs, there is no test."""

# Delays are sought up to 5 s, within these numbers of ticks, and up to a quarter of the run.
_LONGEST_SECONDS, _FEWEST_LAGS, _MOST_LAGS = 5.0, 30, 200
# The blocks of a run, and the least ticks in one. They were set on the calibration benchmark.
_BLOCKS, _SHORTEST_BLOCK = 16, 10
# Past this many products in a run, the moments are thinned. It takes about half a second.
_MOST_PRODUCTS = 100_000_000
# These keep rounding error from passing for an asymmetry, however steady it is.
_LEAST_SCALE = _LEAST_ERROR = 1e-4


@dataclass(frozen=True)
class Leads:
    """The evidence on each of n individuals in one run.

    Attributes
    ----------
    delay, correlation
        (n,): where its curve peaks, and how high. The delay is positive if the others follow.
    sums, pairs
        (n, blocks): its summed asymmetry, C(τ) − C(−τ), and the pairs of moments in that sum.
        Each block is scaled by everyone's mean absolute asymmetry, so that no turn outweighs
        the rest.
    """

    delay: Floats
    correlation: Floats
    sums: Floats
    pairs: Floats


def find_leads(
    placed: Placed,
    movement: Movement,
    order: Order,
    *,
    row: Ints,
    kept: Bools,
    interval: float,
    seconds: bool,
    member: bool,
) -> Leads:
    """Correlate each individual's heading with that of the other members, earlier and later.

    `row` numbers the individual of each place from 0. `kept` marks the ticks to use, which are
    `interval` apart. A `member` is part of `order`, and a driver is not.
    """
    count, frames = int(row.max()) + 1, int(kept.sum())
    reach = np.clip(round(_LONGEST_SECONDS / interval) * seconds, _FEWEST_LAGS, _MOST_LAGS)
    lags = max(min(int(reach), frames // 4), 1)
    blocks = int(np.clip(frames // _SHORTEST_BLOCK, 1, _BLOCKS))
    block = np.where(kept, (np.cumsum(kept) - 1) * blocks // frames, -1)
    tested = int(np.clip(frames // blocks // 2, 1, lags))
    stride = -(-len(row) * lags // _MOST_PRODUCTS)
    curves, evidence = np.zeros((count, lags + 1, 3)), np.zeros((count, blocks, 3))
    tracks = placed.spans, placed.slots, row, movement.speed, movement.heading
    others, scratch = (order.headings, order.moving), np.empty((len(kept), 7))
    _correlate(*tracks, *others, block, int(member), tested, stride, scratch, curves, evidence)
    later, earlier, pairs = curves.transpose(2, 0, 1)
    # A lag that few pairs of moments span would peak by chance.
    pairs = np.where((pairs > 0) & (pairs >= pairs[:, :1] / 2), pairs, np.nan)
    # The lags alternate outwards from 0, so that a flat curve peaks at 0.
    heights = np.stack([later / pairs, earlier / pairs], axis=-1).reshape(count, -1)
    peak = np.nan_to_num(heights, nan=-2).round(9).argmax(axis=1)
    correlation = heights[np.arange(count), peak]
    delay = np.where(np.isnan(correlation), np.nan, peak // 2 * (1 - 2 * (peak % 2)) * interval)
    sums, pairs, sizes = evidence.transpose(2, 0, 1)
    # One scale for everyone in a block keeps the asymmetries adding up to 0, so favours nobody.
    scale = sizes.sum(axis=0) / np.maximum(pairs.sum(axis=0), 1)
    return Leads(delay.round(9), correlation, sums / (scale + _LEAST_SCALE), pairs)


def asymmetry(sums: Floats, pairs: Floats, owner: Ints, *, serial: bool) -> Estimate:
    """Each individual's mean asymmetry, with an error from how its clusters differ.

    Each cluster has a sum, a number of pairs and an `owner`, whose clusters lie together. `serial`
    ones follow each other in time, and the error then allows for their autocorrelation.
    """
    count = int(owner.max(initial=-1)) + 1

    def total(values: Floats) -> Floats:
        return np.bincount(owner, values, count).astype(float)

    with np.errstate(divide="ignore", invalid="ignore"):
        weight = pairs / total(pairs)[owner]
        mean = total(sums) / total(pairs)
        residuals = weight * np.where(pairs > 0, sums / pairs - mean[owner], 0)
        variance = total(residuals**2 / (1 - weight))
        clusters = 1 / total(weight**2)
        enough = total(np.sign(pairs)) >= FEWEST_CLUSTERS
        if serial:
            neighbours = residuals * np.roll(residuals, 1) * (owner == np.roll(owner, 1))
            # Its estimate r is too low by about (1 + 3r) / n. A further 1 / n allows for its error,
            # without which slowly turning flocks failed the calibration benchmark.
            memory = np.nan_to_num(total(neighbours) / total(residuals**2))
            memory = np.nan_to_num(memory + (2 + 3 * memory) / clusters)
            inflation = (1 + memory.clip(0, 0.9)) / (1 - memory.clip(0, 0.9))
            variance, clusters = variance * inflation, clusters / inflation
    error = np.maximum(np.sqrt(variance), _LEAST_ERROR)
    return Estimate.of(mean, error, np.maximum(clusters - 1, 1)).untested(~enough)


@linear_kernel
def _correlate(
    spans: Ints,
    slots: Ints,
    row: Ints,
    speed: Floats,
    heading: Floats,
    headings: Floats,
    moving: Ints,
    block: Ints,
    member: int,
    tested: int,
    stride: int,
    scratch: Floats,
    curves: Floats,
    evidence: Floats,
) -> None:
    """A row of `scratch` has an individual's heading, the others', and 1 if both are known."""
    start = 0
    for piece in range(len(spans)):
        first, length = spans[piece, 0], spans[piece, 1] - spans[piece, 0]
        for age in range(length):
            slot, tick = slots[start + age], first + age
            others = moving[tick] - member
            known = speed[slot] > 0 and others > 0 and block[tick] >= 0
            for axis in range(3):
                own = heading[slot, axis]
                scratch[age, axis] = own if known else 0.0
                scratch[age, 3 + axis] = (
                    (headings[tick, axis] - member * own) / others if known else 0.0
                )
            scratch[age, 6] = 1.0 if known else 0.0
        for age in range(0, length, stride):
            if not scratch[age, 6]:
                continue
            who, lead, pairs = row[slots[start + age]], 0.0, 0.0
            for lag in range(min(curves.shape[1], length - age)):
                later = earlier = 0.0
                for axis in range(3):
                    later += scratch[age, axis] * scratch[age + lag, 3 + axis]
                    earlier += scratch[age + lag, axis] * scratch[age, 3 + axis]
                curves[who, lag, 0] += later
                curves[who, lag, 1] += earlier
                curves[who, lag, 2] += scratch[age + lag, 6]
                if 0 < lag <= tested:
                    lead, pairs = lead + (later - earlier), pairs + scratch[age + lag, 6]
            evidence[who, block[first + age], 0] += lead
            evidence[who, block[first + age], 1] += pairs
            evidence[who, block[first + age], 2] += abs(lead)
        start += length
