"""Shape models: links, differences between groups, the response to a driver, and forecasts."""

from functools import cache, partial
from typing import NamedTuple

import numpy as np
import polars as pl
from polars import col
from scipy.signal import lfilter
from scipy.stats import spearmanr

from benchmarks.calibration.harness import Check, Tally, coverage, false_claim, power
from benchmarks.calibration.noise import NOISES
from praxigram.shapes.collective import measure_group
from praxigram.shapes.differences import find_differences
from praxigram.shapes.fit import fit_examples
from praxigram.shapes.groups import group_examples, measure_response
from praxigram.shapes.links import find_links
from praxigram.shapes.motion import learn_motion
from praxigram.shapes.motion.episodes import Clock, cut_episodes
from praxigram.shapes.motion.fitting import Fit
from praxigram.shapes.motion.validation import baseline_errors, extrapolate_driver
from praxigram.shapes.shares import find_shares
from praxigram.shapes.specimens import specimen_examples
from praxigram.shapes.tracking import group_frames
from praxigram.stats.inference import LEVEL
from praxigram.study import Study
from tests.shapes.flocks import flock
from tests.shapes.motion.groups import chased, following, frames_of, travelling

MEAN_SHAPE = np.array([[0.0, 0], [4, 0], [5, 2], [2, 4], [0, 3]])
LINK = 0.5
ANY_STUDY = Study(runs=pl.DataFrame({"run": ["a"]}))


class Specimens(NamedTuple):
    """Individuals, each measured so many times. They differ as much as their replicates do."""

    individuals: int
    noise: str = "normal"
    replicates: int = 1


class Groups(NamedTuple):
    """Groups of individuals, of which the first varies `spread` times as much as the others.

    If `paired`, each individual is measured in every group, and responds in a way of its own.
    """

    sizes: tuple[int, ...]
    noise: str = "normal"
    spread: float = 1
    replicates: int = 1
    paired: bool = False


class Tracks(NamedTuple):
    """Runs of AR(1) series, with the share `between` of their variance between the runs."""

    runs: int
    frames: int
    noise: str = "normal"
    memory: float = 0.8
    between: float = 0.3


class Walks(NamedTuple):
    """Ten animals that keep together. Their steps have this noise, and they rest so much."""

    noise: str
    resting: float = 0


class Chases(NamedTuple):
    """Runs of a group that a driver pushes this hard."""

    runs: int
    frames: int
    push: float = 1.5


class Flocks(NamedTuple):
    """Runs of a flock at 5 Hz. `flock` says what its kinds are."""

    kind: str
    runs: int
    frames: int
    animals: int = 8
    memory: float = 2
    jitter: float = 0.01
    stray: float = 0.2


class Journeys(NamedTuple):
    """Runs of a group that walks its own way, gives way to a vehicle, follows or is chased."""

    kind: str
    runs: int
    frames: int


def _series(rng, rows: int, length: int, noise: str, between: float, memory: float = 0):
    """(rows × length,), with a variance of 1."""
    warm_up = int(5 / (1 - memory)) if memory else 0
    shocks = NOISES[noise](rng, (rows, warm_up + length))
    within = lfilter([np.sqrt(1 - memory**2)], [1, -memory], shocks)[:, warm_up:]
    return (
        np.sqrt(1 - between) * within + np.sqrt(between) * NOISES[noise](rng, (rows, 1))
    ).ravel()


def _linked(rng, *design):
    first, own = _series(rng, *design), _series(rng, *design)
    return first, LINK * first + np.sqrt(1 - LINK**2) * own


@cache
def _true_link(*design) -> float:
    return spearmanr(*_linked(np.random.default_rng(0), 50_000, *design)).statistic


def _landmarks(deviations, **columns) -> pl.DataFrame:
    points = MEAN_SHAPE + 0.05 * deviations.reshape(-1, *MEAN_SHAPE.shape)
    specimen, landmark = np.indices(points.shape[:2]).reshape(2, -1)
    own = {name: values[specimen] for name, values in columns.items()}
    table = pl.DataFrame({"x": points[..., 0].ravel(), "y": points[..., 1].ravel(), **own})
    return table.with_columns(specimen=specimen.astype(str), landmark=landmark.astype(str))


