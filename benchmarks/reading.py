"""Time the reading of many small files, and of XES, Inspect's and EyeLink's files beside peers.

    python -m benchmarks.reading files [--repeats 3]
    python -m benchmarks.reading xes SEPSIS.csv --peer PYTHON [--repeats 3]
    python -m benchmarks.reading inspect FOLDER --peer PYTHON [--repeats 3]
    python -m benchmarks.reading eyelink TRIALS.asc --peer PYTHON [--repeats 3]

Each timing is of a fresh process. PYTHON is that of a separate environment with pm4py, which is
under the AGPL, with inspect-ai or with pymovements. A log is made in FOLDER unless it has one.
Needs a Unix system.
"""

import argparse
import os
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple
from xml.sax.saxutils import quoteattr

import numpy as np
import polars as pl

from benchmarks.timing import SEED, Cost, run, show

FILES = (1_000, 10_000)
ROWS = 50
COPIES = (1, 10)
IMPORTERS = ("iterparse", "chunk_regex", "line_by_line", "rustxes")
TIMED = """
import sys, time
{imports}
wall, cpu = time.perf_counter(), time.process_time()
rows = len({call})
print(time.perf_counter() - wall, time.process_time() - cpu, rows)
"""
SAMPLES = 5_000
GAZE_SAMPLES = (100_000, 1_000_000)
MOCK_EVAL = """
import sys
from inspect_ai import Task, eval
from inspect_ai.dataset import Sample
from inspect_ai.model import ModelOutput, ModelUsage, get_model
from inspect_ai.scorer import includes

def answer(*_):
    output = ModelOutput.from_content("mockllm/model", "yes")
    output.usage = ModelUsage(input_tokens=5, output_tokens=2, total_tokens=7)
    return output

samples = [Sample(input=f"q{n}", target="yes" if n % 3 else "no") for n in range(int(sys.argv[2]))]
model = get_model("mockllm/model", custom_outputs=answer)
task = Task(dataset=samples, scorer=includes())
eval(task, model=model, log_dir=sys.argv[1], display="none", log_realtime=False)
"""
LAYOUTS: dict[str, Callable[[pl.DataFrame], bytes]] = {
    "plain": lambda rows: rows.write_csv().encode(),
    "title, semicolons, decimal commas, UTF-16": lambda rows: (
        "Session log\r\n\r\n"
        + rows.write_csv(separator=";", decimal_comma=True, line_terminator="\r\n")
    ).encode("utf-16"),
}


class Seconds(NamedTuple):
    """Wall and processor time."""

    wall: float
    cpu: float

    def over(self, other: "Seconds") -> str:
        """How many times as long as another this is, by the clock and by the processor."""
        return f"{self.wall / other.wall:.1f} ({self.cpu / other.cpu:.1f})"

    def __str__(self) -> str:
        return f"{self.wall:.2f} s"


class Timing(NamedTuple):
    """A process's whole time, that of its one call, and the rows that the call gave."""

    process: Seconds
    call: Seconds
    rows: int


def least(times: list[Seconds] | list[Cost]) -> Seconds:
    """The least of each kind of time."""
    return Seconds(min(one.wall for one in times), min(one.cpu for one in times))


def time_call(repeats: int, python: str, imports: str, call: str, path: Path) -> Timing:
    """Time an expression that reads `sys.argv[1]`."""
    program = TIMED.format(imports=imports, call=call)
    runs = [run(python, "-c", program, path) for _ in range(repeats)]
    printed = [output.split()[-3:] for _, output in runs]
    calls = [Seconds(float(wall), float(cpu)) for wall, cpu, _ in printed]
    return Timing(least([whole for whole, _ in runs]), least(calls), int(printed[0][2]))


def time_read(repeats: int, path: Path, table: str) -> Timing:
    """Time `praxigram.read`."""
    call = f"read(sys.argv[1]).table({table!r})"
    return time_call(repeats, sys.executable, "from praxigram import read", call, path)


def time_command(repeats: int, folder: Path) -> Seconds:
    """Time `praxigram metrics`, with its report."""
    command = (sys.executable, "-m", "praxigram", "metrics", folder, "-o")
    return least([run(*command, f"{folder}-out-{n}")[0] for n in range(repeats)])


