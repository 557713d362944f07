"""Mixtures of groups with strays: their shapes, densities, fitting and separation."""
