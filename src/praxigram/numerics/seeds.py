"""The seed from which random numbers start."""

from numbers import Integral

from praxigram.errors import InputError


def check_seed(seed: int, *, name: str = "seed") -> None:
    """Refuse a seed that NumPy's generators cannot start from."""
    if not isinstance(seed, Integral) or seed < 0:
        raise InputError(f"{name} is {seed}. Give a whole number, 0 or more.")
