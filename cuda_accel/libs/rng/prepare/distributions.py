"""The distributions: their parameters, checked and put as kernels/rng.cu takes them."""

from __future__ import annotations

import functools
import math
import operator
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ....actors.reports import Problem
from ....core.buffer import GpuBuffer
from ....core.dtypes import DType, as_dtype
from ....core.layout import Layout, Shape, as_shape, packed
from ..._shared.dtypes import REAL, name_of
from ..actor import BLOCK_BYTES, DISTRIBUTIONS, PARAMETERS, Work, geometry

Values = NDArray[Any]
#: A parameter: checked on the host, or as it was given on the device.
Argument = Values | GpuBuffer

FLOAT64, INT64, UINT32 = map(as_dtype, ("float64", "int64", "uint32"))
WHOLE = tuple(f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64))
# The kernel counts in doubles.
_MOST_POISSON = 1e15


class DrawPlan(NamedTuple):
    """How to make one result."""

    result: Layout
    #: What the kernel writes. If the result lies otherwise, it is copied from this.
    drawn: Layout
    work: Work


class Rule(NamedTuple):
    """What a parameter must be."""

    text: str
    holds: Callable[[Values], Any]


_FINITE = Rule("finite", np.isfinite)
_NOT_NEGATIVE = Rule("finite and at least 0", lambda x: np.isfinite(x) & (x >= 0))
_POSITIVE = Rule("finite and above 0", lambda x: np.isfinite(x) & (x > 0))
_MEAN = Rule(f"from 0 to {_MOST_POISSON:g}", lambda x: (x >= 0) & (x <= _MOST_POISSON))


class Distribution:
    """A distribution with real parameters. `rules` has their names, in order."""

    dtypes: tuple[str, ...] = REAL
    default = FLOAT64

    def __init__(self, name: str, **rules: Rule) -> None:
        self.name = name
        self.rules = rules
        found = " and ".join(f"{name}={{}}" for name in rules)
        #: What the kernel reports of parameters that it reads from buffers.
        self.problem = Problem(ValueError, f"{name} needs {self._demands()}, but got {found}", "dd")

    def _demands(self) -> str:
        return ", and ".join(f"{name} to be {rule.text}" for name, rule in self.rules.items())

    def limits(self, dtype: DType) -> list[bytes]:
        """What else the kernel needs to check the parameters. It follows them."""
        return []

    def drawn(self, dtype: DType) -> DType:
        """The dtype that the kernel writes."""
        return dtype

    def parameter_dtype(self, dtype: DType) -> DType:
        return dtype if DISTRIBUTIONS[self.name][0] == "direct" else FLOAT64

    def checked(self, given: list[Argument], dtype: DType) -> list[Argument]:
        return [
            value if isinstance(value, GpuBuffer) else self._cast(value, name, dtype)
            for value, name in zip(given, self.rules, strict=True)
        ]

    def parameter(self, index: int, dtype: DType, *values: Any) -> bytes:
        """One of those that `scalar_plan` would give the kernel for these numbers."""
        given = [real(value + 0, name) for value, name in zip(values, self.rules, strict=False)]
        return np.asarray(self.checked(given, dtype)[index]).tobytes()

    def _cast(self, value: Values, name: str, dtype: DType) -> Values:
        text, holds = self.rules[name]
        _require(holds(value), value, f"{name} must be {text}")
        with np.errstate(over="ignore"):
            cast = value.astype(self.parameter_dtype(dtype))
        _require(np.isfinite(cast), value, f"{name} must fit in {dtype}", OverflowError)
        return cast


class _Uniform(Distribution):
    def _demands(self) -> str:
        return "high - low to be finite and at least 0"

    def checked(self, given: list[Argument], dtype: DType) -> list[Argument]:
        exact_low, exact_high = given
        low, high = super().checked(given, dtype)
        if not (isinstance(low, np.ndarray) and isinstance(exact_low, np.ndarray)):
            return [low, high]
        # The kernel stays below the rounded `high`, and so below the exact one.
        inside = np.where(low < exact_low, np.nextafter(low, dtype.type(np.inf)), low)
        if isinstance(high, np.ndarray) and isinstance(exact_high, np.ndarray):
            _require(exact_low <= exact_high, exact_high, "high must be at least low")
            point = exact_low == exact_high
            inside = np.where(point, low, inside)
            _require(point | (inside < high), exact_high, f"high must leave a {dtype} above low")
            with np.errstate(over="ignore"):
                fits = np.isfinite(high - inside)
            _require(fits, exact_high, f"high - low must fit in {dtype}", OverflowError)
        return [inside, high]


