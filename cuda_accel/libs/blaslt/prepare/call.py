"""Prepares one product: where its scalars go, its plan, its copies, and the operation itself."""

from __future__ import annotations

from collections.abc import Mapping
from math import gcd
from typing import Any

import numpy as np

from ....actors.port import Port
from ....core.buffer import GpuBuffer
from ....core.dtypes import DType, as_dtype
from ....core.layout import packed
from ....core.protocols import KernelOp
from ....driver.memory.arrays import Arrays
from ....driver.session.replay import attempt
from ..._shared.arguments import Scalar, check_dtype, check_scalar
from ..._shared.dtypes import HALF, REAL, scalar_bytes
from ..._shared.overlap import shares_memory
from ..actor import BlasLtActor
from ..actor.problem import FULL_ALIGNMENT
from .plans import OperandPlan, StandIn, plan_product
from .shapes import LABELS, Request

_OUTPUTS = ("d", "amax")
_RUN, _AGAIN = BlasLtActor.multiply, BlasLtActor.multiply_again

_F32, _F64 = map(as_dtype, REAL)
#: Each scale, and the scalar that it can be folded into.
_FOLDS = {"a": "alpha", "b": "alpha", "c": "beta", "d": None}


def multiply(
    port: Port,
    request: Request,
    operands: dict[str, GpuBuffer],
    alpha: float,
    beta: float,
    autotune: bool,
) -> tuple[GpuBuffer, GpuBuffer | None]:
    """The result, and the epilogue's own output if it has one."""
    function = request.function
    labels, described, addresses, blocks = LABELS[function], [], {}, []
    for name, buffer in operands.items():
        blocks.append(block := port.read(buffer, labels.get(name, name)))
        address = addresses[name] = block.ptr + buffer._offset
        described.append((name, buffer._layout, gcd(address, FULL_ALIGNMENT)))
    plan = plan_product(request, tuple(described))
    if has_amax := "amax" in operands:
        _check_apart(operands, labels)
    if (out := operands.get("d")) is None:
        out = operands["d"] = port.empty(plan.result)
        if not (plan.stand_ins or plan.extra or has_amax):
            # The usual call, in which everything given is an input and is used as it lies.
            block = out._allocation.block
            addresses["d"] = block.ptr
            args, reads = (plan.problem, addresses, alpha, beta, autotune), tuple(blocks)
            if not attempt(port, BlasLtActor, function, _AGAIN, args, reads, (block,)):
                port.run(KernelOp(function, BlasLtActor, _RUN, args, reads, (block,), True))
            return out, None
    elif _clobbers(port, out, operands):
        operands["d"] = port.empty(packed(out.shape, out.dtype))
        result, extra = multiply(port, request, operands, alpha, beta, autotune)
        port.parts[Arrays].copy(out, result, BlasLtActor)
        return out, extra
    copies_back = [pair for each in plan.stand_ins for pair in _stand_in(port, each, operands)]
    extra = None
    if plan.extra:
        operands[plan.extra.name] = storage = port.empty(plan.extra.storage)
        extra = storage._view(plan.extra.view)
    port.run(_operation(function, plan, operands, alpha, beta, autotune))
    for target, source in copies_back:
        port.parts[Arrays].copy(target, source, BlasLtActor)
    return out, extra


def _operation(
    function: str, plan: OperandPlan, operands: dict[str, GpuBuffer], *settings: float
) -> KernelOp:
    addresses, reads, writes, whole = {}, [], [], True
    extra = plan.extra and plan.extra.name
    for name, buffer in operands.items():
        block = buffer._allocation.block
        addresses[name] = block.ptr + buffer._offset
        if name in _OUTPUTS or name == extra:
            writes.append(block)
            whole &= buffer._layout.nbytes == block.nbytes
        else:
            reads.append(block)
    args = plan.problem, addresses, *settings
    return KernelOp(function, BlasLtActor, _RUN, args, tuple(reads), tuple(writes), whole)


def _clobbers(port: Port, out: GpuBuffer, operands: dict[str, GpuBuffer]) -> bool:
    """Whether `out` would overwrite an input. cuBLASLt allows only a c that is exactly d."""
    block = port.write(out, "out")
    for name, buffer in operands.items():
        if name == "d" or buffer._allocation.block is not block:
            continue
        in_place = name == "c" and (buffer._offset, buffer._layout) == (out._offset, out._layout)
        if not in_place and shares_memory(out, buffer):
            return True
    return False


