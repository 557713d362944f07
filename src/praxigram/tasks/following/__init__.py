"""Follow a run as it goes: what is expected next, and what went wrong."""

from praxigram.tasks.following.follower import Follower
from praxigram.tasks.following.judge import Judge
from praxigram.tasks.following.remarks import Check

__all__ = ["Check", "Follower", "Judge"]
