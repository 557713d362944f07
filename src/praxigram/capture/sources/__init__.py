"""Finding recordings on disk, and streaming their frames."""

from praxigram.capture.sources.finding import find_recordings, other_files
from praxigram.capture.sources.recording import Recording

__all__ = ["Recording", "find_recordings", "other_files"]
