"""The elementwise functions of `dev.tensor`."""

from __future__ import annotations

import functools
import warnings
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from ..core import imports
from ..core.arithmetic import clip
from ..core.buffer import GpuBuffer
from ..core.dtypes import DType, exact_dtype
from .base import TensorPart
from .functions import COMPARISONS, UFUNCS, can_cast
from .modules import TensorActor
from .planning import Formula
from .program import ITEMSIZES
from .rules import check_fits
from .tracing import Tracer, call
from .values import Value

#: A buffer, or a Python or NumPy number.
Operand = GpuBuffer | complex | np.generic

_DIRECTIONS = dict(zip(("eq", "ne", "lt", "le", "gt", "ge"), COMPARISONS, strict=True))
_DOCS = {
    **{name: f"`scipy.special.{name}`." for name in ("erf", "erfc", "expit")},
    "rsqrt": "`1 / sqrt(x)`.",
    "real": "The real parts, in new memory. `x.real` is a view.",
    "imag": "The imaginary parts, in new memory. `x.imag` is a view.",
}


@functools.lru_cache(maxsize=1024)
def _formula(name: str, dtype: DType | None, casting: str, masked: int) -> Formula:
    """If it is masked, the mask and that many old results follow the operands."""
    function = functools.partial(call, name, dtype=dtype, casting=casting)

    def under_mask(*args: Tracer) -> Any:
        operands, mask, olds = args[: -masked - 1], args[-masked - 1], args[-masked:]
        if mask.dtype.kind != "b":
            raise TypeError(f"where must be bool, not {mask.dtype}")
        if (
            name == "power"
            and isinstance(operands[1]._held, Value)
            and operands[1].dtype.kind == "i"
        ):
            # A negative exponent is no error where it is masked.
            operands = operands[0], call("where", mask, operands[1], 0)
        news, results = function(*operands), []
        for new, old in zip(news if masked > 1 else (news,), olds, strict=True):
            check_fits(new.dtype, old.dtype, casting)
            results.append(call("where", mask, new.astype(old.dtype), old))
        return tuple(results) if masked > 1 else results[0]

    return Formula(name, under_mask if masked else function, casting)


@functools.lru_cache(maxsize=64)
def _cast(dtype: DType) -> Formula:
    def cast(x: Tracer) -> Tracer:
        return (x.real if _drops_imag(x.dtype, dtype) else x).astype(dtype)

    return Formula("cast", cast)


def _drops_imag(source: DType, target: DType) -> bool:
    return source.kind == "c" and target.kind not in "cb"


def _ufunc(name: str) -> Callable[..., Any]:
    def unary(self: Elementwise, x: Operand, /, out: Any = None, **options: Any) -> Any:
        return self._compute(name, (x,), out, **options)

    def binary(
        self: Elementwise, a: Operand, b: Operand, /, out: Any = None, **options: Any
    ) -> Any:
        return (
            self._compute(name, (a, b), out, **options)
            if options
            else self._operate(name, (a, b), out)
        )

    method: Callable[..., Any] = binary if name in UFUNCS and UFUNCS[name][0].nin == 2 else unary
    method.__name__, method.__qualname__ = name, f"Elementwise.{name}"
    method.__doc__ = _DOCS.get(name, f"`numpy.{name}`.")
    return method