def simulated_events(runs: int) -> pl.DataFrame:
    """Events of so many runs, ten runs to an operator."""
    rng, run = np.random.default_rng(SEED), np.repeat(np.arange(runs), ROWS)
    return pl.DataFrame(
        {
            "run": [f"run-{n:05}" for n in run],
            "operator": [f"trainee-{n // 10:04}" for n in run],
            "time": rng.exponential(1.5, (runs, ROWS)).cumsum(axis=1).ravel().round(2),
            "kind": rng.choice(["interaction", "waypoint", "alert"], len(run)),
            "speed": rng.choice([1, 2, 5], len(run)),
        }
    )


def time_files(options: argparse.Namespace) -> None:
    """Print the cost of a file for each run, over that of one file and of a tenth as many."""
    show("Files", "Timed", "One file", "1,000 files", "Ratio", "10,000 files", "Over 1,000")
    show(*["---"] * 7)
    for layout, encode in LAYOUTS.items():
        with tempfile.TemporaryDirectory() as scratch:
            folders = [Path(scratch, name) for name in ("one", *map(str, FILES))]
            for folder in folders:
                folder.mkdir()
            (folders[0] / "events.csv").write_bytes(encode(simulated_events(FILES[0])))
            for folder, count in zip(folders[1:], FILES, strict=True):
                for rows in simulated_events(count).iter_slices(ROWS):
                    (folder / f"{rows['run'][0]}.csv").write_bytes(encode(rows))
            reads = [time_read(options.repeats, folder, "events") for folder in folders]
            assert [each.rows for each in reads] == [ROWS * n for n in (FILES[0], *FILES)]
            for timed, (one, some, many) in {
                "`praxigram metrics`": [time_command(options.repeats, each) for each in folders],
                "a script that calls `read`": [each.process for each in reads],
                "the call to `read` alone": [each.call for each in reads],
            }.items():
                show(layout, timed, one, some, some.over(one), many, many.over(some))


def write_xes(events: pl.DataFrame, copies: int, path: Path) -> None:
    """Write a table of case, activity and timestamp as XES, with each case so many times."""
    with path.open("w", encoding="utf-8") as log:
        log.write('<?xml version="1.0" encoding="UTF-8"?>\n<log xes.version="1.0">\n')
        for copy in range(copies):
            for case in events.partition_by(events.columns[0]):
                name = quoteattr(f"{case[0, 0]}-{copy}")
                log.write(f'\t<trace>\n\t\t<string key="concept:name" value={name}/>\n')
                for _, activity, timestamp in case.iter_rows():
                    when = f"{timestamp.replace(' ', 'T')}.000+01:00"
                    log.write(
                        "\t\t<event>\n"
                        f'\t\t\t<string key="concept:name" value={quoteattr(activity)}/>\n'
                        '\t\t\t<string key="lifecycle:transition" value="complete"/>\n'
                        f'\t\t\t<date key="time:timestamp" value="{when}"/>\n\t\t</event>\n'
                    )
                log.write("\t</trace>\n")
        log.write("</log>\n")


def time_xes(options: argparse.Namespace) -> None:
    """Print how many times as long each of pm4py's importers takes."""
    show("Events", "Reader", "Call", "Times Praxigram's", "Process", "Times Praxigram's")
    show(*["---"] * 6)
    events = pl.read_csv(options.log, infer_schema=False)
    for copies in COPIES:
        with tempfile.TemporaryDirectory() as scratch:
            path = Path(scratch, "log.xes")
            write_xes(events, copies, path)
            ours = time_read(options.repeats, path, "steps")
            show(f"{ours.rows:,}", "Praxigram", ours.call, "", ours.process, "")
            for importer in IMPORTERS:
                call = f"pm4py.read_xes(sys.argv[1], variant={importer!r})"
                peer = time_call(options.repeats, options.peer, "import pm4py", call, path)
                assert peer.rows == ours.rows == copies * events.height
                ratios = peer.call.over(ours.call), peer.process.over(ours.process)
                show("", f"pm4py, `{importer}`", peer.call, ratios[0], peer.process, ratios[1])


