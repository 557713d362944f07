"""The selection of Rodríguez-Fernández, Menéndez and Camacho (section 4.2), stage by stage."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from praxigram.errors import InputError

QUALITY = ("dunn", "silhouette", "ch")
STABILITY = ("apn", "ad")

# Variances of values in 0..1 that agree to this many places differ only by rounding.
_PLACES = 12


@dataclass(frozen=True)
class PaperChoice:
    """Each stage of the paper's selection.

    Attributes
    ----------
    top
        The final K: the length at which the quality and stability rankings first met.
    rankings
        The top K of each measure: measure, family ("quality" or "stability"), rank (from 1),
        algorithm, k and value.
    intersection
        The algorithm and k of the candidates ranked in both families, in the table's order.
    variances
        Each measure and its sample variance once scaled to 0..1; null if it has no values.
    measure
        The measure that decided.
    index
        The chosen row of the candidates' table.
    """

    top: int
    rankings: pl.DataFrame
    intersection: pl.DataFrame
    variances: pl.DataFrame
    measure: str
    index: int


def choose_by_paper(table: pl.DataFrame, *, top: int = 5) -> PaperChoice:
    """Choose the candidate that is good and stable, and best on the most variable measure.

    A candidate is valid if it has a silhouette. If it lacks Dunn and CH, its clusters have no
    spread and both are unbounded, so it leads those rankings. Without any stability values,
    quality alone counts. Ties go to the earlier row, and between measures to the earlier of Dunn,
    silhouette, CH, APN and AD.

    Parameters
    ----------
    table
        The candidates, with the columns algorithm, k, dunn, silhouette, ch, apn and ad.
    top
        The first K, which grows by one until the two families share a candidate. The paper uses 5.
    """
    if top < 1:
        raise InputError(f"top is {top}. Give 1 or more.")
    ranked = _rank(table)
    # A candidate enters the intersection at the worse of its best ranks in the two families.
    entries = (
        ranked.group_by("row", "family")
        .agg(pl.col("rank").min())
        .group_by("row")
        .agg(pl.col("rank").max(), families=pl.len())
        .filter(pl.col("families") == ranked["family"].n_unique())
    )
    if entries.is_empty():
        raise InputError(
            "No candidate is valid: none found its k clusters in a table of more than k rows. "
            "Give more rows that differ from each other, or ask for fewer clusters."
        )
    top = max(top, min(entries["rank"]))
    members = sorted(entries.filter(pl.col("rank") <= top)["row"])
    variances = {name: _scaled_variance(table[name]) for name in QUALITY + STABILITY}
    contenders = ranked.filter(pl.col("row").is_in(members))
    measure = max(
        contenders["measure"].unique(maintain_order=True),
        key=lambda name: round(variances[name] or 0.0, _PLACES),
    )
    return PaperChoice(
        top=top,
        rankings=ranked.filter(pl.col("rank") <= top).drop("row"),
        intersection=table[members].select("algorithm", "k"),
        variances=pl.DataFrame({"measure": list(variances), "variance": list(variances.values())}),
        measure=measure,
        index=contenders.filter(pl.col("measure") == measure)["row"][0],
    )


def _rank(table: pl.DataFrame) -> pl.DataFrame:
    """The full ranking on each of the five measures, best first, with each candidate's row."""
    valid = table.with_row_index("row").drop_nulls("silhouette")
    return pl.concat(
        (valid if name in QUALITY else valid.drop_nulls(name))
        .sort(name, descending=name in QUALITY, nulls_last=False, maintain_order=True)
        .select(
            "row",
            measure=pl.lit(name),
            family=pl.lit("quality" if name in QUALITY else "stability"),
            rank=pl.int_range(1, pl.len() + 1),
            algorithm="algorithm",
            k="k",
            value=pl.col(name).cast(pl.Float64),
        )
        for name in QUALITY + STABILITY
    )


def _scaled_variance(measure: pl.Series) -> float | None:
    values = measure.drop_nulls().to_numpy()
    if len(values) == 0:
        return None
    span = np.ptp(values)
    return float(np.var((values - values.min()) / span, ddof=1)) if span > 0 else 0.0
