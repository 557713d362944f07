"""Each operator's future runs, drawn from the posterior of a model of the class's learning.

Operators have levels and slopes about the class's, along a curve of practice that they share, and
their noise carries over from one run to the next. A few trials fix none of that well, and least of
all the curve's shape beyond them. So the joint posterior is worked out on a grid, and each draw of
the future takes its own point. docs/methods/learning.md has the formulas.
"""

from collections.abc import Iterator, Sequence
from itertools import product
from typing import NamedTuple

import numpy as np

from praxigram.stats.arrays import Bools, Floats, Ints, group_means
from praxigram.stats.design import Design, practice
from praxigram.stats.mixed import TINY
from praxigram.stats.noise import moderate_variances, rounding_variance
from praxigram.stats.operators import OperatorModel

HORIZON = 50
"""The most further runs that are forecast."""

FEWEST_RUNS = 3
"""Unless someone has this many, nothing shows how the runs scatter about a curve."""

# The prior gives each point of this grid one weight. The curves are power laws of practice, and
# exponential approaches whose time constants are these multiples of the trials seen. The spreads of
# levels and slopes are in standard deviations of the noise.
_POWERS = (1.0, 0.5, 0.0, -0.5, -1.0, -2.0)
_TIME_CONSTANTS = (0.125, 0.25, 0.5, 1.0)
_RHOS = (0.0, 0.3, 0.6, 0.8)
_SPREADS = np.array(
    list(product(np.geomspace(0.1, 50, 12), np.geomspace(0.1, 30, 10), (-0.9, -0.5, 0, 0.5, 0.9)))
).T
# The posterior of the grid comes from evenly spaced operators, which errs towards wide intervals.
_MOST_OPERATORS_ON_GRID = 150
_FEWEST_DF = 3
_LEAST_MARGIN = 0.001
# Nobody follows the class's curve exactly, which a long record would otherwise take for certain. So
# the change still to come is multiplied by a log-normal factor with the first standard deviation,
# and the level drifts by the second, in those of the noise, over as many trials as were seen. Both
# were set on the designs of the calibration benchmark.
_DOUBT_OF_CHANGE, _DRIFT = 0.5, 0.5
# Enough for the ends of a 95% interval. Past 2,000 operators there are fewer, to save time.
_MOST_DRAWS, _FEWEST_DRAWS, _MOST_PATHS, _PATHS_AT_ONCE = 1000, 200, 2_000_000, 50_000


class Limit(NamedTuple):
    """A requirement on a measure: its values, which of them meet it, and its limit.

    `sign` is 1 if the higher values meet it, and -1 if the lower do.
    """

    values: Floats
    met: Bools
    limit: float
    sign: int


def can_forecast(design: Design, limits: Sequence[Limit]) -> bool:
    """Whether the runs can show a curve and the scatter about it.

    A measure that has always failed with one value shows nothing of how near a pass is.
    """
    spare = len(design.task) - 2 - design.task_df
    stuck = any(np.ptp(one.values) == 0 and not one.met[0] for one in limits)
    return bool(design.runs.max() >= FEWEST_RUNS and spare >= _FEWEST_DF and not stuck)


