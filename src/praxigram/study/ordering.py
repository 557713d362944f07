"""The order in which people expect names and trials."""

import re

import polars as pl

BASELINES = ("baseline", "before", "pre", "pretest")
"""Names of the occasion that comes before all others."""

# The names of occasions, from the earliest to the latest.
_STAGES = [
    re.compile(rf"\b(?:{words})\b")
    for words in (
        "|".join((*BASELINES, "pretraining", "preintervention", "initial", "first")),
        "mid(?:test|term)?|middle|during|training|practice|acquisition|trial|block|second",
        "post(?:test|training|intervention)?|after|immediate|third",
        "fourth",
        "delayed|retention|follow ?up|final|last",
    )
]
_PRE, _MID = 0, 1
_MOST_OCCASIONS = 100


def natural_order(values: pl.Series) -> pl.Series:
    """Rank values from 1, reading the digits in text as numbers, and pre as before post.

    >>> natural_order(pl.Series(["T10", "t2", "T1"])).to_list()
    [3, 2, 1]
    """
    if values.dtype != pl.String:
        return values.rank("dense")
    distinct = values.drop_nulls().unique()
    padded = distinct.str.to_lowercase().str.replace_all(r"[0-9]+", "0" * 20 + "${0}")
    keys = padded.str.replace_all(r"0*([0-9]{20})", "${1}")
    if (stages := occasion_stages(distinct)) is not None:
        keys = stages.cast(pl.String) + keys.str.replace_all(r"[^0-9]", "")
    return values.replace_strict(distinct, keys.rank("dense"), default=None)


def occasion_stages(labels: pl.Series) -> pl.Series | None:
    """How late each of some distinct names of occasions is, if the names settle their order.

    Names of one stage may differ only in a number. Other numbered names come after the baseline,
    unless there is a later name that they could as well follow.

    >>> occasion_stages(pl.Series(["Post-test", "retention", "Pre-test"])).to_list()
    [2, 4, 0]
    >>> occasion_stages(pl.Series(["pre", "post", "6 months"])) is None
    True
    """
    if not 1 < len(labels) <= _MOST_OCCASIONS:
        return None
    names = [" ".join(re.findall(r"[^\W\d_]+", label[:100].lower())) for label in labels]
    said = [[at for at, stage in enumerate(_STAGES) if stage.search(name)] for name in names]
    # "Pre training" is before training, and "delayed post test" is after a post test.
    stages = [_PRE if own == [_PRE, _MID] else max(own, default=_MID) for own in said]
    unnamed = [label for label, own in zip(labels, said, strict=True) if not own]
    if unnamed and (max(stages) > _MID or not all(re.search(r"\d", one) for one in unnamed)):
        return None
    stems = {(stage, name.replace(" ", "")) for stage, name in zip(stages, names, strict=True)}
    if any(_PRE in own and max(own) > _MID for own in said):
        return None
    return pl.Series(stages) if 1 < len(set(stages)) == len(stems) else None


def by_name(table: pl.DataFrame, column: str) -> pl.DataFrame:
    """Sort a table by a column of names, so that trainee-2 comes before trainee-10."""
    return table.sort(natural_order(table[column]), column) if table.height else table
