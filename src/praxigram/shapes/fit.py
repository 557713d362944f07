"""Fit a point distribution model to a study."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import polars as pl
from scipy.special import entr

from praxigram.errors import InputError
from praxigram.numerics.arrays import Floats
from praxigram.numerics.entropy import WEIGHTINGS
from praxigram.numerics.progress import stage
from praxigram.shapes import findings
from praxigram.shapes.collective import GroupMotion, measure_group
from praxigram.shapes.decomposition import (
    build_model,
    changes_of_shape,
    score_examples,
    with_varying_extras,
)
from praxigram.shapes.differences import find_differences
from praxigram.shapes.examples import Examples, Traits
from praxigram.shapes.groups import (
    FEWEST_FRAMES,
    Response,
    TooFewFramesError,
    group_examples,
    measure_response,
)
from praxigram.shapes.links import find_links
from praxigram.shapes.meanings import Meaning, mode_meanings
from praxigram.shapes.model import ShapeModel
from praxigram.shapes.motion import Motion, learn_motion
from praxigram.shapes.motion.episodes import UnlearnableError
from praxigram.shapes.shares import find_shares
from praxigram.shapes.specimens import specimen_examples
from praxigram.shapes.tracking import group_frames
from praxigram.shapes.tracking.frames import Frames
from praxigram.study import Finding, Omission, Priority, Result, Study
from praxigram.wording import listed, quoted

_FRAME_SCORES = 10
_KEPT_SHAPES = 150
_FIRST = ("distance", "speed", "area")


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class ShapeResult(Result):
    """How a shape varies, and what varies with it.

    Attributes
    ----------
    model
        What `shape.json` holds.
    modes
        mode, eigenvalue, fraction, and the meaning of the leading ones.
    scales
        parameter, scale, share: each extra, and last the shape, whose scale is 1.
    scores
        Each specimen or frame, with mode_1, mode_2 and so on. Frames have the first ten.
        A specimen's own columns, such as its species, follow.
    traits, differences
        For landmarks, those columns, and the test of each that holds groups.
    links
        first, second, correlation, low, high, supported, negligible.
    clusters, cluster_unit
        What the jackknife left out in turn: 8, and "trial".
    entropy
        That of the normalised eigenvalues, in nats.
    aligned
        (shapes, points, dimensions): an even selection of the examples, as the model saw them.
    ranges
        The least and the greatest value of each extra.
    response, motion
        What the group does near its driver, and the simulator learned from that, or None.
    group
        For tracks, the measures of each frame, individual and run, and who leads.
    remarks
        How the tracks were prepared.
    outliers
        The positions or specimens that the checks found, and what was done with each.
    outlying
        For landmarks, each of those specimens as it was given, aligned to the mean.
    shares
        For landmarks, how much of the variation in shape goes with size and with each grouping.
    """

    name = "shape"
    title = "Shape model"

    model: ShapeModel
    modes: pl.DataFrame
    scales: pl.DataFrame
    scores: pl.DataFrame
    links: pl.DataFrame
    clusters: int
    cluster_unit: str
    meanings: tuple[Meaning, ...]
    entropy: float
    aligned: Floats
    ranges: dict[str, tuple[float, float]]
    traits: Traits | None
    differences: pl.DataFrame
    response: Response | None
    motion: Motion | None
    remarks: tuple[Finding, ...]
    outliers: pl.DataFrame
    outlying: Floats | None
    shares: pl.DataFrame
    group: GroupMotion | None = None

    def tables(self) -> dict[str, pl.DataFrame]:
        """The tables to save, by file name without its ending."""
        tables = {"modes": self.modes, "scales": self.scales, "shape_scores": self.scores}
        if self.outliers.width:
            tables["outliers"] = self.outliers
        if self.links.height:
            tables["shape_links"] = self.links
        if self.differences.height:
            tables["shape_groups"] = self.differences
        if self.shares.height:
            tables["shape_shares"] = self.shares
        if self.response:
            tables["shape_response"] = self.response.bands
        if self.motion:
            tables["forecast"] = self.motion.forecast
        return tables | (self.group.tables() if self.group else {})

    def figures(self) -> dict[str, Any]:
        """The headline figures."""
        return {
            "examples": self.scores.height,
            "modes": self.modes.height,
            "entropy": self.entropy,
            "remarks": list(map(str, self.remarks)),
        }

    def documents(self) -> dict[str, str]:
        """The model, as JSON."""
        return {"shape.json": self.model.model_dump_json() + "\n"}


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class GroupResult(Result):
    """The measures of a tracked group that has too few frames for a model of its shape."""

    name = "shape"
    title = "The group's motion"

    group: GroupMotion
    outliers: pl.DataFrame

    def tables(self) -> dict[str, pl.DataFrame]:
        """The tables to save, by file name without its ending."""
        return self.group.tables() | {"outliers": self.outliers}


def fit_shape(
    study: Study,
    *,
    extras: Sequence[str] | str | None = None,
    driver: str | None = None,
    members: str | None = None,
    scale: str = "entropy",
    fps: float | None = None,
    mirror: bool = False,
    keep_outliers: bool = False,
    seed: int = 0,
    jobs: int | None = None,
) -> ShapeResult:
    """Find the ways in which a shape varies, together with other parameters.

    The model is that of Sumpter, Boyle and Tillett (BMVC 1997). It is fitted to the study's
    landmarks, or to its tracks if it has none or if `driver`, `members` or `fps` is given.

    Parameters
    ----------
    extras
        For landmarks, per-specimen columns or centroid_size; none by default. For tracks, any of
        speed, heading, distance, area and the numeric columns of runs; by default speed, and with
        a driver heading and distance too.
    driver, members
        The roles of whoever chases, leads or passes the group, and of those in it.
    scale
        How the extras are weighted against the shape: entropy, none, zscore or mfa.
    fps
        Frames a second, for tracks that count frames.
    mirror
        Whether each example's mirror image is an example too.
    keep_outliers
        Whether to take positions and specimens as they are, with none set aside or reflected.
    seed
        For the test of groups of specimens.
    """
    if scale not in WEIGHTINGS:
        raise InputError(f"There is no scale {quoted(scale)}. Use {listed(WEIGHTINGS, last='or')}.")
    names = extras.split(",") if isinstance(extras, str) else extras
    if not study.has("landmarks") and not study.has("tracks"):
        raise InputError(
            "A shape model needs a landmarks table (specimen, landmark, x, y) or a tracks table "
            "(id, time, x, y), and the input has neither."
        )
    frames = None
    if study.has("landmarks") and (driver, members, fps) == (None, None, None):
        examples = specimen_examples(
            study.table("landmarks"), names or (), mirror=mirror, keep_outliers=keep_outliers
        )
        if study.has("tracks"):
            unused = Finding("shape.tracks_unused", priority=Priority.LIMIT)
            examples = replace(examples, notes=(*examples.notes, unused))
    else:
        frames = group_frames(
            study, driver=driver, members=members, fps=fps, keep_outliers=keep_outliers
        )
        examples = group_examples(study, frames, names, mirror=mirror)
    with stage("Finding the modes"):
        result = fit_examples(examples, frames, scale, seed=seed, simulated=study.simulated)
    settings = {
        "extras": result.model.names,
        "driver": frames and frames.driver_role,
        "members": frames and frames.members,
        "scale": scale,
        "fps": fps,
        "mirror": mirror,
        "keep_outliers": keep_outliers,
        "seed": seed,
    }
    if frames is not None:
        with stage("Measuring the group"):
            group = measure_group(frames)
        result = replace(result, group=group, facts=(*result.facts, *group.facts))
    if frames is not None and frames.driver is not None:
        result = _with_motion(result, frames, jobs=jobs)
    return replace(result, settings=settings)


def fit_or_measure(study: Study, **options: Any) -> ShapeResult | GroupResult:
    """Like `fit_shape`, but tracks that are too short for a model give the group's measures."""
    try:
        return fit_shape(study, **options)
    except TooFewFramesError as error:
        frames = error.frames
    group = measure_group(frames)
    counts = {"frames": len(frames.run), "needed": FEWEST_FRAMES}
    skipped = Omission("analysis", "the frames are too few", ("shape model",), "too_few_frames")
    return GroupResult(
        settings={"driver": frames.driver_role, "members": frames.members}
        | {name: options.get(name) for name in ("fps", "keep_outliers") if name in options},
        facts=(
            findings.pace_finding(frames.speed, frames.area, frames),
            *group.facts,
            Finding("shape.no_model", counts, priority=Priority.LIMIT),
            *frames.notes,
            *(replace(remark, priority=Priority.HINT) for remark in frames.remarks),
        ),
        omissions=(*frames.omissions, skipped),
        group=group,
        outliers=frames.outliers,
    )


