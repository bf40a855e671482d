"""`dev.tensor`: the generated kernels, and the contractions on cuBLAS or cuTENSOR."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any

import numpy as np

from ..core.buffer import GpuBuffer
from ..core.layout import layout_of
from ..tensor.scans import Scans
from ..tensor.selection import Selection
from .contraction import Contractions
from .cutensor.api import Forms, Routed

_SAME = {
    np.broadcast_to, np.concatenate, np.einsum, np.stack, np.tensordot, np.tril, np.triu,
}  # fmt: skip

# These differ from the methods of the same names, or have none.
_ADAPTED: dict[Callable[..., Any], str] = {
    np.array_equal: "_equal",
    np.array_equiv: "_equivalent",
    np.copy: "_copy",
    np.diagonal: "_diagonal",
    np.pad: "_pad",
}


class Tensor(Selection, Routed, Scans, Contractions, Forms):
    """Functions with NumPy's names and meanings, on buffers of any strides."""

    def _in_place_of(self, function: Callable[..., Any]) -> Callable[..., Any] | None:
        """What to call when one of NumPy's functions is given a buffer."""
        if function in (np.take, np.take_along_axis):
            return functools.partial(getattr(self, function.__name__), mode="raise")
        if function in _SAME:
            return getattr(self, function.__name__)  # type: ignore[no-any-return]
        name = _ADAPTED.get(function)
        return getattr(self, name) if name else None

    def _copy(self, a: GpuBuffer, order: str = "K", subok: bool = False) -> GpuBuffer:
        # Even of a scalar it is an array.
        return a.copy(order)[...]

    def _diagonal(self, a: GpuBuffer, offset: int = 0, axis1: int = 0, axis2: int = 1) -> GpuBuffer:
        view = self.diagonal(a, offset, axis1, axis2)
        return view._view(layout_of(view.shape, view.strides, view.dtype, False))

    def _pad(
        self, array: GpuBuffer, pad_width: Any, mode: str = "constant", constant_values: Any = 0
    ) -> GpuBuffer:
        widths = np.asarray(pad_width)
        if widths.dtype.kind == "i" and (widths < 0).any():
            raise ValueError(
                f"numpy.pad takes no negative width, but pad_width is {pad_width}: to crop, take "
                "a slice, or use dev.tensor.pad"
            )
        return self.pad(array, pad_width, mode, constant_values=constant_values)

    def _equal(self, a1: GpuBuffer, a2: GpuBuffer, equal_nan: bool = False) -> bool:
        self._port.read(a1, "a1")
        self._port.read(a2, "a2")
        if a1.shape != a2.shape:
            return False
        same = (a1 == a2) | (self.isnan(a1) & self.isnan(a2)) if equal_nan else a1 == a2
        return bool(same.all())

    def _equivalent(self, a1: GpuBuffer, a2: GpuBuffer) -> bool:
        try:
            np.broadcast_shapes(np.shape(a1), np.shape(a2))
        except ValueError:
            return False
        return bool(self.equal(a1, a2).all())
