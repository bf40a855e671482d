"""What the parts of `dev.tensor` share: running a formula on buffers and numbers."""

from __future__ import annotations

import functools
import operator
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from ..actors.port import Port
from ..core.buffer import GpuBuffer, as_result, overlap
from ..core.layout import Layout, packed
from ..core.protocols import KernelOp
from ..core.varying import Varying, encoded, pinned
from ..driver.session.actor import Actor
from ..driver.session.replay import Prepared, Replays
from . import execute
from .host_steps import Getter
from .modules import TensorActor
from .planning import Formula, Plan, Step, make_plan
from .tracing import Tracer, as_number

_NUMBERS = frozenset((int, float, complex, Varying))
_COPY = Formula("copy", lambda x: x)


class TensorPart:
    def __init__(self, port: Port) -> None:
        self._port = port
        #: By a formula's token or an operator's name, the actor, and the operands' kinds.
        self._replays = Replays(port)

    def _evaluate(
        self,
        formula: Formula,
        args: tuple[Any, ...],
        out: Any = None,
        actor: type[Actor] = TensorActor,
        known_as: str | None = None,
    ) -> Any:
        """The result, or a tuple of them. Inside a fused function it is traced instead.

        A caller that has already tried the replay gives the name that it looked under.
        """
        kinds: tuple[Any, ...] = ()
        for arg in args:
            kinds += (arg._layout if type(arg) is GpuBuffer else type(arg),)
        target = out._layout if type(out) is GpuBuffer else type(out)
        key = (known_as or formula.token, actor, target) + kinds  # noqa: RUF005 (it is quicker)
        if not known_as:
            replay = self._replays.get(key)
            result = replay(args, out) if replay else self._replays.resized(key, args, out)
            if result is not None:
                return result
        if Tracer in kinds:
            if out is not None:
                raise TypeError("out= is not for use inside a fused function")
            return formula.function(*args)
        if Varying in kinds:
            if not self._port.capturing():
                return self._evaluate(formula, tuple(map(pinned, args)), out, actor)
            pairs = zip(kinds, args, strict=True)
            kinds = tuple([arg.__class__ if kind is Varying else kind for kind, arg in pairs])

        port, offsets = self._port, out._offset if type(out) is GpuBuffer else 0
        for position, arg in enumerate(args):
            if type(arg) is GpuBuffer:
                offsets |= arg._offset
                if arg._device is not port.device or arg._allocation.block.life.ended:
                    port.read(arg, f"argument {position + 1} of {formula.name}")
            elif type(arg) not in _NUMBERS and not isinstance(arg, np.generic):
                number = as_number(arg, f"argument {position + 1} of {formula.name}")
                args = (*args[:position], number, *args[position + 1 :])
                return self._evaluate(formula, args, out, actor)
        keys = [key]
        if offsets & 15:
            # Such views may need another kernel than their layouts otherwise do.
            keys.append(other := ((key[0], "misaligned"), *key[1:]))
            if (result := self._replays.run(other, args, out)) is not None:
                return result
        if out is None:
            planned = formula.plan(kinds, None)
            results = [as_result(port.empty(layout)) for layout in planned.results]
            self._post(formula.name, planned, args, results, actor)
        else:
            outs = tuple(out) if isinstance(out, tuple | list) else (out,)
            planned, results = self._into(formula, kinds, args, outs, actor)
        single = len(planned.steps) == 1 and not (planned.several or isinstance(out, tuple | list))
        for each in keys if single else ():
            if session := self._replays.wanted(each, actor):
                call = execute.prepared(port, session, formula.name, actor, planned, each is key)
                if call:
                    self._replays.remember(each, call, functools.partial(_measure, formula, call))
        return tuple(results) if planned.several else results[0]

    def _into(
        self,
        formula: Formula,
        kinds: tuple[Any, ...],
        args: tuple[Any, ...],
        outs: tuple[GpuBuffer | None, ...],
        actor: type[Actor],
    ) -> tuple[Plan, list[GpuBuffer]]:
        """As in NumPy, the results are as if every input were read before anything is written."""
        port = self._port
        for out in outs:
            if out is not None:
                port.write(out, "out")
        planned = formula.plan(kinds, tuple([None if out is None else out._layout for out in outs]))
        results = [
            as_result(port.empty(layout)) if out is None else out
            for out, layout in zip(outs, planned.results, strict=True)
        ]
        if not _clashes(planned, args, results):
            self._post(formula.name, planned, args, results, actor)
            return planned, results
        spares = [port.empty(packed(result.shape, result.dtype)) for result in results]
        indirect = formula.plan(kinds, tuple(spare._layout for spare in spares))
        self._post(formula.name, indirect, args, spares, actor)
        for spare, result in zip(spares, results, strict=True):
            self._evaluate(_COPY, (spare,), result, actor)
        return planned, results

    def _post(
        self,
        name: str,
        planned: Plan,
        args: tuple[Any, ...],
        results: Sequence[GpuBuffer],
        actor: type[Actor],
    ) -> None:
        # First, so that a number which does not fit leaves every result untouched.
        port = self._port
        read = _read_varying if port.captures and Varying in map(type, args) else operator.call
        numbers = [
            (
                *[read(get, args) for get in step.scalars],
                *[get(args) for get in execute.getters(port, step)[len(step.scalars) :]],
            )
            for step in planned.steps
        ]
        for step, scalars in zip(planned.steps, numbers, strict=True):
            buffers = [args[k] for k in step.inputs] + [results[k] for k in step.outputs]
            blocks = tuple([buffer._block() for buffer in buffers])
            pairs = list(zip(buffers, blocks, strict=True))
            addresses = tuple([block.ptr + buffer._offset for buffer, block in pairs])
            first = len(step.inputs)
            whole = all(buffer._layout.nbytes == block.nbytes for buffer, block in pairs[first:])
            call = step.task, addresses, scalars
            self._port.run(
                KernelOp(name, actor, execute.run, call, blocks[:first], blocks[first:], whole)
            )


def _read_varying(get: Getter, args: tuple[Any, ...]) -> bytes:
    return encoded(_spread(get), *[None if type(arg) is GpuBuffer else arg for arg in args])


@functools.lru_cache(maxsize=256)
def _spread(get: Getter) -> Callable[..., bytes]:
    """The same function for the same getter, so that a tape takes each step once."""
    return lambda *args: get(args)


def _measure(formula: Formula, call: Prepared, key: tuple[Any, ...]) -> tuple[Any, ...]:
    outs = (key[2],) if isinstance(key[2], Layout) else None
    return execute.measured(call, make_plan(formula, key[3:], outs))


def _clashes(planned: Plan, args: Sequence[Any], results: Sequence[GpuBuffer]) -> bool:
    """Whether a result could be written where another thread has yet to read or write."""
    for position, result in enumerate(results):
        if any(overlap(result, other) for other in results[:position]):
            return True
        for step in planned.steps:
            for operand, k in enumerate(step.inputs):
                if overlap(result, args[k]) and not (
                    len(planned.steps) == 1 and _in_step(step, operand, args[k], position, result)
                ):
                    return True
    return False


def _in_step(step: Step, operand: int, arg: GpuBuffer, position: int, result: GpuBuffer) -> bool:
    """Whether each element of `result` is written by the one thread that reads it as `arg`."""
    task, output = step.task, step.outputs.index(position)
    return (
        output < len(task.program.stores)
        and (arg._address, arg.itemsize) == (result._address, result.itemsize)
        and task.strides[operand] == task.strides[len(step.inputs) + output]
    )
