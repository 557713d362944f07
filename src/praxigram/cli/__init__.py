"""The command line. Commands import the numerical libraries only when they run."""

from praxigram.cli.app import main

__all__ = ["main"]