def runs_to_meet(
    design: Design, limits: Sequence[Limit], *, streaks: Ints, last: int, seed: int
) -> Iterator[tuple[Ints, Floats]]:
    """Draw how many more runs it takes until `last` in a row meet all the limits.

    Parameters
    ----------
    design
        Its trials count each operator's runs from 1.
    streaks
        By operator: how many of their latest runs have met the limits. Those with `last` or more
        get no forecast.

    Yields
    ------
    Some operators, and their draws (operators, draws). Past the `HORIZON`, a draw is infinite.
    """
    rng, wanted = np.random.default_rng(seed), np.flatnonzero(streaks < last)
    draws = int(np.clip(_MOST_PATHS // max(len(wanted), 1), _FEWEST_DRAWS, _MOST_DRAWS))
    measures: dict[bytes, list[Limit]] = {}
    for limit in limits:
        measures.setdefault(limit.values.tobytes(), []).append(limit)
    curves = [_Curves(design, own, draws, rng) for own in measures.values() if len(wanted)]
    tasks = _TaskOrder(design)
    for start in range(0, len(wanted), _PATHS_AT_ONCE // draws):
        who = wanted[start : start + _PATHS_AT_ONCE // draws]
        shape = (len(who), draws)
        futures = [_Future(one, who, rng) for one in curves]
        streak, needed = np.broadcast_to(streaks[who, None], shape), np.full(shape, np.inf)
        task = np.broadcast_to(design.task[design.last[who], None], shape)
        for step in range(1, HORIZON + 1):
            task = tasks.after(task, rng)
            # One past run lends its luck to all the measures, which keeps their correlation.
            donor = rng.integers(len(design.task), size=shape)
            met = np.all([one.next_meets(task, donor, rng) for one in futures], axis=0)
            streak = (streak + 1) * met
            needed[(streak >= last) & (needed > step)] = step
        yield who, needed


class _TaskOrder:
    """The tasks go on as they have: each is followed by one that has followed it."""

    def __init__(self, design: Design) -> None:
        rows = np.flatnonzero(np.diff(design.operator) == 0)
        before = design.task[rows]
        self._next = design.task[rows + 1][np.argsort(before, kind="stable")]
        counts = np.bincount(before, minlength=len(design.tasks))
        self._first = np.where(counts, np.cumsum(counts) - counts, 0)
        self._counts = np.where(counts, counts, len(rows))

    def after(self, task: Ints, rng: np.random.Generator) -> Ints:
        if len(self._counts) == 1:
            return task
        return np.asarray(self._next[self._first[task] + rng.integers(self._counts[task])])


class _Conditional(NamedTuple):
    """The covariance of a level and a slope, over the noise's variance."""

    c00: Floats
    c01: Floats
    c11: Floats
    log_det: Floats

    @classmethod
    def given(cls, sums: Floats, spreads: Floats) -> "_Conditional":
        """From the operator's products n, x and xx, and the class's spreads and correlation."""
        (n, x, xx), (level, slope, correlation) = sums[:3], spreads
        det = (level * slope) ** 2 * (1 - correlation**2)
        p00, p01, p11 = (
            n + slope**2 / det,
            x - correlation * level * slope / det,
            xx + level**2 / det,
        )
        joint = p00 * p11 - p01**2
        return cls(p11 / joint, -p01 / joint, p00 / joint, np.log(joint * det))

    def times(self, first: Floats, second: Floats) -> tuple[Floats, Floats]:
        return self.c00 * first + self.c01 * second, self.c01 * first + self.c11 * second

    def draw(self, rng: np.random.Generator) -> tuple[Floats, Floats]:
        first, second = rng.standard_normal((2, *self.c00.shape))
        along = self.c01 / np.sqrt(self.c00)
        rest = np.sqrt(np.maximum(self.c11 - along**2, 0))
        return np.sqrt(self.c00) * first, along * first + rest * second


class _Curves:
    """Draws of the class's part of the model of one measure."""

    def __init__(
        self, design: Design, limits: Sequence[Limit], draws: int, rng: np.random.Generator
    ) -> None:
        values, cuts = _on_best_scale(limits, design)
        model = OperatorModel(values, design)
        self.design, self.y = design, (model.adjusted - model.centre) / model.unit
        self.task_effects = model.task_effects / model.unit
        self.cuts = [
            (one.sign, (cut - model.centre) / model.unit)
            for one, cut in zip(limits, cuts, strict=True)
        ]
        distinct = np.unique(model.y)
        self.step = float(np.ptp(distinct)) if len(distinct) == 2 else 0.0
        self.elapsed = design.elapsed.round().astype(np.int64)
        self.shapes = _shapes(self.elapsed)
        self._least = max(rounding_variance(model.y), TINY)

        series = list(product(range(len(self.shapes)), _RHOS))
        self.sums = np.array([self._products(curve, rho) for curve, rho in series])
        every = -(-len(design.runs) // _MOST_OPERATORS_ON_GRID)
        sample = np.argsort(-design.runs, kind="stable")[::every]
        df = design.runs[sample].sum() - 2
        logs, squares, *line = np.stack(
            [self._on_grid(sums[:, sample], df) for sums in self.sums], axis=1
        )
        rhos = np.array([rho for _, rho in series])
        logs -= (design.runs[sample] - 1).sum() * np.log1p(-(rhos[:, None] ** 2)) / 2
        density = np.exp(logs - logs.max()).ravel()
        points = rng.choice(len(density), draws, p=density / density.sum())
        self.series, spread = np.unravel_index(points, logs.shape)
        self.curve, self.rho = self.series // len(_RHOS), rhos[self.series]
        self.spreads = _SPREADS[:, spread]
        # The tasks' effects were fitted to the same runs.
        df = max(df - design.task_df * len(sample) / len(design.runs), 1)
        self.sd = np.sqrt(squares.ravel()[points] / rng.chisquare(df, draws))
        level, slope, *covariance = (part.ravel()[points] for part in line)
        errors = _Conditional._make(covariance).draw(rng)
        self.level, self.slope = level + self.sd * errors[0], slope + self.sd * errors[1]
        self._describe_noise()

    def own_lines(
        self, who: Ints, draws: slice = slice(None)
    ) -> tuple[Floats, Floats, _Conditional]:
        """These operators' expected levels and slopes, (operators, draws), and their covariance."""
        sums = self.sums[:, :, who].transpose(1, 2, 0)[:, :, self.series[draws]]
        n, x, xx, y, xy, _ = sums
        given, level, slope = (
            _Conditional.given(sums, self.spreads[:, draws]),
            self.level[draws],
            self.slope[draws],
        )
        own = given.times(y - n * level - x * slope, xy - x * level - xx * slope)
        return level + own[0], slope + own[1], given

    def _products(self, curve: int, rho: float) -> Floats:
        """Each operator's n, x, xx, y, xy and yy, after the autoregression is whitened."""
        columns = np.array([np.ones(len(self.y)), self.shapes[curve, self.elapsed], self.y])
        one, x, y = self._whitened(columns, rho)
        pairs = (one * one, one * x, x * x, one * y, x * y, y * y)
        return np.add.reduceat(np.array(pairs), self.design.first, axis=1)

    def _whitened(self, columns: Floats, rho: float) -> Floats:
        white = (columns - rho * np.roll(columns, 1, axis=-1)) / np.sqrt(1 - rho**2)
        white[..., self.design.first] = columns[..., self.design.first]
        return np.asarray(white)

    def _on_grid(self, sums: Floats, df: int) -> Floats:
        """At each of the spreads: the restricted log likelihood, and the class's line.

        The rows are that, the residual sum of squares, the level, the slope and their covariance.
        """
        n, x, xx, y, xy, yy = sums = sums[:, :, None]
        given = _Conditional.given(sums, _SPREADS)
        of_one, of_x, of_y = given.times(n, x), given.times(x, xx), given.times(y, xy)
        i00, i01, i11, r0, r1, total = (
            (whole - first * by[0] - second * by[1]).sum(axis=0)
            for whole, first, second, by in (
                (n, n, x, of_one),
                (x, n, x, of_x),
                (xx, x, xx, of_x),
                (y, n, x, of_y),
                (xy, x, xx, of_y),
                (yy, y, xy, of_y),
            )
        )
        det = np.maximum(i00 * i11 - i01**2, TINY**2)
        line = _Conditional(i11 / det, -i01 / det, i00 / det, np.log(det))
        level, slope = line.times(r0, r1)
        squares = np.maximum(total - level * r0 - slope * r1, df * self._least)
        logs = -(given.log_det.sum(axis=0) + line.log_det + df * np.log(squares)) / 2
        return np.array([logs, squares, level, slope, *line])

    def _describe_noise(self) -> None:
        """The shape of the noise and each operator's own spread, from one draw's residuals."""
        design, everyone = self.design, np.arange(len(self.design.runs))
        level, slope = (one[design.operator, 0] for one in self.own_lines(everyone, slice(1))[:2])
        residuals = self.y - level - slope * self.shapes[self.curve[0], self.elapsed]
        white = self._whitened(residuals, self.rho[0])
        # Levels and slopes that are drawn towards the class's use up about one run of each.
        squares, df = design.total(white**2), design.runs.astype(np.float64) - 1
        own, own_df, pooled = moderate_variances(squares * (df > 0), df, np.zeros_like(everyone))
        known = pooled > TINY**2
        self.relative_sd = np.sqrt(np.where(known, own, 1) / np.where(known, pooled, 1))
        self.own_df = np.where(known, own_df, 1).clip(_FEWEST_DF)
        white /= self.relative_sd[design.operator]
        white = (white - white.mean()) / max(white.std(), TINY)
        # Smoothed by a normal kernel of Silverman's width, since a few runs show no tails.
        width = 1.06 * len(white) ** -0.2
        self.luck, self.blur = white / np.hypot(1, width), width / np.hypot(1, width)


class _Future:
    """Some operators' next runs in one measure, (operators, draws), one run at a time."""

    def __init__(self, curves: _Curves, who: Ints, rng: np.random.Generator) -> None:
        level, slope, given = curves.own_lines(who)
        df = np.broadcast_to(curves.own_df[who, None], level.shape)
        self._sd = curves.sd * curves.relative_sd[who, None] * np.sqrt(df / rng.chisquare(df))
        errors, latest = given.draw(rng), curves.design.last[who, None]
        self._curves, self._elapsed = curves, curves.elapsed[latest]
        self._level, self._slope = level + self._sd * errors[0], slope + self._sd * errors[1]
        self._noise = curves.y[latest] - self._expected()
        now = self._expected()
        self._slope = self._slope * rng.lognormal(0, _DOUBT_OF_CHANGE, level.shape)
        self._level += now - self._expected()
        self._drift = _DRIFT * self._sd / np.sqrt(curves.elapsed.max() + 1)

    def next_meets(self, task: Ints, donor: Ints, rng: np.random.Generator) -> Bools:
        curves, self._elapsed = self._curves, self._elapsed + 1
        drift, blur = rng.standard_normal((2, *donor.shape), np.float32)
        self._level += self._drift * drift
        self._noise *= curves.rho
        values = self._expected() + curves.task_effects[task]
        if curves.step:
            # Of two values, the higher then comes with the chance that the expected value implies.
            values += curves.step * (rng.random(donor.shape) - 0.5)
        else:
            luck = curves.luck[donor] + curves.blur * blur
            self._noise += np.sqrt(1 - curves.rho**2) * self._sd * luck
        values += self._noise
        return np.asarray(np.all([sign * (values - cut) > 0 for sign, cut in curves.cuts], axis=0))

    def _expected(self) -> Floats:
        curves = self._curves
        return np.asarray(self._level + self._slope * curves.shapes[curves.curve, self._elapsed])


def _shapes(elapsed: Ints) -> Floats:
    """(curves, trials up to the horizon), each with mean 0 and variance 1 over the runs seen."""
    trials = np.arange(elapsed.max() + HORIZON + 1.0)
    approaches = (-np.expm1(-trials / elapsed.max() / constant) for constant in _TIME_CONSTANTS)
    shapes = np.array([*(practice(trials, power) for power in _POWERS), *approaches])
    seen = shapes[:, elapsed]
    return np.asarray((shapes - seen.mean(axis=1)[:, None]) / seen.std(axis=1)[:, None])


def _on_best_scale(limits: Sequence[Limit], design: Design) -> tuple[Floats, Floats]:
    """A measure and the cuts between meeting and failing, on the scale that fits the runs best.

    Times scatter less as they shrink, and shares as they near their ends. So logarithms and logits
    are tried too, by Box and Cox's likelihood.
    """
    values, count = limits[0].values, len(limits[0].values)
    both = np.append(values, [_cut(one) for one in limits])
    scales = [(both, np.ones(count))]
    if both.min() > 0:
        scales.append((np.log(both), 1 / values))
    if both.min() >= 0 and both.max() <= 100:
        share = both / (1 if both.max() <= 1 else 100)
        # Half a step keeps the ends finite, as in the empirical logit.
        margin = max(np.sqrt(3 * rounding_variance(share[:count])), _LEAST_MARGIN)
        below, above = share + margin, 1 - share + margin
        per_unit = share.max() / max(both.max(), TINY)
        scales.append((np.log(below / above), (per_unit / below + per_unit / above)[:count]))

    def misfit(scale: tuple[Floats, Floats]) -> float:
        y = scale[0][:count][design.order] / np.exp(np.log(scale[1] + TINY**2).mean())
        left = design.residualize(y - group_means(y, design.occasion)[design.occasion])
        return float(left @ left)

    best = min(scales, key=misfit)[0] if len(np.unique(values)) > 2 else both
    return best[:count], best[count:]


def _cut(limit: Limit) -> float:
    """Half-way between the values that meet a limit and those that fail, if they come in steps."""
    signed, at = limit.sign * limit.values, limit.sign * limit.limit
    step = np.sqrt(12 * rounding_variance(signed))
    sides = (
        signed[~limit.met].max(initial=-np.inf) + step / 2,
        signed[limit.met].min(initial=np.inf) - step / 2,
    )
    # Where no value comes within a step of the limit, that stays where it is.
    return float(limit.sign * next((cut for cut in sides if abs(cut - at) < step), at))
