"""The algorithms by name, and the one way to run them."""

from collections.abc import Iterable, Sequence
from numbers import Integral

import numpy as np
from numpy.typing import ArrayLike

from praxigram.errors import InputError
from praxigram.numerics.arrays import Ints
from praxigram.numerics.partitions import checked_points, renumbered_rows
from praxigram.numerics.seeds import check_seed
from praxigram.profiles.algorithms import agnes, kmeans, pam, som, sota
from praxigram.profiles.algorithms.protocol import Algorithm, Space
from praxigram.wording import listed, quoted

_REGISTRY: dict[str, Algorithm] = {
    "kmeans": kmeans.fit,
    "pam": pam.fit,
    "som": som.fit,
    "sota": sota.fit,
    "agnes": agnes.fit,
}
ALGORITHMS = tuple(_REGISTRY)
MAX_K = 100


def cluster(array: ArrayLike, *, algorithm: str, ks: int | Iterable[int], seed: int = 0) -> Ints:
    """Cluster the rows of `array` with one algorithm, as `fit_candidates` would.

    Parameters
    ----------
    array
        Finite numbers, (n, d). They are not scaled.
    algorithm
        One of `ALGORITHMS`.
    ks
        One or several numbers of clusters. Several in one call share most of the work.
    seed
        Only SOM is random.

    Returns
    -------
    Labels, one row (n,) for each k in the order given, numbered from 0 by first appearance.
    A row may hold fewer than k clusters: SOM and SOTA can leave one empty, and there are never
    more clusters than distinct rows.

    Examples
    --------
    >>> cluster([[0], [1], [10], [11], [30]], algorithm="pam", ks=[2, 3]).tolist()
    [[0, 0, 0, 0, 1], [0, 0, 1, 1, 2]]
    """
    name, *more = checked_algorithms(algorithm)
    if more:
        raise InputError(f"Give one algorithm: {listed(ALGORITHMS, last='or')}.")
    check_seed(seed)
    return partition(Space(checked_points(array)), name, checked_ks(ks), seed=seed)


def partition(
    space: Space, algorithm: str, ks: Sequence[int], *, seed: int, stream: int = 0
) -> Ints:
    """Do the work of `cluster` on checked arguments. Each `stream` has its own random numbers."""
    reachable = [min(k, space.distinct_rows) for k in ks]
    fitted = sorted(set(reachable))
    found = _REGISTRY[algorithm](space, fitted, np.random.default_rng([seed, stream]))
    return renumbered_rows([found[fitted.index(k)] for k in reachable])


def checked_algorithms(algorithms: str | Iterable[str]) -> list[str]:
    """The known algorithms that `algorithms` names, in any letter case, each once."""
    given = [algorithms] if isinstance(algorithms, str) else list(algorithms)
    plain = [str(name).strip().lower() for name in given]
    names = list(dict.fromkeys(n for one in plain for n in (ALGORITHMS if one == "all" else [one])))
    unknown = [quoted(name) for name in names if name not in _REGISTRY]
    if unknown or not names:
        problem = f"Unknown algorithm: {listed(unknown)}" if names else "No algorithm was given"
        raise InputError(f"{problem}. Choose from {listed(ALGORITHMS)}, or give all.")
    return names


def checked_ks(ks: int | Iterable[int]) -> list[int]:
    """The numbers of clusters in `ks`, each once."""
    checked: list[int] = []
    for k in ks if isinstance(ks, Iterable) else [ks]:
        if not isinstance(k, Integral) or not 2 <= int(k) <= MAX_K:
            raise InputError(f"k is {quoted(k)}. Give whole numbers of clusters from 2 to {MAX_K}.")
        checked.append(int(k))
    if not checked:
        raise InputError(f"No k was given. Give whole numbers of clusters from 2 to {MAX_K}.")
    return list(dict.fromkeys(checked))
