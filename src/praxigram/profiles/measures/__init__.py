"""The eight measures of a partition: four of its quality and four of its stability."""

from praxigram.profiles.measures.table import MEASURES, measure_partition, measure_partitions

__all__ = ["MEASURES", "measure_partition", "measure_partitions"]
