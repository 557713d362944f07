"""The statistics that all analyses share, on plain arrays."""
