"""From video of hands at a machine to a study: hotspots, steps and signals."""
