"""The coverage of every interval, and the error rate and power of every claim, on simulated data.

Each module of this package but `harness` and `noise` checks one part of Praxigram, and lists what
it checks in `CHECKS`.
"""