def _deviations(rng, individuals: int, replicates: int, noise: str):
    """(specimens, coordinates), with a variance that falls from each coordinate to the next."""
    columns = [_series(rng, individuals, replicates, noise, 0.5) for _ in range(MEAN_SHAPE.size)]
    return np.column_stack(columns) * 0.7 ** np.arange(MEAN_SHAPE.size)


def _link_tallies(what: str, links: pl.DataFrame, planted: pl.Expr, truth: float):
    truths = links.select(pl.when(planted).then(truth).otherwise(0)).to_series()
    each = coverage(what, links["low"], links["high"], truths)
    if each.trials:
        yield Tally(f"{what}, all intervals at once", "coverage", each.hits == each.trials, 1)
    wrong = pl.when(planted).then(col("negligible")).otherwise("supported")
    yield false_claim(what, links.filter(wrong).height)
    yield power(what, links.filter(planted)["supported"].to_numpy())


def specimen_links(design: Specimens, rng):
    """Two extras go together, and neither goes with the shape."""
    count, noise, replicates = design
    a, b = _linked(rng, count, replicates, noise, 0.5)
    owner = np.arange(count).repeat(replicates)
    table = _landmarks(_deviations(rng, count, replicates, noise), a=a, b=b, individual=owner)
    examples = specimen_examples(table, ["a", "b"], mirror=False)
    links = fit_examples(examples, None, "none").links
    truth = _true_link(replicates, noise, 0.5)
    yield from _link_tallies("link among specimens", links, col("second") == "b", truth)
    yield false_claim("mirrored specimen", [n.code == "shape.reflected" for n in examples.notes])


def allometry(design: Specimens, rng):
    """Size has nothing to do with shape, and then a landmark is moved with it."""
    count, noise, replicates = design
    owner, log_size = (
        np.arange(count).repeat(replicates),
        _series(rng, count, replicates, noise, 0.5),
    )
    deviations = _deviations(rng, count, replicates, noise)

    def claimed() -> bool:
        table = _landmarks(deviations, log_size=log_size, individual=owner)
        examples = specimen_examples(table, [], mirror=False)
        return (
            find_shares(examples, find_differences(examples, seed=0), seed=0)["p"] < LEVEL
        ).any()

    yield false_claim("allometry", claimed())
    deviations[:, 0] += log_size
    yield power("allometry", claimed())


def specimen_checks(design: Specimens, rng):
    """The specimens are all sound. Then one is mirrored, one swapped and one misplaced."""
    count, noise, replicates = design
    deviations = 3 * _deviations(rng, count, replicates, noise)

    def changed() -> pl.Series:
        found = specimen_examples(_landmarks(deviations), [], mirror=False).outliers
        return found.filter(col("action") != "kept")["specimen"]

    yield Tally(
        "sound specimen set aside, of specimens", "false claims", len(changed()), len(deviations)
    )
    points = MEAN_SHAPE + 0.05 * deviations.reshape(-1, *MEAN_SHAPE.shape)
    points[0, :, 0] *= -1
    points[1, [1, 2]] = points[1, [2, 1]]
    points[2, 3] += 4
    deviations = (points - MEAN_SHAPE) / 0.05
    yield power("faulty specimen", np.isin([*"012"], changed()))


def track_checks(design: Walks, rng):
    """The tracks are sound. Then ten fixes are moved by 100 typical steps."""
    shape = (10, 2, 1000)
    moving = (rng.random((10, 1, 100)) >= design.resting).repeat(10, axis=2)
    steps = NOISES[design.noise](rng, (20, 1000)).reshape(shape) * moving
    places = lfilter([1], [1, -0.99], steps) + rng.normal(0, 0.05, shape)
    who, time = np.indices((10, 1000)).reshape(2, -1)

    def found() -> pl.DataFrame:
        tracks = {"id": who, "time": time, "x": places[:, 0].ravel(), "y": places[:, 1].ravel()}
        return group_frames(Study(tracks=pl.DataFrame(tracks))).outliers

    yield Tally("sound position flagged, of positions", "false claims", found().height, len(who))
    times = rng.choice(1000, 10, replace=False)
    places[np.arange(10), 0, times] += 100
    yield power("wild fix", np.isin(times, found().filter(reason="wild_fix")["time"]))


