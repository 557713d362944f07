"""Making a Study from files."""

from praxigram.readers.entry import read

__all__ = ["read"]