def time_inspect(options: argparse.Namespace) -> None:
    """Print how many times as long Inspect takes to read a log of its mock model."""
    if not any(options.folder.glob("*.eval")):
        run(options.peer, "-c", MOCK_EVAL, options.folder, SAMPLES)
    path = min(options.folder.glob("*.eval"))
    show("Reader", "Call", "Times Praxigram's", "Process", "Times Praxigram's")
    show(*["---"] * 5)
    ours = time_read(options.repeats, path, "scores")
    show("Praxigram", ours.call, "", ours.process, "")
    for reader, rows in (("read_eval_log", ".samples"), ("read_eval_log_sample_summaries", "")):
        imports, call = f"from inspect_ai.log import {reader}", f"{reader}(sys.argv[1]){rows}"
        peer = time_call(options.repeats, options.peer, imports, call, path)
        assert peer.rows == ours.rows == SAMPLES
        ratios = peer.call.over(ours.call), peer.process.over(ours.process)
        show(f"`{reader}`", peer.call, ratios[0], peer.process, ratios[1])


def write_asc(samples: int, path: Path) -> None:
    """One simulated block of two eyes at 1,000 Hz, with a fixation every 250 samples."""
    noise = np.random.default_rng(SEED).normal(500, 50, (samples, 6))
    setup = "GAZE\tLEFT\tRIGHT\tRATE\t1000.00\tTRACKING\tCR\tFILTER\t2"
    with path.open("w", encoding="ascii") as log:
        log.write("** CONVERTED FROM simulated.edf\nMSG\t0 RECCFG CR 1000 2 1 LR\n")
        log.write("MSG\t0 GAZE_COORDS 0.00 0.00 1919.00 1079.00\n")
        log.write(f"START\t0 \tLEFT\tRIGHT\tSAMPLES\tEVENTS\nEVENTS\t{setup}\nSAMPLES\t{setup}\n")
        for stamp, row in enumerate(noise.tolist()):
            if stamp % 250 == 0:
                log.write(f"SFIX L   {stamp}\n")
            log.write(f"{stamp}\t" + "\t".join(f"{value:7.1f}" for value in row) + "\t.....\n")
            if stamp % 250 == 249:
                log.write(f"EFIX L   {stamp - 249}\t{stamp}\t250\t  500.0\t  500.0\t    500\n")
        log.write(f"END\t{samples} \tSAMPLES\tEVENTS\tRES\t  40.00\t  40.00\n")


def time_eyelink(options: argparse.Namespace) -> None:
    """Print how many times as long pymovements takes to read the samples and events."""
    show("File", "Samples", "Call", "CPU", "Peer's over it", "Process", "CPU", "Peer's over it")
    show(*["---"] * 8)
    imports, call = "from pymovements.gaze import from_asc", "from_asc(sys.argv[1], events=True)"
    with tempfile.TemporaryDirectory() as scratch:
        simulated = [Path(scratch, f"simulated-{samples}.asc") for samples in GAZE_SAMPLES]
        for samples, path in zip(GAZE_SAMPLES, simulated, strict=True):
            write_asc(samples, path)
        for path in (options.log, *simulated):
            ours = time_read(options.repeats, path, "signals")
            peer = time_call(options.repeats, options.peer, imports, f"{call}.samples", path)
            assert peer.rows == ours.rows
            pairs = ((ours.call, peer.call), (ours.process, peer.process))
            cells = (c for own, other in pairs for c in (own, f"{own.cpu:.2f} s", other.over(own)))
            show(path.name, f"{ours.rows:,}", *cells)


def main() -> None:
    """Run the benchmark that the command line names."""
    parser = argparse.ArgumentParser(description=__doc__)
    commands = parser.add_subparsers(required=True)
    files, xes = commands.add_parser("files"), commands.add_parser("xes")
    xes.add_argument("log", type=Path)
    xes.add_argument("--peer", required=True)
    inspect = commands.add_parser("inspect")
    inspect.add_argument("folder", type=Path)
    inspect.add_argument("--peer", required=True)
    eyelink = commands.add_parser("eyelink")
    eyelink.add_argument("log", type=Path)
    eyelink.add_argument("--peer", required=True)
    benchmarks = {files: time_files, xes: time_xes, inspect: time_inspect, eyelink: time_eyelink}
    for command, benchmark in benchmarks.items():
        command.add_argument("--repeats", type=int, default=3)
        command.set_defaults(benchmark=benchmark)
    options = parser.parse_args()
    os.environ["PM4PY_SHOW_PROGRESS_BAR"] = "False"
    options.benchmark(options)


if __name__ == "__main__":
    main()
