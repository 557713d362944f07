"""Four floats that a kernel handles as one value, in one SIMD register.

Numba vectorises only long, plain loops. With lanes, a kernel can keep its sums in registers and
run short loops at full width. Each lane is rounded exactly as a single float would be, on any
processor. These functions work only inside kernels, and check no bounds. Numba's cache does not
see a change to this file: after one, delete the `__pycache__` folders.
"""

# mypy: disable-error-code="import-untyped, no-untyped-call"

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import extending, types
from numba.core import cgutils

LANES = 4

_VECTOR = ir.VectorType(ir.DoubleType(), LANES)
_INDEX = ir.IntType(32)
_intrinsic: Callable[[Callable[..., Any]], Callable[..., Any]] = extending.intrinsic


class _Lanes(types.Type):
    def __init__(self) -> None:
        super().__init__(name="Lanes")


@extending.register_model(_Lanes)
class _Model(extending.models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, _VECTOR)


_lanes = _Lanes()


def _address(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    data = context.make_array(signature.args[0])(context, builder, values[0]).data
    return builder.bitcast(builder.gep(data, [values[1]]), _VECTOR.as_pointer())


def _holds_floats(array: Any) -> bool:
    return bool(array.dtype == types.float64 and array.layout == "C")


@_intrinsic
def load(_: Any, array: Any, start: Any) -> Any:
    """The four floats of a C-contiguous `array` from the flat index `start`."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.load(_address(context, builder, signature, values), align=8)

    return (_lanes(array, types.intp), emit) if _holds_floats(array) else None


@_intrinsic
def store(_: Any, array: Any, start: Any, lanes: Any) -> Any:
    """Write `lanes` into a C-contiguous `array` from the flat index `start`."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        builder.store(values[2], _address(context, builder, signature, values), align=8)

    return (types.void(array, types.intp, _lanes), emit) if _holds_floats(array) else None


@_intrinsic
def spread(_: Any, number: Any) -> Any:
    """`number` in every lane."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        lanes = _VECTOR(ir.Undefined)
        for lane in range(LANES):
            lanes = builder.insert_element(lanes, values[0], _INDEX(lane))
        return lanes

    return _lanes(types.float64), emit


@_intrinsic
def if_less(_: Any, left: Any, right: Any, then: Any, otherwise: Any) -> Any:
    """In each lane, `then` if `left < right`, else `otherwise`. NaN is never less."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.select(builder.fcmp_ordered("<", *values[:2]), *values[2:])

    return _lanes(_lanes, _lanes, _lanes, _lanes), emit


@_intrinsic
def any_less(_: Any, left: Any, right: Any) -> Any:
    """Whether `left < right` in some lane."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        bits = builder.bitcast(builder.fcmp_ordered("<", *values), ir.IntType(LANES))
        return builder.icmp_unsigned("!=", bits, bits.type(0))

    return types.boolean(_lanes, _lanes), emit


@_intrinsic
def root(_: Any, lanes: Any) -> Any:
    """The square root of each lane."""

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        kind = ir.FunctionType(_VECTOR, [_VECTOR])
        function = cgutils.get_or_insert_function(builder.module, kind, f"llvm.sqrt.v{LANES}f64")
        return builder.call(function, values)

    return _lanes(_lanes), emit


def _define(operation: Callable[[Any, Any], Any], instruction: str) -> None:
    def result_type(left: Any, right: Any) -> Any:
        return _lanes if left == right == _lanes else None

    def emit(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return getattr(builder, instruction)(*values)

    extending.type_callable(operation)(lambda context: result_type)
    extending.lower_builtin(operation, _lanes, _lanes)(emit)


_define(operator.add, "fadd")
_define(operator.sub, "fsub")
_define(operator.mul, "fmul")
