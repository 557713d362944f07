"""One pass over the events, which counts and sums all that the metrics need of each run."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import polars as pl
from numpy.typing import NDArray

from praxigram.metrics.settings import MetricSettings
from praxigram.numerics.arrays import Floats, Ints
from praxigram.numerics.kernels import linear_kernel, subkernel
from praxigram.numerics.parallel import thread_map
from praxigram.study import Study

Codes = NDArray[np.uint8]

_KINDS = ("interaction", "waypoint", "alert", "other")
_WAYPOINT, _ALERT, _OTHER = 1, 2, 3
_MODES = ("monitor", "add", "manual")
_NO_MODE = len(_MODES)

# Both ends of a window count, and 0.1 + 15 need not equal 15.1 in binary.
TIME_SLACK = 1e-6

_SUMS = (
    "first_time",
    "last_time",
    "interactions",
    "alerts",
    "edits",
    "speeds_logged",
    "timed_interactions",
    "speed_sum",
    "modes_logged",
    "moded_edits",
    "weight_sum",
    "alert_precision_sum",
    "unprompted_edits",
    "reflex_sum",
    "answered_alerts",
    "others",
    "rerouted_alerts",
    "rerouting_sum",
)


def tally_runs(study: Study, settings: MetricSettings) -> pl.DataFrame:
    """The sums named in `_SUMS`, one row for each row of `study.runs`."""
    events = study.events
    time = events["time"].to_numpy(writable=True)
    # The first kernel takes most of a second to load, on one core. The other codes the events.
    with ThreadPoolExecutor(1) as pool:
        coded = pool.submit(_coded, events)
        order, starts = order_by_run(study.run_rows("events"), time, study.runs.height)
    kind, speed, mode = coded.result()
    weights = np.array([settings.monitor_weight, settings.add_weight, settings.manual_weight])
    sums = np.zeros((study.runs.height, len(_SUMS)))
    windows = float(settings.alert_window), float(settings.response_window)

    def tally(runs: range) -> None:
        bounds, own = starts[runs.start : runs.stop + 1], sums[runs.start : runs.stop]
        _tally(order, bounds, time, kind, speed, mode, weights, *windows, own)

    _in_halves(tally, len(sums))
    return pl.DataFrame(sums, _SUMS, orient="row")


def no_tallies(runs: int) -> pl.DataFrame:
    """The same for runs that were measured from other rows than events, which count as `others`."""
    unknown = pl.repeat(None, runs, dtype=pl.Float64, eager=True)
    return pl.DataFrame(dict.fromkeys(_SUMS, unknown)).with_columns(others=1.0)


def _coded(events: pl.DataFrame) -> tuple[Codes, Floats, Codes]:
    """The kind, speed and mode of each event."""
    absent = {name: pl.lit(None) for name in ("speed", "mode") if name not in events.columns}
    columns = _code("kind", _KINDS), pl.col("speed").cast(pl.Float64), _code("mode", _MODES)
    coded = events.lazy().with_columns(**absent).select(columns).collect(engine="streaming")
    kind, speed, mode = (column.to_numpy(writable=True) for column in coded)
    return kind, speed, mode


def _code(column: str, words: tuple[str, ...]) -> pl.Expr:
    """The position of each cell among the words; that past the last for an empty cell."""
    cells = pl.col(column).cast(pl.String)
    codes = ((cells == word).cast(pl.UInt8) * code for code, word in enumerate(words) if code)
    return pl.sum_horizontal(codes, ignore_nulls=False).fill_null(len(words)).cast(pl.UInt8)


def order_by_run(run: Ints, time: Floats, runs: int) -> tuple[Ints, Ints]:
    """Order events by run and then by time, keeping ties as they are.

    Returns
    -------
    order
        Positions of the events.
    starts
        Where each run begins in that order, and lastly the number of events.
    """
    starts, order = np.zeros(runs + 1, np.int64), np.empty(len(run), np.int64)
    backwards = np.zeros(runs, np.bool_)
    _group(run, time, starts, order, backwards)

    def sort(some: range) -> None:
        for index in some.start + np.flatnonzero(backwards[some.start : some.stop]):
            rows = order[starts[index] : starts[index + 1]]
            rows[:] = rows[time[rows].argsort(kind="stable")]

    _in_halves(sort, runs)
    return order, starts


def _in_halves(work: Callable[[range], None], runs: int) -> None:
    """Work on two threads. Rows out of order make each wait on memory most of the time."""
    thread_map(work, (range(runs // 2), range(runs // 2, runs)))


@linear_kernel
def _group(
    run: Ints, time: Floats, starts: Ints, order: Ints, backwards: NDArray[np.bool_]
) -> None:
    """Sort by run, and mark the runs in which time ever steps back."""
    for index in run:
        starts[index + 1] += 1
    for index in range(len(backwards)):
        starts[index + 1] += starts[index]
    free, last = starts.copy(), np.zeros(len(backwards))
    for row in range(len(run)):
        index = run[row]
        if free[index] > starts[index] and time[row] < last[index]:
            backwards[index] = True
        order[free[index]], last[index] = row, time[row]
        free[index] += 1


@linear_kernel
def _tally(
    order: Ints,
    starts: Ints,
    time: Floats,
    kind: Codes,
    speed: Floats,
    mode: Codes,
    weights: Floats,
    alert_window: float,
    response_window: float,
    sums: Floats,
) -> None:
    for run in range(len(starts) - 1):
        rows = order[starts[run] : starts[run + 1]]
        if len(rows) == 0:
            continue
        kinds, out = kind[rows], sums[run]
        out[0], out[1], out[15] = time[rows[0]], time[rows[-1]], np.sum(kinds == _OTHER)
        if out[15]:
            rows, kinds = rows[kinds != _OTHER], kinds[kinds != _OTHER]
        times = time[rows]
        out[2], out[3], out[4] = _count_kinds(kinds)
        out[5], out[6], out[7] = _sum_speeds(kinds, speed[rows])
        out[8], out[9], out[10] = _sum_modes(kinds, mode[rows], weights)
        out[11], out[12] = _sum_precision(times, kinds, alert_window)
        out[13], out[14] = _sum_reflexes(times, kinds, response_window)
        out[16], out[17] = _sum_rerouting(times, kinds, response_window)


@subkernel
def _count_kinds(kinds: Codes) -> tuple[int, int, int]:
    alerts = edits = 0
    for kind in kinds:
        alerts += kind == _ALERT
        edits += kind == _WAYPOINT
    return len(kinds) - alerts, alerts, edits


@subkernel
def _sum_speeds(kinds: Codes, speeds: Floats) -> tuple[int, int, float]:
    logged = timed = 0
    total = 0.0
    for row in range(len(kinds)):
        if not np.isnan(speeds[row]):
            logged += 1
            if kinds[row] != _ALERT:
                timed += 1
                total += speeds[row]
    return logged, timed, total


@subkernel
def _sum_modes(kinds: Codes, modes: Codes, weights: Floats) -> tuple[int, int, float]:
    logged = moded = 0
    total = 0.0
    for row in range(len(kinds)):
        if modes[row] != _NO_MODE:
            logged += 1
            if kinds[row] == _WAYPOINT:
                moded += 1
                total += weights[modes[row]]
    return logged, moded, total


@subkernel
def _sum_precision(times: Floats, kinds: Codes, window: float) -> tuple[float, int]:
    """The sum over alerts of their precision, and the number of edits outside every window."""
    total = 0.0
    low = high = inside = unprompted = 0
    for alert in range(len(times)):
        if kinds[alert] != _ALERT:
            continue
        passed = high
        while high < len(times) and times[high] <= times[alert] + window + TIME_SLACK:
            inside += kinds[high] == _WAYPOINT
            high += 1
        while times[low] < times[alert] - TIME_SLACK:
            if kinds[low] == _WAYPOINT:
                inside -= 1
                unprompted += low >= passed
            low += 1
        total += 1 - 1 / (1 + inside)
    for row in range(high, len(times)):
        unprompted += kinds[row] == _WAYPOINT
    return total, unprompted


@subkernel
def _sum_reflexes(times: Floats, kinds: Codes, window: float) -> tuple[float, int]:
    """The sum over alerts of their mean rating, and the number of alerts with any input."""
    total = elapsed = 0.0  # `elapsed` sums the window's input times, from the start of the run
    low = high = inside = answered = 0
    for alert in range(len(times)):
        if kinds[alert] != _ALERT:
            continue
        while high < len(times) and times[high] <= times[alert] + window + TIME_SLACK:
            if kinds[high] != _ALERT:
                inside += 1
                elapsed += times[high] - times[0]
            high += 1
        while times[low] < times[alert] - TIME_SLACK:
            if kinds[low] != _ALERT:
                inside -= 1
                elapsed -= times[low] - times[0]
            low += 1
        if inside:
            answered += 1
            delay = elapsed / inside - (times[alert] - times[0])
            total += min(1.0, max(0.0, 1 - delay / window))
    return total, answered


@subkernel
def _sum_rerouting(times: Floats, kinds: Codes, window: float) -> tuple[int, float]:
    """The number of alerts whose response has an edit, and the sum of how soon those began.

    A response is the inputs after an alert, until `window` passes without one.
    """
    rerouted, total, row = 0, 0.0, len(times) - 1
    next_input, leads_to_edit = np.inf, False
    for alert in range(len(times) - 1, -1, -1):
        if kinds[alert] != _ALERT:
            continue
        while row >= 0 and times[row] >= times[alert] - TIME_SLACK:
            if kinds[row] != _ALERT:
                goes_on = next_input <= times[row] + window + TIME_SLACK
                leads_to_edit = kinds[row] == _WAYPOINT or (leads_to_edit and goes_on)
                next_input = times[row]
            row -= 1
        if leads_to_edit and next_input <= times[alert] + window + TIME_SLACK:
            rerouted += 1
            total += min(1.0, max(0.0, 1 - (next_input - times[alert]) / window))
    return rerouted, total
