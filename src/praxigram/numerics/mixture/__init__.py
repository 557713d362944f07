"""Model-based clustering: mixtures of Student's t over a background of strays."""
