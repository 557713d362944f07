"""Benchmarks of agents or people: how their runs went, and what each is good at."""
