"""Runs compared with the other runs of their own task, so that profiles are not just tasks."""
