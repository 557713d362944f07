"""Making a Study from files."""

from praxigram.readers.entry import read
from praxigram.readers.references import read_references

__all__ = ["read", "read_references"]
