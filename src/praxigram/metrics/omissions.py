"""The runs and values that the metrics leave out, and why."""

import polars as pl
from polars import col

from praxigram.study import RUN_KEYS, Omission
from praxigram.study.result import run_names
from praxigram.study.traits import SEVEN_METRICS
from praxigram.wording import listed


def metric_omissions(kept: pl.DataFrame, excluded: pl.DataFrame) -> tuple[Omission, ...]:
    """Excluded runs, missing values and partial logs. `kept` has the tallies and the gaps."""
    return (*_excluded_runs(excluded), *_missing_metrics(kept), *_partial_logs(kept))


def _grouped(runs: pl.DataFrame, reason: str) -> list[tuple[str, tuple[str, ...]]]:
    groups = runs.drop_nulls(reason).select(*RUN_KEYS, reason).partition_by(reason)
    return sorted((group[reason][0], run_names(group)) for group in groups)


def _excluded_runs(excluded: pl.DataFrame) -> list[Omission]:
    return [Omission("run", reason, names) for reason, names in _grouped(excluded, "reason")]


def _missing_metrics(kept: pl.DataFrame) -> list[Omission]:
    """The metrics that no run has, and then each set of runs once, with all that it lacks."""
    omissions = []
    lacking: dict[tuple[str, ...], dict[str, str]] = {}
    for trait in SEVEN_METRICS:
        for reason, names in _grouped(kept, f"{trait.name}_gap"):
            if len(names) == kept.height:
                omissions.append(Omission("metric", reason, (trait.title,)))
            else:
                lacking.setdefault(names, {})[trait.title] = reason
    for names, gaps in lacking.items():
        why = ", and ".join(dict.fromkeys(gaps.values()))
        omissions.append(Omission("value", f"no {listed(gaps, last='or')}, because {why}", names))
    return omissions


def _partial_logs(kept: pl.DataFrame) -> list[Omission]:
    """Runs whose mean had to pass over some of their events."""
    cases = {
        "Agility passes over inputs without a speed": ("timed_interactions", "interactions"),
        "Aggressiveness passes over edits without a mode": ("moded_edits", "edits"),
    }
    partial = {
        reason: kept.filter(col(known).is_between(0, col(total), closed="none"))
        for reason, (known, total) in cases.items()
    }
    return [Omission("value", why, run_names(runs)) for why, runs in partial.items() if runs.height]
