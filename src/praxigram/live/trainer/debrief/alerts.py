"""Each alert, the whole response to it, and what came of it.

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
from praxigram.simulation.uav.world import MINUTE, World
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
        review.inputs = _response(story, index, review)
        review.next_input = _event_at(story, story.find(index, _is_input))
        review.cut_short = _cut_short(story, review)
        reviews.append(review)
    return reviews


def detection_of(story: Story, number: int) -> Event | None:
    """The finding of the mission's target at this index."""
    label = f"target {number + 1}"
    return next((e for e in story.events if e.kind == "detection" and e.label == label), None)


def _cut_short(story: Story, review: Review) -> bool:
    """Whether the run stopped, or its UAV was lost to something else, too soon for an answer."""
    if review.lost:
        return False
    if review.sequel:
        return review.after(review.sequel[0]) < WINDOW
    return story.last.outcome != "time limit" and story.last.play_time - review.alert.time < WINDOW


def _is_input(event: Event) -> bool:
    return event.kind in ("interaction", "waypoint")


def _event_at(story: Story, index: int) -> Event | None:
    return story.events[index] if index < len(story.events) else None


def _response(story: Story, index: int, review: Review) -> list[Event]:
    """The inputs up to the first answer.

    If something was left undone, they go on to the last edit that bears on the alert, and then
    until a whole window passes without one.
    """
    inputs = list(filter(_is_input, story.events[index + 1 : review.until]))
    settled = bool(review.answers) and not review.left
    bearing = {*review.answers[:1]} if settled else {*review.answers, *review.attempts}
    count = max((at for at, each in enumerate(inputs, 1) if each in bearing), default=0)
    while not settled and count < len(inputs):
        previous = inputs[count - 1] if count else review.alert
        if round(inputs[count].time - previous.time, 2) > WINDOW:
            break
        count += 1
    return inputs[:count]


def _answers(edits: list[Change], helps: Callable[[Change], bool]) -> list[Event]:
    first: dict[str | None, Event] = {}
    for change in filter(helps, edits):
        first.setdefault(change.event.uav, change.event)
    return list(first.values())


def _nears_fuel(change: Change) -> bool:
    before, after = (way_to_fuel(each, change.stations) for each in (change.before, change.after))
    return after < _NEARER * before


def _fuel(story: Story, index: int) -> Review:
    alert, view = story.events[index], story.views[index]
    until = story.find(index, lambda e: e.uav == alert.uav and e.kind in ("refuel", "loss"))
    end, name = _event_at(story, until), str(alert.uav)
    edits = [change for change in story.edits(index, until) if change.event.uav == name]
    answers = _answers(edits, _nears_fuel)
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
    situation = f"Its route had {'a' if on_its_way else 'no'} stop at a station with fuel."
    if uav is None:
        situation = "It was lost a moment later."
    fell_short = end is not None and end.label == "out of fuel"
    needed = stocked and (fell_short or not on_its_way)
    # An edit that takes the stop away again undoes the answer, unless the UAV refuels all the same.
    undone = bool(edits) and way_to_fuel(edits[-1].after, edits[-1].stations) == math.inf
    refuelled = end is not None and end.kind == "refuel"
    return Review(
        alert=alert,
        situation=situation if stocked else "No station had any fuel.",
        needed=needed,
        until=until,
        answers=answers,
        at_risk=[name],
        attempts=[change.event for change in edits],
        left=[name] if needed and not refuelled and (undone or not answers) else [],
        lost=[name] if fell_short else [],
        aim="sent {} to a station",
        result=result,
        sequel=[end] if end else [],
    )


