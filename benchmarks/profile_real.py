"""Profiles of real tables with known groups, beside mclust and k-means.

Run from the repository's root: python -m benchmarks.profile_real {quality,gaps,speed} [FOLDER]

Each CSV file in the folder has `run`, the measures, and the group in `truth`. mclust needs R with
that package: give its Rscript with --rscript if it is not on the path.
"""

import argparse
import shutil
import subprocess
import time
from pathlib import Path

import numpy as np
from sklearn.cluster import KMeans
from sklearn.metrics import adjusted_rand_score, silhouette_score
from sklearn.preprocessing import scale

import praxigram
from tests.cohorts import as_runs, labelled_table, recovery, without_cells

REPEATS = 3


def mclust(rscript, paths, *options):
    """For each table: the seconds of mclustICL, and then the index and k by BIC and by ICL."""
    if not shutil.which(rscript):
        raise SystemExit(f"There is no {rscript}. Install R with mclust, or give --rscript.")
    command = [rscript, Path(__file__).with_name("profile_mclust.R"), *options, *paths]
    lines = subprocess.run(command, check=True, capture_output=True, text=True).stdout.splitlines()
    return np.array([line.strip().split("\t")[1:] for line in lines], float)


def k_means(runs, truth):
    """On standard scores, with the k from 2 to 8 that has the best silhouette."""
    points = scale(runs.drop("run").to_numpy())
    found = (KMeans(k, n_init=10, random_state=0).fit_predict(points) for k in range(2, 9))
    best = max(found, key=lambda labels: silhouette_score(points, labels))
    return adjusted_rand_score(truth, best), best.max() + 1


def profiled(runs, truth):
    result = praxigram.find_profiles(praxigram.Study(runs=runs))
    placed = runs.join(result.assignments, "run", "left", maintain_order="left")
    return recovery(truth, placed["profile"]), result


def quality(paths, rscript):
    print("| Table | Runs × measures | Groups | Praxigram | mclust, BIC | mclust, ICL | k-means |")
    scores = []
    for path, (_, bic, bic_k, icl, icl_k) in zip(paths, mclust(rscript, paths), strict=True):
        runs, truth = labelled_table(path)
        (ours, result), (means, means_k) = profiled(runs, truth), k_means(runs, truth)
        scores.append((ours, bic, icl, means))
        print(
            f"| {path.stem} | {runs.height:,} × {runs.width - 1} | {truth.max() + 1} "
            f"| {ours:.2f} ({result.profiles.height}, {result.evidence.verdict}) "
            f"| {bic:.2f} ({bic_k:.0f}) | {icl:.2f} ({icl_k:.0f}) | {means:.2f} ({means_k}) |",
            flush=True,
        )
    print("| Mean | | |", " | ".join(f"{mean:.3f}" for mean in np.mean(scores, axis=0)), "|")


def gaps(paths, _):
    print("| Table | Whole | Without 10% of the cells, mean of 10 | Runs left out | Strays |")
    scores = []
    for path in paths:
        runs, truth = labelled_table(path)
        found = [profiled(without_cells(runs, 0.1, seed), truth) for seed in range(10)]
        scores.append((profiled(runs, truth)[0], np.mean([score for score, _ in found])))
        lost = sum(runs.height - result.assignments.height for _, result in found)
        strays = np.mean([result.assignments["profile"].null_count() for _, result in found])
        print(
            f"| {path.stem} | {scores[-1][0]:.2f} | {scores[-1][1]:.2f} | {lost} | {strays:.1f} |"
        )
    print("| Mean |", " | ".join(f"{mean:.3f}" for mean in np.mean(scores, axis=0)), "| | |")


def speed(paths, rscript):
    studies = [praxigram.Study(runs=labelled_table(path)[0]) for path in paths]
    ours = _timed(studies)
    theirs = min(mclust(rscript, paths, "--time").sum() for _ in range(REPEATS))
    print(
        f"{len(paths)} tables: find_profiles {ours[0]:.2f} s ({ours[1]:.2f} CPU s), "
        f"mclustICL {theirs:.2f} s, which is {theirs / ours[0]:.1f} times as long"
    )
    narrow, wide = (_timed([_planted_wide(columns)]) for columns in (30, 300))
    print(
        f"500 simulated runs: 30 columns {narrow[0]:.2f} s ({narrow[1]:.2f} CPU s), "
        f"300 columns {wide[0]:.2f} s ({wide[1]:.2f} CPU s), {wide[1] / narrow[1]:.1f} times that"
    )


def _planted_wide(columns):
    rng = np.random.default_rng(0)
    values = rng.normal(size=(4, columns))[rng.integers(4, size=500)]
    names = [f"m{column}" for column in range(columns)]
    return praxigram.Study(runs=as_runs(values + rng.normal(size=values.shape), names))


def _timed(studies):
    """The least seconds, and CPU seconds, for them all, after one round to load what is needed."""
    times = []
    for _ in range(1 + REPEATS):
        start = np.array([time.perf_counter(), time.process_time()])
        for study in studies:
            praxigram.find_profiles(study)
        times.append(np.array([time.perf_counter(), time.process_time()]) - start)
    return np.min(times[1:], axis=0)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (quality, gaps, speed)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=parts)
    parser.add_argument("folder", nargs="?", type=Path, default=Path("../shared/data/labelled"))
    parser.add_argument("--rscript", default="Rscript")
    options = parser.parse_args()
    parts[options.part](sorted(options.folder.glob("*.csv")), options.rscript)
