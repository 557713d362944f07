"""The shortlist in plain words."""

import polars as pl
from polars import col

from praxigram.profiles.shortlist.standing import CONFIDENCE, MOST_TASKS, Standing
from praxigram.wording import counted, listed

SAFE = 0.9
"""The chance of being among the best from which a place counts as safe."""

_MOST_NAMES = 5


def shortlist_finding(table: pl.DataFrame, unit: str, basis: str, standing: Standing) -> str:
    """Who is safely in, and which places the data cannot decide."""
    chosen = table.filter("shortlisted")
    failed = table["unmet"].count()
    if chosen.is_empty():
        return f"No {unit} meets the requirements, so the shortlist is empty."
    parts = [f"Shortlist of {chosen.height:,}, by {basis}:"]
    if standing.draws is None:
        parts += [
            f"{_names(chosen, unit)}.",
            f"{_why_unsure(table, unit)}, so the data cannot say how much of this order is luck.",
        ]
    else:
        parts += _decided(table, unit)
    if failed:
        verb = "does" if failed == 1 else "do"
        parts.append(f"{counted(failed, unit)} {verb} not meet the requirements.")
    if standing.task_groups > 1:
        parts.append("Some had no task in common, so an easier task may pass for skill.")
    return " ".join(parts)


def idle_warning(runs: pl.DataFrame, table: pl.DataFrame, unit: str) -> str:
    """A sentence to add if a place rests partly on runs in which the operator did nothing."""
    if unit != "operator" or not runs.schema.get("interactions", pl.String()).is_numeric():
        return ""
    idle = runs.filter(col("interactions") == 0)
    chosen = table.filter("shortlisted").join(idle, on=unit, how="semi", maintain_order="left")
    if chosen.is_empty():
        return ""
    return f" Check {_names(chosen, unit)}, whose record includes runs with no input at all."


def method_sentences(standing: Standing, unit: str, tasks: int) -> tuple[str, ...]:
    """How luck and the tasks were allowed for."""
    said = []
    if standing.draws is not None:
        said += [
            "An operator’s runs vary, so each estimate is drawn towards the class average: the "
            "fewer the runs, the further.",
            f"The interval holds the operator’s true level with {CONFIDENCE:.0%} probability. "
            f"A place is safe from a chance of {SAFE:.0%}, if that also holds when the operators "
            "are taken to differ as little as the data allows.",
        ]
    if standing.allowed_for_tasks:
        said.append(
            "Harder and easier tasks are allowed for, by comparing each operator’s own runs at "
            "different tasks."
        )
        if tasks > MOST_TASKS:
            said.append(f"All but the {MOST_TASKS - 1} most frequent tasks count as one.")
        if standing.task_groups > 1:
            said.append(
                f"The tasks fall into {standing.task_groups:,} groups that no operator links, "
                "and the groups are taken to be equally hard."
            )
    elif tasks > 1:
        said.append(
            f"The data cannot tell a hard task from a weak {unit}, so the tasks are taken to be "
            "equally hard."
        )
    return tuple(said)


def _decided(table: pl.DataFrame, unit: str) -> list[str]:
    safe = table.filter(col("verdict") == "safely in")
    open_places = int(table["shortlisted"].sum()) - safe.height
    if safe.is_empty():
        parts = ["nobody is safely in."]
    else:
        parts = [f"{_names(safe, unit)} {'is' if safe.height == 1 else 'are'} safely in."]
    if open_places:
        rivals = table.filter(col("verdict") == "undecided")
        places = "place" if open_places == 1 else counted(open_places, "place")
        which = f"the other {places}" if safe.height else f"the {places}"
        if rivals.height > open_places:
            everyone = rivals.height == table["rank"].count() > _MOST_NAMES
            among = f"all {counted(rivals.height, unit)}" if everyone else _names(rivals, unit)
            parts.append(f"The data cannot decide {which} among {among}.")
        else:
            parts.append(f"The data favours {_names(rivals, unit)} for {which}, but not surely.")
    if safe.is_empty():
        usual = table["runs"].quantile(0.5, "lower") or 0
        parts.append(
            "Do not select on this order alone. More runs of the same tasks would help, as the "
            f"typical {unit} has {usual:,.0f}."
        )
    return parts


def _why_unsure(table: pl.DataFrame, unit: str) -> str:
    if unit == "run":
        return "These are single runs with no operator"
    if table["runs"].max() == 1:
        return "Nobody has two runs"
    return "No operator’s runs vary by chance"


def _names(rows: pl.DataFrame, unit: str) -> str:
    names = listed(rows[unit], most=_MOST_NAMES + (rows.height == _MOST_NAMES + 1))
    return names if unit == "operator" else f"{'run' if rows.height == 1 else 'runs'} {names}"
