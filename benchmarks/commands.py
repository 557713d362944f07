"""Time every analysis as a user waits for it, and print the worst ratios first.

    python -m benchmarks.commands [PART ...] [--only COMMAND] [--repeats 3]

Each command runs in a fresh process and writes its report. See docs/benchmarks/scale.md.
"""

import argparse
import os
import shutil
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

import praxigram
from benchmarks import inputs
from benchmarks.timing import run

HERE = Path(__file__).resolve().parent
DATA = HERE / "../../shared/data"
BARE = ("-c", "import polars, numpy")
MODELS = {"assign": ("profile", "profiles.json"), "check": ("task", "task.json")}
REAL = ("dwr/export", "atari", "assembly", "cooking/raw", "skillcraft", "shapes/sheep_dog")

# Each command's top-level function, its input, and the options that it needs.
COMMANDS = {
    "analyze": ("analyze_study", inputs.runs, {}),
    "metrics": ("compute_metrics", inputs.events, {}),
    "profile": ("find_profiles", inputs.runs, {}),
    "assign": ("assign_profiles", inputs.runs, {}),
    "learning": ("fit_learning", inputs.runs, {}),
    "compare": ("compare_conditions", inputs.runs, {"by": "group"}),
    "standard": ("check_standard", inputs.runs, {"require": "accuracy>=60"}),
    "reliability": ("assess_reliability", inputs.runs, {}),
    "performance": ("summarize_performance", inputs.scores, {}),
    "competency": ("score_competency", inputs.scores, {}),
    "skill": ("assess_skill", inputs.steps, {}),
    "task": ("learn_task", inputs.steps, {}),
    "check": ("check_runs", inputs.steps, {}),
    "shape": ("fit_shape", inputs.tracks, {}),
    "gaze": ("analyze_gaze", inputs.signals, {}),
}
# The axis that grows tenfold comes first, at its smaller size.
AXES = {
    inputs.runs: [
        {"operators": 500, "trials": 10},
        {"trials": 100, "operators": 20},
        {"columns": 20, "operators": 50},
        {"tasks": 20, "operators": 40, "trials": 60},
    ],
    inputs.events: [{"rows": 500_000, "length": 500}, {"rows": 50_000, "length": 20}],
    inputs.scores: [
        {"tasks": 500, "operators": 30, "passes": True},
        {"tasks": 50, "operators": 6},
        {"operators": 20, "tasks": 20},
        {"seeds": 30},
    ],
    inputs.steps: [
        {"runs": 2000, "length": 20},
        {"length": 20, "runs": 100},
        {"tasks": 10, "runs": 1000},
    ],
    inputs.signals: [{"samples": 100_000}, {"runs": 30, "samples": 2000}],
    inputs.tracks: [{"frames": 10_000, "animals": 12}, {"animals": 20, "frames": 1000}],
}


@dataclass(frozen=True)
class Row:
    """One comparison. `limit` is the most that `seconds` may be, over `against`."""

    what: str
    seconds: float
    against: float
    limit: float

    @property
    def ratio(self):
        return self.seconds / self.against

    def __str__(self):
        verdict = "MISS" if self.ratio > self.limit else "ok"
        times = f"{self.seconds:.2f} s | {self.against:.2f} s"
        return f"| {self.what} | {times} | {self.ratio:.3g} | {self.limit:.3g} | {verdict} |"


class Bench:
    """Makes inputs in a scratch folder, and times processes."""

    def __init__(self, folder, options):
        self.folder, self.options = folder, options
        self.commands = [name for name in COMMANDS if name in (options.only or COMMANDS)]

    def input(self, make, **sizes):
        folder = self.folder / "-".join(map(str, (make.__name__, *sizes, *sizes.values())))
        if not folder.exists():
            inputs.write(folder, make, sizes)
        return folder

    def seconds(self, *arguments, program=sys.executable, source=None, repeats=None):
        """The shortest of several runs. With --cpu it is processor time, children included."""
        own = {"PYTHONPATH": str(source), "XDG_CACHE_HOME": f"{source}/cache"}
        env = os.environ | (own if source else {})
        costs = [
            run(program, *arguments, env=env)[0] for _ in range(repeats or self.options.repeats)
        ]
        return min(cost.cpu if self.options.cpu else cost.wall for cost in costs)

    def command(self, name, folder, *more, **how):
        options = [f"--{key}={value}" for key, value in COMMANDS[name][2].items()]
        given = [*self.model(name, folder), folder, *options, *more]
        out = tempfile.mkdtemp(dir=self.folder)
        try:
            return self.seconds("-m", "praxigram", name, *given, "-o", out, **how)
        finally:
            shutil.rmtree(out)

    def function(self, name, folder):
        """The top-level function, from the files to the result, in a process of its own."""
        function, _, options = COMMANDS[name]
        listed = {key: [value] for key, value in options.items()}
        paths = [str(path) for path in (folder, *self.model(name, folder))]
        return self.seconds("-c", f"import praxigram; praxigram.{function}(*{paths}, **{listed})")

    def model(self, name, folder):
        if name not in MODELS:
            return []
        maker, file = MODELS[name]
        if not (out := folder.with_name(f"{folder.name}-{maker}")).exists():
            self.seconds("-m", "praxigram", maker, folder, "-o", out, "--no-report", repeats=1)
        return [out / file]


