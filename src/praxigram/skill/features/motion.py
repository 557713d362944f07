"""A hand's velocity, clear of sampling rate, noise and gaps, and the measures of its motion."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import scipy
from numpy.lib.stride_tricks import sliding_window_view

from praxigram.skill.features.loops import LAG
from praxigram.skill.features.tracks import Track
from praxigram.stats.arrays import Bools, Floats, lengths, ratio

TREMOR_BAND = (3.5, 12.5)
"""In Hz: the usual 4 to 12 Hz of tremor, with half a band's width on either side."""
SLOWEST_FOR_TREMOR = 24.0
"""Samples a second: twice the fastest tremor. Smoothness and the noise floor need half as many."""

# Samples a second: that at which every hand is measured, and the most that is read.
_RATE, _FASTEST = 100.0, 250.0
# In Hz. No hand moves faster than its tremor, so the filter closes between these.
_CUTOFF = (13.0, 17.0)
# A band of 1 Hz holds motion if it has this many times the power of the noise.
_ABOVE_NOISE = 2.5
_FEWEST_FOR_NOISE = 32
# A gap is shortened to this many seconds for filtering, so that its length costs no memory.
_FILTERED_GAP = 0.25
# A gap of over so many seconds is a pause if the hand covers under this share of its usual way.
_SHORTEST_PAUSE, _PAUSED = 0.5, 0.05
# A hand is idle below this share of its fast speed, which is the 95th percentile.
_IDLE = 0.1
# Seconds of speed in each spectrum of SPARC, and its highest frequency: speed, having no sign,
# can oscillate at twice the frequency of a tremor.
_WINDOW, _HIGHEST = 2.0, 25.0
_WINDOWS_AT_ONCE = 256


