"""The short way to repeat a call, for when checking and planning it again would find nothing new.

A short cut refuses nothing: whatever it declines goes the usual way.
"""

from __future__ import annotations

import functools
from collections.abc import Callable, Hashable
from types import FunctionType
from typing import Any, NamedTuple, TypeVar

import numpy as np

from ...actors.port import Port
from ...core.buffer import GpuBuffer
from ...core.layout import Layout
from ...core.memory import Allocation
from ...core.protocols import KernelOp
from ...driver.shortcut import report
from ...tensor.direct import Launch, Shortcut, Shortcuts
from .actor import DnnActor
from .graph import ALIGNMENT, Graph

T = TypeVar("T")

_MOST_TOKENS = 1024
_IMMUTABLE = (int, float, str, frozenset, FunctionType, np.number, np.bool_, type(None))

# `run_directly` without its loops, which would make a small call slower than PyTorch's.
_TEMPLATE = """
def make(port, session, name, routine, layout):
    scheduler, lanes, recordings = session.scheduler, session.lanes, port.recordings
    cell, alone, allocate = scheduler.cells[DnnActor], scheduler.alone, session.allocate
    life, call, device = session.context.life, session.context.call, port.device
    run, rerun, job, numbers = routine

    def shortcut(args, out):
        {fetches}
        if {unfit}recordings or life.ended:
            return None
        allocation = Allocation()
        target = allocation.block = allocate(layout.nbytes)
        given, done = ({addresses}target.ptr) + numbers, False
        if scheduler.alone_op is None and not scheduler.holds_alone():
            try:
                with alone:
                    actor = cell.state
                    if actor and not scheduler.busy and target.owner is (lane := actor.lane){ready}:
                        try:
                            done = call(rerun, actor, job, given)
                        finally:
                            lane.recent[name] = target.uses[lane] = {stamps}lanes.now
            except Exception as error:
                report(port, DnnActor, name, error)
                raise
        if not done:
            port.run(KernelOp(name, DnnActor, run, (job, given), ({reads}), (target,), True))
        return GpuBuffer(device, allocation, 0, layout)

    return shortcut
"""


class Routine(NamedTuple):
    """Work for cuDNN. Both functions take the actor, `job`, and a tuple: the addresses of the
    call's buffers and of its result, and then `numbers`."""

    run: Callable[..., object]
    #: As `run`, but it returns False and does nothing if a plan would have to be made.
    rerun: Callable[..., bool]
    job: Any
    numbers: tuple[float, ...] = ()

    @classmethod
    def of(cls, graph: Graph, numbers: tuple[float, ...]) -> Routine:
        return cls(DnnActor.execute, DnnActor.repeat, graph, numbers)


class _Token:
    """Stands for some options in a key. Raises TypeError for those that cannot be remembered."""

    __slots__ = ("tuples",)

    def __init__(self, *options: Any) -> None:
        #: By position. Equal tuples find this token whatever their items' types.
        self.tuples = tuple((at, x) for at, x in enumerate(options) if isinstance(x, tuple) and x)
        for option in options:
            if isinstance(option, tuple):
                _check_whole(option)
            # A buffer or a tensor of one element hashes by identity, whatever it holds.
            elif not isinstance(option, _IMMUTABLE):
                raise TypeError


def _check_whole(items: tuple[Any, ...]) -> None:
    for item in items:
        if type(item) is not int and item is not None:
            if isinstance(item, tuple):
                _check_whole(item)
            elif not isinstance(item, np.integer):
                raise TypeError


class Repeats(Shortcuts):
    def __init__(self, port: Port) -> None:
        super().__init__(port)
        # Typed, since a float would find the entry of an equal int.
        self._token = functools.lru_cache(_MOST_TOKENS, typed=True)(_Token)

    def call(
        self, usual: Callable[..., T], args: tuple[Any, ...], out: Any, options: tuple[Any, ...]
    ) -> T:
        """`usual(lesson, *args, out, *options)`, or the short cut that an earlier one taught.

        Calls are alike if their `options` are equal, and their `args` and `out` have the same
        layouts or are of the same other types. So one of the options must name the layer.
        Tuples among them hold sizes, and a frozenset holds names with bools.
        """
        try:
            if len(args) == 1:
                kinds = args[0]._layout
            else:
                kinds = tuple([a._layout if type(a) is GpuBuffer else type(a) for a in args])
            token = self._token(*options)
            for at, known in token.tuples:
                if options[at] is not known:
                    _check_whole(options[at])
            key = kinds, None if out is None else out._layout, token
        except (AttributeError, TypeError):
            if list in map(type, options):
                frozen = tuple(tuple(each) if type(each) is list else each for each in options)
                return self.call(usual, args, out, frozen)
            return usual(Lesson(self._port, self, None, args), *args, out, *options)
        shortcut = self.get(key)
        if shortcut and (result := shortcut(args, out)) is not None:
            return result  # type: ignore[return-value]
        return usual(Lesson(self._port, self, key, args), *args, out, *options)

    def learn_routine(
        self, key: Hashable, args: tuple[Any, ...], name: str, routine: Routine, result: Layout
    ) -> None:
        # A recorded call has not run yet, and may still be refused.
        if not self._port.recordings and (actor := self._actor(key, DnnActor)):
            make = _factory(tuple(i for i, arg in enumerate(args) if arg is not None))
            self[key] = make(self._port, actor.session, name, routine, result)


class Lesson:
    """A call that goes the usual way. If all its work was one operation on its buffers as they
    lie, with one result, it can then say how to do that again."""

    __slots__ = ("_args", "_key", "_repeats", "port")

    def __init__(self, port: Port, repeats: Repeats, key: Hashable, args: tuple[Any, ...]) -> None:
        self.port = port
        self._args = args
        self._repeats = repeats
        self._key = key

    def kernel(self, name: str, launch: Launch, result: Layout, inputs: int, words: int) -> None:
        if self._key:
            self._repeats.learn_launch(self._key, name, DnnActor, launch, result, inputs, words)

    def routine(self, name: str, routine: Routine, result: Layout) -> None:
        """For a call with no `out`, whose `args` are buffers or None."""
        if self._key:
            self._repeats.learn_routine(self._key, self._args, name, routine, result)


@functools.cache
def _factory(buffers: tuple[int, ...]) -> Callable[..., Shortcut]:
    """`buffers` are the positions of the arguments that are not None."""

    def each(text: str) -> str:
        return "".join(text.format(i) for i in buffers)

    source = _TEMPLATE.format(
        fetches=each("a = args[{0}]; b{0} = a._allocation.block; at{0} = b{0}.ptr + a._offset; "),
        unfit=each("b{0}.life is not life or at{0} % ALIGNMENT or "),
        addresses=each("at{0}, "),
        ready=each(" and lane in b{0}.uses and not b{0}.error"),
        stamps=each("b{0}.uses[lane] = "),
        reads=each("b{0}, "),
    )
    namespace: dict[str, Any] = {"ALIGNMENT": ALIGNMENT}
    namespace |= {x.__name__: x for x in (Allocation, DnnActor, GpuBuffer, KernelOp, report)}
    exec(compile(source, "<cuda_accel dnn call>", "exec"), namespace)
    return namespace["make"]  # type: ignore[no-any-return]
