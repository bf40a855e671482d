"""atomr-accel's spellings: `dev.blas().axpy_f32(...)`, which blocks, and `axpy_f32_async`."""

from __future__ import annotations

import functools
from typing import TYPE_CHECKING, Any, Self

from ....actors.port import Port
from ....core.buffer import GpuBuffer
from ....driver.memory.arrays import Arrays
from ..._shared.arguments import check_dtype

#: Each routine's default timeout, in seconds.
_TIMEOUTS = {
    **dict.fromkeys(("asum", "axpy", "copy", "dot", "iamax", "iamin"), 10.0),
    **dict.fromkeys(("nrm2", "rot", "scal", "swap"), 10.0),
    **dict.fromkeys(("geam", "gemv", "ger", "syrk", "trsm"), 30.0),
    **dict.fromkeys(("gemm", "gemm_strided_batched"), 60.0),
}
#: For each name: the routine, the dtype, and whether it is awaited.
_TWINS = {
    f"{routine}_{suffix}{ending}": (routine, dtype, bool(ending))
    for routine in _TIMEOUTS
    for suffix, dtype in (("f32", "float32"), ("f64", "float64"))
    for ending in ("", "_async")
}


class AtomrSpellings:
    """The twins take `timeout_secs=`, wait for the device, and return Python numbers."""

    _port: Port

    def __call__(self, timeout_secs: float = 2.0) -> Self:
        """The actor itself, since atomr-accel's `blas` is a method."""
        return self

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *_TWINS]

    # Hidden from type checkers, which would otherwise accept any misspelt method.
    if not TYPE_CHECKING:

        def __getattr__(self, name):
            if name not in _TWINS:
                raise AttributeError(f"dev.blas has no {name!r}", name=name, obj=self)
            return functools.partial(self._twin, *_TWINS[name])

    def _twin(self, routine: str, dtype: str, awaited: bool, /, *args: Any, **kwargs: Any) -> Any:
        timeout = kwargs.pop("timeout_secs", _TIMEOUTS[routine])
        step = (routine, dtype, args, kwargs)
        if awaited:
            return self._port.ask(self._step, step, {}, timeout)
        if self._port.recording():
            return self._step(*step)
        return self._port.submit(self._step, step, {}).result(timeout)

    def _step(self, routine: str, dtype: str, args: Any, kwargs: Any) -> Any:
        for value in (*args, *kwargs.values()):
            if isinstance(value, GpuBuffer):
                check_dtype(f"this spelling of {routine}", "a buffer", value.dtype, (dtype,))
        result = getattr(self, routine)(*args, **kwargs)
        if routine in ("iamax", "iamin"):
            # atomr-accel passes on cuBLAS's index, which counts from 1.
            return self._port.parts[Arrays].download(result, None, lambda index: index.item() + 1)
        return None if result is None else result.item()
