"""Time debriefs in a folder of 1,000 simulated runs. Run `python -m benchmarks.debrief`."""

import json
import time
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from praxigram.live.trainer.debrief import Debriefer
from praxigram.live.trainer.logbook import Logbook
from praxigram.live.trainer.reviews import warm_up
from tests.live.trainer.scripted_runs import record

TRAINEES, TRIALS = 50, 20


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


def main() -> None:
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
    main()