class Elementwise(TensorPart):
    """Operands are buffers and numbers, which broadcast and promote as in NumPy 2.

    The functions that are ufuncs there take `out`, `where`, `dtype` and `casting`.
    """

    add = _ufunc("add")
    subtract = sub = _ufunc("subtract")
    multiply = mul = _ufunc("multiply")
    divide = true_divide = div = _ufunc("divide")
    floor_divide = _ufunc("floor_divide")
    remainder = mod = _ufunc("remainder")
    fmod = rem = _ufunc("fmod")
    divmod = _ufunc("divmod")
    power = pow = _ufunc("power")
    float_power = _ufunc("float_power")
    negative = neg = _ufunc("negative")
    positive = _ufunc("positive")
    absolute = abs = _ufunc("absolute")
    conjugate = conj = _ufunc("conjugate")
    fabs, sign, heaviside, copysign = map(_ufunc, ("fabs", "sign", "heaviside", "copysign"))
    real, imag, square, reciprocal = map(_ufunc, ("real", "imag", "square", "reciprocal"))
    maximum, minimum, fmax, fmin = map(_ufunc, ("maximum", "minimum", "fmax", "fmin"))
    floor, ceil, trunc, rint, modf = map(_ufunc, ("floor", "ceil", "trunc", "rint", "modf"))
    gcd, lcm = map(_ufunc, ("gcd", "lcm"))

    sqrt, rsqrt, cbrt, hypot = map(_ufunc, ("sqrt", "rsqrt", "cbrt", "hypot"))
    exp, exp2, expm1, expit = map(_ufunc, ("exp", "exp2", "expm1", "expit"))
    log, log2, log10, log1p = map(_ufunc, ("log", "log2", "log10", "log1p"))
    logaddexp, logaddexp2, erf, erfc = map(_ufunc, ("logaddexp", "logaddexp2", "erf", "erfc"))
    sin, cos, tan, sinh, cosh, tanh = map(_ufunc, ("sin", "cos", "tan", "sinh", "cosh", "tanh"))
    arcsin, arccos, arctan, arctan2 = map(_ufunc, ("arcsin", "arccos", "arctan", "arctan2"))
    arcsinh, arccosh, arctanh = map(_ufunc, ("arcsinh", "arccosh", "arctanh"))
    deg2rad, rad2deg, radians, degrees = map(_ufunc, ("deg2rad", "rad2deg", "radians", "degrees"))

    isnan, isinf, isfinite, signbit = map(_ufunc, ("isnan", "isinf", "isfinite", "signbit"))
    ldexp, frexp, nextafter, spacing = map(_ufunc, ("ldexp", "frexp", "nextafter", "spacing"))

    equal, not_equal, less, less_equal, greater, greater_equal = map(_ufunc, COMPARISONS)
    logical_and, logical_or = map(_ufunc, ("logical_and", "logical_or"))
    logical_xor, logical_not = map(_ufunc, ("logical_xor", "logical_not"))
    bitwise_and, bitwise_or, bitwise_xor = map(_ufunc, ("bitwise_and", "bitwise_or", "bitwise_xor"))
    invert, bitwise_count = map(_ufunc, ("invert", "bitwise_count"))
    left_shift, right_shift = map(_ufunc, ("left_shift", "right_shift"))

    def compare(
        self, a: Operand, b: Operand, direction: str, out: GpuBuffer | None = None
    ) -> GpuBuffer:
        """The comparison "eq", "ne", "lt", "le", "gt" or "ge", in any case."""
        name = _DIRECTIONS.get(direction.lower()) if isinstance(direction, str) else None
        if name is None:
            raise ValueError(
                f"direction must be one of {', '.join(_DIRECTIONS)}, not {direction!r}"
            )
        return self._operate(name, (a, b), out)  # type: ignore[no-any-return]

    def where(
        self, condition: Operand, a: Operand, b: Operand, out: GpuBuffer | None = None
    ) -> GpuBuffer:
        """`a` where `condition` is not zero, and `b` elsewhere."""
        return self._compute("where", (condition, a, b), out)  # type: ignore[no-any-return]

    def clip(
        self,
        x: Operand,
        min: Operand | None = None,
        max: Operand | None = None,
        out: GpuBuffer | None = None,
    ) -> GpuBuffer:
        """`minimum(maximum(x, min), max)`. Either bound may be None."""
        return clip(self._compute, x, min, max, out)  # type: ignore[no-any-return]

    select, clamp = where, clip

    def cast(self, x: GpuBuffer, dtype: DTypeLike, out: GpuBuffer | None = None) -> GpuBuffer:
        """`x` as `dtype`, whatever that loses, as `astype` converts."""
        source, target = self._dtype_of(x), exact_dtype(dtype)
        if isinstance(x, GpuBuffer) and not {source.name, target.name} <= ITEMSIZES.keys():
            converted = x.astype(target)
            if out is None:
                return converted
            self._port.write(out, "out")
            out.copy_from(converted)
            return out
        if _drops_imag(source, target):
            message = "casting complex values to real discards the imaginary part"
            warnings.warn(message, np.exceptions.ComplexWarning, stacklevel=2)
        return self._evaluate(_cast(target), (x,), out)  # type: ignore[no-any-return]

    def convert(self, x: GpuBuffer, dtype: DTypeLike, out: GpuBuffer | None = None) -> GpuBuffer:
        """As `cast`, but only to a dtype that NumPy calls safe for all values of `x`'s."""
        source, target = self._dtype_of(x), exact_dtype(dtype)
        if not can_cast(source, target, "safe"):
            raise TypeError(f"converting {source} to {target} could lose data: use cast")
        return self.cast(x, target, out)

    def evaluate(self, function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
        """Call a `fuse`d function. This is the method to give to `dev.submit` or `dev.ask`."""
        with imports.lock:
            from .fusion import Fused

        if not isinstance(function, Fused):
            raise TypeError(f"evaluate takes a function made by ca.fuse, not {function!r}")
        formula, operands, out = function._bind(args, kwargs)
        return self._evaluate(formula, operands, out)

    def _dtype_of(self, x: GpuBuffer | Tracer) -> DType:
        if not isinstance(x, Tracer):
            self._port.read(x, "x")
        return x.dtype

    def _operate(self, name: str, args: tuple[Any, Any], out: Any) -> Any:
        """As `_compute`, in the fewest steps."""
        a, b = args
        key: tuple[Any, ...] = (
            name,
            TensorActor,
            out._layout if type(out) is GpuBuffer else type(out),
            a._layout if type(a) is GpuBuffer else type(a),
            b._layout if type(b) is GpuBuffer else type(b),
        )
        replay = self._replays.get(key)
        result = replay(args, out) if replay else self._replays.resized(key, args, out)
        if result is not None:
            return result
        return self._evaluate(_formula(name, None, "same_kind", 0), args, out, known_as=name)

    def _compute(
        self,
        name: str,
        args: tuple[Any, ...],
        out: Any = None,
        *,
        where: Any = True,
        dtype: DTypeLike | None = None,
        casting: str = "same_kind",
        **unknown: Any,
    ) -> Any:
        if unknown:
            raise TypeError(
                f"{name} on a device takes out, where, dtype and casting, not {', '.join(unknown)}"
            )
        dtype = None if dtype is None else exact_dtype(dtype)
        if where is True:
            return self._evaluate(_formula(name, dtype, casting, 0), args, out)
        olds = tuple(out) if isinstance(out, tuple | list) else (out,)
        if any(old is None for old in olds):
            raise TypeError("where= needs out=, which supplies the other elements")
        return self._evaluate(_formula(name, dtype, casting, len(olds)), (*args, where, *olds), out)
