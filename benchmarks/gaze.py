"""The gaze detector's agreement with expert coders, its speed, and the steadiness of the measures.

    python -m benchmarks.gaze DATA [agreement] [speed] [scale] [steadiness]

DATA is the folder of reference data. `agreement` and `speed` include REMoDNaV and pymovements
where they are installed. Times are the processor's, and the best of several tries.
"""

import itertools
import logging
import sys
import warnings
from collections.abc import Callable
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl
from polars import col

import praxigram
from benchmarks.timing import best
from praxigram.gaze.detection import BLINK, FIXATION, PURSUIT, SACCADE, PursuitRule, detect_events

CODES = {"fixation": (FIXATION, 1), "saccade": (SACCADE, 2), "pursuit": (PURSUIT, 4)}
CODES["blink"] = (BLINK, 5)
CHOICES = ((0.5, 1.0, 1.5), (1.0, 1.25, 1.5), (0.0, 2.0, 3.0), (0.5, 1.0, 2.0), (0.02, 0.04))
GRID = [PursuitRule(*values) for values in itertools.product(*CHOICES)]
PIXEL = 0.030923


class Trial(NamedTuple):
    """One recording of Lund 2013, in degrees, with both coders' labels."""

    person: str
    time: np.ndarray
    x: np.ndarray
    y: np.ndarray
    mn: np.ndarray
    ra: np.ndarray


def lund_signals(data: Path) -> pl.DataFrame:
    return pl.read_csv(data / "gaze/lund2013/signals.csv.gz", infer_schema_length=None)


def lund_trials(data: Path) -> list[Trial]:
    columns = ("time", col("gaze_x", "gaze_y") * PIXEL, "label_mn", "label_ra")
    return [
        Trial(run[:4], *(one.to_numpy(writable=True) for one in rows.select(*columns)))
        for (run,), rows in lund_signals(data).group_by("run", maintain_order=True)
    ]


def ours(trial: Trial, every: int = 1, **options) -> np.ndarray:
    """Each sample's kind of event, or -1."""
    seen = np.flatnonzero(~np.isnan(trial.x[::every])) * every
    events = detect_events(trial.time[seen], trial.x[seen], trial.y[seen], **options)
    return labelled(trial.time, events.kind, events.start, events.end)


def labelled(times, kinds, starts, ends) -> np.ndarray:
    labels = np.full(len(times), -1)
    for kind, first, stop in zip(kinds, *np.searchsorted(times, (starts, ends)), strict=True):
        labels[first:stop] = kind
    return labels


def kappa(found: np.ndarray, coded: np.ndarray) -> float:
    chance = found.mean() * coded.mean() + (1 - found.mean()) * (1 - coded.mean())
    return float(((found == coded).mean() - chance) / (1 - chance))


def kappas(labels: list[np.ndarray], trials: list[Trial]) -> dict[str, float]:
    """Cohen's kappa per sample against coder MN, pooled over the trials."""
    found, coded = np.concatenate(labels), np.concatenate([trial.mn for trial in trials])
    return {name: kappa(found == kind, coded == code) for name, (kind, code) in CODES.items()}


def by_average(scores: np.ndarray) -> int:
    """The rule in which each threshold has the value that does best over the rest of the grid."""
    grid = scores.reshape([len(values) for values in CHOICES])
    axes = set(range(grid.ndim))
    best = [grid.mean(axis=tuple(axes - {axis})).argmax() for axis in sorted(axes)]
    return int(np.ravel_multi_index(best, grid.shape))


def cross_validated(trials: list[Trial], choose: Callable[[np.ndarray], int]) -> list[np.ndarray]:
    """Each person's labels, by a rule of pursuit that is chosen on all the other people."""
    tried = [[ours(trial, pursuit=rule) for trial in trials] for rule in GRID]
    who = np.concatenate([np.full(len(trial.time), trial.person) for trial in trials])
    fixations = [np.concatenate(labels) == FIXATION for labels in tried]
    coded = np.concatenate([trial.mn for trial in trials]) == 1
    best = {}
    for person in {trial.person for trial in trials}:
        others = who != person
        best[person] = choose(np.array([kappa(own[others], coded[others]) for own in fixations]))
    return [tried[best[trial.person]][at] for at, trial in enumerate(trials)]


def remodnav_events(trial: Trial) -> list[dict]:
    import remodnav.clf
    from scipy.signal import savgol_filter

    # Its smoothing raises on a recording that has a gap at an end, unless the edge mode is this.
    remodnav.clf.savgol_filter = partial(savgol_filter, mode="nearest")
    classifier = remodnav.clf.EyegazeClassifier(px2deg=PIXEL, sampling_rate=500)
    samples = np.rec.fromarrays([trial.x / PIXEL, trial.y / PIXEL], names=["x", "y"])
    return classifier(classifier.preproc(samples))


