"""A graph with its chosen engine, prepared so that a call costs little."""

from __future__ import annotations

import itertools
from collections.abc import Sequence

from ..._shared.descriptors import Descriptors, address_of
from .engines import Choice, Search
from .graph import Graph

_CANDIDATES = 24
# The pool hands out the same addresses in each round of a loop, so packs are worth keeping.
_MOST_PACKS = 16
_C_TYPES = {"float32": "float", "float64": "double", "int32": "int32_t", "int64": "int64_t"}


class GraphPlan:
    def __init__(self, handle: int, graph: Graph, most_workspace: int, owner: Descriptors) -> None:
        self.graph = graph
        self.search = Search(handle, graph, owner)
        self._rest = self.search.choices(most_workspace)
        self._found = list(itertools.islice(self._rest, 1))
        #: None if cuDNN has no engine for the graph.
        self.choice = next(iter(self._found), None)
        #: Whether the choice is the fastest of several that were timed.
        self.tuned = False
        self._lib, self._handle = owner.lib, handle
        self._prepare_pack()
        owner.adopt(self, GraphPlan._drop_packs)

    def candidates(self) -> list[Choice]:
        """The choices that cuDNN expects to be fastest."""
        self._found += itertools.islice(self._rest, max(_CANDIDATES - len(self._found), 0))
        return self._found[:_CANDIDATES]

    def frugal(self) -> Choice:
        """The best of those that need the least workspace."""
        while all(each.workspace for each in self._found) and (more := next(self._rest, None)):
            self._found.append(more)
        return min(self._found, key=lambda each: each.workspace)

    def _prepare_pack(self) -> None:
        lib, ffi, operands = self._lib, self._lib.ffi, self.graph.operands
        count = len(operands)
        self._uids = ffi.new("int64_t[]", [tensor.uid for tensor in operands])
        # The operands' addresses, the workspace's, and the pack itself.
        self._slots = ffi.new("uintptr_t[]", count + 2)
        self._values = [
            (index, cell := ffi.new(f"{_C_TYPES[tensor.dtype]}*"), address_of(ffi, cell))
            for index, tensor in enumerate(operands)
            if tensor.by_value
        ]
        pointer, slots = lib.CUDNN_TYPE_VOID_PTR, self._slots
        settings = (
            (lib.CUDNN_ATTR_VARIANT_PACK_UNIQUE_IDS, lib.CUDNN_TYPE_INT64, count, self._uids),
            (lib.CUDNN_ATTR_VARIANT_PACK_DATA_POINTERS, pointer, count, slots),
            (lib.CUDNN_ATTR_VARIANT_PACK_WORKSPACE, pointer, 1, slots + count),
        )
        self._settings = [(*each[:3], address_of(ffi, each[3])) for each in settings]
        self._new_pack = (
            lib.CUDNN_BACKEND_VARIANT_PACK_DESCRIPTOR,
            address_of(ffi, slots + count + 1),
        )
        self._packs: dict[tuple[float, ...], int] = {}
        self._create = lib.unchecked("cudnnBackendCreateDescriptor")
        self._destroy = lib.unchecked("cudnnBackendDestroyDescriptor")
        self._set = lib.unchecked("cudnnBackendSetAttribute")
        self._finalize = lib.unchecked("cudnnBackendFinalize")
        self._execute = lib.unchecked("cudnnBackendExecute")

    def launch(self, choice: Choice, args: Sequence[float], workspace: int) -> None:
        if self._values:
            args = list(args)
            for index, cell, address in self._values:
                cell[0], args[index] = args[index], address
        addresses = *args, workspace
        pack = self._packs.get(addresses) or self._pack(addresses)
        if status := self._execute(self._handle, choice.descriptor, pack):
            raise self._lib.error("cudnnBackendExecute", status)

    def _pack(self, addresses: tuple[float, ...]) -> int:
        """A finalized pack cannot be changed. Queued work does not read it."""
        if len(self._packs) >= _MOST_PACKS:
            self._destroy(self._packs.pop(next(iter(self._packs))))
        count = len(addresses)
        self._slots[0:count] = addresses
        if status := self._create(*self._new_pack):
            raise self._lib.error("cudnnBackendCreateDescriptor", status)
        pack: int = self._slots[count]
        try:
            for setting in self._settings:
                if status := self._set(pack, *setting):
                    raise self._lib.error("cudnnBackendSetAttribute", status)
            if status := self._finalize(pack):
                raise self._lib.error("cudnnBackendFinalize", status)
        except BaseException:
            self._destroy(pack)
            raise
        self._packs[addresses] = pack
        return pack

    def _drop_packs(self) -> None:
        while self._packs:
            self._destroy(self._packs.popitem()[1])
