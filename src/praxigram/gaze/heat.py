"""Heat maps: where the gaze of each task lay."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from praxigram.gaze.recordings import Gaze
from praxigram.gaze.result import HeatMap
from praxigram.stats.arrays import Floats

MOST_MAPS = 12
_CELLS = 40  # Along the longer side.
_SAMPLES = 4000  # Of each run, evenly spaced.
_OUTLYING = 0.005  # The share of the gaze beyond each side, so that stray samples do not set it.


class HeatMaps:
    """Gathers runs' gaze, with a map for each task, surface and kind of coordinates."""

    def __init__(self, surfaces: Sequence[str]) -> None:
        self._surfaces = [*surfaces, None]
        self._parts: dict[tuple[str | None, int, str, bool], list[Floats]] = defaultdict(list)

    def add(self, task: str | None, frame: tuple[str, bool], gaze: Gaze) -> None:
        """Take one run's gaze, without any that is off its surfaces."""
        some = np.flatnonzero(~gaze.off_surface)[:: len(gaze.time) // _SAMPLES + 1]
        points, surface = gaze.points[:, some], gaze.surface[some]
        for code in np.unique(surface).tolist():
            self._parts[task, code, *frame].append(points[:, surface == code])

    def maps(self) -> tuple[HeatMap, ...]:
        """Those with the most runs."""
        ranked = sorted(self._parts.items(), key=lambda item: -len(item[1]))[:MOST_MAPS]
        return tuple(
            HeatMap(task, self._surfaces[code], space, len(parts), *_density(parts))
            for (task, code, space, _), parts in ranked
        )


def _density(parts: Sequence[Floats]) -> tuple[Floats, Floats, Floats]:
    """Square cells' edges in x and y, and their shares, blurred by a Gaussian of one cell."""
    points = np.hstack(parts)
    weights = np.concatenate([np.full(p.shape[1], 1 / p.shape[1] / len(parts)) for p in parts])
    low, high = np.quantile(points, (_OUTLYING, 1 - _OUTLYING), axis=1)
    side = max(float((high - low).max()), 1e-6 * float(np.abs(high).max())) / (_CELLS - 6) or 1.0
    cells = np.clip(np.ceil((high - low) / side) + 6, _CELLS // 2, _CELLS).astype(np.int64)
    x, y = (
        middle + side * (np.arange(count + 1) - count / 2)
        for middle, count in zip((low + high) / 2, cells, strict=True)
    )
    shares = np.histogram2d(points[1], points[0], (y, x), weights=weights)[0]
    across, up = (np.exp(-0.5 * np.subtract.outer(*[np.arange(n)] * 2) ** 2) for n in cells)
    return x, y, up @ shares @ across / (2 * np.pi)
