"""Which step must come before which. See docs/methods/task-models.md."""

from praxigram.tasks.order.learn import learn_order
from praxigram.tasks.order.model import END, START, Edge, Noise, Order, edge_table

__all__ = ["END", "START", "Edge", "Noise", "Order", "edge_table", "learn_order"]