def fit_examples(
    given: Examples, frames: Frames | None, scale: str, *, seed: int = 0, simulated: bool = False
) -> ShapeResult:
    """The model and its tests, without a simulator. A group's examples come with `frames`."""
    examples, centres = with_varying_extras(given)
    model = build_model(examples, centres, scale, simulated=simulated)
    axes = model.axes if model.alignment else model.axes[:_FRAME_SCORES]
    scores = score_examples(examples, np.array(model.mean), axes)
    quantities = sorted(
        (one for one in (*examples.extras, *examples.others) if one.varies),
        key=lambda one: (*_FIRST, one.name).index(one.name),
    )
    changes = changes_of_shape(examples, model) if model.alignment and quantities else []
    links = find_links(quantities, changes, examples.clusters)
    meanings = mode_meanings(model, scores, [*quantities, *changes], links)
    differences, response = find_differences(examples, seed=seed), measure_response(given)
    shares = find_shares(examples, differences, seed=seed)
    found = [*findings.difference_findings(differences), *findings.size_findings(shares)]
    if frames and response:
        found += findings.response_findings(response, links, frames)
    elif frames:
        found.append(findings.pace_finding(given.values("speed"), given.values("area"), frames))
    found += findings.link_findings(meanings, links, driven=response is not None)
    found.append(findings.summary(examples, model))
    numbers = range(1, len(model.modes) + 1)
    words = {meaning.mode: meaning.text for meaning in meanings}
    return ShapeResult(
        settings={},
        facts=(*found, *examples.notes),
        omissions=examples.omissions,
        model=model,
        modes=pl.DataFrame(
            {
                "mode": numbers,
                "eigenvalue": model.eigenvalues,
                "fraction": model.fractions,
                "meaning": [words.get(number) for number in numbers],
            }
        ),
        scales=_scales_table(model),
        scores=_scores_table(examples, scores),
        links=links,
        clusters=examples.clusters.count,
        cluster_unit=examples.clusters.noun,
        meanings=meanings,
        entropy=float(entr(model.fractions).sum()),
        aligned=examples.points[:: -(-len(scores) // _KEPT_SHAPES)].copy(),
        ranges={one.name: (one.values.min(), one.values.max()) for one in examples.extras},
        traits=examples.traits,
        differences=differences,
        response=response,
        motion=None,
        remarks=frames.remarks if frames else (),
        outliers=examples.outliers,
        outlying=examples.outlying,
        shares=shares,
    )


def _scales_table(model: ShapeModel) -> pl.DataFrame:
    variances = (model.changes**2).sum(axis=0)
    scales = np.array([*(extra.scale for extra in model.extras), 1])
    parts = np.r_[variances[model.width :], variances[: model.width].sum()] * scales**2
    return pl.DataFrame(
        {"parameter": [*model.names, "shape"], "scale": scales * 1.0, "share": parts / parts.sum()}
    )


def _scores_table(examples: Examples, scores: Floats) -> pl.DataFrame:
    table = examples.keys.with_columns(
        pl.Series(f"mode_{number}", score) for number, score in enumerate(scores.T, 1)
    )
    for column in examples.traits.table if examples.traits else ():
        name = column.name
        while name in table.columns:
            name = f"specimen_{name}"
        table = table.with_columns(column.alias(name))
    return table


def _with_motion(result: ShapeResult, frames: Frames, *, jobs: int | None) -> ShapeResult:
    try:
        motion = learn_motion(frames, jobs=jobs)
    except UnlearnableError as error:
        skipped = Omission("analysis", error.reason, ("forecasts and simulator",), error.code)
        lack = Finding("shape.no_simulator", {"cause": error.code}, priority=Priority.LIMIT)
        return replace(result, facts=(*result.facts, lack), omissions=(*result.omissions, skipped))
    return replace(
        result,
        model=result.model.model_copy(update={"dynamics": motion.model}),
        motion=motion,
        facts=(*result.facts, *motion.facts),
        omissions=(*result.omissions, *motion.omissions),
    )
