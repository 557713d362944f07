"""Join the results by operator."""

from collections.abc import Sequence

from praxigram.analyze.operators.result import OperatorsResult
from praxigram.errors import InputError
from praxigram.study import Result, Study
from praxigram.study.ordering import by_name


def join_operators(study: Study, results: Sequence[Result]) -> OperatorsResult:
    """Gather what the results say of each operator."""
    operators = study.runs.drop_nulls("operator").group_by("operator").len("runs")
    if operators.is_empty():
        raise InputError("No run names its operator. Add an operator column.")
    return OperatorsResult(
        settings={}, findings=(), omissions=(), operators=by_name(operators, "operator")
    )
