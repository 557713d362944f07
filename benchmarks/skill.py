"""Time `praxigram skill` on a study, and on ten copies of it with new operators.

    python benchmarks/skill.py STUDY [--repeats 1]

STUDY is a folder with runs.csv, signals.csv.gz and perhaps steps.csv.
Each command runs in a fresh process.
"""

import argparse
import gzip
import tempfile
from pathlib import Path

import polars as pl
from timing import cost, generate, show

COPIES = 10
FILES = ("runs.csv", "steps.csv", "signals.csv.gz")


def write_copies(source: Path, folder: Path) -> None:
    """Write the study several times over, each time with other runs and operators."""
    for name in (name for name in FILES if (source / name).exists()):
        table = pl.read_csv(source / name, infer_schema=False)
        ids = [column for column in ("run", "operator") if column in table.columns]
        copies = pl.concat(table.with_columns(pl.col(ids) + f"-{n}") for n in range(COPIES))
        text = copies.write_csv().encode()
        (folder / name).write_bytes(gzip.compress(text, 1) if name.endswith(".gz") else text)


def main() -> None:
    """Print the cost at each size."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("study", type=Path)
    parser.add_argument("--repeats", type=int, default=1)
    options = parser.parse_args()
    show("Copies", "Time", "Growth", "CPU", "Memory", "Report")
    show(*["---"] * 6)
    with tempfile.TemporaryDirectory() as scratch:
        large, out = Path(scratch, "study"), Path(scratch, "out")
        large.mkdir()
        generate(write_copies, options.study, large)
        cost(1, "skill", options.study, "-o", out)  # Compiles the loops, which happens only once.
        costs = []
        for copies, folder in ((1, options.study), (COPIES, large)):
            costs.append(cost(options.repeats, "skill", folder, "-o", out))
            show(
                *(copies, f"{costs[-1].wall:.1f} s", f"{costs[-1].wall / costs[0].wall:.1f}"),
                *(f"{costs[-1].cpu:.1f} s", f"{costs[-1].memory:,.0f} MB"),
                f"{(out / 'report.html').stat().st_size / 1e6:.1f} MB",
            )


if __name__ == "__main__":
    main()
