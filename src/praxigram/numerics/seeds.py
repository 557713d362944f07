"""The seed from which random numbers start."""

from praxigram.errors import InputError


def check_seed(seed: int, *, name: str = "seed") -> None:
    """Refuse a seed that NumPy's generators cannot start from."""
    if seed < 0:
        raise InputError(f"{name} is {seed}. Give 0 or more.")
