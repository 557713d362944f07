"""Say who flew each DWR run, without giving away where they sat."""

import polars as pl

from praxigram.readers.pseudonyms import HOW_TO_NAME, pseudonyms
from praxigram.wording import counted

_DAY = 86_400_000  # ms


def identify_operators(simulations: pl.DataFrame) -> tuple[pl.DataFrame, list[str]]:
    """Put the runs in time order and add `operator`: the logged name, or else a pseudonym.

    Unnamed runs from one address on one day (UTC) are one operator's. The pseudonym comes from
    the id of that operator's first run, so the address cannot be worked out from it.
    """
    runs = simulations.sort("started", "run", nulls_last=True).with_columns(
        day=pl.col("started") // _DAY,
        # A dual-stack server logs an IPv4 client in IPv6 form.
        address=pl.col("address").str.to_lowercase().str.strip_prefix("::ffff:"),
    )
    placed = pl.col("day").is_not_null() & pl.col("address").is_not_null()
    unnamed = runs.filter(pl.col("name").is_null()).select(
        "run",
        placed=placed,
        first=pl.when(placed).then(pl.col("run").first().over("day", "address")).otherwise("run"),
    )
    by_first_run = pseudonyms(unnamed["first"])
    by_run = {run: by_first_run[first] for run, first in unnamed.select("run", "first").rows()}
    pseudonym = pl.col("run").replace_strict(by_run, default=None, return_dtype=pl.String)
    runs = runs.with_columns(operator=pl.coalesce("name", pseudonym)).drop("address", "day")

    notes = []
    if grouped := unnamed.filter("placed").height:
        notes.append(
            f"DWR logged no name for {counted(grouped, 'run')}. Runs from one computer on one "
            f"day count as one operator, under a pseudonym.{HOW_TO_NAME}"
        )
    if alone := unnamed.height - grouped:
        notes.append(
            f"DWR logged neither a name nor a computer for {counted(alone, 'run')}. "
            "Each counts as a separate operator."
        )
    return runs, notes


def number_trials(*within: str) -> pl.Expr:
    """Number each operator's runs from 1, given runs in time order."""
    return pl.int_range(1, pl.len() + 1).over("operator", *within)


def renumber_trials(runs: pl.DataFrame) -> pl.DataFrame:
    """Number DWR's trials afresh, as they count each operator's runs. Other runs keep theirs."""
    if not {"log_format", "operator", "trial"} <= set(runs.columns):
        return runs
    from_dwr = pl.col("log_format") == "dwr"
    trial = number_trials("log_format").cast(runs.schema["trial"])
    return runs.with_columns(trial=pl.when(from_dwr).then(trial).otherwise("trial"))
