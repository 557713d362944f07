"""Each alert, the edits that dealt with it, and what came of it.

Reflexes credits any input that follows an alert. Here an edit is an answer only if it changed a
route in the way that the alert called for.
"""

import math
from collections import deque
from collections.abc import Callable

from praxigram.live.trainer.debrief.review import WINDOW, Review
from praxigram.live.trainer.debrief.routes import (
    nearest_searcher,
    runs_into,
    visits,
    way_to_fuel,
    waypoints_in,
)
from praxigram.live.trainer.debrief.story import Change, Story, clock, uav_in
from praxigram.simulation.uav.engine import Event
from praxigram.simulation.uav.mission import Danger
from praxigram.simulation.uav.view import View
from praxigram.simulation.uav.world import MINUTE
from praxigram.wording import listed

# An edit brings a station nearer if it leaves less than this share of the way.
_NEARER = 0.8


def review_alerts(story: Story) -> list[Review]:
    """Review each alert of a run, in order."""
    mission = story.mission
    # An alert does not say which area it is about, but they are raised in this order.
    dangers = deque(sorted(mission.dangers, key=lambda danger: danger.start))
    targets = deque(sorted((t.start, n) for n, t in enumerate(mission.targets) if t.start > 0))
    reviews = []
    for index, event in enumerate(story.events):
        if event.kind != "alert":
            continue
        if event.label == "danger area":
            review = _danger(story, index, dangers.popleft())
        elif event.label == "search area":
            review = _search(story, index, targets.popleft()[1])
        else:
            review = (_fuel if event.label == "low fuel" else _fault)(story, index)
        review.next_input = _next_input(story, index)
        review.cut_short = _cut_short(story, review)
        reviews.append(review)
    return reviews


def detection_of(story: Story, number: int) -> Event | None:
    """The finding of the mission's target at this index."""
    label = f"target {number + 1}"
    return next((e for e in story.events if e.kind == "detection" and e.label == label), None)


def _cut_short(story: Story, review: Review) -> bool:
    """Whether the run stopped so soon that an answer may have been on its way."""
    ran_its_course = review.sequel or story.last.outcome == "time limit"
    return not ran_its_course and story.last.play_time - review.alert.time < WINDOW


def _next_input(story: Story, index: int) -> Event | None:
    for _, event in story.since(index, math.inf):
        if event.time - story.events[index].time >= WINDOW:
            break
        if event.kind in ("interaction", "waypoint"):
            return event
    return None


def _answers(story: Story, index: int, end: float, helps: Callable[[Change], bool]) -> list[Event]:
    first: dict[str | None, Event] = {}
    for later, event in story.since(index, end):
        change = story.changes.get(later)
        if change and event.uav not in first and helps(change):
            first[event.uav] = event
    return list(first.values())


def _to_fuel(alert: Event, view: View) -> Callable[[Change], bool]:
    """A test of whether an edit sends the alert's UAV to a station."""

    def helps(change: Change) -> bool:
        before, after = (way_to_fuel(each, view.stations) for each in (change.before, change.after))
        return change.event.uav == alert.uav and after < _NEARER * before

    return helps


def _fuel(story: Story, index: int) -> Review:
    alert, view = story.events[index], story.views[index]
    later = (event for _, event in story.since(index, math.inf) if event.uav == alert.uav)
    end = next((event for event in later if event.kind in ("refuel", "loss")), None)
    uav = uav_in(view, alert.uav)
    on_its_way = uav is not None and way_to_fuel(uav, view.stations) < math.inf

    if end is None:
        last = uav_in(story.last, alert.uav)
        result = (
            f"{alert.uav} was still flying at the end, on {last.fuel if last else 0:.0f} litres."
        )
    elif end.kind == "refuel":
        result = f"{alert.uav} took on {end.fuel:.0f} litres at {clock(end.time)}."
    else:
        result = _lost(end)
    stocked = any(station.fuel > 0 for station in view.stations)
    situation = "Its route led to a station." if on_its_way else "Its route led to no station."
    fell_short = end is not None and end.label == "out of fuel"
    return Review(
        alert=alert,
        situation=situation if stocked else "No station had any fuel.",
        needed=stocked and (fell_short or not on_its_way),
        answers=_answers(
            story, index, end.mission_time if end else math.inf, _to_fuel(alert, view)
        ),
        aim="sent {} to a station",
        result=result,
        sequel=[end] if end else [],
    )


