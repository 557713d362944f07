"""The map of the runs, with what its axes mean."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from praxigram.profiles import ProfilesResult
from praxigram.report.blocks import Block, Chart, Heading
from praxigram.report.charts.presets.profiles import Dots, frame_of, run_map
from praxigram.report.charts.theme import profile_badge, stray_badge
from praxigram.report.formatting import number, sentences, shortened
from praxigram.study.result import run_names
from praxigram.wording import listed, percent

MOST_POINTS = 2000

_MOST_LOADINGS = 3


def blocks(result: ProfilesResult) -> Iterator[Block]:
    """The runs on their first two principal components."""
    groups = _groups(result)
    frame = frame_of(groups)
    shares, total = result.map.shares, result.assignments.height
    shown = sum(len(group.places) for group in groups)
    beyond = sum(frame.outside(group.places) for group in groups)
    flat = shares[1] == 0
    plain = len(result.measures) == 2 and not flat
    caption = sentences(
        "Each mark is a run; point at one for its name.",
        f"The paler a mark, the less firmly the run belongs to its {result.noun}. The numbers mark "
        "the centres." * (result.profiles.height > 1),
        "" if plain else f"Further right means {_direction(result, 'x')}; the figures are weights.",
        "" if flat or plain else f"Further up means {_direction(result, 'y')}.",
        f"The map (the first two principal components) shows {percent(sum(shares))} of the "
        "variation, so runs that are close here may still lie apart in the rest."
        if sum(shares) < 0.99
        else "",
        "A run that lies too far out to fit is drawn at the edge." if beyond else "",
        f"This is a random {shown:,} of the {total:,} runs." if shown < total else "",
    )
    across, up = (f"{percent(share)} of the variation →" for share in shares)
    if plain:
        across, up = (f"{shortened(measure.title, 40)} →" for measure in result.measures)
    spec = run_map(groups, frame, across=across, up="" if flat else up.replace("→", "↑"))
    yield Heading("The runs on a map")
    yield Chart(spec, "The runs on a map.", caption, large=True)


def _groups(result: ProfilesResult) -> list[Dots]:
    points = result.map.points
    # The page must not change from one making to the next, whatever the analysis's seed.
    points = points[np.sort(np.random.default_rng(0).permutation(points.height)[:MOST_POINTS])]
    runs = result.assignments[points["row"]].hstack(points.select("x", "y"))
    ordered = runs.sort("profile", nulls_last=True, maintain_order=True)
    return [
        _dots(group, result.noun if result.profiles.height > 1 else "")
        for group in ordered.partition_by("profile", maintain_order=True)
    ]


def _dots(runs: pl.DataFrame, noun: str) -> Dots:
    """Without a `noun`, the runs are one group."""
    profile, name = runs.select("profile", "name").row(0)
    stray = profile is None
    tooltips = [
        f"Run {shortened(run, 90)}"
        + (f": a stray, nearest to {noun} {nearest}" if stray else f": {noun} {profile}")
        * bool(noun)
        + f", firmness {number(firmness, 2)}" * bool(noun)
        for run, nearest, firmness in zip(
            run_names(runs), runs["nearest"], runs["firmness"], strict=True
        )
    ]
    badge = stray_badge("Stray run") if stray else profile_badge(profile, name)
    ids = runs.select("run", "operator", "task")
    places = runs.select("x", "y").to_numpy()
    return Dots(badge, places, runs["firmness"].to_numpy(), tooltips, stray, ids)


def _direction(result: ProfilesResult, axis: str) -> str:
    """The measures that weigh most on an axis, with their loadings."""
    weights = result.map.loadings[axis].to_numpy()
    sizes = np.abs(weights)
    return listed(
        f"{'higher' if weights[at] > 0 else 'lower'} {shortened(result.measures[at].title, 40)} "
        f"({number(weights[at], 2)})"
        for at in np.argsort(-sizes, kind="stable")[:_MOST_LOADINGS]
        if sizes[at] >= sizes.max() / 2
    )
