"""Where the specimens lie on the first two modes, and whether their groups differ."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import polars as pl

from praxigram.report.blocks import (
    Block,
    Card,
    Cards,
    Chart,
    Column,
    Note,
    Paragraph,
    Place,
    Section,
    Strong,
    Table,
)
from praxigram.report.charts.presets.shapes import MOST_GROUPS, score_plot
from praxigram.report.formatting import cap_note, p_column, sentences, shortened, text_column
from praxigram.shapes import ShapeResult
from praxigram.shapes.differences import MOST_GROUPINGS, PERMUTATIONS, individual_numbers
from praxigram.shapes.examples import Traits
from praxigram.wording import named, percent

_MOST_DOTS = 1500


def sections(result: ShapeResult) -> Iterator[Section]:
    """For landmarks, the plot of scores and the test of each grouping."""
    if result.traits is None:
        return
    blocks = list(_plots(result, result.traits)) if result.modes.height > 1 else []
    if result.differences.height:
        blocks += _tests(result.differences, result.traits)
    if blocks:
        title = "How the groups differ" if result.differences.height else "The specimens"
        yield Section("specimens", title, Place.RESULTS, blocks)
    if result.shares.height > 1:
        yield Section("shape-shares", "What explains shape", Place.RESULTS, _shares(result.shares))


def _shares(shares: pl.DataFrame) -> list[Block]:
    names = [
        f"Size ({term})" if kind == "size" else term for term, kind in shares["term", "kind"].rows()
    ]
    columns = [
        text_column("Term", pl.Series(names)),
        Column("Alone", list(map(percent, shares["share"])), numeric=True),
    ]
    if shares["own_share"].count():
        columns.append(Column("Beyond the others", list(map(percent, shares["own_share"])), True))
    introduction = (
        "Each figure is a share of the variation in shape. Terms that go together, such as sex and "
        "size, explain some of the same variation, so their shares alone can add up to too much."
    )
    note = "Sizes can be compared only if every specimen was measured at the same scale."
    return [Paragraph(introduction), Table("", columns, note * ("size" in shares["kind"]))]


def _plots(result: ShapeResult, traits: Traits) -> Iterator[Block]:
    total = result.scores.height
    rows = np.sort(np.random.default_rng(0).permutation(total)[:_MOST_DOTS])
    scores = result.scores.select("mode_1", "mode_2").to_numpy()[rows]
    titles = [f"Mode {n + 1} ({percent(result.modes['fraction'][n])})" for n in range(2)]
    paths = []
    if traits.individual:
        owners = individual_numbers(traits)[rows]
        paths = [scores[owners == owner] for owner in np.unique(owners)]
    yield Paragraph(
        sentences(
            "Each mark is a specimen, placed by its scores on the two main ways of varying (modes)."
            " In brackets is each mode’s share of the variation.",
            "The modes hold the extras as well as the shape." * bool(result.model.extras),
            f"A line joins the specimens of one {named(traits.individual)}." * bool(paths),
        )
    )
    cards, greyed = [], False
    for name in traits.groupings[:MOST_GROUPINGS]:
        labels = traits.table[name].gather(rows).cast(pl.String).str.strip_suffix(".0")
        counts = labels.drop_nulls().alias("name").value_counts()
        largest = counts.sort("count", "name", descending=[True, False])["name"].head(MOST_GROUPS)
        groups = {one: scores[labels.eq_missing(one).to_numpy()] for one in largest.sort()}
        rest = scores[~labels.is_in(largest.implode()).fill_null(False).to_numpy()]
        greyed |= bool(len(rest))
        spec = score_plot(groups, rest, paths, titles)
        chart = Chart(spec, f"Mode 1 against mode 2, by {name}", large=len(traits.groupings) == 1)
        cards.append(Card(f"By {shortened(name, 40)}", "", [chart]))
    if len(cards) > 1:
        yield Cards(cards)
    elif cards:
        yield from cards[0].blocks
    else:
        spec = score_plot({}, scores, paths, titles)
        yield Chart(spec, "Mode 1 against mode 2", large=True)
    if note := sentences(
        f"Grey dots are in no group, or in none of the {MOST_GROUPS} largest." * greyed,
        cap_note(len(rows), total, "specimen", "shape_scores.csv"),
    ):
        yield Note(note)


def _tests(differences: pl.DataFrame, traits: Traits) -> Iterator[Block]:
    rows = list(differences.iter_rows(named=True))
    yield Paragraph(
        "The test uses the shape alone, and not just these two modes. It shuffles the group labels "
        f"{PERMUTATIONS:,} times, and p is the share of shuffles that set the groups as far apart. "
        "A difference means that some of the groups differ, not that every pair does."
    )
    columns = [
        text_column("Column", differences["column"]),
        Column("Differs", [Strong("yes") if row["differs"] else "cannot tell" for row in rows]),
        Column("Share", [percent(row["share"]) for row in rows], numeric=True),
        p_column("p", (row["p"] for row in rows)),
    ]
    if len(rows) > 1:
        columns.append(p_column("Adjusted p", (row["p_adjusted"] for row in rows)))
    note = sentences(
        "Share is the part of the variation in shape that lies between the groups.",
        *map(_shuffled, rows),
        "A group of only one individual takes no part in the test."
        * any(row["lone_groups"] for row in rows),
        f"The adjusted p allows for there being {len(rows)} tests (Holm’s method)."
        * (len(rows) > 1),
        "Specimens are taken to be independent. If some are of one individual, name it in a column "
        "called individual." * (traits.individual is None),
        f"Only the first {MOST_GROUPINGS} columns of groups are tested."
        * (len(traits.groupings) > MOST_GROUPINGS),
    )
    yield Table("", columns, note)


def _shuffled(row: dict[str, Any]) -> str:
    labels = f"The labels of {named(row['column'])} were shuffled"
    if row["within"]:
        return f"{labels} only within the same {shortened(row['within'], 120)}."
    return f"{labels} among whole individuals." if row["shuffled"] != "specimen" else ""
