"""The constants of the metrics."""

from pydantic import Field

from praxigram.study.options import Checked
from praxigram.study.overview import REDUNDANT_ABOVE


class MetricSettings(Checked):
    """The paper's constants, and the mode weights of its authors' later code.

    Attributes
    ----------
    max_speed
        The highest simulation speed, which earns an Agility of 1.
    alert_window
        Seconds after an alert in which a path edit counts as precise.
    response_window
        Seconds after an alert at which an input earns Reflexes of 0.
    manual_weight, add_weight, monitor_weight
        The Aggressiveness of a path edit in each control mode.
    min_duration, min_alerts, min_inputs
        A run that is shorter, in seconds, or has fewer alerts or inputs is excluded.
    redundant_above
        Two metrics whose absolute correlation is higher are reported as redundant.
    """

    max_speed: float = Field(1000, gt=0)
    alert_window: float = Field(15, gt=0)
    response_window: float = Field(15, gt=0)
    manual_weight: float = Field(1, ge=0, le=1)
    add_weight: float = Field(0.5, ge=0, le=1)
    monitor_weight: float = Field(0.15, ge=0, le=1)
    min_duration: float = Field(20, ge=0)
    min_alerts: int = Field(1, ge=0)
    min_inputs: int = Field(0, ge=0)
    redundant_above: float = Field(REDUNDANT_ABOVE, ge=0, le=1)
