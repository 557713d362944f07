"""Time debriefs in a folder of 1,000 simulated runs. Run `python -m benchmarks.debrief`.

With `--audit RUNS`, check every sentence of that many random runs' debriefs against their journals.
"""

import argparse
import json
import time
from collections import Counter
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from praxigram.live.trainer.debrief import Debriefer
from praxigram.live.trainer.logbook import Logbook
from praxigram.live.trainer.reviews import warm_up
from tests.live.trainer.audit import Run, audit
from tests.live.trainer.scripted_runs import random_class, record

TRAINEES, TRIALS = 50, 20
RUNS_IN_A_CLASS = 50


def fill(folder: Path) -> Logbook:
    """Fly each mission in each style, and deal out copies of those 16 journals."""
    source = Logbook(folder / "source")
    runs = [record(source, "source", mission=n % 4, seed=n // 4).run for n in range(16)]
    journals = [source.path(run).read_text().split("\n", 1) for run in runs]
    flights = folder / "study" / "flights"
    flights.mkdir(parents=True)
    for number in range(TRAINEES * TRIALS):
        first, rest = journals[number % len(journals)]
        trainee, trial = divmod(number, TRIALS)
        names = {"run": f"run-{number:04}", "operator": f"trainee-{trainee}", "trial": trial + 1}
        header = json.dumps(json.loads(first) | names, separators=(",", ":"))
        (flights / f"{names['run']}.jsonl").write_text(f"{header}\n{rest}")
    return Logbook(flights.parent)


def audit_debriefs(runs: int, seed: int) -> int:
    """Print each untrue debrief and what was checked, and give the number that were untrue."""
    seen, untrue = Counter[str](), 0
    for start in range(0, runs, RUNS_IN_A_CLASS):
        with TemporaryDirectory() as folder:
            logbook = Logbook(Path(folder))
            random_class(logbook, min(RUNS_IN_A_CLASS, runs - start), seed + start)
            journals = {entry.run: Run(logbook.path(entry.run)) for entry in logbook.entries()}
            debriefer = Debriefer(logbook)
            for name, run in journals.items():
                try:
                    seen += audit(debriefer.debrief(name), run, journals.values())
                except (AssertionError, LookupError) as error:
                    untrue += 1
                    print(f"Seed {seed + start}, {name}: {error!r}")
    sentences = [count for rule, count in seen.items() if rule.endswith(".")]
    print(f"{untrue} of {runs} debriefs were untrue.")
    print(f"The rest had {sum(sentences):,} sentences of {len(sentences)} kinds.")
    print("Verdicts:", {rule: count for rule, count in seen.items() if not rule.endswith(".")})
    return untrue


def time_debriefs() -> None:
    """Print the processor time of each mission's first debrief, and of later ones."""
    warm_up(None)
    with TemporaryDirectory() as folder:
        logbook = fill(Path(folder))
        debriefer, seconds = Debriefer(logbook), []
        for number in range(44):
            start = time.process_time()
            debriefer.debrief(f"run-{number:04}")
            seconds.append(time.process_time() - start)
    first, later = seconds[:4], seconds[4:]
    print(f"First debrief of each mission: {min(first):.2f} to {max(first):.2f} s")
    print(
        f"Next {len(later)}: median {1000 * median(later):.0f} ms, most {1000 * max(later):.0f} ms"
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--audit", type=int, metavar="RUNS")
    parser.add_argument("--seed", type=int, default=300_000)
    options = parser.parse_args()
    if options.audit:
        raise SystemExit(bool(audit_debriefs(options.audit, options.seed)))
    time_debriefs()
