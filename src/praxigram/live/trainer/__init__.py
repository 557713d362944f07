"""The UAV trainer: missions flown in a browser, recorded as a study."""

from praxigram.live.trainer.access import Access
from praxigram.live.trainer.app import trainer_app

__all__ = ["Access", "trainer_app"]