def _danger(story: Story, index: int, danger: Danger) -> Review:
    end = danger.end * MINUTE
    until = story.find(index, lambda event: event.mission_time >= end)
    edits = story.edits(index, until)
    turns = [c for c in edits if runs_into(c.before, danger) != runs_into(c.after, danger)]
    last_turn = {change.event.uav: change for change in turns}
    inward = {c.event.uav: c.event for c in turns if runs_into(c.after, danger)}
    still_in = {name for name, change in last_turn.items() if runs_into(change.after, danger)}
    losses = [
        event
        for later, event in enumerate(story.events)
        if event.label == "destroyed" and fatal_area(story, later) == danger
    ]
    lost = [loss.uav for loss in losses]
    crossing = {uav.name for uav in story.views[index].uavs if runs_into(uav, danger)}
    # One that was on its way out, and did not get out in time, was at risk too.
    crossing |= {str(name) for name in lost if name not in last_turn}
    at_risk = [uav.name for uav in story.mission.uavs if uav.name in crossing]
    gone = [at for at, e in enumerate(story.events) if e.kind == "loss" and e.uav in crossing]
    answers = _answers(
        turns, lambda change: change.event.uav in crossing and not runs_into(change.after, danger)
    )
    over = "No UAV was lost in it" + ("." if story.last.mission_time >= end else " by the end.")
    whose = f"the route{'s' * (len(at_risk) > 1)} of {listed(at_risk)}"
    return Review(
        alert=story.events[index],
        situation=f"It lay across {whose}." if at_risk else "No route led into it.",
        needed=bool(at_risk),
        until=min(until, gone[-1]) if at_risk and len(gone) == len(at_risk) else until,
        at_risk=at_risk,
        attempts=[change.event for change in edits if change.event.uav in crossing],
        led_in=[inward[name] for name in lost if name in inward],
        lost=lost,
        answers=answers,
        aim="took {} clear of it",
        result=" ".join(map(_lost, losses)) or over,
        left=[name for name in at_risk if name in still_in or name not in last_turn],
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

    # A UAV that is already over the target finds it in the instant before the alert.
    until = story.events.index(found) if found else len(story.events)
    result = f"{found.uav} found the target at {clock(found.time)}." if found else None
    return Review(
        alert=story.events[index],
        situation=f"{listed(bound) or 'No UAV'} had a route through it.",
        needed=found is None,
        until=until,
        answers=_answers(story.edits(index, until), helps),
        aim="sent {} into the area",
        result=result or "The target was not found.",
        sequel=[found] if found else [],
        nearest=nearest_searcher(story.views[index], target),
    )


def _fault(story: Story, index: int) -> Review:
    alert, view = story.events[index], story.views[index]
    end = World(story.mission).sensor_ready(str(alert.uav), alert.mission_time)
    until = story.find(index, lambda event: event.mission_time >= end)
    blind, sighted = uav_in(view, alert.uav), [uav for uav in view.uavs if uav.sensor_works]
    unfound = {area.centre for area in view.areas if area.target is None}
    uncovered = [
        target
        for target in story.mission.targets
        if target.area in unfound and blind and visits(blind, target)
        if not any(visits(uav, target) for uav in sighted)
    ]

    def helps(change: Change) -> bool:
        if not uncovered:
            return change.event.uav == alert.uav and _nears_fuel(change)
        return change.after.sensor_works and any(
            visits(change.after, each) and not visits(change.before, each) for each in uncovered
        )

    if story.find(index, lambda event: event.kind == "loss" and event.uav == alert.uav) < until:
        result = f"{alert.uav} was lost before its sensor came back."
    elif story.last.mission_time < end:
        result = "The sensor was still out at the end."
    else:
        minutes = (end - alert.mission_time) / MINUTE
        result = f"The sensor came back after {minutes:.0f} minutes of mission time."
    return Review(
        alert=alert,
        situation="No other UAV with a working sensor was bound for its search area."
        if uncovered
        else "No search depended on it.",
        needed=bool(uncovered and sighted),
        until=until,
        answers=_answers(story.edits(index, until), helps),
        aim="sent {} to search in its place" if uncovered else "sent {} to refuel meanwhile",
        result=result,
    )


def _lost(loss: Event) -> str:
    how = "ran out of fuel" if loss.label == "out of fuel" else "was destroyed in a danger area"
    return f"{loss.uav} {how} at {clock(loss.time)}."