class _Poisson(Distribution):
    dtypes = WHOLE + REAL
    default = INT64

    def _demands(self) -> str:
        return f"{super()._demands()}, and well within the dtype"

    def limits(self, dtype: DType) -> list[bytes]:
        return [np.float64(min(_most_mean(dtype), _MOST_POISSON)).tobytes()]

    def drawn(self, dtype: DType) -> DType:
        return INT64

    def checked(self, given: list[Argument], dtype: DType) -> list[Argument]:
        (mean,) = checked = super().checked(given, dtype)
        if isinstance(mean, np.ndarray):
            fits = mean <= _most_mean(dtype)
            _require(fits, mean, f"lam must be well within {dtype}", OverflowError)
        return checked


def _most_mean(dtype: DType) -> float:
    """That of a Poisson variate which fits in `dtype` with ten standard deviations to spare."""
    return (math.sqrt(np.iinfo(dtype).max + 25) - 5) ** 2 if dtype.kind in "iu" else math.inf


UNIFORM = _Uniform("uniform", low=_FINITE, high=_FINITE)
NORMAL = Distribution("normal", loc=_FINITE, scale=_NOT_NEGATIVE)
LOGNORMAL = Distribution("lognormal", mean=_FINITE, sigma=_NOT_NEGATIVE)
EXPONENTIAL = Distribution("exponential", scale=_NOT_NEGATIVE)
CAUCHY = Distribution("cauchy", loc=_FINITE, scale=_NOT_NEGATIVE)
GAMMA = Distribution("gamma", shape=_NOT_NEGATIVE, scale=_NOT_NEGATIVE)
BETA = Distribution("beta", a=_POSITIVE, b=_POSITIVE)
POISSON = _Poisson("poisson", lam=_MEAN)


def _require(holds: Any, value: Values, demand: str, error: type[Exception] = ValueError) -> None:
    if not holds.all():
        found = np.broadcast_to(value, holds.shape)[~holds].flat[0]
        raise error(f"{demand}, but {'it is' if value.ndim == 0 else 'one is'} {found}")


def real(value: Any, name: str) -> Argument:
    """A parameter in float64, unless it is on the device."""
    given = value if isinstance(value, GpuBuffer) else np.asarray(_widened(value))
    if not np.can_cast(given.dtype, FLOAT64, "same_kind"):
        found = given.dtype if isinstance(value, GpuBuffer) or given.ndim else type(value).__name__
        raise TypeError(f"{name} must be a real number or an array of them, not {found}")
    return given if isinstance(given, GpuBuffer) else given.astype(FLOAT64)


def _widened(value: Any) -> Any:
    return float(value) if isinstance(value, int) else value


def result_layout(
    what: str, size: Any, dtype: Any, out: Layout | None, allowed: tuple[str, ...], default: DType
) -> Layout:
    """`out`, checked against `size` and `dtype`, or else the layout that those ask for."""
    if out is None:
        shape = () if size is None else as_shape(size)
        out = packed(shape, default if dtype is None else as_dtype(dtype))
    elif size is not None and as_shape(size) != out.shape:
        raise ValueError(f"size is {as_shape(size)}, but out has shape {out.shape}")
    elif dtype is not None and as_dtype(dtype) != out.dtype:
        raise TypeError(f"dtype is {as_dtype(dtype)}, but out is {out.dtype}")
    if name_of(out.dtype) not in allowed:
        raise TypeError(f"{what} gives {', '.join(allowed)}, not {out.dtype}")
    if out.size >> 60:
        raise ValueError(f"size {out.shape} is more than any device holds")
    return out


