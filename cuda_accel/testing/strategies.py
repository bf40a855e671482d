"""Hypothesis strategies for what trips GPU code: shapes, layouts, views and launch sizes."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeVar

import numpy as np
from hypothesis import strategies as st
from hypothesis.errors import InvalidArgument
from hypothesis.extra import numpy as hnp
from numpy.typing import DTypeLike, NDArray

__all__ = [
    "LaunchSize",
    "View",
    "arrays",
    "dtypes",
    "launch_sizes",
    "layouts",
    "schedules",
    "shapes",
    "sizes",
    "views",
]

T = TypeVar("T")
Shape = tuple[int, ...]

LAYOUTS = ("C", "F", "strided", "reversed", "broadcast")

_DTYPES = (
    "float32", "float64", "float16", "int32", "int64", "int16", "int8", "uint32", "uint64",
    "uint16", "uint8", "complex64", "complex128", "bool",
)  # fmt: skip
_WARP = 32
_MOST_THREADS = 1024
# Every dtype holds the integers up to this, and their sums in pairs, exactly.
_SMALL = 63


def shapes(
    *, min_dims: int = 0, max_dims: int = 3, min_side: int = 0, max_side: int = 7
) -> st.SearchStrategy[Shape]:
    """Shapes, by default with 0-d and empty ones among them."""
    return hnp.array_shapes(
        min_dims=min_dims, max_dims=max_dims, min_side=min_side, max_side=max_side
    )


def dtypes(kinds: str = "fiucb") -> st.SearchStrategy[np.dtype[Any]]:
    """NumPy's dtypes that a device computes with, of these kinds. It shrinks towards float32."""
    if not kinds or not set(kinds) <= set("fiucb"):
        raise InvalidArgument(f"kinds must be some of the letters 'fiucb', not {kinds!r}")
    return st.sampled_from([dtype for dtype in map(np.dtype, _DTYPES) if dtype.kind in kinds])


def layouts() -> st.SearchStrategy[str]:
    """One of "C", "F", "strided", "reversed" or "broadcast". It shrinks towards "C"."""
    return st.sampled_from(LAYOUTS)


@st.composite
def arrays(
    draw: st.DrawFn,
    dtype: DTypeLike | st.SearchStrategy[Any] | None = None,
    shape: int | Shape | st.SearchStrategy[Any] | None = None,
    *,
    layout: str | st.SearchStrategy[str] | None = None,
    elements: st.SearchStrategy[Any] | None = None,
) -> NDArray[Any]:
    """Host arrays. Each of `dtype`, `shape` and `layout` is a value, a strategy, or None for any.

    Without `elements`, the values are integers within 63 of 0, which every dtype holds exactly.
    They vary along the array, so that a wrong index shows, and cost one draw however large it is.
    """

    def chosen(given: Any, default: st.SearchStrategy[Any]) -> Any:
        given = default if given is None else given
        return draw(given) if isinstance(given, st.SearchStrategy) else given

    item = np.dtype(chosen(dtype, dtypes()))
    sides = np.broadcast_shapes(chosen(shape, shapes()))
    order = chosen(layout, layouts())
    if order not in LAYOUTS:
        raise InvalidArgument(f"layout must be one of {', '.join(LAYOUTS)}, not {order!r}")
    if elements is None:
        values = _small_integers(draw(st.integers(0, 255)), sides, item)
    else:
        values = draw(hnp.arrays(item, sides, elements=elements))
    if order in ("C", "F") or not sides:
        return values.copy("F" if order == "F" else "C")
    axis = draw(st.integers(0, len(sides) - 1))
    before = (slice(None),) * axis
    if order == "broadcast":
        return np.broadcast_to(values[(*before, slice(1))].copy(), sides)
    if order == "reversed":
        return np.flip(np.flip(values, axis).copy(), axis)
    step = draw(st.integers(2, 3))
    spread = np.zeros((*sides[:axis], sides[axis] * step, *sides[axis + 1 :]), item)
    view = spread[(*before, slice(step - 1, None, step))]
    view[...] = values
    return view


def _small_integers(seed: int, shape: Shape, dtype: np.dtype[Any]) -> NDArray[Any]:
    low, high = {"b": (0, 1), "u": (0, _SMALL)}.get(dtype.kind, (-_SMALL, _SMALL))
    real, imaginary = np.random.default_rng(seed).integers(low, high, (2, *shape), endpoint=True)
    return np.array(real + 1j * imaginary if dtype.kind == "c" else real, dtype)


@dataclass(frozen=True)
class View:
    """Takes the same view of a NumPy array or a `GpuBuffer`: `view(array)`."""

    index: tuple[Any, ...]
    axes: tuple[int, ...]

    def __call__(self, array: T) -> T:
        indexed: Any = array[self.index]  # type: ignore[index]
        return indexed.transpose(self.axes)  # type: ignore[no-any-return]


@st.composite
def views(draw: st.DrawFn, shape: Shape) -> View:
    """Views of an array of this shape: slices with any step, integers, new axes, a transpose."""
    index: list[Any] = []
    for side in shape:
        slices = st.just(slice(None)) | st.slices(side)
        index.append(draw(slices | st.integers(-side, side - 1) if side else slices))
    if draw(st.integers(0, 4)) == 4:
        index.insert(draw(st.integers(0, len(index))), None)
    dims = sum(not isinstance(part, int) for part in index)
    # With the ellipsis, NumPy gives a 0-d view where it would give a scalar.
    return View((*index, ...), tuple(draw(st.permutations(range(dims)))))


def sizes(min_size: int = 0, max_size: int = 2049) -> st.SearchStrategy[int]:
    """Lengths, most of them within one of a multiple of the warp's 32 threads."""
    return _near_multiples(_WARP, min_size, max_size)


class LaunchSize(NamedTuple):
    """`grid` is the fewest blocks of `block` threads that give each of `n` elements a thread."""

    n: int
    grid: int
    block: int


@st.composite
def launch_sizes(
    draw: st.DrawFn,
    min_size: int = 0,
    max_size: int = 2049,
    *,
    blocks: st.SearchStrategy[int] | None = None,
) -> LaunchSize:
    """One-dimensional launches, with `n` mostly at the edge of a block or of a warp.

    By default a block has 1 to 1024 threads, mostly within one of a whole number of warps.
    """
    block = draw(sizes(1, _MOST_THREADS) if blocks is None else blocks)
    if block < 1:
        raise InvalidArgument(f"a block cannot have {block} threads")
    n = draw(sizes(min_size, max_size) | _near_multiples(block, min_size, max_size))
    return LaunchSize(n, math.ceil(n / block), block)


def schedules() -> st.SearchStrategy[int]:
    """Seeds for `testing.schedule`. It shrinks towards 0."""
    return st.integers(0, 2**32 - 1)


def _near_multiples(unit: int, low: int, high: int) -> st.SearchStrategy[int]:
    if not 0 <= low <= high:
        raise InvalidArgument(f"need 0 <= min_size <= max_size, not {low} and {high}")
    # One integer, which is then rounded, so that shrinking it alone reaches the least size.
    offsets = st.sampled_from((None, 0, 1, -1))

    def snapped(n: int, offset: int | None) -> int:
        return n if offset is None else min(max(n // unit * unit + offset, low), high)

    return st.builds(snapped, st.integers(low, high), offsets)
