"""What a class's competencies say, in plain words."""

from collections.abc import Iterator, Mapping

import polars as pl
from polars import col

from praxigram.competency.classes.standing import MOST_IN_ALL_PAIRS, ClassStanding
from praxigram.wording import counted, figure, listed, with_interval

_MOST_NAMED = 4


def class_findings(standing: ClassStanding, kinds: Mapping[str, str], scale: str) -> Iterator[str]:
    """How any agents compare with the class, who stands out from it, and the limits of that."""
    overall = standing.overall
    outside = col("operator").is_in(standing.outsiders)
    members = overall.filter(~outside)
    yield from _outsiders(overall.filter(outside), members, kinds, scale)
    if members.height:
        yield _overall(members, scale)
    if standing.note:
        yield standing.note
    if len(standing.behaviours) > 1:
        yield from _behaviours(standing)
    yield from _limits(overall)


def _outsiders(
    rows: pl.DataFrame, members: pl.DataFrame, kinds: Mapping[str, str], scale: str
) -> Iterator[str]:
    verdicts = {
        "above": "clearly above",
        "below": "clearly below",
        "unclear": "not clearly different from",
    }
    for row in rows.head(_MOST_NAMED).iter_rows(named=True):
        score = with_interval(row["score"], row["low"], row["high"])
        kind = f" ({kinds[row['operator']]})" if row["operator"] in kinds else ""
        text = f"{row['operator']}{kind} scores {score} on {scale}"
        if row["lead"] is None:
            yield f"{text}, on tasks that link it to nobody in the class."
            continue
        peers = members.filter(group=row["group"])["score"]
        mean = f"the class’s mean of {figure(float(peers.sum()) / len(peers))}"
        if row["p_corrected"] is None:
            yield f"{text}, against {mean}. The runs are too few or too alike to test that."
        else:
            yield f"{text}, {verdicts[row['versus_class']]} {mean}."


def _overall(members: pl.DataFrame, scale: str) -> str:
    if members.height == 1:
        row = members.row(0, named=True)
        score = with_interval(row["score"], row["low"], row["high"])
        return f"{row['operator']} has an overall score of {score}, on {scale}."
    low, high = members.select(low=col("score").min(), high=col("score").max()).row(0)
    text = (
        f"The overall scores of the class’s {counted(members.height, 'operator')} go from "
        f"{low:.2f} to {high:.2f}, on {scale}."
    )
    if not members["p_corrected"].count():
        return text
    sides = [
        f"{listed(names, most=_MOST_NAMED)} {'is' if len(names) == 1 else 'are'} clearly {side}"
        for side, order in (("above", -col("lead")), ("below", col("lead")))
        if len(names := members.filter(versus_class=side).sort(order, "operator")["operator"])
    ]
    if not sides:
        return f"{text} Nobody is clearly above or below its mean, so do not rank them by these."
    return f"{text} Against its mean, {'; '.join(sides)}."


def _behaviours(standing: ClassStanding) -> Iterator[str]:
    rows = standing.competency.filter(~col("operator").is_in(standing.outsiders))
    behind = rows.filter(versus_class="below").sort("lead", "operator").partition_by("behaviour")
    for group in sorted(behind, key=len, reverse=True)[:_MOST_NAMED]:
        who = (f"{name} ({score:.2f})" for name, score in group["operator", "score"].iter_rows())
        verb = "is" if group.height == 1 else "are"
        name = standing.behaviours[group["behaviour"][0]]
        yield f"In {name}, {listed(who, most=_MOST_NAMED)} {verb} clearly below the class’s mean."


def _limits(overall: pl.DataFrame) -> Iterator[str]:
    if (groups := overall["group"].n_unique()) > 1:
        yield (
            f"The operators fall into {groups:,} groups with no task in common. Each is compared "
            "only within their own group."
        )
    if not overall["low"].count():
        yield (
            "Nothing shows how much an operator’s runs vary, so there are no intervals, and no "
            "difference can be told from chance."
        )
    elif once := overall.filter(col("runs") == 1, col("low").is_not_null()).height:
        yield (
            f"For {counted(once, 'operator')} with a single run, the interval is wide and rests "
            "on how much the others’ runs vary."
        )
    if overall.height > MOST_IN_ALL_PAIRS:
        yield (
            f"With over {MOST_IN_ALL_PAIRS} operators, each is compared with the class’s mean and "
            "with its leader, but not with every other."
        )
