"""A simulated study of people who learn to use a sewing machine."""

from praxigram.simulation.sewing.workshop import Sewing, simulate_sewing

__all__ = ["Sewing", "simulate_sewing"]
