"""Kernel nodes whose parameters change from one launch of their graph to the next."""

from __future__ import annotations

import operator
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from ...raw.library import Library
from ..session.launcher import GEOMETRY, Launcher


class Change(NamedTuple):
    """At `offset` in a kernel's parameters stands the launch's value number `index`."""

    offset: int
    index: int  # type: ignore[assignment]
    #: What is added to an address. None for a value that is bytes.
    shift: int | None


class Node:
    def __init__(
        self,
        cu: Library,
        handle: int,
        changes: Sequence[Change],
        launch: tuple[int, bytes, tuple[int, ...], bytes],
    ) -> None:
        function, geometry, sizes, parameters = launch
        self._cu, self._handle, self._changes = cu, handle, changes
        self._set = cu.unchecked("cuGraphExecKernelNodeSetParams_v2")
        self._launcher = launcher = Launcher(cu, len(parameters))
        self._parameters = launcher.parameters
        self._parameters[: len(parameters)] = parameters
        table = cu.ffi.cast("void**", launcher.table(sizes))
        fields = [function, *GEOMETRY.unpack(geometry), table]
        self._fields = cu.ffi.new("CUDA_KERNEL_NODE_PARAMS*", fields)
        self._address = int(cu.ffi.cast("uintptr_t", self._fields))
        #: From a launch's values to its own, and what those last were.
        self.own: Callable[[Any], Any] = operator.itemgetter(*(each.index for each in changes))
        self.last: Any = None

    def update(self, executable: int, values: Sequence[Any]) -> None:
        parameters, self.last = self._parameters, None
        for offset, index, shift in self._changes:
            data = values[index] if shift is None else (values[index] + shift).to_bytes(8, "little")
            parameters[offset : offset + len(data)] = data
        if status := self._set(executable, self._handle, self._address):
            raise self._cu.error("cuGraphExecKernelNodeSetParams", status)
        self.last = self.own(values)


class Noting:
    """Stands for an actor's `Launcher` in one step, and makes a `Node` of each launch."""

    def __init__(self, launcher: Launcher, note: Callable[..., None]) -> None:
        self._launcher, self._note = launcher, note

    def launch(self, function: int, stream: int, *rest: Any) -> None:
        self._launcher.launch(function, stream, *rest)
        self._note((function, *rest[:3]))
