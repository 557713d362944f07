"""The path from recordings to a study, through the other parts of capture."""

from praxigram.capture.pipeline.capturing import capture_study

__all__ = ["capture_study"]
