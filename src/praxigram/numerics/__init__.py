"""Computation on plain arrays, shared by the analyses."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from praxigram.numerics.entropy import EntropyScaler, EntropyScales, entropy_scales

__all__ = ["EntropyScaler", "EntropyScales", "entropy_scales"]


# Imported on first use, so that `praxigram --help` loads no numerical library.
def __getattr__(name: str) -> Any:
    if name in __all__:
        return getattr(import_module("praxigram.numerics.entropy"), name)
    raise AttributeError(f"module 'praxigram.numerics' has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted({*__all__, *globals()})
