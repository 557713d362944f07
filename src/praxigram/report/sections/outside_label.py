"""How the profiles and the measures relate to a label or an outcome."""

from collections.abc import Iterator

import polars as pl
from polars import col

from praxigram.profiles import ProfilesResult
from praxigram.profiles.markers import Markers
from praxigram.profiles.outside_label import OutsideLabel
from praxigram.report.blocks import (
    Badge,
    Block,
    Card,
    Cards,
    Chart,
    Key,
    Note,
    Paragraph,
    Place,
    Section,
)
from praxigram.report.charts.base import Axis, Reference
from praxigram.report.charts.presets.profiles import share_grid
from praxigram.report.charts.rows import dots
from praxigram.report.charts.theme import BLUE, GREY, Look
from praxigram.report.formatting import cap_note, decimals_for, number, sentences, shortened
from praxigram.report.sections.paths import badges_of

_MOST_VALUES = 20


def sections(result: ProfilesResult) -> Iterator[Section]:
    """The measures that go with the label or the outcome, and the profiles by label."""
    if result.markers:
        title = f"What goes with {shortened(result.markers.column, 40)}"
        yield Section("markers", title, Place.RESULTS, list(_markers(result.markers)))
    if result.label:
        blocks = list(_blocks(result.label, badges_of(result), result.noun))
        yield Section("label", "Outside label", Place.RESULTS, blocks)


def _markers(markers: Markers) -> Iterator[Block]:
    yield from (Paragraph(shortened(str(fact), 1000)) for fact in markers.facts)
    known = markers.table.drop_nulls("strength")
    by_category, name = "highest_in" in known.columns, shortened(markers.column, 40)
    looks = {"Beyond chance": Look(BLUE), "Within chance": Look(GREY)}
    shown = known.head(_MOST_VALUES)
    rows = shown.select(
        "low",
        "high",
        label="title",
        value="strength",
        group=col("clear").fill_null(False).replace_strict([True, False], list(looks)),
        note=pl.Series([number(value, 2) for value in shown["strength"]], dtype=pl.String),
    )
    if by_category:
        spec = dots(rows, Axis(f"Share explained by {name}", (0, 1)), looks=looks)
        meaning = f"Each dot is the share of a measure’s variation, by rank, that {name} explains."
    else:
        axis = Axis(f"Rank correlation with {name}", (-1, 1))
        spec = dots(rows, axis, interval="95% interval", looks=looks, marked=[Reference(0, "")])
        meaning = (
            f"Each dot is a measure’s rank correlation with {name} over the {markers.unit}s, with "
            "its 95% interval."
        )
    caption = sentences(
        meaning,
        "Grey ones are within chance." * (not known["clear"].all()),
        "A measure that goes with it need not cause it.",
        cap_note(len(rows), known.height, "measure", "markers.csv"),
    )
    yield Chart(spec, f"How each measure goes with {name}.", caption)


def _blocks(label: OutsideLabel, badges: dict[int | None, Badge], noun: str) -> Iterator[Block]:
    yield from (Paragraph(shortened(str(fact), 1000)) for fact in label.facts)
    if label.counts.is_empty():
        return
    name = shortened(label.column, 40)
    means = [] if label.means is None else [_means(label.means, name, badges, noun)]
    yield Key(list(badges.values()))
    yield Cards([*means, _counts(label, name, badges, noun)])
    yield Note(
        f"The label took no part in finding the {noun}s. The strength of the link is what remains "
        "beyond chance, allowing for operators with several runs, and leaves out stray runs."
    )


def _means(means: pl.DataFrame, name: str, badges: dict[int | None, Badge], noun: str) -> Card:
    decimals = decimals_for(means["mean"])
    rows = pl.DataFrame(
        {"label": f"{noun.capitalize()} {p}", "value": mean, "low": low, "high": high}
        | {"colour": badges[p].colour, "note": number(mean, decimals)}
        for p, mean, low, high in means.select("profile", "mean", "low", "high").iter_rows()
    )
    caption = sentences(
        "Bars are 95% intervals.",
        f"A {noun} with one operator, or one value, has none." if means["low"].has_nulls() else "",
    )
    spec = dots(rows, Axis(name), dot="Mean", interval="95% interval")
    return Card("Means", f"{name} in each {noun}", [Chart(spec, f"Mean {name}.", caption)])


def _counts(label: OutsideLabel, name: str, badges: dict[int | None, Badge], noun: str) -> Card:
    counts = label.counts.with_columns(col("value").cast(pl.String))
    totals = counts.group_by("value").agg(col("runs").sum())
    commonest = set(
        totals.top_k(_MOST_VALUES, by=["runs", "value"], reverse=[False, True])["value"]
    )
    values = [value for value in label.values.cast(pl.String) if value in commonest]
    profiles = counts["profile"].unique(maintain_order=True).to_list()
    rows = {value: [0] * len(profiles) for value in values}
    drawn = counts.filter(col("value").is_in(values))
    for profile, value, runs in drawn.select("profile", "value", "runs").iter_rows():
        rows[value][profiles.index(profile)] = runs
    caption = sentences(
        f"The darker a cell, the larger its share of the {noun}’s runs.",
        cap_note(len(values), len(label.values), "value", "label.csv"),
    )
    spec = share_grid(rows, [badges[profile] for profile in profiles], noun)
    return Card("Runs", f"By {name} and {noun}", [Chart(spec, f"Runs by {name}.", caption)])
