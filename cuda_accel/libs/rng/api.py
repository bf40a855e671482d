"""`dev.rng`: NumPy's names for what the kernels draw."""

from __future__ import annotations

import functools
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_index
from numpy.typing import ArrayLike, DTypeLike

from ...actors.port import Port
from ...core import imports
from ...core.buffer import GpuBuffer
from ...core.layout import ShapeLike, as_shape
from ...core.spellings import LibrarySpellings
from .prepare import distributions
from .prepare.distributions import INT64, UINT32, WHOLE, whole
from .prepare.draws import Chooser, Draws

if TYPE_CHECKING:
    from .prepare.sampling import Sampling

#: A number, or an array on the host or the device that broadcasts to the result.
Parameter = ArrayLike | GpuBuffer
Size = ShapeLike | None
Dtype = DTypeLike | None
Out = GpuBuffer | None


class RngGenerator(LibrarySpellings):
    """`dev.rng`: random numbers on the device, under the names of `numpy.random.Generator`.

    Each call fills and returns `out`, which may be any writable view, or else a new buffer. `size`
    and `dtype` default to `out`'s, and without it to the parameters' shape and to float64 or int64.

    It starts with a seed from the operating system.

    Any thread may call it. Calls take their numbers in the order in which they are made or
    submitted, and no restart, of the actor or of the device, moves the position.

    `out` is filled in C order, so it gets the values that a new buffer would. A bad parameter in a
    buffer raises `ValueError` at the next wait.
    """

    _namesake = "RngGenerator"

    def __init__(self, port: Port) -> None:
        self._port = port
        self._draws = Draws(port)

    @property
    def state(self) -> dict[str, Any]:
        """Where the next draw starts. `seed(**state)` goes back there, on any device."""
        return self._draws.position.state()

    def seed(
        self, seed: int | None, *, kind: str | None = None, offset: int = 0,
        dimensions: int | None = None,
    ) -> None:  # fmt: skip
        """Start again, at `offset` in the sequence of `seed`. None takes a seed from the system.

        `kind` is "philox4_32_10" (at first), "xorwow", "mrg32k3a", "mtgp32", "mt19937", "sobol32",
        "sobol64", "scrambled_sobol32" or "scrambled_sobol64". Without it, kind and `dimensions`
        stay as they are. Sobol's points have `dimensions` values, along a result's last axis.
        "philox", "pseudo_default" and "quasi_default" stand for Philox, XORWOW and "sobol32".

        `offset` counts Sobol's points, and otherwise 32-bit words. A value takes one word, or two
        from an even offset if it has 64 bits or comes from `poisson` or `choice` with `p`. MTGP32
        and MT19937 reach an offset by drawing, so it is at most 2**38.

        Scrambled Sobol gives cuRAND's points for seed 0, and adds a random digital shift for any
        other.
        """
        self._port.backend.check()
        self._port.refuse_capture("dev.rng.seed", "seed before graph.launch()")
        self._draws.position.move(seed, kind, offset, dimensions)

    def random_raw(self, size: Size = None, dtype: Dtype = None, out: Out = None) -> GpuBuffer:
        """The generator's own bits, as uint32 (the default) or uint64."""
        result = self._draws.result("random_raw", size, dtype, out, ("uint32", "uint64"), UINT32)
        return self._draws.run("random_raw", distributions.raw_plan(result), out)

    def integers(
        self, low: int, high: int | None = None, size: Size = None, dtype: Dtype = None,
        endpoint: bool = False, out: Out = None,
    ) -> GpuBuffer:  # fmt: skip
        """Each of [low, high), or of [0, low), equally often. `endpoint` includes the last."""
        low = whole(low, "low")
        low, high = (0, low) if high is None else (low, whole(high, "high"))
        result = self._draws.result("integers", size, dtype, out, (*WHOLE, "bool"), INT64)
        plan = distributions.integer_plan(low, high + bool(endpoint), result)
        return self._draws.run("integers", plan, out)

    def choice(
        self, a: int | ArrayLike | GpuBuffer, size: Size = None, replace: bool = True,
        p: Parameter | None = None, axis: int = 0, shuffle: bool = True, dtype: Dtype = None,
        out: Out = None,
    ) -> GpuBuffer:  # fmt: skip
        """Integers below `a`, or slices of the array `a` along `axis`, with probabilities `p`.

        Without replacement they come in a random order, whatever `shuffle` says.

        Without `p`, the cost depends on the sample's size and not on the population's.
        """
        indices: Chooser = self._draws.indices
        if not replace or isinstance(p, GpuBuffer):
            indices = functools.partial(self._sampling.indices, bool(replace))
        if a.ndim if isinstance(a, GpuBuffer) else np.ndim(a):
            shape = None if size is None else as_shape(size)
            return self._draws.picks(indices, a, p, whole(axis, "axis"), shape, dtype, out)
        if (count := whole(a, "a, unless it is an array,")) < 0:
            raise ValueError(f"a must be at least 0, not {count}")
        result = self._draws.result("choice", size, dtype, out, WHOLE, INT64)
        return indices(count, p, result, out)

    def permutation(self, x: int | ArrayLike | GpuBuffer, axis: int = 0) -> GpuBuffer:
        """The integers below `x` in a random order, or the slices of the array `x` along `axis`.

        It sorts a 64-bit draw for each, in up to 35 bytes of scratch memory an element.
        """
        if isinstance(x, int | np.integer):
            return self._sampling.order((max(int(x), 0),), 0)
        return self._reordered(self._sampling.tensor._on_device(x, "x"), axis, None)

    def shuffle(self, x: GpuBuffer, axis: int = 0) -> None:
        """Put the slices of `x` along `axis` in a random order, in place."""
        self._port.write(x, "x")
        self._reordered(x, axis, x)

    def permuted(
        self, x: ArrayLike | GpuBuffer, *, axis: int | None = None, out: Out = None
    ) -> GpuBuffer:
        """Each row along `axis` in a random order of its own, or all the elements in one."""
        tensor = self._sampling.tensor
        x = tensor._on_device(x, "x")
        if out is not None:
            self._draws.result("permuted", x.shape, x.dtype, out, (x.dtype.name,), x.dtype)
        if axis is None:
            return tensor.take(x, self._sampling.order((x.size,), 0).reshape(x.shape), out=out)
        order = self._sampling.order(x.shape, axis := normalize_axis_index(axis, x.ndim))
        return tensor.take_along_axis(x, order, axis, out=out)

    def _reordered(self, x: GpuBuffer, axis: int, out: Out) -> GpuBuffer:
        order = self._sampling.order((x.shape[normalize_axis_index(axis, x.ndim)],), 0)
        return self._sampling.tensor.take(x, order, axis, out=out)

    @functools.cached_property
    def _sampling(self) -> Sampling:
        with imports.lock:
            from .prepare.sampling import Sampling

        return Sampling(self._port, self._draws)

    def random(self, size: Size = None, dtype: Dtype = None, out: Out = None) -> GpuBuffer:
        """Uniform on [0, 1)."""
        return self._draws.real(distributions.UNIFORM, 0.0, 1.0, size, dtype, out)

    def uniform(
        self, low: Parameter = 0.0, high: Parameter = 1.0, size: Size = None, dtype: Dtype = None,
        out: Out = None,
    ) -> GpuBuffer:  # fmt: skip
        """Uniform on [low, high). No value rounds to `high`, or to less than `low`."""
        return self._draws.real(distributions.UNIFORM, low, high, size, dtype, out)

    def standard_normal(self, size: Size = None, dtype: Dtype = None, out: Out = None) -> GpuBuffer:
        """Normal, with mean 0 and standard deviation 1.

        The tails reach 6.3 in float32, and 9.2 in float64.
        """
        return self._draws.real(distributions.NORMAL, 0.0, 1.0, size, dtype, out)

    def normal(
        self, loc: Parameter = 0.0, scale: Parameter = 1.0, size: Size = None,
        dtype: Dtype = None, out: Out = None,
    ) -> GpuBuffer:  # fmt: skip
        """Normal, with mean `loc` and standard deviation `scale`."""
        return self._draws.real(distributions.NORMAL, loc, scale, size, dtype, out)

    def lognormal(
        self, mean: Parameter = 0.0, sigma: Parameter = 1.0, size: Size = None,
        dtype: Dtype = None, out: Out = None,
    ) -> GpuBuffer:  # fmt: skip
        """The exponential of `normal(mean, sigma)`."""
        return self._draws.real(distributions.LOGNORMAL, mean, sigma, size, dtype, out)

    def standard_exponential(
        self, size: Size = None, dtype: Dtype = None, method: str = "zig", out: Out = None
    ) -> GpuBuffer:
        """Exponential, with mean 1. Both of NumPy's methods give the same numbers here."""
        if method not in ("zig", "inv"):
            raise ValueError(f"method must be 'zig' or 'inv', not {method!r}")
        return self._draws.real(distributions.EXPONENTIAL, 1.0, 0, size, dtype, out)

    def exponential(
        self, scale: Parameter = 1.0, size: Size = None, dtype: Dtype = None, out: Out = None
    ) -> GpuBuffer:
        """Exponential, with mean `scale`."""
        return self._draws.real(distributions.EXPONENTIAL, scale, 0, size, dtype, out)

    def standard_cauchy(self, size: Size = None, dtype: Dtype = None, out: Out = None) -> GpuBuffer:
        """Cauchy, with median 0 and quartiles at 1 and -1."""
        return self._draws.real(distributions.CAUCHY, 0.0, 1.0, size, dtype, out)

    def cauchy(
        self, loc: Parameter = 0.0, scale: Parameter = 1.0, size: Size = None,
        dtype: Dtype = None, out: Out = None,
    ) -> GpuBuffer:  # fmt: skip
        """Cauchy, with median `loc` and quartiles `scale` away from it."""
        return self._draws.real(distributions.CAUCHY, loc, scale, size, dtype, out)

    def standard_gamma(
        self, shape: Parameter, size: Size = None, dtype: Dtype = None, out: Out = None
    ) -> GpuBuffer:
        """Gamma, with mean `shape`."""
        return self._draws.real(distributions.GAMMA, shape, 1.0, size, dtype, out)

    def gamma(
        self, shape: Parameter, scale: Parameter = 1.0, size: Size = None, dtype: Dtype = None,
        out: Out = None,
    ) -> GpuBuffer:  # fmt: skip
        """Gamma, with mean `shape * scale`."""
        return self._draws.real(distributions.GAMMA, shape, scale, size, dtype, out)

    def beta(
        self, a: Parameter, b: Parameter, size: Size = None, dtype: Dtype = None, out: Out = None
    ) -> GpuBuffer:
        """Beta, with mean `a / (a + b)`."""
        return self._draws.real(distributions.BETA, a, b, size, dtype, out)

    def poisson(
        self, lam: Parameter = 1.0, size: Size = None, dtype: Dtype = None, out: Out = None
    ) -> GpuBuffer:
        """Poisson, with mean `lam`, in any integer dtype, float32 or float64."""
        return self._draws.real(distributions.POISSON, lam, 0, size, dtype, out)
