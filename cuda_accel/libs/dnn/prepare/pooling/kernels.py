"""Pooling's windows, and the launches of kernels/dnn/pooling.cuh.

cuDNN's own pooling is deprecated, and its graph API's resampling takes only channels-last data.
Neither has dilation, adaptive windows, or PyTorch's rules for ties and for `ceil_mode`.
"""

from __future__ import annotations

import functools
import math
import struct
from typing import NamedTuple

from .....core.errors import NotSupported
from .....core.layout import Layout, Shape
from .....driver.session.launcher import flat_geometry
from ...._shared.dtypes import name_of
from ...actor.generated import Launch, source_of
from ...actor.graph import ALIGNMENT

MOST_UNROLLED = 32
MAXIMA = ("max", "max_and_places", "places", "max_backward")
AVERAGES = ("average", "average_backward")

_THREADS = 256
_MOST_BLOCKS = (1 << 31) - 1
_NARROW = 1 << 30
#: The kernels have three axes. These are the windows along one that is not pooled.
_UNUSED_AXIS = {"kernel": 1, "stride": 1, "dilation": 1, "before": 0, "after": 0}

#: Each kernel's pointers, and its call into the template.
_KERNELS = {
    "max": ("const Items* x, Items* y", "maximum<true, false>(x, y, nullptr, s)"),
    "max_and_places": ("const Items* x, Items* y, Places* at", "maximum<true, true>(x, y, at, s)"),
    "places": ("const Items* x, Places* at", "maximum<false, true>(x, nullptr, at, s)"),
    "max_backward": ("const Items* dy, Places* at, Items* dx", "maximum_gradient(dy, at, dx, s)"),
    "average": ("const Items* x, Items* y", "average(x, y, s)"),
    "average_backward": ("const Items* dy, Items* dx", "average_gradient(dy, dx, s)"),
}


class Windows(NamedTuple):
    """How the windows lie along each pooled axis."""

    kernel: Shape
    stride: Shape
    dilation: Shape
    before: Shape
    after: Shape
    #: They share the input out evenly instead, and the rest is ignored.
    adaptive: bool = False
    count_padding: bool = False


class Variant(NamedTuple):
    """All that is compiled into a kernel. No size of an array is part of it."""

    kernel: str
    dtype: str
    windows: Windows
    width: int
    wide: bool


def launch_of(
    kernel: str, windows: Windows, x: Layout, pooled: Shape, inner: int, divisor: float = 0
) -> Launch:
    """`x` is dense, with `inner` elements after its pooled axes, which are its last."""
    space = x.shape[-len(pooled) :]
    width = math.gcd(inner, ALIGNMENT // x.dtype.itemsize)
    images = x.size // math.prod(space) // width
    threads = images * math.prod(space if kernel.endswith("backward") else pooled)
    blocks = -(-threads // _THREADS)
    if blocks > _MOST_BLOCKS:
        raise NotSupported(f"pooling makes at most {_MOST_BLOCKS * _THREADS:,} elements at once")
    axes = zip(space, windows.kernel, windows.stride, windows.dilation, strict=True)
    reach = max(n + 2 * k * d + s for n, k, s, d in axes)
    wide = max(x.size, images * math.prod(pooled), reach) >= _NARROW
    unused = (1,) * (3 - len(pooled))
    lengths = inner // width, *unused, *space, *unused, *pooled
    return Launch(
        _source,
        Variant(kernel, name_of(x.dtype), windows, width, wide),
        flat_geometry(blocks, _THREADS),
        struct.pack("<qd", threads, divisor) + b"".join(map(_length, lengths)),
    )


def _length(n: int) -> bytes:
    # Granlund and Montgomery's multiplier, less its top bit. It serves counts below 2^31.
    shift = (n - 1).bit_length()
    return struct.pack("<qII", n, (((1 << shift) - n) << 32) // n + 1, shift)


@functools.lru_cache(maxsize=256)
def _source(variant: Variant) -> str:
    kernel, dtype, windows, width, wide = variant
    rank = len(windows.kernel)
    spans = ((k - 1) * d + 1 for k, d in zip(windows.kernel, windows.dilation, strict=True))
    unrolled = not windows.adaptive and math.prod(spans) <= MOST_UNROLLED
    constants = {
        "rank": rank,
        "width": width,
        "unroll": MOST_UNROLLED if unrolled else 1,
        "adaptive": windows.adaptive,
        "count_padding": windows.count_padding,
    }
    found = "i64" if kernel == "max_and_places" else "Pos"
    lines = [f"typedef {'i64' if wide else 'i32'} Pos;", f"typedef {found} Found;"]
    for name, unused in _UNUSED_AXIS.items():
        values = ", ".join(map(str, (unused,) * (3 - rank) + getattr(windows, name)))
        lines.append(f"constexpr Pos {name.upper()}[] = {{{values}}};")
    pointers, body = _KERNELS[kernel]
    entry = f'extern "C" __global__ void layer({pointers}, const Sizes s) {{ {body}; }}'
    return source_of("pooling", dtype, constants, *lines, entry=entry)
