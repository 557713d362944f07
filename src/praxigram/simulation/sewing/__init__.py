"""A simulated study of people who learn to use a sewing machine."""

from praxigram.simulation.sewing.workshop import (
    INFORMATIVE,
    UNINFORMATIVE,
    Sewing,
    simulate_sewing,
)

__all__ = ["INFORMATIVE", "UNINFORMATIVE", "Sewing", "simulate_sewing"]
