"""Making a Study from files."""

from praxigram.readers.entry import describe, read
from praxigram.readers.references import read_references

__all__ = ["describe", "read", "read_references"]
