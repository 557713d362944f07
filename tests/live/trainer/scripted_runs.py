"""Scripted operators' runs, recorded in a logbook."""

from contextlib import suppress
from dataclasses import replace
from random import Random

from praxigram.errors import InputError
from praxigram.simulation.uav import inputs
from praxigram.simulation.uav.engine import Engine
from praxigram.simulation.uav.mission import shipped_missions
from praxigram.simulation.uav.scripted.operator import fly
from praxigram.simulation.uav.scripted.styles import STYLES

FOREVER = 10**7


def record(logbook, operator, *, mission=0, seed=0, until=None):
    """Record a run and give its closed journal. It is left unfinished at the tick `until`."""
    habits = list(STYLES.values())[seed % len(STYLES)]
    return write(logbook, operator, fly(shipped_missions()[mission], habits, Random(seed)), until)


def write(logbook, operator, flown, until=None, pauses=()):
    """Record what an engine has flown. At each tick of `pauses`, close the run and resume it."""
    last = flown.tick if until is None else until
    journal = logbook.start(operator, flown.mission, simulated=True)
    breaks = [(tick, None) for tick in pauses if tick < last]
    for tick, action in sorted([*breaks, *flown.history], key=lambda step: step[0]):
        if tick <= last:
            journal.advance(tick - journal.engine.tick)
            if action is None:
                journal.close()
                journal = logbook.resume(operator, journal.run)
            else:
                journal.apply(action)
    if journal.engine.outcome is None:
        journal.advance(last - journal.engine.tick)
    journal.close()
    return journal


def idle(mission, random, speed=1000):
    """Sets the simulation speed, and watches the fleet go down."""
    engine = Engine(mission)
    engine.advance(random.randrange(20))
    engine.apply(inputs.SetSimulationSpeed(speed))
    engine.advance(FOREVER)
    return engine


def quitter(mission, random):
    """Does nothing either, but aborts at the first alert, with the fleet and the fuel intact."""
    engine = Engine(mission)
    engine.advance(400 + random.randrange(20))
    engine.apply(inputs.SetSimulationSpeed(1000))
    engine.advance(FOREVER, until_alert=True)
    engine.apply(inputs.Abort())
    return engine


def late_quitter(mission, random):
    """Lets the flight plan find what it can, and aborts just before the first loss."""
    watched, engine = idle(mission, random, speed=100), Engine(mission)
    loss = next(event for event in watched.events if event.kind == "loss")
    engine.follow(watched.history, until=round(20 * loss.time) - 1)
    engine.apply(inputs.Abort())
    return engine


def reckless(mission, random):
    """Never slows down, flies every UAV flat out, and clicks wide of the mark."""
    habits = replace(STYLES["hasty speeder"], speed=900, working_speed=900, throttle=1.45)
    return fly(mission, replace(habits, reaction=1.5, click=0.5, aim=5, tinkering=0), random)


def heedless(mission, random):
    """Sends a UAV to each search area at once, and never minds fuel or danger."""
    engine = Engine(mission)
    engine.apply(inputs.SetSimulationSpeed(500))
    while engine.outcome is None:
        engine.advance(FOREVER, until_alert=True)
        engine.advance(random.randrange(10, 30))
        view = engine.view()
        areas = [area for area in view.areas if area.target is None]
        for uav, area in zip(view.uavs, areas, strict=False):
            (x, y), reach = area.centre, 0.6 * area.radius
            attempt(
                engine, *redraw(uav.name, (x - reach, y), (x, y + reach), (x + reach, y - reach))
            )
    return engine


def careful(mission, random):
    """Slows down at each alert, and puts right what it calls for."""
    return fly(mission, STYLES["calm and precise"], random)


def redraw(uav, *points):
    """The inputs that give a UAV a new path."""
    return [inputs.SelectUav(uav), inputs.SetMode("manual"), inputs.ReplacePath(points)]


def attempt(engine, *actions):
    """Give inputs until one is refused, as when its UAV is lost or the run is over."""
    with suppress(InputError):
        for action in actions:
            engine.apply(action)


def erratic(mission, random):
    """Gives bursts of any inputs, aimed at whatever is on the map, mostly just after alerts."""
    engine = Engine(mission)
    attempt(engine, inputs.SetSimulationSpeed(random.choice([300, 600, 1000])))
    while engine.outcome is None:
        engine.advance(random.randrange(1, 600), until_alert=True)
        for _ in range(random.randrange(7)):
            engine.advance(random.choice([0, 1, 5, 22, 60]))
            attempt(engine, *_whim(engine.view(), random))
        if random.random() < 0.5:
            attempt(engine, inputs.SetSimulationSpeed(random.choice([300, 1000])))
    return engine


def _whim(view, random):
    if not view.uavs or random.random() < 0.01:
        return [inputs.Abort()]
    uav = random.choice([each for each in view.uavs if each.low_on_fuel] * 2 + list(view.uavs))
    places = [each.position for each in (*view.stations, *view.uavs)]
    places += [each.centre for each in (*view.dangers, *view.areas)]
    one, two, three = (
        (random.gauss(x, 3), random.gauss(y, 3)) for x, y in random.choices(places, k=3)
    )
    stop, select = random.choice([each.id for each in uav.route] or [0]), inputs.SelectUav(uav.name)
    return random.choice(
        [
            [inputs.SetSimulationSpeed(random.choice([20, 100, 200]))],
            [select, inputs.SetUavSpeed(uav.cruising_speed * random.uniform(0.5, 1.5))],
            [select, inputs.SetMode("monitor"), inputs.MoveWaypoint(stop, one)],
            [select, inputs.SetMode("add"), inputs.AddWaypoint(one)],
            [select, inputs.SetMode(inputs.DeleteWaypoint.needs), inputs.DeleteWaypoint(stop)],
            [select, inputs.UndoEdit()],
            redraw(uav.name, *[one, two, three][: random.randrange(4)]),
        ]
    )


def random_class(logbook, runs, seed):
    """Record runs by any pilot, for seven trainees. One in ten breaks off, and half pause."""
    random = Random(seed)

    def styled(mission, random):
        return fly(mission, random.choice(list(STYLES.values())), random)

    pilots = [idle, quitter, reckless, heedless, styled, styled, *[erratic] * 5]
    for number in range(runs):
        flown = random.choice(pilots)(random.choice(shipped_missions()), random)
        until = random.randrange(flown.tick + 1) if random.random() < 0.1 else None
        # At an alert or an input, where a pause is likeliest to upset the timing of a response.
        moments = [round(20 * event.time) for event in flown.events]
        pauses = Random(number).choices(moments, k=2 * (number % 2))
        write(logbook, f"trainee-{random.randrange(7)}", flown, until, pauses)
