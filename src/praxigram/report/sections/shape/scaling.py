"""The eigenvalues, and how the extras were weighed against the shape."""

from collections.abc import Iterator

import numpy as np

from praxigram.report.blocks import (
    Block,
    Card,
    Cards,
    Chart,
    Column,
    Heading,
    Note,
    Paragraph,
    Place,
    Section,
    Table,
)
from praxigram.report.charts.presets.shapes import entropy_curve, entropy_surface, spectrum
from praxigram.report.formatting import cap_note, shortened, text_column
from praxigram.shapes import ShapeResult
from praxigram.shapes.decomposition import entropy_profiles, spectra
from praxigram.wording import percent

_MOST_BARS = 10
_MOST_CURVES = 6
_MOST_MODES_FOR_CURVES = 400
_CURVE = np.logspace(-2, 2, 49)
_SURFACE = np.logspace(-2, 2, 25)


def sections(result: ShapeResult) -> Iterator[Section]:
    """The spectra and, with extras, their scales and the entropy around them."""
    blocks: list[Block] = [
        Paragraph(
            "Each bar is a mode’s share of the variation (its eigenvalue over their sum). The "
            "eigen-entropy says how evenly the modes share it: 0 nats if one mode has all."
        ),
        _spectra(result),
    ]
    if result.model.extras:
        blocks += [*_scales(result), *_curves(result)]
    title = "Weighing the extras against the shape" if result.model.extras else "The modes' shares"
    yield Section("shape-scaling", title, Place.METHOD, blocks)


def _spectra(result: ShapeResult) -> Cards:
    model = result.model
    found = spectra(model)
    shown = {"Shape alone": found["shape"]}
    if model.extras:
        shown["With the extras in their own units"] = found["unscaled"]
    if model.extras and result.settings["scale"] != "none":
        shown["After scaling"] = found["scaled"]
    slots = min(len(model.modes), _MOST_BARS)
    highest = max(one.fractions[0] for one in shown.values())
    return Cards(
        [
            Card(
                title,
                f"Eigen-entropy {entropy:.3f} nats",
                [
                    Chart(
                        spectrum(shares, slots=slots, highest=highest),
                        f"{title}: the first mode holds {percent(shares[0])} of the variation.",
                    )
                ],
            )
            for title, (shares, entropy) in shown.items()
        ]
    )


def _scales(result: ShapeResult) -> Iterator[Block]:
    rule = {
        "entropy": "The scales used here give the highest entropy.",
        "none": "Here they were left in their own units.",
        "zscore": "Here each was given a variance of 1.",
        "mfa": "Here each was given the variance of the shape’s first mode.",
    }[result.settings["scale"]]
    yield Paragraph(
        "The extra parameters have their own units, so each is multiplied by a scale. Too "
        f"small, and the modes ignore it; too large, and it takes them over. {rule} Entropy "
        "rewards independence, not importance: pure noise would get a full share, and an extra "
        "that the shape already predicts gets little."
    )
    scales = result.scales
    columns = [
        text_column("Parameter", scales["parameter"]),
        Column("Scale", [f"{scale:.4g}" for scale in scales["scale"]], numeric=True),
        Column("Share of the variation", [f"{s:.1%}" for s in scales["share"]], numeric=True),
    ]
    yield Table("", columns)


def _curves(result: ShapeResult) -> Iterator[Block]:
    model = result.model
    if len(model.modes) > _MOST_MODES_FOR_CURVES:
        yield Note(f"Entropy curves are drawn for up to {_MOST_MODES_FOR_CURVES} modes.")
        return
    names = [shortened(name, 28) for name in model.names[:_MOST_CURVES]]
    curves = entropy_profiles(model, range(len(names)), _CURVE)
    highest = float(np.max(curves))
    yield Heading("The entropy in nats, as one scale changes")
    yield Cards(
        [
            Card(
                name,
                f"The dot is the scale used, {extra.scale:.4g}",
                [Chart(entropy_curve(_CURVE, curve, highest=highest), f"Entropy by scale: {name}")],
            )
            for name, extra, curve in zip(names, model.extras, curves, strict=False)
        ]
    )
    if note := cap_note(len(names), len(model.extras), "extra", "scales.csv"):
        yield Note(note)
    if len(names) > 1:
        # An extra with no share would give a surface that is flat along its axis.
        pair = sorted(result.scales["share"][: len(names)].arg_sort()[-2:])
        across, up = (names[column] for column in pair)
        [surface] = entropy_profiles(model, [pair], _SURFACE)
        caption = (
            f"The entropy as the scales of {across} and {up} change together, from "
            f"{surface.min():.2f} nats (palest) to {surface.max():.2f} (darkest). The shades are "
            "finer near the top. The white dot marks the scales used."
        )
        yield Heading("As two scales change")
        yield Chart(entropy_surface(_SURFACE, surface, across, up), caption, caption)
