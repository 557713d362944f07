"""The charts of single analyses. Each only arranges its data for one of the shared forms."""
