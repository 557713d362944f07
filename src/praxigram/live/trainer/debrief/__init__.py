"""What a trainee is told after a run: how it went, how it compares, and what to practise."""

from praxigram.live.trainer.debrief.debriefer import Debriefer

__all__ = ["Debriefer"]
