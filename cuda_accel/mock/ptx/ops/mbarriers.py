"""Barriers that live in shared memory, on which `cuda::barrier` and pipelines are built.

The layout of such an object is opaque. Here it is, from the lowest bit: 20 bits of pending
arrivals, 20 of expected ones and, in the top bit, the parity of the phase.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np

from ..access import load, store
from ..decoder import Decoder, Pointer, Unmodelled
from ..syntax import UNSIGNED, Array, Immediate, Operand
from .atomics import counting, perform

if TYPE_CHECKING:
    from ..lanes import Group

_COUNT_BITS = 20
_COUNT = (1 << _COUNT_BITS) - 1
_PHASE_BIT = 63


def _arrived(state: Any, change: Any) -> Any:
    """`change` is laid out like the state, and says by how much each count falls."""
    state = state - change & (1 << 64) - 1
    renewed = state + (state >> _COUNT_BITS & _COUNT) ^ 1 << _PHASE_BIT
    return renewed * (state & _COUNT == 0) + state * (state & _COUNT != 0)


_ARRIVAL = dict.fromkeys(("shared", "global"), counting(_arrived))


def _object(decoder: Decoder, operand: Operand) -> Pointer:
    shared = decoder.take(("shared", "shared::cta", "shared::cluster"))
    decoder.require(("b64",))
    decoder.op.space = "shared"
    return decoder.pointer(operand, "shared" if shared else "generic")


def _init(decoder: Decoder, action: str) -> None:
    address, operand = decoder.operands(2)
    pointer, count = _object(decoder, address), decoder.source(operand, "u32")

    def run(group: Group) -> None:
        expected = count(group).astype(np.uint64) & _COUNT
        store(group, decoder.op, pointer, expected << _COUNT_BITS | expected, False)

    decoder.op.run = run


def _invalidate(decoder: Decoder, action: str) -> None:
    _object(decoder, decoder.operands(1)[0])


def _arrival(decoder: Decoder, pointer: Pointer, scope: str) -> Callable[[Group, Array], Array]:
    def arrive(group: Group, change: Array) -> Array:
        group.batch.release(group, scope or "cta")
        return perform(group, decoder.op, pointer, _ARRIVAL, [change])

    return arrive


def _arrive(decoder: Decoder, action: str) -> None:
    decoder.flag("noComplete")
    decoder.take(("release", "relaxed"))
    scope = decoder.take(("cta", "cluster"))
    result, address, operand = (*decoder.operands(2, 3), Immediate(1))[:3]
    arrive = _arrival(decoder, _object(decoder, address), scope)
    write, count = decoder.result(result, "b64"), decoder.source(operand, "u32")
    factor = 1 << _COUNT_BITS | 1 if action == "arrive_drop" else 1
    decoder.op.run = lambda group: write(
        group, arrive(group, count(group).astype(np.uint64) * factor)
    )


def arrive_after_copies(decoder: Decoder) -> None:
    """The copies are already made. Without .noinc the arrival only undoes its own increment."""
    for word in ("async", "mbarrier", "arrive"):
        decoder.require((word,))
    change = np.array([decoder.flag("noinc")], np.uint64)
    arrive = _arrival(decoder, _object(decoder, decoder.operands(1)[0]), "cta")

    def run(group: Group) -> None:
        arrive(group, change)

    decoder.op.run = run


def _wait(decoder: Decoder, action: str) -> None:
    by_parity = decoder.flag("parity")
    decoder.take(("acquire", "relaxed"))
    decoder.take(("cta", "cluster"))
    operands = decoder.operands(3, 4) if action == "try_wait" else decoder.operands(3)
    write, pointer = decoder.result(operands[0], "pred"), _object(decoder, operands[1])
    phase = decoder.source(operands[2], "u32" if by_parity else "b64")
    for time_limit in operands[3:]:
        decoder.source(time_limit, "u32")
    decoder.op.observes = True

    def run(group: Group) -> None:
        state = load(group, decoder.op, pointer, UNSIGNED[8], 1, True)
        awaited = phase(group) & 1 if by_parity else phase(group) >> _PHASE_BIT
        write(group, state >> _PHASE_BIT != awaited)
        group.batch.acquire(group)

    decoder.op.run = run


def _pending_count(decoder: Decoder, action: str) -> None:
    result, source = decoder.operands(2)
    write, state = decoder.result(result, "u32"), decoder.source(source, decoder.require(("b64",)))
    decoder.op.run = lambda group: write(group, (state(group) & _COUNT).astype(np.uint32))


_ACTIONS = {
    "init": _init,
    "inval": _invalidate,
    "arrive": _arrive,
    "arrive_drop": _arrive,
    "test_wait": _wait,
    "try_wait": _wait,
    "pending_count": _pending_count,
}


def _mbarrier(decoder: Decoder) -> None:
    if decoder.take(("expect_tx", "complete_tx")):
        raise Unmodelled(f"the instruction {decoder.instruction.name}")
    action = decoder.require(_ACTIONS)
    _ACTIONS[action](decoder, action)


HANDLERS = {"mbarrier": _mbarrier}
