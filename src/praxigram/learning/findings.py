"""Whether they improve, who does, and whether they have levelled off, in plain words."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import polars as pl
from polars import col

from praxigram.learning import verdicts
from praxigram.learning.panel import LEVEL
from praxigram.numerics.learning_curve import FEWEST_TRIALS
from praxigram.study.traits import Trait
from praxigram.wording import counted, figure, listed

_MOST_NAMED = 4

Titles = Mapping[str, str]


def learning_findings(
    measures: pl.DataFrame, operators: pl.DataFrame, curves: pl.DataFrame, traits: Sequence[Trait]
) -> tuple[str, ...]:
    """The class, its levelling off, the operators, and what limits them all."""
    titles = {trait.name: trait.title for trait in traits}
    whole = [*_class(measures, titles), *_levelling(measures, titles)]
    own = list(_operators(operators, titles))
    ordered = [*whole, *own] if measures["p"].count() else [*own, *whole]
    unknown = [trait.name for trait in traits if not trait.meaning]
    moved = _having(pl.concat([measures, operators], how="diagonal"), *verdicts.MOVED)
    hint = _better_end(moved.filter(col("measure").is_in(unknown)), titles)
    return (*ordered, *_obstacles(measures, operators, titles), *_leavers(curves), *hint)


def _having(table: pl.DataFrame, *statuses: str) -> pl.DataFrame:
    return table.filter(col("status").is_in(statuses))


def _names(table: pl.DataFrame, titles: Titles, last: str = "and") -> str:
    names = (titles[name] for name in table["measure"].unique(maintain_order=True))
    return listed(names, most=2 * _MOST_NAMED, last=last)


def _from_to(row: Mapping[str, Any], titles: Titles) -> str:
    first, last = row["first"], row["last"]
    ends = [figure(value, like=max(abs(first), abs(last))) for value in (first, last)]
    span = " to ".join(ends) if ends[0] != ends[1] else f"by {figure(abs(row['change']))}"
    return f"{titles[row['measure']]} ({span})"


def _class(measures: pl.DataFrame, titles: Titles) -> Iterator[str]:
    tested = measures.drop_nulls("p")
    if tested.is_empty():
        return
    kinds = {
        "the class improves in {}": verdicts.IMPROVED,
        "the class gets worse in {}": (verdicts.DECLINING,),
        "the class goes up in {}": verdicts.MOVED[:1],
        "the class goes down in {}": verdicts.MOVED[1:],
    }
    parts = [
        words.format(listed((_from_to(r, titles) for r in rows.rows(named=True)), most=_MOST_NAMED))
        for words, statuses in kinds.items()
        if (rows := _having(tested, *statuses)).height
    ]
    span = f"from trial {tested['first_trial'].min()!s} to {tested['last_trial'].max()!s}"
    steady = _having(tested, verdicts.NO_CHANGE)
    if not parts:
        nearest = steady.sort("p", maintain_order=True).row(0, named=True)
        what = (
            _names(steady, titles, "or")
            if steady.height < 4
            else f"any of {steady.height} measures"
        )
        yield f"The class shows no clear change {span} in {what}. " + (
            f"The nearest is {_from_to(nearest, titles)}, which could still be chance."
            if nearest["p"] < LEVEL
            else "A small change could have gone unseen."
        )
        return
    rest = [part.replace("the class", "It", 1) + "." for part in parts[1:]]
    if steady.height:
        rest.append(f"There is no clear change in {_names(steady, titles, 'or')}.")
    yield " ".join([f"{span.capitalize()}, {parts[0]}.", *rest])


def _levelling(measures: pl.DataFrame, titles: Titles) -> Iterator[str]:
    changed = _having(measures, *verdicts.IMPROVED, *verdicts.MOVED)
    yes, no, unclear = (changed.filter(levelled=word) for word in ("yes", "no", "unclear"))
    reached = (
        f"{titles[name]} (by about trial {trial})"
        for name, trial in yes.select("measure", "levelled_trial").iter_rows()
    )
    parts = [
        (yes, f"has levelled off in {listed(reached, most=_MOST_NAMED)}"),
        (no, f"was still changing in {_names(no, titles)} in the later trials"),
    ]
    known = [words for rows, words in parts if rows.height]
    said = [f"The class {', and '.join(known)}."] if known else []
    if unclear.height:
        names = _names(unclear, titles, "or")
        said.append(f"These trials cannot tell whether {names} has levelled off.")
    if said:
        yield " ".join(said)


def _operators(operators: pl.DataFrame, titles: Titles) -> Iterator[str]:
    tested, everyone = operators.drop_nulls("p"), operators["operator"].n_unique()
    if tested.is_empty():
        return
    judged = tested["operator"].n_unique()
    among = counted(judged, "operator")
    if judged < everyone:
        among += f" with {FEWEST_TRIALS} or more trials (of {everyone:,})"
    parts = []
    for one, many, statuses in (
        ("clearly improves", "clearly improve", verdicts.IMPROVED),
        ("clearly gets worse", "clearly get worse", (verdicts.DECLINING,)),
        ("clearly changes", "clearly change", verdicts.MOVED),
    ):
        rows = _having(tested, *statuses)
        if people := rows["operator"].unique(maintain_order=True).to_list():
            verb = one if len(people) == 1 else many
            if everyone == 1:
                changes = (_from_to(row, titles) for row in rows.rows(named=True))
                parts.append(f"{people[0]} {verb} in {listed(changes, most=_MOST_NAMED)}")
                continue
            who = listed(people) if len(people) <= _MOST_NAMED else f"{len(people):,}"
            parts.append(f"{who} {verb} in {_names(rows, titles, 'or')}")
    if everyone == 1:
        yield ". ".join(parts or [f"{tested['operator'][0]} shows no clear change"]) + "."
    elif parts:
        yield f"Of the {among}, {'; '.join(parts)}."
    else:
        yield f"Taken one by one, none of the {among} changes by more than chance could explain."


def _obstacles(measures: pl.DataFrame, operators: pl.DataFrame, titles: Titles) -> Iterator[str]:
    def of(rows: pl.DataFrame) -> str:
        return "" if rows.height == measures.height else f" in {_names(rows, titles, 'or')}"

    if (rows := _having(measures, verdicts.CONFOUNDED)).height:
        yield (
            f"Whether the class improves{of(rows)} cannot be told. The tasks came in much the "
            "same order and were seldom repeated, so practice cannot be told from difficulty. "
            "Repeat the first task at the end, or vary the order."
        )
    if (rows := _having(measures, verdicts.FEW_TRIALS)).height:
        yield f"No operator was measured at two trials{of(rows)}, so no change can be seen."
    alone = operators["operator"].n_unique() == 1
    if (rows := _having(measures, verdicts.FEW_OPERATORS)).height and not alone:
        yield f"Too few operators have comparable trials to speak of the class{of(rows)}."
    if not operators["p"].count() and operators["change"].count():
        yield f"Judging one operator takes {FEWEST_TRIALS} or more trials, and nobody has enough."


def _better_end(moved: pl.DataFrame, titles: Titles) -> Iterator[str]:
    if moved.height:
        yield (
            f"The data does not say which end of {_names(moved, titles, 'or')} is better. Tell "
            "praxigram learning with --higher or --lower."
        )


def _leavers(curves: pl.DataFrame) -> Iterator[str]:
    if curves.is_empty():
        return
    present = curves.group_by("trial").agg(col("operators").max()).sort("trial")
    most, (trial, last) = max(present["operators"]), present.row(-1)
    if last <= 0.75 * most and most > 2:
        yield (
            f"Only {counted(last, 'operator')} had a measured run at trial {trial}, so the end of "
            "the curve rests on those who stayed, each compared with their own earlier runs."
        )
