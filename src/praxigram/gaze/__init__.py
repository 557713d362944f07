"""Eye movements, areas of interest, and the measures of gaze that runs can be compared by."""

from praxigram.gaze.analysis import analyze_gaze
from praxigram.gaze.detection import KINDS, Events, detect_events
from praxigram.gaze.measures import is_gaze_measure
from praxigram.gaze.recordings import has_areas, has_gaze
from praxigram.gaze.result import GazeResult

__all__ = [
    "KINDS",
    "Events",
    "GazeResult",
    "analyze_gaze",
    "detect_events",
    "has_areas",
    "has_gaze",
    "is_gaze_measure",
]
