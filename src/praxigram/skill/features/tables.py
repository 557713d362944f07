"""From a study to its measured units and runs."""

from dataclasses import replace

import numpy as np
import polars as pl

from praxigram.errors import InputError
from praxigram.skill.features.recordings import SignalsResult
from praxigram.skill.features.signals import MeasuredSignals, measure_signals
from praxigram.skill.features.tracks import recorded_runs
from praxigram.skill.groups import columns_of
from praxigram.skill.measured import (
    GAZE_SEEN,
    OF_HANDS,
    OF_RUNS,
    OF_UNITS,
    QUALITY,
    TOTAL_DURATION,
    TOTAL_PATH,
    Feature,
    Measured,
    run_means,
)
from praxigram.skill.units import FINISH, find_units
from praxigram.stats.arrays import without_rounding_error
from praxigram.study import RUN_KEYS, Finding, Omission, Priority, Study
from praxigram.study.columns import plain_name
from praxigram.study.measures import beside
from praxigram.study.origin import FILE, LINE
from praxigram.study.result import run_names
from praxigram.study.trials import count_trials
from praxigram.study.values import as_numbers, as_text

_PLACE = (*RUN_KEYS, "run_row", "unit", "step", "x", "y")
_TIMES = ("begin", "approach", "start", "end")
_NO_UNITS = pl.Schema(
    dict.fromkeys((*_PLACE, *_TIMES, "difficulty", "duration"), pl.Float64)
    | dict.fromkeys((*RUN_KEYS, "step"), pl.String)
    | dict.fromkeys(("run_row", "unit"), pl.Int64)
)


def measure(study: Study, *, jobs: int | None = None) -> Measured:
    """Cut every run into operational units, and measure all that its recordings allow.

    Parameters
    ----------
    study
        With timed `steps`, and any of gaze, hands and head in `signals`.
    jobs
        Workers; one per core by default. The result does not depend on it.

    References
    ----------
    Chen, Nakamura and Kondo, arXiv:2003.03025, section 4.

    Examples
    --------
    >>> steps = pl.DataFrame({"run": "r", "step": ["a", "b"], "start": [1, 5], "end": [2, 8]})
    >>> measure(Study(steps=steps)).units.select("duration", "duration_operating").rows()
    [(None, 1.0), (6.0, 3.0)]
    """
    units, omissions = find_units(study)
    study_rows = units["run_row"].unique(maintain_order=True)
    units = units.with_columns(
        run_row=pl.col("run_row").rank("dense").cast(pl.Int64) - 1,
        approach=pl.lit(None, pl.Float64),
    )
    names = pl.Series(run_names(study.runs))
    told = {name for omission in omissions if omission.kind == "run" for name in omission.items}
    absent = names.gather(np.setdiff1d(np.arange(len(names)), study_rows))
    if idle := tuple(name for name in absent if name not in told):
        omissions.append(Omission("run", "it has no step that counts as a touch", idle, "no_touch"))
    signals = MeasuredSignals(units)
    if study.has("signals"):
        recorded = list(recorded_runs(study, units, study_rows))
        signals = measure_signals(recorded, units, names.gather(study_rows).to_list(), jobs=jobs)
    units = _with_durations(signals.units)
    of_units = [f for f in OF_UNITS if f.name in units.columns and units[f.name].count()]
    columns = list(dict.fromkeys(["duration", *(feature.name for feature in of_units)]))
    seen = [one.name for one in GAZE_SEEN if one.name in units and units[one.name].count()]
    standards, unread = _standards(study)
    runs = standards[study_rows].hstack(
        _run_features(units, [OF_UNITS[0], *(f for f in of_units if f != OF_UNITS[0])])
    )
    if whole := signals.whole:
        hands = whole.features.rename({"hand_path": TOTAL_PATH.name}, strict=False)
        known = [*hands.drop(columns, strict=False), whole.quality["gaze_lost"]]
        runs = runs.hstack([column for column in known if column.count()])
    of_runs = [
        f for f in (*OF_RUNS, TOTAL_PATH, *OF_HANDS) if f.name in runs and f.name not in columns
    ]
    features = (*of_units, *(feature for feature in of_runs if runs[feature.name].count()))
    measured = Measured(
        units.select(*_PLACE, *_TIMES, "difficulty", *columns, *seen),
        runs,
        features,
        (*omissions, *signals.omissions, *unread),
        (*_lacking(features, signals.facts), *signals.facts),
        study,
    )
    return replace(measured, quality=whole.quality, motion=whole.motion) if whole else measured


def measure_whole_runs(study: Study, recordings: SignalsResult) -> Measured:
    """Without steps, a run lasts as long as the runs table says, or else as its recording does."""
    standards, unread = _standards(study)
    stated = study.runs.get_column(
        "duration", default=pl.repeat(None, study.runs.height, eager=True)
    )
    runs = beside(recordings.runs, standards.with_columns(stated=stated.cast(pl.Float64)))
    # One clock must time them all.
    total = pl.col("stated" if (runs["stated"] > 0).fill_null(False).all() else "length")
    runs = runs.with_columns(total_duration=pl.when(total > 0).then(total))
    features = [f for f in (TOTAL_DURATION, *recordings.features) if runs[f.name].count()]
    lost = ["gaze_lost"] if runs["gaze_lost"].count() else []
    if runs["gaze_space"].n_unique() > 1:
        runs = runs.with_columns(recordings.measures.runs["tracker"])
    names = dict.fromkeys(
        [*standards.columns, *lost, "total_duration", *(f.name for f in features)]
    )
    return Measured(
        _NO_UNITS.to_frame(),
        runs.select(*names),
        tuple(features),
        (*recordings.omissions, *unread),
        recordings.facts,
        study,
        recordings.runs.select(*RUN_KEYS, *QUALITY),
        recordings.motion,
    )


