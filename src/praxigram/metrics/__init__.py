"""The seven performance metrics of Rodríguez-Fernández, Menéndez and Camacho."""

from praxigram.metrics.compute import compute_metrics
from praxigram.metrics.custom import Metric, Run
from praxigram.metrics.result import MetricsResult
from praxigram.metrics.settings import MetricSettings

__all__ = ["Metric", "MetricSettings", "MetricsResult", "Run", "compute_metrics"]
