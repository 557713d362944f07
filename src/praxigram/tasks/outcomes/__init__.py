"""What the outcomes of runs teach: which went well, what goes with failure, and a run's risk."""
