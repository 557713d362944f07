"""The versions on which this machine and the workers must agree."""

from collections.abc import Callable

from praxigram.errors import ClusterError
from praxigram.wording import listed

Versions = dict[str, str]


def version_reader() -> Callable[[], Versions]:
    """A function that lists what is installed. Being local, it runs where Praxigram is missing."""

    def versions():  # type: ignore[no-untyped-def]
        import sys
        from contextlib import suppress
        from importlib import import_module, metadata

        found = {"Python": "{}.{}".format(*sys.version_info)}
        with suppress(ImportError):
            found["praxigram"] = import_module("praxigram._version").__version__
        for name in ("numpy", "scipy", "numba", "polars", "av", "opencv-python-headless"):
            with suppress(metadata.PackageNotFoundError):
                found[name] = metadata.version(name)
        return found

    return versions


def require_same(worker: str, theirs: Versions, ours: Versions) -> None:
    """Refuse a worker whose results could differ from this machine's."""
    if "praxigram" not in theirs:
        raise ClusterError(
            f"The worker at {worker} does not have Praxigram. Install version {ours['praxigram']} "
            "with the extra `cluster` on every worker, and start them again."
        )
    if names := [name for name in ours if theirs.get(name, ours[name]) != ours[name]]:
        raise ClusterError(
            f"The worker at {worker} has {listed(f'{n} {theirs[n]}' for n in names)}, but this "
            f"machine has {listed(f'{n} {ours[n]}' for n in names)}, so results could differ. "
            "Install the same on every worker, and start them again."
        )