def remodnav_labels(trial: Trial) -> np.ndarray:
    kinds = {"FIXA": FIXATION, "SACC": SACCADE, "ISAC": SACCADE, "PURS": PURSUIT}
    rows = [
        (kinds.get(e["label"], -1), e["start_time"] - 0.001, e["end_time"] - 0.001)
        for e in remodnav_events(trial)
    ]
    return labelled(trial.time, *zip(*rows, strict=True))


def ivt_events(trial: Trial):
    from pymovements.events.detection import ivt

    try:
        from pymovements.transforms.numpy import pos2vel
    except ImportError:
        from pymovements.gaze.transforms_numpy import pos2vel

    velocity = pos2vel(np.column_stack([trial.x, trial.y]), sampling_rate=500, method="smooth")
    steps = np.arange(len(trial.x)) * 2
    return ivt(velocity, timesteps=steps, velocity_threshold=30, minimum_duration=60)


def ivt_labels(trial: Trial) -> np.ndarray:
    frame = ivt_events(trial).frame
    onset, offset = (
        (one.dt.total_milliseconds() if one.dtype.is_temporal() else one).to_numpy() / 1000
        for one in frame.select("onset", "offset")
    )
    return labelled(trial.time, [FIXATION] * len(onset), onset - 0.001, offset + 0.001)


def agreement(data: Path) -> None:
    trials = lund_trials(data)
    people = sorted({trial.person for trial in trials})
    unseen = [trial for trial in trials if trial.person in people[1::2]]
    to_ours = np.array([-1, FIXATION, SACCADE, -1, PURSUIT, BLINK, -1])
    rows = {
        "Each person left out, best on average": kappas(
            cross_validated(trials, by_average), trials
        ),
        "Each person left out, single best": kappas(cross_validated(trials, np.argmax), trials),
        "Praxigram as shipped": kappas([ours(trial) for trial in trials], trials),
        f"  only {', '.join(people[1::2])}": kappas([ours(trial) for trial in unseen], unseen),
        **{
            f"  thinned to {500 / every:.0f} Hz": kappas([ours(t, every) for t in trials], trials)
            for every in (2, 4, 8, 16)
        },
        "Coder RA": kappas([to_ours[trial.ra] for trial in trials], trials),
    }
    for name, labels in (("remodnav", remodnav_labels), ("pymovements", ivt_labels)):
        if find_spec(name):
            rows[name] = kappas([labels(trial) for trial in trials], trials)
    print(pl.DataFrame([{"kappa against MN": name} | row for name, row in rows.items()]))


def seconds(work: Callable[[], object], tries: int = 5) -> float:
    work()
    return best(work, tries)


def detect(trial: Trial) -> None:
    seen = ~np.isnan(trial.x)
    detect_events(trial.time[seen], trial.x[seen], trial.y[seen])


def joined(trials: list[Trial], samples: int) -> Trial:
    """The trials end to end, repeated to a length."""
    x, y = (np.resize(np.concatenate([getattr(t, n) for t in trials]), samples) for n in "xy")
    return Trial("all", np.arange(samples) / 500, x, y, x, x)


def speed(data: Path) -> None:
    trials = lund_trials(data)
    for name, some in (("22 recordings", trials), ("one of 20 min", [joined(trials, 600_000)])):
        own = seconds(lambda some=some: [detect(trial) for trial in some])
        print(f"{name}: Praxigram {1000 * own:.1f} ms")
        for peer, work, tries in (("remodnav", remodnav_events, 1), ("pymovements", ivt_events, 5)):
            if find_spec(peer) and (some is trials or peer != "remodnav"):
                taken = seconds(lambda some=some, work=work: [work(t) for t in some], tries)
                print(f"  {peer} {1000 * taken:.1f} ms, {taken / own:.1f} times as long")


def scale(data: Path) -> None:
    """The whole analysis with areas, of one ever longer run and of ever more runs."""
    trials = lund_trials(data)
    for name, each in (("one run", None), ("runs of 10,000", 10_000)):
        taken = []
        for samples in (300_000, 3_000_000):
            _, times, x, y, *_ = joined(trials, samples)
            runs = np.arange(samples) // (each or samples)
            signals = pl.DataFrame({"run": runs, "time": times, "gaze_x": x, "gaze_y": y})
            study = as_study(signals.fill_nan(None), 1.0)
            taken.append(seconds(partial(praxigram.analyze_gaze, study), 3))
        print(f"{name}: {taken[0]:.3f} s for 300,000 samples, {taken[1]:.3f} s for ten times as")
        print(f"  many: {taken[1] / taken[0]:.1f} times as long")