def plan(
    dist: str, result: Layout, dtype: DType, *values: bytes | int, report: int = 0
) -> DrawPlan:
    """`values` has each parameter's bytes, or the address of an array of them. The kernel checks
    those, and `report` is its token."""
    token = report.to_bytes(8, "little")
    pairs = [(token, v) if isinstance(v, int) else (v, 0) for v in (*values, b"", b"")[:2]]
    scalars, arrays = zip(*pairs, strict=True)
    parameters = PARAMETERS.pack(result.size, *scalars, *arrays, list(DISTRIBUTIONS).index(dist))
    (general, has_own), bits = DISTRIBUTIONS[dist], 8 * dtype.itemsize
    # Either end may be in mid-block.
    blocks = result.size * dtype.itemsize // BLOCK_BYTES + 2
    in_blocks = (f"{dist}{bits}", geometry(blocks)) if has_own and not any(arrays) else None
    work = Work(f"{general}{bits}", result.size, dtype.itemsize, parameters, in_blocks)
    direct = result.c_contiguous and result.dtype == dtype
    return DrawPlan(result, result if direct else packed(result.shape, dtype), work)


def arguments(
    dist: Distribution, values: tuple[Any, ...], size: Any, dtype: Any, out: Layout | None
) -> tuple[Layout, list[Argument]]:
    """The result's layout, and parameters that broadcast to it."""
    given = [real(value, name) for value, name in zip(values, dist.rules, strict=False)]
    shapes = {name: value.shape for name, value in zip(dist.rules, given, strict=True)}
    if size is None and out is None:
        size = _broadcast(shapes)
    result = result_layout(dist.name, size, dtype, out, dist.dtypes, dist.default)
    if _broadcast({**shapes, "the result": result.shape}) != result.shape:
        raise ValueError(f"parameters of shapes {shapes} do not fit a result of {result.shape}")
    return result, dist.checked(given, result.dtype)


def _broadcast(shapes: dict[str, Shape]) -> Shape:
    try:
        return np.broadcast_shapes(*shapes.values())
    except ValueError:
        raise ValueError(f"these shapes do not broadcast together: {shapes}") from None


@functools.lru_cache(maxsize=1024)
def scalar_plan(
    dist: Distribution, a: float, b: float, size: Any, dtype: Any, out: Layout | None
) -> DrawPlan:
    # As a key, -0.0 is 0.0.
    result, checked = arguments(dist, (a + 0, b + 0), size, dtype, out)
    values = [np.asarray(value).tobytes() for value in checked]
    return plan(dist.name, result, dist.drawn(result.dtype), *values)


def whole(value: Any, name: str) -> int:
    try:
        return operator.index(value)
    except TypeError:
        raise TypeError(f"{name} must be an int, not {type(value).__name__}") from None


@functools.lru_cache(maxsize=1024)
def integer_plan(low: int, high: int, result: Layout) -> DrawPlan:
    """For integers from `low` to `high - 1`."""
    dtype = result.dtype
    least, most = (0, 1) if dtype.kind == "b" else (np.iinfo(dtype).min, np.iinfo(dtype).max)
    if result.size and low >= high:
        raise ValueError(f"there is no integer from {low} to {high - 1}: high must be above low")
    if result.size and (low < least or high - 1 > most):
        raise ValueError(f"integers from {low} to {high - 1} are out of bounds for {dtype}")
    drawn = dtype if dtype.itemsize >= 4 else UINT32
    values = [(n % (1 << 8 * drawn.itemsize)).to_bytes(8, "little") for n in (low, high - low)]
    return plan("integers", result, drawn, *values)


@functools.lru_cache(maxsize=1024)
def raw_plan(result: Layout) -> DrawPlan:
    found = integer_plan(0, 1 << 8 * result.dtype.itemsize, result)
    return found._replace(work=found.work._replace(raw=True))


def check_probabilities(p: Argument, count: int) -> None:
    if p.shape != (count,):
        raise ValueError(f"p must have shape ({count},), one for each choice, not {p.shape}")


def slack_in_sum(dtype: DType) -> float:
    """How far from 1 probabilities of that dtype may sum."""
    bits = {"bfloat16": 7, "float16": 10, "float32": 23}.get(name_of(dtype), 52)
    return math.sqrt(2.0**-bits)


def bounds(p: Any, count: int) -> Values:
    """The running sums of `choice`'s probabilities on the host, ending in exactly 1."""
    weights = np.asarray(real(p, "p"))
    check_probabilities(weights, count)
    _require(_NOT_NEGATIVE.holds(weights), weights, f"p must be {_NOT_NEGATIVE.text}")
    sums = np.cumsum(weights)
    if abs(sums[-1] - 1) > slack_in_sum(np.asarray(p).dtype):
        raise ValueError(f"p must sum to 1, not {sums[-1]}")
    return np.asarray(sums / sums[-1])
