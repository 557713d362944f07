"""The measures of collective motion: of each frame, each individual and each run."""

from praxigram.shapes.collective.measures import GROUP_MEASURES, GroupMotion, measure_group

__all__ = ["GROUP_MEASURES", "GroupMotion", "measure_group"]
