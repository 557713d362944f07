"""Rank the operators by stated criteria, and say how sure each place is."""

from praxigram.profiles.shortlist.ranking import Shortlist, draw_shortlist

__all__ = ["Shortlist", "draw_shortlist"]
