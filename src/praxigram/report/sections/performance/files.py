"""The charts as files, under the names that CREW's script and tutorial give them."""

import re
import unicodedata
from collections.abc import Iterable
from itertools import count

from praxigram.competency.performance import PerformanceResult
from praxigram.competency.performance.curves import MOST_POINTS
from praxigram.report.blocks import Spec
from praxigram.report.charts.axes import fitted
from praxigram.report.charts.sheet import Sheet
from praxigram.report.sections.performance.figures import Figure, Figures

_WIDTH, _PLOT_HEIGHT = 640, 280
_POINTS_IN_ALL, _FEWEST_POINTS = 500_000, 40
_LONGEST_STEM = 80


def pictures(result: PerformanceResult) -> dict[str, Spec]:
    """Each chart that the data allows, by the name of its PNG file."""
    lines = max(result.curves.n_unique(["task", "operator", "metric"]), 1)
    share = MOST_POINTS if result.curves.height <= _POINTS_IN_ALL else _POINTS_IN_ALL // lines
    figures = Figures(result, max(share, _FEWEST_POINTS))
    files = {}
    for task, stem in file_stems(result.runs["task"].unique()).items():
        for figure in (*figures.scores(task), *figures.usage(task)):
            title = f"{fitted(task, 380, 16)}: {figure.title}"
            files[f"{stem}_{figure.name}.png"] = _drawn(figure, title)
        # The script and the tutorial give this chart different names.
        files[f"{stem}_final_cumulative_score_bar.png"] = files[f"{stem}_final_score_bar.png"]
    return files | {
        f"{figure.name}.png": _drawn(figure, figure.title) for figure in figures.teams()
    }


def file_stems(tasks: Iterable[str]) -> dict[str, str]:
    """Begin each task's files with a name that is safe, and its own, on any disk.

    A name that needs no change has first claim to itself. No stem is reserved on Windows once the
    chart's name follows it, and no chart's name ends in another's, so whole names differ too.

    >>> file_stems(["a/b", "A_b", "../x"])
    {'A_b': 'A_b', '../x': 'x', 'a/b': 'a_b-2'}
    """
    stems, taken = {}, set()
    numbers = count(2)
    for task in sorted(tasks, key=lambda task: (_safe(task) != task, task)):
        stem = _safe(task)
        while _as_on_disk(stem) in taken:
            stem = f"{_safe(task)}-{next(numbers)}"
        taken.add(_as_on_disk(stem))
        stems[task] = stem
    return stems


def _safe(task: str) -> str:
    words = re.sub(r"[^\w-]+", "_", unicodedata.normalize("NFC", task)).lstrip("_-")
    return words.encode()[:_LONGEST_STEM].decode(errors="ignore") or "task"


def _as_on_disk(name: str) -> str:
    # Windows compares in upper case, which joins a few letters that case folding keeps apart.
    return unicodedata.normalize("NFKD", unicodedata.normalize("NFKD", name).upper().casefold())


def _drawn(figure: Figure, title: str) -> Spec:
    return figure.draw(Sheet(_WIDTH, _PLOT_HEIGHT, title, figure.key))
