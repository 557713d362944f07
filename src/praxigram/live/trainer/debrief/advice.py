"""What to practise, drawn from one run.

Advice follows from what happened to UAVs and targets, never from a metric: more clicks would
raise Attention and Reflexes, and fly no mission better.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass

from praxigram.live.trainer.debrief.alerts import detection_of, fatal_area
from praxigram.live.trainer.debrief.review import WINDOW, Review, times
from praxigram.live.trainer.debrief.routes import nearest_searcher, runs_into, visits, way_to_fuel
from praxigram.live.trainer.debrief.story import Story, clock, uav_in
from praxigram.simulation.uav.engine import Event
from praxigram.simulation.uav.world import MINUTE

_MOST = 2
# An answer is late after this much play and this much mission time: 30 km at the usual speed.
_LATE, _LATE_IN_MISSION = 5.0, 18 * MINUTE

_REFUEL = (
    "select {}, choose Add and click the nearest fuel station. "
    "It refuels only at a waypoint, not by flying past."
)
_DETOUR = (
    "select {}, drag any waypoint out of the circle in Monitor mode, and put one beside the circle "
    "in Add mode, until no leg touches it. A route is a loop, so check the leg back too."
)
_SWEEP = (
    "select {}, choose Manual, click three or four points spread round the area, and press "
    "Fly this path."
)


@dataclass(frozen=True)
class Advice:
    """One thing to practise: what ``happened``, what to ``do``, and the play ``time`` to watch."""

    topic: str
    title: str
    happened: str
    do: str
    time: float


def things_to_practise(story: Story, reviews: list[Review]) -> list[Advice]:
    """The one or two costliest faults of a run, or for a clean one the next step."""
    faults = [
        *_losses(story, reviews),
        *_missed_targets(story, reviews),
        *_risks(reviews),
        *_late_answer(reviews),
        *_early_stop(story),
    ]
    by_topic: dict[str, Advice] = {}
    for advice in faults or [*_fuel_ahead(reviews), *_longest_search(reviews), _next_step(story)]:
        by_topic.setdefault(advice.topic, advice)
    return list(by_topic.values())[:_MOST]


def _losses(story: Story, reviews: list[Review]) -> Iterator[Advice]:
    for index, event in enumerate(story.events):
        if event.kind == "loss":
            yield (_destroyed if event.label == "destroyed" else _ran_dry)(story, reviews, index)


def _ran_dry(story: Story, reviews: list[Review], index: int) -> Advice:
    loss, view = story.events[index], story.views[index]
    name, uav = loss.uav, uav_in(view, loss.uav)
    warnings = [r for r in reviews if (r.alert.label, r.alert.uav) == ("low fuel", name)]
    warning = warnings[-1].alert if warnings else None
    warned = f"warned of low fuel at {clock(warning.time)} and " if warning else ""
    happened = f"{name} {warned}ran dry at {clock(loss.time)}"
    if not any(station.fuel > 0 for station in view.stations):
        happened += ", when no station had any fuel."
        do = f"Keep {name}'s speed at or below cruising: a faster UAV burns much more an hour."
    elif uav and (way := way_to_fuel(uav, view.stations)) < math.inf:
        way -= uav.speed * (loss.mission_time - view.mission_time) / (60 * MINUTE)
        happened += f", {max(way, 0):.0f} km short of the station on its route."
        do = (
            f"Make the nearest station that has fuel {name}'s very next waypoint, if need be "
            "before it warns. Keep its speed at cruising, which goes farthest on a tank."
        )
    else:
        happened += ", with no stop at a station with fuel on its route."
        do = "When its fuel runs low, " + _REFUEL.format(name)
    if warnings and loss in warnings[-1].sequel:
        happened += _edited(warnings[-1], name)
        do += _pace(story, warnings[-1].alert, loss)
    return Advice("fuel", "Refuel before the tank runs dry", happened, do, (warning or loss).time)


def _destroyed(story: Story, reviews: list[Review], index: int) -> Advice:
    loss = story.events[index]
    name = loss.uav
    review = next(r for r in reviews if r.alert.label == "danger area" and loss in r.sequel)
    moment = next((edit for edit in review.led_in if edit.uav == name), review.alert)
    end = f"and {name} was destroyed at {clock(loss.time)}."
    check = "Look along the whole route after each edit. If it meets a danger area, "
    if moment is not review.alert:
        happened = f"Your edit at {clock(moment.time)} led {name} into a danger area, {end}"
        do = check + _DETOUR.format(name)
    else:
        happened = f"A danger area appeared in {name}'s way at {clock(moment.time)}, {end}"
        happened += _edited(review, name)
        then = uav_in(story.views[story.events.index(moment)], name)
        if name not in review.left or (then and not runs_into(then, fatal_area(story, index))):
            do = (
                f"{name} was on its way out, but not in time. Put its next waypoint just outside "
                "the nearest edge of the circle, and raise its speed."
            )
        else:
            do = check if review.edits_of(name) else "As soon as one appears, "
            do += _DETOUR.format(name)
        do += _pace(story, moment, loss)
    return Advice("danger", "Steer round danger areas", happened, do, moment.time)


def _edited(review: Review, name: str | None) -> str:
    edits = review.edits_of(name)
    return f" In between, you edited its route {times(len(edits))}." if edits else ""


def _pace(story: Story, warning: Event, harm: Event) -> str:
    """Say so if the simulation ran too fast for anyone to answer, given what was done about it."""
    seconds = round(harm.time - warning.time, 2)
    if seconds >= WINDOW or harm.speed == 1:
        return ""
    between = story.events[story.events.index(warning) : story.events.index(harm)]
    speeds = [event.speed for event in [warning, *between]]
    if harm.speed > min(speeds):
        return (
            f" You raised the simulation speed to {harm.speed} before {harm.uav} was safe, which "
            f"left only {seconds:.1f} s in all."
        )
    if harm.speed < max(speeds):
        return (
            f" You rightly lowered the simulation speed to {harm.speed}, but still had only "
            f"{seconds:.1f} s, so go lower still."
        )
    return f" At simulation speed {harm.speed} you had only {seconds:.1f} s, so lower that first."


def _missed_targets(story: Story, reviews: list[Review]) -> Iterator[Advice]:
    if story.last.outcome in ("fleet lost", None):
        return
    alerts = [review for review in reviews if review.alert.label == "search area"]
    for number, target in enumerate(story.mission.targets):
        start = target.start * MINUTE
        if detection_of(story, number) or start > story.last.mission_time:
            continue
        alert = next((each.alert for each in alerts if each.alert.mission_time == start), None)
        time = alert.time if alert else 0.0
        if story.last.outcome != "time limit" and story.last.play_time - time < WINDOW:
            continue
        view = story.views[story.events.index(alert)] if alert else story.first
        sent = [
            change.after
            for change in story.changes.values()
            if change.event.mission_time >= start and visits(change.after, target)
        ] or [uav for uav in view.uavs if visits(uav, target)]
        area = f"the search area reported at {clock(time)}"
        if sent:
            name = sent[-1].name
            happened = f"{name} had a route through {area}, but the target was not found."
            do = (
                "The target can be anywhere in the circle, and only a working sensor finds it. "
                f"Straight after the report, {_SWEEP.format(name)}"
            )
        else:
            name = nearest_searcher(view, target) or "the nearest UAV"
            happened = f"No UAV was sent to {area}, and its target was not found."
            do = "When an area is reported, " + _SWEEP.format(name)
        yield Advice("search", "Sweep every search area", happened, do, time)


def _risks(reviews: list[Review]) -> Iterator[Advice]:
    """Alerts that were not dealt with, and happened to cost no UAV."""
    for review in reviews:
        if review.verdict not in ("unanswered", "partly answered", "tried") or review.lost:
            continue
        alert, at = review.alert, clock(review.alert.time)
        if alert.label == "low fuel" and review.left:
            happened = f"{alert.uav} warned of low fuel at {at} and was left with no fuel stop."
            do = "At the warning, " + _REFUEL.format(alert.uav)
            yield Advice("fuel", "Answer fuel warnings", happened, do, alert.time)
        elif alert.label == "danger area":
            name = review.left[0]
            happened = f"{name}'s route was left across the danger area that appeared at {at}."
            do = "Do not leave it to timing: " + _DETOUR.format(name)
            yield Advice("danger", "Steer round danger areas", happened, do, alert.time)
        elif alert.label == "sensor fault":
            happened = f"{alert.uav}'s sensor failed at {at}, and no UAV took over its search."
            do = "A UAV finds nothing while its sensor is out, so " + _SWEEP.format("another UAV")
            yield Advice("sensor", "Cover for a failed sensor", happened, do, alert.time)


def _late_answer(reviews: list[Review]) -> Iterator[Advice]:
    late = [
        (review.answers[0].mission_time - review.alert.mission_time, index)
        for index, review in enumerate(reviews)
        if review.answers and (review.delay or 0) > _LATE
        if review.needed or review.alert.label == "search area"
    ]
    waited, index = max(late, default=(0.0, 0))
    if waited < _LATE_IN_MISSION:
        return
    review = reviews[index]
    alert, name = review.alert, review.answers[0].uav
    happened = (
        f"You answered the {alert.label} alert at {clock(alert.time)} after {review.delay:.1f} s. "
        f"By then {name} had flown on for {waited / MINUTE:.0f} minutes of mission time."
    )
    if any(each.time <= review.answers[0].time for each in review.slowed):
        do = (
            f"You did lower the simulation speed. Keep it low, and change {name}'s route before "
            "anything else."
        )
    else:
        do = (
            f"When an alert comes, lower the simulation speed first, then select {name} and change "
            "its route. Speed up again afterwards."
        )
    yield Advice("pace", "Buy time when an alert comes", happened, do, alert.time)


def _early_stop(story: Story) -> Iterator[Advice]:
    last = story.last
    if last.outcome not in (None, "aborted"):
        return
    happened = (
        f"The run stopped at {clock(last.play_time)}, after {last.mission_time / MINUTE:.0f} of "
        f"the mission's {last.time_limit / MINUTE:.0f} minutes."
    )
    do = (
        "Stay with the mission until it ends by itself. If nothing seems to happen, raise the "
        "simulation speed to 100 or more, and lower it when an alert comes."
    )
    if last.outcome is None:
        do = "A run that breaks off is not held against you. Go back to the missions to fly on."
    yield Advice("finish", "Fly a mission to its end", happened, do, last.play_time)


def _fuel_ahead(reviews: list[Review]) -> Iterator[Advice]:
    for review in reviews:
        if review.alert.label == "low fuel" and review.needed and review.verdict == "answered":
            name, time = review.alert.uav, review.alert.time
            happened = (
                f"You dealt with {name}'s fuel, but only once it warned you at {clock(time)}."
            )
            do = (
                f"In a quiet spell, select {name} and put a waypoint on a station in Add mode. "
                "It then refuels on each lap, and is free when a search needs it."
            )
            yield Advice("fuel", "Plan fuel stops ahead", happened, do, time)


def _longest_search(reviews: list[Review]) -> Iterator[Advice]:
    searches = [
        (review.sequel[0].mission_time - review.alert.mission_time, review)
        for review in reviews
        if review.alert.label == "search area" and review.sequel
    ]
    if not searches:
        return
    took, review = max(searches, key=lambda search: search[0])
    if took < _LATE_IN_MISSION:
        return
    name, time = review.sequel[0].uav, review.alert.time
    happened = (
        f"Your longest search began at {clock(time)}: {name} needed {took / MINUTE:.0f} minutes of "
        "mission time to find the target."
    )
    nearest = review.nearest or name
    do = (
        f"At the report, select the nearest UAV fit to search ({nearest} here), choose Manual and "
        "draw a path straight to the area and round it. Raise its speed if it has fuel to spare."
    )
    yield Advice("search", "Shorten your longest search", happened, do, time)


def _next_step(story: Story) -> Advice:
    happened = f"The run ended at {clock(story.last.play_time)} with nothing to put right."
    do = "Fly a harder mission, or this one with a higher simulation speed between alerts."
    return Advice("next", "Take the next step", happened, do, 0.0)
