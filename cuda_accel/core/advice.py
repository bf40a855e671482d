"""What to call instead of a NumPy function that would have to copy a buffer to the host.

Each piece of advice is code that gives NumPy's result, or a function that takes NumPy's arguments.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_tuple

_FFTS = [f"{kind}fft{rank}" for kind in ("", "i", "r", "ir") for rank in ("", "2", "n")]
_IN_SOLVER = ("cholesky", "eigh", "eigvalsh", "inv", "lstsq", "qr", "solve", "svd", "svdvals")
_FILLED = ("empty", "full", "ones", "zeros")
# The other functions that take like=, and so come to a buffer though none is among their arguments.
_MAKERS = (
    "arange", "eye", "frombuffer", "fromfile", "fromfunction", "fromiter", "fromstring",
    "genfromtxt", "identity", "loadtxt", "tri",
)  # fmt: skip
_CONVERTERS = ("array", "asanyarray", "asarray", "ascontiguousarray", "asfortranarray", "require")

INSTEAD = {
    **{f"numpy.fft.{name}": f"dev.fft.{name}" for name in _FFTS},
    **{f"numpy.linalg.{name}": f"dev.solver.{name}" for name in _IN_SOLVER},
}
_LIKE = {
    **{f"numpy.{name}_like": f"dev.{name}(a.shape, a.dtype)" for name in _FILLED},
    "numpy.full_like": "dev.full(a.shape, fill_value, a.dtype)",
}


class ImplicitCopy(TypeError):
    """NumPy asked a buffer for its values."""


def refusal(function: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> ImplicitCopy:
    short = function.__name__
    name = f"{function.__module__}.{short}"
    if name == f"numpy.{short}" and short in (*_FILLED, *_MAKERS, *_CONVERTERS):
        instead = f"dev.{short}" if short in _FILLED else f"dev.upload(np.{short}(...))"
        return ImplicitCopy(f"{name} makes no buffer, even with like=: use {instead}")
    if function is np.where and len(args) == 1:
        return ImplicitCopy(
            "numpy.where runs on a device only as np.where(condition, x, y). For the indices at "
            "which a condition holds, use np.where(condition.numpy())"
        )
    advise = _BY_ARGUMENTS.get(name)
    code = advise(*args, **kwargs) if advise else INSTEAD.get(name) or _LIKE.get(name)
    instead = f"see {code}, or " if code else ""
    return ImplicitCopy(f"{name} does not run on a device: {instead}call .numpy() first")


def _dot(a: Any, b: Any, out: Any = None) -> str:
    if not np.ndim(a) or not np.ndim(b):
        return "a * b"
    # Unlike `@`, it takes integers, and pairs every matrix of a stack with every other.
    return f"np.tensordot(a, b, (-1, {-min(np.ndim(b), 2)}))"


def _norm(x: Any, ord: Any = None, axis: Any = None, keepdims: bool = False) -> str | None:
    axes = tuple(range(x.ndim)) if axis is None else normalize_axis_tuple(axis, x.ndim, "axis")
    over = f"axis={axis!r}" + ", keepdims=True" * bool(keepdims)
    floats = "x.astype(float)" if x.dtype.kind in "biu" else "x"
    if ord is None or (ord, len(axes)) in ((2, 1), ("fro", 2), ("f", 2)):
        return f"np.sqrt(dev.tensor.sum_squares({floats}, {over}))"
    if len(axes) == 1 and not isinstance(ord, str):
        if ord == 0:
            return f"(x != 0).sum({over}, dtype={'float' if floats != 'x' else 'x.real.dtype'})"
        if method := {1: "sum", math.inf: "max", -math.inf: "min"}.get(ord):
            return f"abs({floats}).{method}({over})"
        return f"(abs({floats}) ** {ord}).sum({over}) ** (1 / {ord})"
    if len(axes) != 2 or ord not in ("nuc", 1, -1, 2, -2, math.inf, -math.inf):
        return None
    matrices = floats if axis is None else f"np.moveaxis({floats}, {axes}, (-2, -1))"
    if ord in ("nuc", 2, -2):
        values = f"dev.solver.svdvals({matrices})"
    else:
        values = f"abs({matrices}).sum(axis={-2 if abs(ord) == 1 else -1})"
    code = f"{values}.{'sum' if ord == 'nuc' else 'max' if ord > 0 else 'min'}(axis=-1)"
    kept = tuple(1 if i in axes else n for i, n in enumerate(x.shape))
    return f"{code}.reshape({kept})" if keepdims else code


_BY_ARGUMENTS: dict[str, Callable[..., str | None]] = {
    "numpy.dot": _dot,
    "numpy.linalg.norm": _norm,
}
