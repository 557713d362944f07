"""How much practice lies behind each run."""

import polars as pl
from polars import col

from praxigram.errors import InputError
from praxigram.study.ordering import natural_order, occasion_stages
from praxigram.wording import listed, quoted

MOST_TRIALS = 500
"""More distinct trials than this are pooled into as many blocks."""

_LARGEST_COUNT = 10**7  # A larger number is a date, such as 20240301.
_YEAR_FIRST = r"^\d{4}[-/.]\d\d?[-/.]\d"
_YEAR_LAST = r"^(\d\d?)[-/.](\d\d?)[-/.](\d{4}|\d\d)\b(.*)$"
_CALENDAR_WORD = r"(?i)\b(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)\b|\b\d{4}$|\d ?[ap]m\b"
_REMEDY = (
    "Number the trials 1, 2, 3, write dates as 2024-03-01, or list them under order in study.toml."
)


def count_trials(runs: pl.DataFrame) -> pl.Series:
    """Each run's trial as a count of practice, in which false starts do not count.

    A numbering that most operators begin at 0 or 1 is kept, with its gaps. So is one that they
    share and begin together, such as ages or days. Any other, such as dates or one counter for the
    whole class, gives only the order of each operator's runs.

    Parameters
    ----------
    runs
        operator, trial and false_start, without gaps.

    Examples
    --------
    >>> runs = pl.DataFrame({"trial": [1, 2, 3, 5], "false_start": [False, True, False, False]})
    >>> count_trials(runs.with_columns(operator=pl.lit("a"))).to_list()
    [1.0, 2.0, 2.0, 4.0]
    """
    order, dated = _order(runs["trial"])
    runs = runs.select("operator", "false_start", trial=order.cast(pl.Float64))
    if dated or not _is_a_count(runs):
        runs = runs.with_columns(col("trial").rank("dense").over("operator").cast(pl.Float64))
    if not runs["false_start"].any():
        return _pooled(runs["trial"])
    void = col("false_start").cast(pl.Int64)
    trials = (
        runs.group_by("operator", "trial")
        .agg(col("false_start").all())
        .sort("trial")
        .select("operator", "trial", lost=(void.cum_sum() - void).over("operator"))
    )
    runs = runs.join(trials, on=["operator", "trial"], maintain_order="left")
    return _pooled(runs["trial"] - runs["lost"])


def are_renumbered(runs: pl.DataFrame) -> bool:
    """Whether a runs table's trials are numbers, and yet count only by their order."""
    placed = runs.select("operator", "trial").drop_nulls()
    return placed["trial"].dtype.is_numeric() and not _is_a_count(
        placed.cast({"trial": pl.Float64})
    )


def _is_a_count(runs: pl.DataFrame) -> bool:
    trials = runs["trial"]
    if not ((trials == trials.round()).all() and (trials.abs() < _LARGEST_COUNT).all()):
        return False
    firsts = runs.group_by("operator").agg(col("trial").min())["trial"]
    shared = 2 * trials.n_unique() <= runs.n_unique(["operator", "trial"])
    starts = (
        [0.0, 1.0] if firsts.min() in (0, 1) else trials.unique().sort().head(2 * shared).to_list()
    )
    return 2 * firsts.is_in(starts).sum() > len(firsts)


def _pooled(trials: pl.Series) -> pl.Series:
    distinct = trials.n_unique()
    if distinct <= MOST_TRIALS:
        return trials
    block = (col("trial").rank("dense").cast(pl.Int64) - 1) * MOST_TRIALS // distinct
    return trials.to_frame().select(col("trial").min().over(block)).to_series()


def _order(trials: pl.Series) -> tuple[pl.Series, bool]:
    """Numbers in the order of the trials, and whether the trials are dates."""
    if trials.dtype != pl.String:
        return trials.to_physical(), trials.dtype.is_temporal()
    trials = trials.str.strip_chars()
    labels = trials.unique().sort()
    examples = listed(map(quoted, labels), most=4)
    if labels.str.contains(_YEAR_FIRST).all() and not labels.str.contains(r"(?i)[ap]m").any():
        return natural_order(trials), True
    if labels.str.contains(_YEAR_LAST).all() and not labels.str.contains(r"(?i)[ap]m").any():
        return trials.replace_strict(labels, _date_order(labels, examples)), True
    if occasion_stages(labels) is not None:
        return natural_order(trials), False
    stems = labels.str.to_lowercase().str.replace_all(r"[\s_-]*\d+", "#")
    if stems.n_unique() > 1 or labels.str.contains(_CALENDAR_WORD).any():
        raise InputError(f"The trials {examples} do not say which came first. {_REMEDY}")
    return natural_order(
        trials.str.replace_all(r"[\s_-]+", " ").str.replace(r"(\D) ", "${1}")
    ), False


def _date_order(dates: pl.Series, examples: str) -> pl.Series:
    """Rank dates that end in the year, if the day and month can be told apart or need not be."""
    orders = [
        natural_order(dates.str.replace(_YEAR_LAST, f"${{3}}-${{{month}}}-${{{day}}}${{4}}"))
        for day, month in ((1, 2), (2, 1))
        if (dates.str.extract(_YEAR_LAST, month).cast(pl.Int64) <= 12).all()
    ]
    if not orders or not orders[0].equals(orders[-1]):
        raise InputError(
            f"The trials {examples} do not say whether the day or the month is first. {_REMEDY}"
        )
    return orders[0]
