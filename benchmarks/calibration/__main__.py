"""Run the calibration benchmark, from the checkout: python -m benchmarks.calibration [PART ...]

The exit status is 1 if any design misses a limit.
"""

import argparse
import pkgutil
import sys
from importlib import import_module
from pathlib import Path

import polars as pl
from joblib import Parallel, delayed
from polars import col

from benchmarks.calibration.harness import measure

PARTS = [
    module.name
    for module in pkgutil.iter_modules([str(Path(__file__).parent)])
    if module.name not in ("__main__", "harness", "noise")
]


def summary(table: pl.DataFrame) -> str:
    """A Markdown table with a row for each interval or claim, over all its designs."""
    lines = ["| Part | What | Figure | Designs | Mean | Range |", "|---|---|---|---|---|---|"]
    groups = table.drop_nulls("rate").group_by("part", "what", "kind", maintain_order=True)
    for (part, what, kind), rows in groups:
        rate = rows["rate"]
        figures = f"{rate.mean():.1%} | {rate.min():.1%} to {rate.max():.1%}"
        lines.append(f"| {part} | {what} | {kind} | {rows.height} | {figures} |")
    return "\n".join(lines)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=", ".join(PARTS))
    parser.add_argument("--studies", type=int, default=200, help="for each design")
    parser.add_argument("--seed", type=int, default=0, help="of the first study")
    parser.add_argument("--jobs", type=int, default=-1)
    parser.add_argument("--csv", type=Path, help="write every design's rates here")
    options = parser.parse_args()

    work = [
        (part, check, design)
        for part in options.parts or PARTS
        for check in import_module(f"benchmarks.calibration.{part}").CHECKS
        for design in check.designs
    ]
    found = Parallel(options.jobs)(
        delayed(measure)(check, design, options.studies, options.seed) for _, check, design in work
    )
    table = pl.concat(
        rates.with_columns(part=pl.lit(part))
        for (part, *_), rates in zip(work, found, strict=True)
        if rates.height
    )
    if options.csv:
        table.write_csv(options.csv)
    print(summary(table))
    for row in table.filter(col("misses")).iter_rows(named=True):
        print("MISS {what}: {kind} {rate:.1%} in {studies} studies of {design}".format(**row))
    return int(table["misses"].any())


if __name__ == "__main__":
    sys.exit(main())
