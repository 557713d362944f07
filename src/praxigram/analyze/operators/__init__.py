"""What every analysis says of each operator, and what each should practise next."""

from praxigram.analyze.operators.join import join_operators
from praxigram.analyze.operators.result import OperatorsResult

__all__ = ["OperatorsResult", "join_operators"]
