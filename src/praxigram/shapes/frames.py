"""A group's outline and motion, frame by frame: what every model of tracks starts from."""

from dataclasses import dataclass

import polars as pl

from praxigram.numerics.arrays import Floats, Ints
from praxigram.study import Omission


@dataclass(frozen=True)
class Frames:
    """The n usable frames of a study's tracks, run after run in time order.

    Lengths are in the tracks' own unit, and times in seconds, or in frames if the rate is unknown.

    Attributes
    ----------
    runs
        run, operator, task and trial (null if unknown) of each run.
    run
        (n,): each frame's row of `runs`.
    stretch
        (n,): numbers the unbroken stretches. It changes at each new run and after each gap, and
        nothing may be differenced across it.
    time
        (n,).
    centre, velocity
        (n, 2): the members' mean position, and its backward difference over about 0.2 s.
    facing
        (n,): the angle in the field of the outline's x axis. That points from the driver to the
        centre or, without a driver, the way that the group moves.
    outline
        (n, points, 2): the convex hull about the centre, at equal steps anticlockwise from where
        that axis crosses it. Size is kept.
    area
        (n,): that of the hull.
    driver
        (n, 2): its position in the field, or None without one.
    time_unit
        "s" or "frame".
    members, driver_role
        The roles, where the tracks have them.
    notes
        Sentences on how the tracks were understood, for the findings.
    remarks
        Sentences on routine preparation, for the report's account of the method.
    """

    runs: pl.DataFrame
    run: Ints
    stretch: Ints
    time: Floats
    centre: Floats
    velocity: Floats
    facing: Floats
    outline: Floats
    area: Floats
    driver: Floats | None
    time_unit: str = "s"
    members: str | None = None
    driver_role: str | None = None
    omissions: tuple[Omission, ...] = ()
    notes: tuple[str, ...] = ()
    remarks: tuple[str, ...] = ()

    @property
    def time_noun(self) -> str:
        """What speeds are per, for a sentence."""
        return "second" if self.time_unit == "s" else "frame"
