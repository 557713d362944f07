"""Simulated worlds, each of which makes a Study with a planted truth."""

from praxigram.simulation.agents import simulate_agents
from praxigram.simulation.herding import simulate_herding
from praxigram.simulation.sewing import simulate_sewing
from praxigram.simulation.tool_use import simulate_tool_use
from praxigram.simulation.uav.scripted.classroom import simulate_class

__all__ = [
    "simulate_agents",
    "simulate_class",
    "simulate_herding",
    "simulate_sewing",
    "simulate_tool_use",
]
