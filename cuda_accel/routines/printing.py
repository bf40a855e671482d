"""A buffer's values as text. Only those that are shown come to the host."""

from __future__ import annotations

from typing import Any

import numpy as np

from ..core.buffer import GpuBuffer
from .joining import concatenate
from .operands import along
from .table import routine


@routine
def array2string(a: GpuBuffer, *args: Any, **options: Any) -> str:
    given = {name: value for name, value in options.items() if value is not None}
    settings: dict[str, Any] = {**np.get_printoptions(), **given}
    if a.size <= settings["threshold"]:
        return np.array2string(a.numpy(), *args, **options)
    edge = settings["edgeitems"]
    for axis, n in enumerate(a.shape):
        if n > 2 * edge + 1:
            # One more stands for those that are left out.
            ends = along(a, axis, slice(edge + 1)), along(a, axis, slice(n - edge, None))
            a = concatenate(ends, axis)
    return np.array2string(a.numpy(), *args, **{**options, "threshold": 0})


@routine
def array_str(
    a: GpuBuffer, max_line_width: int | None = None, precision: int | None = None,
    suppress_small: bool | None = None,
) -> str:  # fmt: skip
    return array2string(a, max_line_width, precision, suppress_small) if a.ndim else str(a.numpy())