def _danger(story: Story, index: int, danger: Danger) -> Review:
    end = danger.end * MINUTE
    at_risk = [uav.name for uav in story.views[index].uavs if runs_into(uav, danger)]
    answers = _answers(
        story, index, end, lambda c: runs_into(c.before, danger) and not runs_into(c.after, danger)
    )
    losses = [
        event
        for later, event in enumerate(story.events)
        if event.label == "destroyed" and fatal_area(story, later) == danger
    ]
    over = "No UAV was lost in it" + ("." if story.last.mission_time >= end else " by the end.")
    whose = f"the route{'s' * (len(at_risk) > 1)} of {listed(at_risk)}" if at_risk else "no route"
    return Review(
        alert=story.events[index],
        situation=f"It lay across {whose}.",
        needed=bool(at_risk),
        answers=answers,
        aim="took {} clear of it",
        result=" ".join(map(_lost, losses)) or over,
        left=[name for name in at_risk if all(answer.uav != name for answer in answers)],
        sequel=losses,
    )


def fatal_area(story: Story, index: int) -> Danger:
    """The danger area in which a UAV was destroyed: the deadly one that it was nearest to."""
    loss = story.events[index]
    (position,) = (uav.position for uav in story.views[index].uavs if uav.name == loss.uav)
    deadly = (
        danger
        for danger in story.mission.dangers
        if (danger.start + danger.warning) * MINUTE <= loss.mission_time < danger.end * MINUTE
    )
    return min(deadly, key=lambda danger: math.dist(position, danger.centre) - danger.radius)


def _search(story: Story, index: int, number: int) -> Review:
    target, found = story.mission.targets[number], detection_of(story, number)
    bound = [uav.name for uav in story.views[index].uavs if visits(uav, target)]

    def helps(change: Change) -> bool:
        before, after = change.before, change.after
        new_waypoint = bool(waypoints_in(after, target) - waypoints_in(before, target))
        return new_waypoint or (visits(after, target) and not visits(before, target))

    result = f"{found.uav} found the target at {clock(found.time)}." if found else None
    return Review(
        alert=story.events[index],
        situation=f"{listed(bound) or 'No UAV'} had a route through it.",
        needed=found is None,
        answers=_answers(story, index, found.mission_time if found else math.inf, helps),
        aim="sent {} into the area",
        result=result or "The target was not found.",
        sequel=[found] if found else [],
        nearest=nearest_searcher(story.views[index], target),
    )


def _fault(story: Story, index: int) -> Review:
    alert, view = story.events[index], story.views[index]
    end = MINUTE * max(
        fault.end
        for fault in story.mission.faults
        if fault.uav == alert.uav and fault.start * MINUTE <= alert.mission_time
    )
    blind, sighted = uav_in(view, alert.uav), [uav for uav in view.uavs if uav.sensor_works]
    unfound = {area.centre for area in view.areas if area.target is None}
    uncovered = [
        target
        for target in story.mission.targets
        if target.area in unfound and blind and visits(blind, target)
        if not any(visits(uav, target) for uav in sighted)
    ]

    def helps(change: Change) -> bool:
        return change.after.sensor_works and any(
            visits(change.after, each) and not visits(change.before, each) for each in uncovered
        )

    later = (event for _, event in story.since(index, end))
    if any(event.kind == "loss" and event.uav == alert.uav for event in later):
        result = f"{alert.uav} was lost before its sensor came back."
    elif story.last.mission_time < end:
        result = "The sensor was still out at the end."
    else:
        minutes = (end - alert.mission_time) / MINUTE
        result = f"The sensor came back after {minutes:.0f} minutes of mission time."
    return Review(
        alert=alert,
        situation="It was the only UAV bound for a search area."
        if uncovered
        else "No search depended on it.",
        needed=bool(uncovered and sighted),
        answers=_answers(story, index, end, helps if uncovered else _to_fuel(alert, view)),
        aim="sent {} to search in its place" if uncovered else "sent {} to refuel meanwhile",
        result=result,
    )


def _lost(loss: Event) -> str:
    how = "ran out of fuel" if loss.label == "out of fuel" else "was destroyed in a danger area"
    return f"{loss.uav} {how} at {clock(loss.time)}."
