"""`numpy.pad`."""

from __future__ import annotations

from typing import Any

import numpy as np

from ..core.buffer import GpuBuffer
from .joining import concatenate, tile
from .operands import on_host, one_of
from .quantiles import median
from .ranges import linspace
from .table import routine

_STATISTICS = {
    "maximum": GpuBuffer.max, "minimum": GpuBuffer.min, "mean": GpuBuffer.mean, "median": median,
}  # fmt: skip
#: Each mode's keyword, and its default.
_KEYWORDS: dict[str, tuple[str | None, Any]] = {
    "constant": ("constant_values", 0),
    "linear_ramp": ("end_values", 0),
    **dict.fromkeys(_STATISTICS, ("stat_length", None)),
    **dict.fromkeys(("reflect", "symmetric"), ("reflect_type", "even")),
    **dict.fromkeys(("edge", "wrap", "empty"), (None, None)),
}


@routine
def pad(array: GpuBuffer, pad_width: Any, mode: str = "constant", **kwargs: Any) -> GpuBuffer:
    one_of(mode, "mode", *_KEYWORDS)
    keyword, default = _KEYWORDS[mode]
    if others := kwargs.keys() - {keyword}:
        raise ValueError(f"pad's mode {mode!r} does not take {', '.join(sorted(others))}")
    option, widths = kwargs.get(keyword or "", default), _widths(pad_width, array.ndim)
    if mode in ("constant", "empty") and (not kwargs or not np.shape(option)):
        return array.device.tensor.pad(array, widths, constant_values=option if kwargs else 0)
    if keyword == "reflect_type":
        one_of(option, keyword, "even", "odd")
    options = np.broadcast_to(np.array(on_host(option), object), (array.ndim, 2))
    result, widths = array, np.full((array.ndim, 2), widths).tolist()
    for axis, ((low, high), (first, last)) in enumerate(zip(widths, options, strict=True)):
        if not (low or high):
            continue
        if not array.shape[axis] and mode != "constant":
            raise ValueError(f"axis {axis} is empty, so it cannot be extended in mode {mode!r}")
        rows = result.swapaxes(0, axis)
        parts = _before(rows, low, mode, first), rows, _before(rows[::-1], high, mode, last)[::-1]
        result = concatenate([part.swapaxes(0, axis) for part in parts], axis)
    return array.copy("K") if result is array else result


def _widths(pad_width: Any, rank: int) -> Any:
    """One for all, or a pair for each axis."""
    if type(pad_width) is int and pad_width >= 0:
        return pad_width
    if isinstance(pad_width, dict):
        by_axis, pad_width = pad_width, [(0, 0)] * rank
        for axis, width in by_axis.items():
            pad_width[axis] = np.broadcast_to(width, 2)
    widths = np.asarray(on_host(pad_width))
    if widths.dtype.kind not in "iu":
        raise TypeError(f"pad_width must hold ints, not {pad_width!r}")
    if (widths < 0).any():
        raise ValueError(
            f"numpy.pad takes no negative width, but pad_width is {pad_width}: to crop, take "
            "a slice, or use dev.tensor.pad"
        )
    return np.full((rank, 2), widths)


def _before(rows: GpuBuffer, width: int, mode: str, option: Any) -> GpuBuffer:
    """What comes before the first axis. What comes after is the same in a mirror."""
    shape = (width, *rows.shape[1:])
    if not width:
        return rows[:0]
    if mode == "constant":
        return rows.device.full(shape, option, rows.dtype)
    if mode == "linear_ramp":
        return linspace(option, rows[0, ...], width, endpoint=False, dtype=rows.dtype)
    if mode in _STATISTICS:
        value = _STATISTICS[mode](rows[:option], axis=0)  # type: ignore[operator]
        value = value.round() if rows.dtype.kind in "iu" else value
        return value.astype(rows.dtype, copy=False).broadcast_to(shape)
    if mode == "edge" or len(rows) == 1:
        return rows[:1].broadcast_to(shape)
    if mode == "wrap":
        if width > len(rows):
            rows = tile(rows, (-(-width // len(rows)), *[1] * (rows.ndim - 1)))
        return rows[-width:]
    skipped = int(mode == "reflect")
    mirrored = rows[skipped : skipped + width][::-1]
    if option == "odd":
        mirrored = (2 * rows[:1] - mirrored).astype(rows.dtype, copy=False)
    if len(mirrored) == width:
        return mirrored
    further = _before(concatenate((mirrored, rows)), width - len(mirrored), mode, option)
    return concatenate((further, mirrored))
