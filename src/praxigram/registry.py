"""Named parts that Praxigram's own packages, and outside ones, add to the program.

A lower layer declares a `Registry`, and higher layers fill it when they are imported. The top
level of the package says which of its modules fill which registry, and outside packages say so
with an entry point in the group `praxigram`. All of them are imported on the first look-up.
"""

import warnings
from collections import defaultdict
from collections.abc import Iterator, Mapping
from functools import cache
from importlib import import_module
from typing import TypeVar

Part = TypeVar("Part")

ENTRY_POINT_GROUP = "praxigram"

_PROVIDERS: dict[str, list[str]] = defaultdict(list)


def provide(kind: str, module: str) -> None:
    """Say that importing `module` registers the built-in parts of this kind."""
    _PROVIDERS[kind].append(module)


class Registry(Mapping[str, Part]):
    """The parts of one kind, by name. The built-in ones come first.

    Examples
    --------
    >>> greetings = Registry[str]("greeting")
    >>> greetings.add("en", "hello", owner="my_package")
    >>> dict(greetings)
    {'en': 'hello'}
    """

    def __init__(self, kind: str) -> None:
        self._kind = kind
        self._parts: dict[str, Part] = {}
        self._owners: dict[str, str] = {}

    def add(self, name: str, part: Part, *, owner: str) -> None:
        """Register a part. Only the same `owner`, a module, may replace it later."""
        self._load_built_in()
        if self._owners.setdefault(name, owner) != owner:
            raise ValueError(
                f"{owner} registers the {self._kind} {name!r}, but {self._owners[name]} already "
                "has one of that name. Choose another name."
            )
        self._parts[name] = part

    def __getitem__(self, name: str) -> Part:
        return self._loaded()[name]

    def __iter__(self) -> Iterator[str]:
        return iter(list(self._loaded()))

    def __len__(self) -> int:
        return len(self._loaded())

    def _load_built_in(self) -> None:
        for module in _PROVIDERS[self._kind]:
            import_module(module)

    def _loaded(self) -> dict[str, Part]:
        self._load_built_in()
        load_plugins()
        return self._parts


@cache
def load_plugins() -> Mapping[str, str]:
    """Import every installed plug-in, once, and say why any could not be imported, by its name.

    A broken one costs only itself, with a warning.
    """
    from importlib.metadata import entry_points

    failures = {}
    for entry in sorted(entry_points(group=ENTRY_POINT_GROUP), key=lambda entry: entry.name):
        try:
            entry.load()
        except Exception as error:
            problem = f"{type(error).__name__}: {error}"
            failures[entry.name] = f"The plug-in {entry.name!r} could not be loaded ({problem})."
            warnings.warn(failures[entry.name], RuntimeWarning, stacklevel=2)
    return failures
