"""Names for the array types used throughout."""

from praxigram.stats.arrays import Bools, Floats, Ints

__all__ = ["Bools", "Floats", "Ints"]