def as_study(signals: pl.DataFrame, pixel: float | None) -> praxigram.Study:
    """With the four quarters of the scene as its areas."""
    side = [
        (col(n) * (pixel or 1) > at).cast(pl.Int8) for n, at in (("gaze_x", 16), ("gaze_y", 12))
    ]
    signals = signals.select("run", "time", "gaze_x", "gaze_y", aoi=pl.format("q{}{}", *side))
    runs = signals.select(col("run").unique()).with_columns(degrees_per_pixel=pl.lit(pixel, float))
    return praxigram.Study(signals=signals, runs=runs)


def thinned(signals: pl.DataFrame, every: int) -> pl.DataFrame:
    return signals.filter(pl.int_range(pl.len()).over("run") % every == 0)


def with_bursts(signals: pl.DataFrame, share: float, burst: float, seed: int) -> pl.DataFrame:
    """Without a share of the gaze, in bursts of so many seconds."""
    random = np.random.default_rng(seed)
    slot = (col("time") / burst + random.random()).floor()
    slots = signals.select(pl.struct("run", slot).rle_id()).to_series().to_numpy()
    kept = pl.Series(random.random(slots.max() + 1)[slots] >= share)
    return signals.with_columns(pl.when(kept).then(col("gaze_x", "gaze_y")))


def with_noise(signals: pl.DataFrame, size: float, seed: int) -> pl.DataFrame:
    x, y = np.random.default_rng(seed).normal(0, size, (2, signals.height))
    return signals.with_columns(col("gaze_x") + x, col("gaze_y") + y)


def shifts(whole: pl.DataFrame, damaged: list[pl.DataFrame], pixel: float | None) -> pl.DataFrame:
    """Each measure's mean change in percent, and the share of its values that are still given."""

    def values(signals: pl.DataFrame) -> pl.DataFrame:
        table = praxigram.analyze_gaze(as_study(signals, pixel)).tables()["gaze_measures"]
        return table.drop("operator", "task").unpivot(index="run", variable_name="measure")

    before = values(whole).drop_nulls()
    after = pl.concat(before.join(values(one), ["run", "measure"], "left") for one in damaged)
    given = col("value_right").is_not_null()
    change = (col("value_right") - col("value")).mean() / col("value").filter(given).mean()
    return after.group_by("measure", maintain_order=True).agg(
        change=100 * change, given=given.mean()
    )


def steadiness(data: Path) -> None:
    lund = lund_signals(data)
    cuts = {
        f"{share:.0%} cut in {burst} s": partial(with_bursts, share=share, burst=burst)
        for share, burst in ((0.1, 0.4), (0.3, 0.4), (0.3, 2.0), (0.7, 0.4), (0.7, 2.0))
    }
    # The recordings are too short for some measures, so each kind of stimulus is also one run.
    long = lund.with_columns(run=pl.format("all {}", col("run").str.extract("(img|video|trial)")))
    long = long.with_columns(time=pl.int_range(pl.len()).over("run") / 500)
    signals = pl.concat([lund, long])
    damages = {f"1 sample in {every}": [thinned(signals, every)] for every in (2, 4, 8, 16)}
    damages |= {name: [cut(signals, seed=s) for s in range(10)] for name, cut in cuts.items()}
    for every, size in itertools.product((1, 8, 16), (0.1, 0.2, 0.4)):
        noisy = [with_noise(thinned(signals, every), size / PIXEL, s) for s in range(3)]
        damages[f"{size}° noise, 1 in {every}"] = noisy
    cell = pl.format("{} ({})", col("change").round(1), col("given").round(2)).fill_null("-")
    table = pl.concat(
        shifts(signals, damaged, PIXEL).select("measure", damage=pl.lit(name), cell=cell)
        for name, damaged in damages.items()
    )
    print("Percent change (share of the values still given)")
    shown = table.filter(~col("measure").str.contains("q(01|10|11)"))
    print(shown.pivot("measure", index="damage", values="cell"))


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    logging.disable()
    pl.Config(tbl_rows=40, tbl_cols=20, tbl_width_chars=220, fmt_str_lengths=60, float_precision=3)
    pl.Config(tbl_formatting="ASCII_MARKDOWN", tbl_hide_column_data_types=True)
    parts = {part.__name__: part for part in (agreement, speed, scale, steadiness)}
    for part in sys.argv[2:] or parts:
        parts[part](Path(sys.argv[1]))
