"""Write results to a folder."""

from praxigram.output.saving import save

__all__ = ["save"]
