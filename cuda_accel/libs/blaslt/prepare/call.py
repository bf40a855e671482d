"""Prepares one product: its plan, its copies, and the operation itself."""

from __future__ import annotations

from math import gcd

from ....actors.port import Port
from ....core.buffer import GpuBuffer
from ....core.layout import packed
from ....core.protocols import KernelOp
from ....driver.memory.arrays import Arrays
from ....driver.session.replay import attempt
from ..._shared import shares_memory
from ..actor import BlasLtActor
from ..actor.problem import FULL_ALIGNMENT
from .plans import OperandPlan, StandIn, plan_product
from .shapes import LABELS, Request

_OUTPUTS = ("d", "amax")
_RUN, _AGAIN = BlasLtActor.multiply, BlasLtActor.multiply_again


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
            if not attempt(port, BlasLtActor, function, _AGAIN, args, reads, block):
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
