"""Turns nodes into cuDNN's backend descriptors, and reads their attributes."""

from __future__ import annotations

from typing import Any

from ..._shared.descriptors import Descriptors
from .graph import ALIGNMENT, Node, Tensor, Typed, data_type, node

#: The kinds whose attributes' names do not start with the kind's own.
_PREFIXES = {
    "OPERATION_CONVOLUTION_BACKWARD_DATA": "OPERATION_CONVOLUTION_BWD_DATA",
    "OPERATION_CONVOLUTION_BACKWARD_FILTER": "OPERATION_CONVOLUTION_BWD_FILTER",
    "OPERATION_NORM_FORWARD": "OPERATION_NORM_FWD",
    "OPERATION_NORM_BACKWARD": "OPERATION_NORM_BWD",
}
#: Every other type is an enum or an int32_t.
_C_TYPES = {
    "BOOLEAN": "bool", "INT64": "int64_t", "FLOAT": "float", "DOUBLE": "double",
    "HANDLE": "uintptr_t", "BACKEND_DESCRIPTOR": "uintptr_t",
}  # fmt: skip
_IMPLIED_TYPES: dict[type, str] = {
    bool: "BOOLEAN", int: "INT64", float: "DOUBLE",
    Tensor: "BACKEND_DESCRIPTOR", Node: "BACKEND_DESCRIPTOR",
}  # fmt: skip


def reference(*descriptors: int) -> Typed:
    """Descriptors that exist already, as an attribute's value."""
    return Typed("BACKEND_DESCRIPTOR", descriptors)


class BackendDescriptors:
    """Makes descriptors, which `owner` destroys."""

    def __init__(self, owner: Descriptors) -> None:
        self._lib = owner.lib
        self._owner = owner
        self._tensors: dict[int, int] = {}

    def blank(self, kind: str) -> int:
        names = "cudnnBackendCreateDescriptor", "cudnnBackendDestroyDescriptor"
        code = getattr(self._lib, f"CUDNN_BACKEND_{kind}_DESCRIPTOR")
        return self._owner.create(*names, before=(code,))

    def make(self, what: Node) -> int:
        """A finalized descriptor, after those that its attributes describe."""
        lib, descriptor = self._lib, self.blank(what.kind)
        for name, value in what.attributes:
            items = value.value if type(value) is Typed else value
            items = items if type(items) is tuple else (items,)
            kind = value.type if type(value) is Typed else _IMPLIED_TYPES[type(items[0])]
            array = self._array(kind, [self._item(item) for item in items])
            lib.cudnnBackendSetAttribute(
                descriptor, *self._codes(what.kind, name, kind), len(array), array
            )
        lib.cudnnBackendFinalize(descriptor)
        return descriptor

    def count(self, descriptor: int, kind: str, name: str, of: str) -> int:
        """How many values an attribute has."""
        found = self._lib.ffi.new("int64_t*")
        self._lib.cudnnBackendGetAttribute(descriptor, *self._codes(kind, name, of), 0, found, None)
        return int(found[0])

    def read(self, descriptor: int, kind: str, name: str, of: str, room: list[int]) -> list[int]:
        """An attribute's values. For descriptors `room` holds blank ones, which cuDNN fills in."""
        array, found = self._array(of, room), self._lib.ffi.new("int64_t*")
        self._lib.cudnnBackendGetAttribute(
            descriptor, *self._codes(kind, name, of), len(room), found, array
        )
        return list(array)[: found[0]]

    def _codes(self, kind: str, name: str, of: str) -> tuple[int, int]:
        attribute = f"CUDNN_ATTR_{_PREFIXES.get(kind, kind)}_{name}"
        return getattr(self._lib, attribute), getattr(self._lib, f"CUDNN_TYPE_{of}")

    def _array(self, of: str, items: list[Any]) -> Any:
        return self._lib.ffi.new(f"{_C_TYPES.get(of, 'int32_t')}[]", items)

    def _item(self, item: Any) -> Any:
        if type(item) is str:
            return getattr(self._lib, f"CUDNN_{item}")
        if type(item) is Node:
            return self.make(item)
        if type(item) is not Tensor:
            return item
        if item.uid not in self._tensors:
            self._tensors[item.uid] = self.make(_tensor_node(item))
        return self._tensors[item.uid]


def _tensor_node(tensor: Tensor) -> Node:
    return node(
        "TENSOR",
        DATA_TYPE=data_type(tensor.dtype),
        DIMENSIONS=tensor.shape,
        STRIDES=tensor.strides,
        UNIQUE_ID=tensor.uid,
        BYTE_ALIGNMENT=ALIGNMENT,
        IS_VIRTUAL=tensor.virtual or None,
        IS_BY_VALUE=tensor.by_value or None,
    )
