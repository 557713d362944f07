"""Simulated head-mounted RGB-D recordings with known truth. Needs the extra ``video``."""

from praxigram.simulation.video.files import write_recording
from praxigram.simulation.video.panel import panel_map
from praxigram.simulation.video.scene import Scene, Truth

__all__ = ["Scene", "Truth", "panel_map", "write_recording"]
