"""The native tables and their columns, as data."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

RUN_KEYS = ("run", "operator", "task")
"""The columns that together identify a run."""

UNNAMED_TASK = "task"
"""What a task is called if the runs name none."""

SAME_TASK = "__task__"
"""A column of the runs that, if it is there, spells each task in one way."""

UNLABELLED = "(no label)"
"""The name of a step that has a time but no label. Something was done, and it may be any step."""

OF_RUNS = ("events", "trials", "scores", "steps", "signals", "tracker_events", "tracks")
"""The tables whose rows belong to runs."""

HANDS = ("hand", "left", "right")
"""What the columns of a hand in `signals` begin with: `hand` is one whose side is not given."""

ANGULAR_SCALE = ("degrees_per_pixel", "gaze_aspect")
"""The columns of `runs` that turn gaze into degrees of visual angle."""

UNIQUE_PART = "unique part"
"""The role of a tracked point that belongs to no animal, such as a corner of the arena."""

SIZE = "centroid_size"
"""The size of a specimen. It is measured on its landmarks, unless they have such a column."""

CLUSTER = "cluster"
CATEGORY_NAMES = ("category", "task_category", "domain", "suite", "tag")
"""The names of a further column that sorts a benchmark's tasks into kinds."""


@dataclass(frozen=True)
class Column:
    """One native column.

    Attributes
    ----------
    kind
        An "ordinal" holds numbers if all its values are numbers, and text otherwise, like a
        column of the user's own.
    required
        The table must have it.
    gaps
        Its cells may be empty although it is required.
    choices
        For a column of fixed words: each accepted spelling, with the word it stands for.
    """

    name: str
    kind: Literal["text", "number", "ordinal"]
    required: bool = False
    gaps: bool = False
    synonyms: tuple[str, ...] = ()
    choices: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Schema:
    """One native table.

    Attributes
    ----------
    stand_ins
        For a required column, the columns that together may take its place.
    """

    name: str
    columns: tuple[Column, ...]
    stand_ins: Mapping[str, tuple[str, ...]] = field(default_factory=dict)

    @property
    def required(self) -> list[str]:
        """The names of the required columns."""
        return [column.name for column in self.columns if column.required]

    def names(self, kind: str) -> list[str]:
        """The names of the columns of one kind."""
        return [column.name for column in self.columns if column.kind == kind]

    def missing(self, names: set[str]) -> list[str]:
        """The required columns that a table with these native names lacks."""
        return [
            name
            for name in self.required
            if name not in names and not set(self.stand_ins.get(name, (name,))) <= names
        ]


def _operator(*, required: bool = False) -> Column:
    synonyms = ("algorithm", "agent", "participant", "subject", "trainee")
    ids = tuple(f"{name}_id" for name in ("operator", *synonyms))
    return Column("operator", "text", required, synonyms=synonyms + ids)


def _task(*, required: bool = False) -> Column:
    return Column("task", "text", required, synonyms=("level", "mission", "task_id", "mission_id"))


def _run(*, required: bool = True) -> Column:
    return Column("run", "text", required, synonyms=("run_id",))


def _numbers(*names: str) -> tuple[Column, ...]:
    return tuple(Column(name, "number") for name in names)


def _spellings(**words: tuple[str, ...]) -> dict[str, str]:
    return {spelling: word for word, others in words.items() for spelling in (word, *others)}


_TRIAL = Column("trial", "ordinal")
_WHO = (_operator(), _task(), _TRIAL)
# Users' own columns of these names may hold other words, so neither kind refuses any.
_ENDING = (Column("status", "text"), Column("cost", "ordinal"))
_TIME = Column("time", "number", required=True)
_PLACE = tuple(Column(axis, "number", required=True, gaps=True) for axis in "xy")
DEGREES = (
    Column("latitude", "number", synonyms=("lat", "location_lat", "gps_lat", "gps_latitude")),
    Column(
        "longitude",
        "number",
        synonyms=("lon", "long", "lng", "location_long", "gps_lon", "gps_longitude"),
    ),
)
_KINDS = _spellings(interaction=(), waypoint=(), alert=(), other=())
_EYE_MOVEMENTS = _spellings(fixation=(), saccade=(), pursuit=("smooth pursuit",), blink=())
_MODES = _spellings(
    monitor=("monitoring",), add=("adding", "add waypoints", "adding waypoints"), manual=()
)

SCHEMAS = {
    schema.name: schema
    for schema in (
        Schema(
            "runs",
            (
                _run(),
                *_WHO,
                Column("grade", "ordinal"),
                *_numbers("duration", "targets", "targets_detected", "vehicles", "vehicles_lost"),
                *_numbers("fuel_start", "fuel_end", *ANGULAR_SCALE),
                *_ENDING,
            ),
        ),
        Schema(
            "events",
            (
                _run(),
                *_WHO,
                _TIME,
                Column("kind", "text", required=True, choices=_KINDS),
                Column("speed", "number"),
                Column("mode", "text", choices=_MODES),
                Column("label", "text"),
            ),
        ),
        Schema("trials", (_run(), *_WHO, *_numbers("rt", "correct"))),
        Schema(
            "scores",
            (
                Column("run", "text", synonyms=("seed", "run_id")),
                _operator(required=True),
                _task(required=True),
                _TRIAL,
                Column("timestep", "number", synonyms=("iteration", "time_step", "step_count")),
                Column("score", "number", required=True, gaps=True),
                *_ENDING,
            ),
        ),
        Schema(
            "references",
            (
                Column(
                    "task",
                    "text",
                    required=True,
                    synonyms=(*_task().synonyms, "game", "env", "env_id", "environment"),
                ),
                Column(
                    "baseline",
                    "number",
                    required=True,
                    gaps=True,
                    synonyms=("random", "random_score"),
                ),
                Column(
                    "target", "number", required=True, gaps=True, synonyms=("human", "human_score")
                ),
            ),
        ),
        Schema(
            "steps",
            (
                _run(),
                *_WHO,
                Column("step", "text", required=True, synonyms=("action", "hotspot")),
                *_numbers("start", "end", "duration", "x", "y", "difficulty"),
                Column("status", "text"),
            ),
            stand_ins={"step": ("x", "y")},
        ),
        Schema(
            "signals",
            (
                _run(),
                *_WHO,
                _TIME,
                *_numbers("gaze_x", "gaze_y", "pupil"),
                Column("aoi", "text"),
                Column("surface", "text"),
                Column("section", "text"),
                *_numbers(*(f"{hand}_{axis}" for hand in HANDS for axis in "xyz")),
                *_numbers("head_vx", "head_vy", "head_yaw", "head_pitch", "head_roll"),
            ),
        ),
        Schema(
            "tracker_events",
            (
                _run(),
                *_WHO,
                Column("kind", "text", required=True, choices=_EYE_MOVEMENTS),
                *(Column(edge, "number", required=True) for edge in ("start", "end")),
                Column("eye", "text"),
            ),
        ),
        Schema(
            "tracks",
            (
                _run(required=False),
                *_WHO,
                Column("id", "text", required=True),
                Column("role", "text"),
                _TIME,
                Column("frame", "number"),
                *_PLACE,
                Column("z", "number"),
                *DEGREES,
            ),
            stand_ins={"time": ("frame",)} | dict.fromkeys("xy", ("latitude", "longitude")),
        ),
        Schema(
            "landmarks",
            (
                Column("specimen", "text", required=True),
                Column("landmark", "text", required=True),
                *_PLACE,
                Column("z", "number"),
            ),
        ),
    )
}