def _check_apart(operands: dict[str, GpuBuffer], labels: dict[str, str]) -> None:
    for name, buffer in operands.items():
        if name != "amax" and shares_memory(operands["amax"], buffer):
            raise ValueError(f"amax is written, so it cannot overlap {labels.get(name, name)}")


def _stand_in(
    port: Port, stand_in: StandIn, operands: dict[str, GpuBuffer]
) -> list[tuple[GpuBuffer, GpuBuffer]]:
    """Put it in its operand's place. For an output, returns the copy that must follow."""
    name, arrays = stand_in.name, port.parts[Arrays]
    assert stand_in.given
    given = operands[name]._view(stand_in.given)
    storage = operands[name] = port.empty(stand_in.storage)
    view = storage._view(stand_in.view)
    if name in _OUTPUTS:
        return [(given, view)]
    if stand_in.zeroed:
        arrays.repeat(storage, bytes(storage.itemsize), BlasLtActor)
    arrays.copy(view, given, BlasLtActor)
    return []


def place_scalars(
    port: Port,
    function: str,
    operands: dict[str, GpuBuffer],
    alpha: Scalar,
    beta: Scalar | None,
    scales: Mapping[str, Scalar] | None,
) -> tuple[float, float]:
    """Add those on the device to `operands`. Returns the host's alpha and beta."""
    if beta is None:
        beta = float("c" in operands)
    if "amax" in operands:
        _check_amax(port, operands["amax"])
    if scales is None and type(alpha) is type(beta) is float and (alpha, beta) == (1, 0):
        return 1.0, 0.0
    for name in "ab":
        port.read(operands[name], LABELS[function].get(name, name))
    wide = _F64 if _F64 in (operands["a"].dtype, operands["b"].dtype) else _F32
    values = {"alpha": _checked(port, alpha, "alpha"), "beta": _checked(port, beta, "beta")}
    if "c" not in operands and values["beta"] != 0:
        raise ValueError("beta multiplies c, which was not given: to accumulate, pass c=out")
    for key, value in _scales(scales, "c" in operands).items():
        scale, into = _checked(port, value, f"scales[{key!r}]"), _FOLDS[key]
        if into and isinstance(scale, float) and isinstance(number := values[into], float):
            values[into] = number * scale
        else:
            values[f"scale_{key}"] = scale
    numbers = 1.0, 1.0
    # cuBLASLt takes both from the host, or both from the device.
    if isinstance(p := values["alpha"], float) and isinstance(q := values["beta"], float):
        numbers = p, q
        for name in ("alpha", "beta"):
            _bytes(values.pop(name), name, wide)
    for name, value in values.items():
        if isinstance(value, GpuBuffer):
            operands[name] = value
        else:
            item, operands[name] = _bytes(value, name, wide), port.empty(packed((), wide))
            port.parts[Arrays].repeat(operands[name], item, BlasLtActor)
    return numbers


def _checked(port: Port, value: Any, name: str) -> float | GpuBuffer:
    check_scalar(port, value, name, _F64)
    if isinstance(value, GpuBuffer):
        return value
    return float(value if isinstance(value, int | float) else np.asarray(value).item())


def _bytes(value: Any, name: str, dtype: DType) -> bytes:
    try:
        return scalar_bytes(value, dtype)
    except OverflowError:
        raise OverflowError(f"{name} comes to {value}, which is too large for {dtype}") from None


def _scales(scales: Mapping[str, Scalar] | None, has_c: bool) -> Mapping[str, Scalar]:
    if scales is None:
        return {}
    if not isinstance(scales, Mapping):
        raise TypeError(
            f'scales must be a mapping such as {{"a": 0.5}}, not {type(scales).__name__}'
        )
    for key in scales:
        if key not in _FOLDS:
            raise ValueError(f"the keys of scales are 'a', 'b', 'c' and 'd', not {key!r}")
    if "c" in scales and not has_c:
        raise ValueError("scales['c'] multiplies c, which was not given")
    return scales


def _check_amax(port: Port, amax: GpuBuffer) -> None:
    port.write(amax, "amax")
    check_dtype("amax", "this one", amax.dtype, HALF + REAL)
    if amax.size != 1:
        raise ValueError(f"amax receives one number, but its shape is {amax.shape}")
