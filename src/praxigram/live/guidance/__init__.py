"""Live guidance behind a page, HTTP and WebSocket."""

from praxigram.live.guidance.app import guidance_app

__all__ = ["guidance_app"]
