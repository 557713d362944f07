"""What every analysis says of each operator, and what each should practise next."""

from praxigram.analyze.operators.join import OperatorsResult, join_operators

__all__ = ["OperatorsResult", "join_operators"]
