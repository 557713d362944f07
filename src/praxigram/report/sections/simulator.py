"""The simulator to play with, and how far its forecasts can be trusted."""

from collections.abc import Iterator
from typing import Any

import polars as pl

from praxigram.report.blocks import (
    Block,
    Bullets,
    Column,
    Details,
    Heading,
    Note,
    Paragraph,
    Place,
    Section,
    Table,
    Terms,
    Widget,
)
from praxigram.report.formatting import (
    MISSING,
    decimals_for,
    number,
    number_column,
    sentences,
    shortened,
)
from praxigram.shapes.motion import Motion
from praxigram.wording import counted

_MILLISECONDS_PER_STEP = 200
_MODELS = {
    "praxigram": ("This simulator", "the model that runs above."),
    "constant_velocity": ("Constant velocity", "the group carries on exactly as it was moving."),
    "damped_velocity": ("Damped velocity", "it carries on but slows, and ignores the driver."),
    "rule_based": ("Rule-based", "it keeps one speed, and turns away from a driver within range."),
    "static": ("Static", "its velocity depends only on where the driver is, as in the 1997 paper."),
}
_PUSHED = "The group feels the driver only while its centre is inside the orange circle."
_STEERED = (
    "The autopilot tries out moves on the same model, and makes the one that brings the group "
    "nearest its goal."
)
# For each form that heeds the driver: what to try, and what the form means.
_BEHAVIOURS = {
    "resting": (
        "Move the driver towards the group and watch it respond.",
        f"{_PUSHED} It rests when left alone.",
    ),
    "travelling": (
        "Move the driver into the group’s way and watch it respond.",
        f"{_PUSHED} It keeps its own course when left alone.",
    ),
    "following": ("Move the driver and watch the group follow.", ""),
}


def sections(motion: Motion) -> Iterator[Section]:
    """The section on a driven group's motion."""
    blocks = [*_simulator(motion), *_forecasts(motion)]
    yield Section("simulator", "Drive the group", Place.RESULTS, blocks)


def _simulator(motion: Motion) -> Iterator[Block]:
    heeds = motion.model.behaviour in _BEHAVIOURS
    invitation, form = _BEHAVIOURS.get(motion.model.behaviour, ("", ""))
    yield Paragraph(
        sentences(
            invitation
            or "This group ignores the driver, as heeding it did not help the forecasts.",
            "This is a model learned from the tracks, not a recording.",
            _STEERED * heeds,
        )
    )
    labels = {
        "members": shortened(motion.members or "group", 24),
        "driver": shortened(motion.driver_role or "driver", 24),
        "time": "second" if motion.time_unit == "s" else "frame",
    }
    data = {
        "model": motion.model.model_dump(mode="json"),
        "labels": labels,
        "millisecondsPerStep": _MILLISECONDS_PER_STEP,
    }
    yield Widget("simulator", data, "A simulated group that responds to a driver whom you move")
    pace = _duration(motion, motion.model.course.step * 1000 / _MILLISECONDS_PER_STEP)
    yield Note(
        sentences(
            "The blue shape is the group’s outline, and the arrow its velocity.",
            form,
            "The grey line encloses everywhere that the group went; it slows on the way there."
            * bool(motion.model.walls),
            "Lengths are in the tracks’ own unit.",
            f"One second here stands for {pace}." * (pace != "1 s"),
            "The model gives the average response, so a real group wanders more.",
        )
    )


def _forecasts(motion: Motion) -> Iterator[Block]:
    yield Heading("How well it forecasts")
    yield Bullets([str(fact) for fact in (*motion.facts, motion.terms_remark) if fact])
    horizons = motion.forecast.partition_by("horizon", maintain_order=True)
    titles = [f"{_duration(motion, rows['horizon'][0])} ahead" for rows in horizons]
    names = [_MODELS[model][0] for model in horizons[0]["model"]]
    decimals = decimals_for(horizons[0]["error"].head(1)) + 1
    columns = list(zip(titles, horizons, strict=True))
    yield Table(
        "Mean distance from the true centre (lower is better)",
        [Column("Model", names), *(number_column(t, r["error"], decimals) for t, r in columns)],
        f"From {counted(motion.starts, 'starting moment')}, held out by {motion.held_out} in "
        f"{counted(motion.folds, 'fold')}: no model had seen the tracks that it forecast, or was "
        "told where the driver would go.",
    )
    yield Table(
        "How much lower the simulator’s error is",
        [Column("Than", names[1:]), *(_gain_column(title, rows[1:]) for title, rows in columns)],
        "In brackets, the 95% interval. If it spans zero, the two cannot be told apart.",
    )
    yield Details("What the models are", [Terms(list(_MODELS.values()))])


def _duration(motion: Motion, time: float) -> str:
    return f"{time:g} {'s' if motion.time_unit == 's' else 'frame' + 's' * (time != 1)}"


def _gain_column(title: str, rows: pl.DataFrame) -> Column:
    return Column(title, [_gain(row) for row in rows.iter_rows(named=True)], numeric=True)


def _gain(row: dict[str, Any]) -> str:
    if row["gain"] is None:
        return MISSING
    if row["gain_low"] is None:
        return f"{number(100 * row['gain'])}%"
    gain, low, high = (number(100 * row[name]) for name in ("gain", "gain_low", "gain_high"))
    return f"{gain}% ({low} to {high})"
