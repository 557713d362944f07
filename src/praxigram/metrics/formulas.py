"""The metrics and the mission measures, each with the cases in which a run cannot supply it."""

from collections.abc import Sequence
from dataclasses import dataclass

import polars as pl
from polars import col

from praxigram.metrics.settings import MetricSettings


@dataclass(frozen=True)
class Formula:
    """A metric over the tallies and the outcome columns of a run.

    Attributes
    ----------
    gaps
        Reasons for the metric to be missing, with the runs that each applies to. The first
        that applies is the one reported.
    """

    value: pl.Expr
    gaps: tuple[tuple[str, pl.Expr], ...] = ()

    @property
    def gap(self) -> pl.Expr:
        """Why the run lacks the metric, or null if it has it."""
        reasons = [pl.when(applies).then(pl.lit(reason)) for reason, applies in self.gaps]
        return pl.coalesce(*reasons, pl.lit(None, pl.String))


OUTCOME_COLUMNS = (
    "targets",
    "targets_detected",
    "vehicles",
    "vehicles_lost",
    "fuel_start",
    "fuel_end",
)


def _seen(tally: str) -> pl.Expr:
    """Whether any run of the same source has one of these."""
    return (col(tally).sum() > 0).over("log_format")


def _logged(column: str, events: Sequence[str]) -> pl.Expr:
    """Whether a run's source records this column: only then can its absence mean 0.

    A user's own table says so by having the column. Logs may have it from another format.
    """
    return _seen(f"{column}s_logged") | (col("log_format").is_null() & (column in events))


def _mean_or_zero(total: str, count: str) -> pl.Expr:
    return pl.when(col(count) > 0).then(col(total) / col(count)).otherwise(0.0)


def _no_share(part: str, whole: str) -> tuple[tuple[str, pl.Expr], ...]:
    return (
        (f"{part} or {whole} is not known", col(part).is_null() | col(whole).is_null()),
        (f"{whole} is not above 0", col(whole) <= 0),
        (f"{part} is not between 0 and {whole}", ~col(part).is_between(0, col(whole) * (1 + 1e-9))),
    )


def metric_formulas(settings: MetricSettings, events: Sequence[str]) -> dict[str, Formula]:
    """The paper's equations 1 to 6, its unnumbered one for Aggressiveness, and `MISSION_MEASURES`.

    `events` names the columns of the events table.
    """
    no_alert = ("the run has no alert", col("alerts") == 0)
    no_edits = ("the logs record no path edits", ~(_seen("edits") | _logged("mode", events)))
    no_inputs = ("no event is named as an input", _seen("others") & ~_seen("interactions"))
    untimed = (col("interactions") > 0) & (col("timed_interactions") == 0)
    unmoded = (col("edits") > 0) & (col("moded_edits") == 0)
    found = col("targets_detected") / col("targets")
    kept = 1 - col("vehicles_lost") / col("vehicles")
    fuel_left = col("fuel_end") / col("fuel_start")
    # The flight plan finds some targets by itself, which is no success of whoever only watched.
    watched = (col("edits") == 0) & ~no_edits[1] & (found < 1)
    success = pl.when(watched).then(0.0).otherwise(found * kept)
    no_found = _no_share("targets_detected", "targets")
    no_kept, no_fuel = _no_share("vehicles_lost", "vehicles"), _no_share("fuel_end", "fuel_start")
    return {
        "agility": Formula(
            _mean_or_zero("speed_sum", "timed_interactions") / settings.max_speed,
            (("the logs record no simulation speed", untimed | ~_logged("speed", events)),),
        ),
        "consumption": Formula(fuel_left, no_fuel),
        "score": Formula((found + kept) / 2, no_found + no_kept),
        "attention": Formula(1 - 1 / (1 + col("interactions").sqrt()), (no_inputs,)),
        "aggressiveness": Formula(
            _mean_or_zero("weight_sum", "moded_edits"),
            (no_edits, ("the logs record no control mode", unmoded | ~_logged("mode", events))),
        ),
        "precision": Formula(
            (col("alert_precision_sum") / col("alerts") + 1 / (1 + col("unprompted_edits"))) / 2,
            (no_edits, no_alert),
        ),
        "reflexes": Formula(col("reflex_sum") / col("alerts"), (no_alert, no_inputs)),
        "share_found": Formula(found, no_found),
        "share_kept": Formula(kept, no_kept),
        "mission_success": Formula(success, no_found + no_kept),
        "effective_responses": Formula(
            col("rerouted_alerts") / col("alerts") * kept, (no_edits, no_alert, *no_kept)
        ),
        "prompt_rerouting": Formula(col("rerouting_sum") / col("alerts"), (no_edits, no_alert)),
        "fuel_economy": Formula(fuel_left * success, no_fuel + no_found + no_kept),
    }