def _with_durations(units: pl.DataFrame) -> pl.DataFrame:
    begin, approach, start, end = map(pl.col, _TIMES)
    return units.with_columns(
        duration=FINISH - begin,
        duration_before=pl.when(end.count().over("run_row") > 0).then(start - begin),
        duration_gazing=approach - begin,
        duration_approach=start - approach,
        duration_operating=end - start,
    )


def _run_features(units: pl.DataFrame, features: list[Feature]) -> pl.DataFrame:
    whole = pl.max_horizontal("start", "end").max() - pl.min_horizontal("start", "end").min()
    counts = units.group_by("run_row", maintain_order=True).agg(
        total_duration=pl.when(whole > 0).then(whole),
        step_count=pl.len().cast(pl.Float64),
        repeat_count=(pl.len() - pl.col("step").n_unique()).cast(pl.Float64),
    )
    names = [feature.name for feature in features]
    means = run_means(units, features, columns_of(units, names), counts.height)
    return pl.DataFrame(means, names, orient="row", nan_to_null=True).hstack(counts.drop("run_row"))


def _standards(study: Study) -> tuple[pl.DataFrame, list[Omission]]:
    """Every run's keys, with its trial and its grade as numbers, and its eye tracker."""
    runs = study.runs
    trial = grade = pl.Series([None] * runs.height, dtype=pl.Float64)
    omissions = []
    try:
        trial = _trials(runs) if "trial" in runs.columns else trial
    except InputError:
        reason = "its labels do not say which trial came first; number them 1, 2, 3"
        omissions.append(Omission("column", reason, ("trial",), "unordered_trials"))
    try:
        grade = pl.Series(without_rounding_error(run_grades(study).to_numpy()), nan_to_null=True)
    except InputError:
        reason = "it holds text, and a grade must be a number, higher for better"
        omissions.append(Omission("column", reason, ("grade",), "text_grade"))
    standards = {"trial": trial, "grade": grade, "tracker": _trackers(study)}
    return runs.select(RUN_KEYS).with_columns(**standards), omissions


def _trials(runs: pl.DataFrame) -> pl.Series:
    """Numbers as they are, and labels or dates as counts of practice."""
    trial = runs["trial"]
    if trial.dtype.is_numeric():
        return trial
    counts = pl.repeat(None, len(trial), dtype=pl.Int64, eager=True)
    if not trial.count():
        return counts
    given = runs.select("operator", "trial", false_start=False).drop_nulls("trial")
    return counts.scatter(trial.is_not_null().arg_true(), count_trials(given).cast(pl.Int64))


def _trackers(study: Study) -> pl.Series:
    """Each run's kind of eye tracker: that of the runs table, or else of its steps or signals."""
    trackers = pl.Series([None] * study.runs.height, dtype=pl.String)
    for table in filter(study.has, ("runs", "steps", "signals")):
        frame = study.table(table)
        if named := [n for n in frame.columns if plain_name(n) in ("tracker", "eye_tracker")]:
            rows = np.arange(frame.height) if table == "runs" else study.run_rows(table)
            given = frame.select(kind=named[0]).with_columns(row=rows).unique(maintain_order=True)
            given = given.with_columns(kind=as_text(given["kind"])).drop_nulls()
            given = given.unique("row", keep="first").sort("row")
            trackers = trackers.fill_null(
                trackers.clone().scatter(given["row"], given["kind"]) if given.height else trackers
            )
    return trackers


def run_grades(study: Study) -> pl.Series:
    """Each run's grade: that of the runs table, or else the mean of those beside its steps."""
    if "grade" in study.runs.columns:
        return study.run_numbers("grade")
    grades = pl.Series([None] * study.runs.height, dtype=pl.Float64)
    steps = study.table("steps") if study.has("steps") else pl.DataFrame()
    named = [name for name in steps.columns if plain_name(name) == "grade"]
    if not named:
        return grades
    cells = steps.select(named[0], pl.lit(None).alias(FILE), pl.lit(None).alias(LINE))
    given = pl.DataFrame(
        {"row": study.run_rows("steps"), "grade": as_numbers(cells, named[0], "steps")}
    )
    # Rounding keeps equal grades equal, whatever the number of steps that they are summed over.
    means = given.group_by("row").agg(pl.col("grade").mean().round(9)).sort("row")
    return grades.scatter(means["row"], means["grade"])


def _lacking(features: tuple[Feature, ...], facts: tuple[Finding, ...]) -> list[Finding]:
    present = {channel for feature in features for channel in feature.channels}
    lacking = [channel for channel in ("gaze", "hand", "head") if channel not in present]
    if not lacking or any(fact.priority == Priority.ALERT for fact in facts):
        return []
    return [Finding("skill.no_track", {"channels": lacking}, priority=Priority.HINT)]