def small(bench):
    """About 100 rows. The imports are timed beside each, since a machine's speed drifts."""
    for name in bench.commands:
        folder, function = bench.input(COMMANDS[name][1]), COMMANDS[name][0]
        yield Row(f"`{name}`, small", bench.command(name, folder), bench.seconds(*BARE), 5)
        yield Row(f"`{function}()`, small", bench.function(name, folder), bench.seconds(*BARE), 5)


def first(bench):
    """The same from a copy of the package as pip leaves it: compiled to bytecode, with no cache."""
    fresh, source = bench.folder / "fresh", bench.folder / "installed"
    caches = shutil.ignore_patterns("__pycache__")
    shutil.copytree(Path(praxigram.__file__).parent, fresh / "praxigram", ignore=caches)
    bench.seconds("-m", "compileall", "-q", fresh, repeats=1)
    for name in bench.commands:
        shutil.copytree(fresh, source)
        seconds = bench.command(name, bench.input(COMMANDS[name][1]), source=source, repeats=1)
        yield Row(f"`{name}`, first run", seconds, bench.seconds(*BARE, repeats=3), 15)
        shutil.rmtree(source)


def growth(bench):
    """Ten times the size, along each axis."""
    cases = [(n, COMMANDS[n][1], sizes) for n in bench.commands for sizes in AXES[COMMANDS[n][1]]]
    cases += [("metrics", inputs.event_files, {"files": 200})] * ("metrics" in bench.commands)
    for name, make, sizes in cases:
        axis, size = next(iter(sizes.items()))
        less, more = (
            bench.command(name, bench.input(make, **sizes | {axis: size * times}))
            for times in (1, 10)
        )
        yield Row(f"`{name}`, {size * 10:,} {axis} against {size:,}", more, less, 12)


def events(bench):
    """Ten million events in three orders of rows, beside the bare call of `polars.read_csv`."""
    for order in ("run", "time", "random"):
        folder = bench.input(inputs.events, rows=10_000_000, length=550, order=order)
        read = f"import polars; polars.read_csv({str(folder / 'events.csv')!r})"
        bare = bench.seconds("-c", read) - bench.seconds("-c", "import polars")
        yield Row(
            f"`metrics`, 10 million, {order} order", bench.command("metrics", folder), bare, 4
        )
        shutil.rmtree(folder)


def peers(bench):
    """Real tables beside other tools, and beside release 0.2.0, as far as those were given."""
    options, wine = bench.options, DATA / "labelled/wine.csv"
    if options.rscript:
        script = f"suppressMessages(library(mclust)); x <- read.csv('{wine}'); "
        script += "summary(Mclust(x[setdiff(names(x), c('run', 'truth'))], verbose = FALSE))"
        own = bench.command("profile", wine, "--label", "truth")
        peer = bench.seconds("-e", script, program=options.rscript)
        yield Row("`profile` on wine, against mclust", own, peer, 1 / 2)
    if options.rliable:
        script = HERE / "rliable_atari.py"
        peer = bench.seconds(script, DATA / "atari", program=options.rliable, repeats=1)
        own = bench.command("competency", DATA / "atari")
        yield Row("`competency` on Atari, against rliable", own, peer, 1 / 30)
    if options.release:
        folder = bench.input(inputs.scores, tasks=500, operators=30, passes=True)
        now, then = (bench.command("competency", folder, source=s) for s in (None, options.release))
        yield Row("`competency` on 500 tasks by 30 agents, against 0.2.0", now, then, 1 / 10)
        times = [
            [bench.command("analyze", DATA / name, source=s) for s in (None, options.release)]
            for name in REAL
        ]
        for name, (now, then) in zip(REAL, times, strict=True):
            yield Row(f"`analyze` on {name}, against 0.2.0", now, then, 1)
        yield Row("`analyze` on those six, against 0.2.0", *map(sum, zip(*times, strict=True)), 0.5)


def main():
    parts = {part.__name__: part for part in (small, first, growth, events, peers)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=", ".join(parts))
    parser.add_argument("--only", action="append", choices=COMMANDS)
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--cpu", action="store_true", help="processor time, for a busy machine")
    parser.add_argument("--rscript", help="an Rscript that has mclust")
    parser.add_argument("--rliable", help="a Python that has rliable")
    parser.add_argument("--release", help="the src folder of release 0.2.0")
    options, rows = parser.parse_args(), []
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(Path(scratch), options)
        for name in options.parts or parts:
            for row in parts[name](bench):
                print(row, file=sys.stderr)
                rows.append(row)
    print("| What | Time | Against | Ratio | Limit | |\n|---|---|---|---|---|---|")
    print(*sorted(rows, key=lambda row: -row.ratio / row.limit), sep="\n")


if __name__ == "__main__":
    main()