def group_differences(design: Groups, rng):
    """The groups have one mean shape. In a third of the studies, the first is then moved."""
    group = np.arange(len(design.sizes)).repeat(design.sizes)
    owner = np.arange(len(group)) % (design.sizes[0] if design.paired else len(group))
    deviations = _deviations(rng, len(group), design.replicates, design.noise)
    group, owner = group.repeat(design.replicates), owner.repeat(design.replicates)
    deviations[group == 0] *= design.spread
    if design.paired:
        deviations += 2 * _deviations(rng, len(owner), 1, design.noise)[owner]

    def differs() -> bool:
        table = _landmarks(deviations, group=group, individual=owner)
        return find_differences(specimen_examples(table, [], mirror=False), seed=0)["differs"][0]

    yield false_claim("difference between groups", differs())
    if rng.random() < 1 / 3:
        deviations[group == 0, 0] += 2
        yield power("difference between groups", differs())


def tracked_group(design: Tracks, rng):
    """The area goes with the driver's distance. The velocity does not, and has a known mean."""
    runs, length, noise, memory, between = design
    series = (runs, length, noise, between, memory)
    distance, area = np.exp(0.2 * np.array(_linked(rng, *series)))
    wander = _series(rng, *series) + 1j * rng.standard_normal(runs * length)

    def examples(away: float):
        frames = frames_of(runs, distance + 0j, wander + away, 0j * distance, np.sqrt(area))
        return group_examples(ANY_STUDY, frames, ["distance", "speed", "area"], mirror=False)

    resting = examples(0)
    links = find_links(resting.extras, [], resting.clusters)
    planted = (col("first") == "distance") & (col("second") == "area")
    truth = _true_link(1, noise, between, memory)
    yield from _link_tallies("link in tracks", links, planted, truth)
    still, fleeing = measure_response(resting), measure_response(examples(1))
    yield coverage("speed away from the driver", *(still.interval or (None, None)), 0)
    wrong = [still.direction in ("away", "towards"), fleeing.direction in ("neither", "towards")]
    yield false_claim("response to the driver", wrong)
    yield power("response to the driver", fleeing.direction == "away")


def _episodes(frames):
    return cut_episodes(frames, frames.driver, Clock(frames))


