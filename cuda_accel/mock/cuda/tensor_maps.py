"""Tensor maps, made only where the hardware's rules allow."""

from __future__ import annotations

import dataclasses
import math
from collections.abc import Iterable

from ...core.errors import NotSupported
from ..gpus import Model
from ..lib import Ptr, Status
from ..memory import host_bytes
from ..tensor_maps import ELEMENTS, MAP_BYTES, MOST_AXES, SWIZZLES, TensorMap, unpack
from .devices import DriverPart

_INVALID = "CUDA_ERROR_INVALID_VALUE"
_PROMOTIONS = 4


class TensorMaps(DriverPart):
    def cuTensorMapEncodeTiled(
        self,
        out: int,
        element: int,
        rank: int,
        address: int,
        shape: Ptr,
        strides: Ptr,
        box: Ptr,
        steps: Ptr,
        interleave: int,
        swizzle: int,
        promotion: int,
        fill: int,
    ) -> None:
        model, modes = self._model_with_maps(out), (interleave, swizzle, promotion, fill)
        _check_axes(rank, 1, shape, strides, box, steps)
        axes = (shape[0:rank], strides[0 : rank - 1], box[0:rank], steps[0:rank])
        _write(out, _described(model, element, address, axes, *modes), model)

    def cuTensorMapEncodeIm2col(
        self,
        out: int,
        element: int,
        rank: int,
        address: int,
        shape: Ptr,
        strides: Ptr,
        lower: Ptr,
        upper: Ptr,
        channels: int,
        pixels: int,
        steps: Ptr,
        interleave: int,
        swizzle: int,
        promotion: int,
        fill: int,
    ) -> None:
        model, modes = self._model_with_maps(out), (interleave, swizzle, promotion, fill)
        _check_axes(rank, 3, shape, strides, lower, upper, steps)
        axes = (shape[0:rank], strides[0 : rank - 1], (channels, pixels), steps[0:rank])
        made = _described(model, element, address, axes, *modes)
        corners = (tuple(lower[0 : rank - 2]), tuple(upper[0 : rank - 2]))
        _write(out, dataclasses.replace(made, corners=corners), model)

    def cuTensorMapReplaceAddress(self, out: int, address: int) -> None:
        model = self._model_with_maps(out, alignment=8)
        before = unpack(host_bytes(out, MAP_BYTES).tobytes())
        if before is None:
            raise Status(_INVALID, "this is no tensor map: make it with cuTensorMapEncodeTiled")
        _write(out, dataclasses.replace(before, address=address), model)

    def _model_with_maps(self, out: int, alignment: int = 64) -> Model:
        model = self.machine.context().gpu.model
        if model.capability < 90:
            why = f"tensor maps need sm_90 or later, not sm_{model.capability}"
            raise Status("CUDA_ERROR_NOT_SUPPORTED", why)
        if not out or out % alignment:
            why = f"a CUtensorMap must lie at a multiple of {alignment}, not at {out:#x}"
            raise Status(_INVALID, why)
        return model


def _check_axes(rank: int, least: int, *arrays: Ptr) -> None:
    if not least <= rank <= MOST_AXES:
        raise Status(_INVALID, f"a tensor has {least} to {MOST_AXES} axes, not {rank}")
    if not all(arrays):
        raise Status(_INVALID, "the arrays of sizes and strides cannot be null")


def _described(
    model: Model, element: int, address: int, axes: Iterable[Iterable[int]], *modes: int
) -> TensorMap:
    interleave, swizzle, promotion, fill = modes
    for name, value, count in (
        ("tensorDataType", element, len(ELEMENTS)),
        ("swizzle", swizzle, len(SWIZZLES)),
        ("interleave", interleave, 3),
        ("l2Promotion", promotion, _PROMOTIONS),
        ("oobFill", fill, 2),
    ):
        if value >= count and model.capability >= 100 and name in ("tensorDataType", "swizzle"):
            raise NotSupported(f"the mock does not model tensor maps whose {name} is {value}")
        if value >= count:
            raise Status(_INVALID, f"{name} cannot be {value} on sm_{model.capability}")
    if interleave:
        raise NotSupported("the mock does not model interleaved tensor maps")
    shape, strides, box, steps = map(tuple, axes)
    return TensorMap(
        address, ELEMENTS[element], shape, strides, box, steps, SWIZZLES[swizzle], fill > 0
    )


def _write(out: int, made: TensorMap, model: Model) -> None:
    if made.broken_rule:
        raise Status(_INVALID, made.broken_rule)
    size, room = math.prod(made.tile) * made.itemsize, model.shared_per_multiprocessor
    if size > room:
        why = f"the box, {size} bytes, must fit in the {room} bytes of shared memory"
        raise Status(_INVALID, why)
    host_bytes(out, MAP_BYTES).data[:] = made.pack()
