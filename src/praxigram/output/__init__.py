"""Write results to a folder."""
