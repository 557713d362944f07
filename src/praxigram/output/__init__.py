"""Write results to a folder."""

from praxigram.output.save import save

__all__ = ["save"]