@dataclass(frozen=True)
class Motion:
    """One hand in one run. Lengths are in the recording's own unit.

    Attributes
    ----------
    time, velocity, seen
        Even samples but for the gaps: shapes (n,), (axes, n) and (n,). Unseen ones are in a gap.
    step, rate
        The seconds between those samples, and the samples a second that were recorded.
    tremor
        The root mean square displacement in `TREMOR_BAND`, or NaN if the rate is too low.
    """

    track: Track
    time: Floats
    velocity: Floats
    seen: Bools
    step: float
    rate: float
    tremor: float

    @cached_property
    def speed(self) -> Floats:
        """Of each sample."""
        return lengths(self.velocity.T)

    @cached_property
    def active(self) -> Floats:
        """The seconds so far at each sample of the track, without the pauses."""
        gaps, usual = np.diff(self.track.time), self.speed[self.seen].mean()
        still = lengths(np.diff(self.track.points).T) < _PAUSED * usual * gaps
        paused = still & (gaps > max(_SHORTEST_PAUSE, self.track.longest_step))
        paused |= np.diff(np.searchsorted(self.track.resumed, self.track.time, "right")) > 0
        return np.append(0, np.cumsum(gaps * ~paused))

    @cached_property
    def strokes(self) -> tuple[Floats, Floats, Floats]:
        """For each wholly seen stretch of `LAG` seconds: its middle, net speed and mean speed."""
        width = max(round(LAG / self.step), 2)
        whole = self._whole(width)
        net = lengths(_moving_mean(self.velocity, width).T)
        middle = self.time[width // 2 :][: len(whole)]
        return middle[whole], net[whole], _moving_mean(self.speed, width)[whole]

    def _whole(self, width: int) -> Bools:
        """Whether the stretch of so many samples from each one on has no gap."""
        return np.asarray(_moving_mean(self.seen.astype(np.float64), width) == 1)

    def in_spans(self, spans: Floats) -> dict[str, Floats]:
        """Speed, path and smoothness in spans of shape (2, n): in space, along x and along y."""
        sizes = np.vstack([self.speed, np.abs(self.velocity[:2])])[:, self.seen]
        sums = _sums(self.time[self.seen], np.vstack([sizes, np.ones(sizes.shape[1])]), spans)
        speed = ratio(sums[:3], sums[3] * (sums[3] * self.step >= LAG))
        first, last = np.interp(spans, self.track.time, self.active)
        middle, net, mean = self.strokes
        straight = ratio(*_sums(middle, np.array([net, mean]), spans)).clip(0, 1)
        return {
            "speed": speed,
            "path": speed * (last - first),
            "smoothness": np.where(np.isnan(speed), np.nan, straight),
        }

    def whole(self) -> dict[str, float]:
        """The measures of the whole run. NaN is what the recording cannot support."""
        found = self.in_spans(np.array([[-np.inf], [np.inf]]))
        net = self.strokes[1]
        idle = float(np.mean(net <= _IDLE * np.quantile(net, 0.95))) if len(net) else np.nan
        return {name: float(values[0, 0]) for name, values in found.items()} | {
            "idle_time": idle * self.active[-1],
            "idle_share": idle,
            "sparc": self._sparc(),
            "tremor": self.tremor,
        }

    def _sparc(self) -> float:
        """The mean over wholly seen windows, each weighted by the way that the hand covers in it.

        Over a whole run, the arc would grow with the run's length.
        """
        width = round(_WINDOW / self.step)
        if self.rate < SLOWEST_FOR_TREMOR / 2 or len(self.time) < width:
            return np.nan
        starts = np.flatnonzero(self._whole(width))[:: width // 2]
        windows, taper = sliding_window_view(self.speed, width), np.hanning(width)
        total = weight = 0.0
        for first in range(0, len(starts), _WINDOWS_AT_ONCE):
            speeds = windows[starts[first : first + _WINDOWS_AT_ONCE]] * taper
            speeds = speeds[speeds.any(axis=1)]
            ways = speeds.sum(axis=1)
            total += ways @ spectral_arc_length(speeds, 1 / self.step, highest=_HIGHEST, padding=3)
            weight += ways.sum()
        return total / weight if weight else np.nan


def motion_of(track: Track) -> Motion | None:
    """Differentiate and filter a hand's track, or give None if it has too few samples.

    Time grows as n log n with the samples.

    >>> time = np.arange(101) / 50
    >>> round(motion_of(Track(time, np.array([3 * time, 4 * time]))).whole()["path"], 6)
    10.0
    """
    from scipy.interpolate import Akima1DInterpolator

    gaps = np.diff(track.time)
    if len(gaps) < 2:
        return None
    median = np.quantile(gaps, 0.5, method="lower")
    step = max(float(gaps[np.abs(gaps - median) < median / 2].mean()), 1 / _FASTEST)
    # A gap becomes a whole number of steps, so that the samples after it lie on the grid again.
    steps = np.minimum(np.rint(gaps / step), max(round(_FILTERED_GAP / step), 3))
    short = np.where(gaps > 1.5 * step, steps * step, gaps)
    clock = np.append(0, short.cumsum())
    moves = np.diff(track.points) * (short / gaps)
    samples = max(round(clock[-1] / step), 1)
    grid = np.linspace(0, clock[-1], samples + 1)
    places = Akima1DInterpolator(clock, _totals(moves), axis=1, method="makima")(grid)
    step = clock[-1] / samples

    count = max(min(round(clock[-1] * _RATE), 9 * samples), 1)
    middles = (np.arange(count) + 0.5) * clock[-1] / count
    seen = (gaps <= track.longest_step)[np.searchsorted(clock, middles) - 1]
    if not seen.any():
        return None
    cosines, tremor = _filtered(scipy.fft.dct(np.diff(places) / step, norm="forward"), step)
    return Motion(
        track,
        np.interp(middles, clock, track.time),
        scipy.fft.idct(cosines, n=count, norm="forward"),
        seen,
        step=clock[-1] / count,
        rate=1 / step,
        tremor=tremor / np.sqrt(seen.mean()),
    )


def _filtered(cosines: Floats, step: float) -> tuple[Floats, float]:
    """Subtract the noise's power from a velocity's cosine transform, and give its tremor.

    A tracker's noise is taken to be white in position, at the median power of the top quarter of
    the spectrum. So noise goes at every frequency, and a tremor that stands above it stays.
    """
    samples, rate = cosines.shape[1], round(1 / step, 1)
    frequency = (np.arange(samples) / (2 * samples * step)).round(6)
    # What taking differences does to a wave of each frequency.
    response = 2 * np.sin(np.pi * frequency * step) / step
    power = ratio(2 * (cosines**2).sum(axis=0), response**2, 0)
    gain = ((_CUTOFF[1] - frequency) / (_CUTOFF[1] - _CUTOFF[0])).clip(0, 1)
    if rate >= SLOWEST_FOR_TREMOR / 2 and samples >= _FEWEST_FOR_NOISE:
        band = np.unique(np.rint(frequency), return_inverse=True)[1]
        level = np.bincount(band, power) / np.bincount(band)
        noise = np.median(level[-max(len(level) // 4, 3) :])
        kept = np.sqrt((1 - ratio(np.array(noise), level, 0)) * (level >= _ABOVE_NOISE * noise))
        gain *= np.where(band == 0, 1, kept[band])
    shaking = (frequency >= TREMOR_BAND[0]) & (frequency <= TREMOR_BAND[1])
    tremor = float(np.sqrt(power[shaking] @ gain[shaking] ** 2))
    measurable = rate >= SLOWEST_FOR_TREMOR and samples >= _FEWEST_FOR_NOISE
    return cosines * gain / np.sinc(frequency * step), tremor if measurable else np.nan


def spectral_arc_length(
    speeds: Floats, rate: float, *, highest: float, padding: int = 4, threshold: float = 0.05
) -> Floats:
    """SPARC of each row of speeds. It is negative, and nearer 0 for a smoother movement.

    Parameters
    ----------
    highest, threshold
        The arc ends at the last frequency, up to `highest` Hz, with this share of the peak.
    padding
        The spectrum is 2 to this power times as fine as the samples alone would make it.

    References
    ----------
    Balasubramanian, Melendez-Calderon, Roby-Brami and Burdet (2015), On the analysis of movement
    smoothness, Journal of NeuroEngineering and Rehabilitation 12:112.
    """
    size = 2 ** (int(np.ceil(np.log2(speeds.shape[1]))) + padding)
    spectra = np.abs(scipy.fft.rfft(speeds, size)[:, : int(highest * size / rate) + 1])
    spectra /= spectra.max(axis=1, keepdims=True)
    last = spectra.shape[1] - 1 - np.argmax(spectra[:, ::-1] >= threshold, axis=1)[:, None]
    arcs = np.hypot(1 / np.maximum(last, 1), np.diff(spectra))
    return np.asarray(-(arcs * (np.arange(arcs.shape[1]) < last)).sum(axis=1))


def coordination(left: Motion, right: Motion) -> float:
    """Pearson's r between the two hands' speeds while both are seen, or NaN if one is constant."""
    time = left.time[left.seen]
    match = Track(right.time[right.seen], right.velocity).near(time, right.step)
    speeds = np.array([left.speed[left.seen], right.speed[right.seen][match]])[:, match >= 0]
    if speeds.shape[1] * left.step < _WINDOW or (speeds.std(1) <= 1e-6 * speeds.mean(1)).any():
        return np.nan
    return float(np.corrcoef(speeds)[0, 1])


def _totals(values: Floats) -> Floats:
    """The sums before each place along the last axis, and after the last."""
    totals = np.zeros((*values.shape[:-1], values.shape[-1] + 1))
    np.cumsum(values, axis=-1, out=totals[..., 1:])
    return totals


def _moving_mean(values: Floats, width: int) -> Floats:
    totals = _totals(values)
    return np.asarray(totals[..., width:] - totals[..., :-width]) / width


def _sums(time: Floats, values: Floats, spans: Floats) -> Floats:
    """Of each row of values within each span, or 0 where an end is unknown."""
    first, stop = Track(time, values).windows(spans)
    totals = _totals(values)
    return np.asarray(totals[:, stop] - totals[:, first])