@cache
def _new_episodes(frames: int, push: float):
    return _episodes(chased(runs=60_000 // frames, frames=frames, push=push, seed=2**40))


def forecasts(design: Chases, rng):
    """The true gain is that of the delivered simulator, on 4,000 starts in new runs."""
    frames = chased(**design._asdict(), seed=rng.integers(2**32))
    motion = learn_motion(frames, jobs=1)
    train, new = _episodes(frames), _new_episodes(design.frames, design.push)
    path = extrapolate_driver(train, new)
    fit = Fit(motion.model.course, np.reshape(motion.model.walls, (-1, 3)))
    ours = new.errors(fit.centres(new, path)).mean(axis=0)
    gains = {n: 1 - ours / e.mean(axis=0) for n, e in baseline_errors(train, new, path).items()}
    rows = motion.forecast.filter(col("model") != "praxigram")
    truths = np.column_stack(list(gains.values())).ravel()
    yield coverage("gain of a forecast", rows["gain_low"], rows["gain_high"], truths)
    said = [motion.facts[0].values[name] for name in ("constant_velocity", "best")]
    better = np.array([gains[row["model"]][-1] > 0 for row in said])
    verdicts = np.array([row["verdict"] for row in said])
    wrong = np.where(better, np.isin(verdicts, ["worse", "far_worse"]), verdicts == "better")
    yield false_claim("better or worse forecast", wrong)
    yield power("better or worse forecast", verdicts[better] == "better")


def leaders(design: Flocks, rng):
    """Nobody leads. Where the animals share a course, one is then made to take it 0.6 s early."""

    def found(lead: int) -> pl.Series:
        tracks = flock(**design._asdict(), lead=lead, seed=rng.integers(2**32))
        group = measure_group(group_frames(Study(tracks=tracks)))
        return pl.concat(
            table.filter("leads")["id"] for table in (group.individuals, group.leaders)
        )

    yield false_claim("leader", len(found(0)))
    if design.kind == "together":
        named = found(3)
        yield power("leader", "a0" in named)
        yield false_claim("leader, beside the true one", (named != "a0").any())


def forms(design: Journeys, rng):
    """How often the held-out forecasts are within 2% of the best baseline at every horizon."""
    simulate = {
        "walking": travelling,
        "giving way": partial(travelling, shy=1, jitter=0.005),
        "following": following,
        "treading a path": partial(following, delay=3, jitter=0.01),
        "chased": chased,
    }[design.kind]
    frames = simulate(runs=design.runs, frames=design.frames, seed=rng.integers(2**32))
    forecast = learn_motion(frames, jobs=1).forecast
    yield power("forecast within 2% of the best baseline", forecast["gain"].min() > -0.02)


CHECKS = [
    Check(
        leaders,
        [
            Flocks("together", 1, 80),
            Flocks("together", 1, 150, jitter=0.002, stray=0.03),
            Flocks("together", 1, 600),
            Flocks("together", 1, 600, animals=2),
            Flocks("together", 1, 300, animals=40, jitter=0.05),
            Flocks("together", 1, 300, memory=20),
            Flocks("together", 8, 100),
            Flocks("aligning", 1, 600),
            Flocks("aligning", 6, 100, animals=4),
            Flocks("apart", 1, 300),
            Flocks("apart", 1, 150, animals=3, memory=20, jitter=0),
        ],
    ),
    Check(
        forms,
        [
            Journeys("walking", 4, 55),
            Journeys("walking", 1, 600),
            Journeys("walking", 6, 150),
            Journeys("giving way", 4, 55),
            Journeys("giving way", 12, 55),
            Journeys("giving way", 6, 150),
            Journeys("following", 4, 150),
            Journeys("treading a path", 4, 150),
            Journeys("chased", 4, 150),
        ],
        share=0.1,
    ),
    Check(
        specimen_links,
        [
            *(Specimens(count) for count in (4, 5, 10, 200)),
            Specimens(8, "pass or fail"),
            Specimens(20, "skewed"),
            Specimens(20, "bounded"),
            Specimens(5, "autocorrelated", 6),
            Specimens(30, "unequal", 3),
        ],
    ),
    Check(
        allometry,
        [
            Specimens(8),
            Specimens(20, "skewed"),
            Specimens(100, "skewed"),
            Specimens(8, "autocorrelated", 6),
            Specimens(30, "unequal", 3),
        ],
    ),
    Check(
        specimen_checks,
        [
            Specimens(10),
            Specimens(30, "skewed"),
            Specimens(200),
            Specimens(200, "skewed"),
            Specimens(30, "unequal", 3),
        ],
        share=0.25,
    ),
    Check(
        track_checks,
        [
            Walks("normal"),
            Walks("skewed"),
            Walks("unequal"),
            Walks("normal", 0.5),
            Walks("autocorrelated", 0.9),
            Walks("normal", 0.9),
        ],
        share=0.1,
    ),
    Check(
        group_differences,
        [
            Groups((2, 2)),
            Groups((5, 5), "bounded"),
            Groups((4, 4, 4, 4), "skewed"),
            Groups((1, 30), spread=3),
            Groups((3, 30), spread=3),
            Groups((5, 50), "skewed", spread=3),
            Groups((30, 150), spread=3),
            Groups((6, 6), "unequal", replicates=5),
            Groups((3, 3), "autocorrelated", replicates=8, paired=True),
            Groups((12, 12), "autocorrelated", replicates=4, paired=True),
        ],
    ),
    Check(
        tracked_group,
        [
            Tracks(1, 60, between=0),
            Tracks(1, 600, "skewed", between=0),
            Tracks(1, 1000, memory=0.95, between=0),
            Tracks(2, 400, between=0.1),
            Tracks(3, 300),
            Tracks(5, 100),
            Tracks(5, 100, "skewed"),
            Tracks(10, 100, "bounded"),
            Tracks(12, 100, "skewed", memory=0.97),
            Tracks(40, 50, "skewed"),
            Tracks(200, 20, "unequal"),
        ],
    ),
    Check(
        forecasts,
        [Chases(1, 300), Chases(2, 250), Chases(5, 150), Chases(5, 150, push=0), Chases(20, 60)],
        share=0.15,
    ),
]
