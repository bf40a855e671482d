"""CuPy's sorts and `default_rng`. Their kernels are machine code, so NumPy models them."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from ...actors.reentry import while_engaged
from ...mock.lib import Status

if TYPE_CHECKING:
    from ..process import StandIn

_Array = tuple[int, Any, Sequence[int]]


def _order(values: Any, descending: bool) -> Any:
    """Stable, with NaNs last either way."""
    if descending:
        values = ~values if values.dtype.kind in "biu" else -values
    return values.argsort(kind="stable")


def replace_sorts(cupy: Any, stand_in: StandIn) -> None:
    machine, thrust = stand_in.machine, cupy.cuda.thrust

    def queue(source: _Array, target: _Array, compute: Callable[[Any], Any]) -> None:
        """Each is an address, a dtype and a shape."""
        if not math.prod(source[2]):
            return
        with machine.lock:
            try:
                machine.engine.check()
                stream = machine.stream(cupy.cuda.get_current_stream().ptr)
                read, written = (
                    machine.span(address, np.dtype(dtype).itemsize * math.prod(shape))
                    for address, dtype, shape in (source, target)
                )
            except Status as status:
                raise RuntimeError(f"the sort failed: {status.why}") from None

            def run() -> None:
                result = compute(read.data.view(source[1]).reshape(source[2]))
                written.data.view(target[1])[:] = result.ravel()

            while_engaged(machine.enqueue, stream, "a sort", run, [read], [written])

    def sort(dtype: Any, data: int, keys: int, shape: Any, descending: bool = False) -> None:
        array = data, dtype, shape
        queue(array, array, lambda x: np.take_along_axis(x, _order(x, descending), -1))

    def argsort(
        dtype: Any, order: int, data: int, keys: int, shape: Any, descending: bool = False
    ) -> None:
        queue((data, dtype, shape), (order, np.intp, shape), lambda x: _order(x, descending))

    def lexsort(dtype: Any, order: int, keys: int, count: int, length: int) -> None:
        queue((keys, dtype, (count, length)), (order, np.intp, (length,)), np.lexsort)

    thrust.sort, thrust.argsort, thrust.lexsort = sort, argsort, lexsort


def replace_generator(cupy: Any, stand_in: StandIn) -> None:
    real = cupy.random.Generator

    def on_host(value: Any) -> Any:
        return value.get() if isinstance(value, cupy.ndarray) else value

    class Generator:
        """It has the methods of CuPy's, which follow NumPy's."""

        def __init__(self, seed: Any) -> None:
            self._own = np.random.default_rng(on_host(seed))

        def __getattr__(self, name: str) -> Any:
            if name.startswith("_") or not callable(getattr(real, name, None)):
                raise AttributeError(f"the mock's generator for CuPy has no attribute {name!r}")

            def draw(*arguments: Any, **options: Any) -> Any:
                given = [*arguments, *options.values()]
                copies = list(map(on_host, given))
                named = dict(zip(options, copies[len(arguments) :], strict=True))
                result = getattr(self._own, name)(*copies[: len(arguments)], **named)
                for out, copy in zip(given, copies, strict=True):
                    if copy is result and out is not copy:
                        out[...] = cupy.asarray(result)
                        return out
                return cupy.asarray(result)

            return draw

    def default_rng(seed: Any = None) -> Any:
        stand_in.reports.say_once("CuPy's default_rng gives NumPy's numbers here, and not a GPU's")
        return seed if isinstance(seed, Generator) else Generator(seed)

    cupy.random.default_rng = default_rng
