"""How much each sender may do in a given time."""

from collections.abc import Hashable
from time import monotonic

_MOST_SENDERS = 10_000


class Allowance:
    """A store of `burst` units, which refills at `rate` units a second."""

    def __init__(self, rate: float, burst: float) -> None:
        self._rate, self._burst = rate, burst
        self._left, self._time = burst, monotonic()

    def take(self) -> bool:
        """Use one unit, or say that there is none."""
        now = monotonic()
        self._left = min(self._burst, self._left + (now - self._time) * self._rate)
        self._time = now
        if self._left < 1:
            return False
        self._left -= 1
        return True

    def charge(self, units: float) -> None:
        """Use units whose number was not known beforehand, into debt if need be."""
        self._left -= units


class Allowances:
    """An allowance for each sender. Those heard from longest ago are forgotten first."""

    def __init__(self, rate: float, burst: float) -> None:
        self._rate, self._burst = rate, burst
        self._senders: dict[Hashable, Allowance] = {}

    def __getitem__(self, sender: Hashable) -> Allowance:
        allowance = self._senders.pop(sender, None) or Allowance(self._rate, self._burst)
        self._senders[sender] = allowance
        if len(self._senders) > _MOST_SENDERS:
            del self._senders[next(iter(self._senders))]
        return allowance
