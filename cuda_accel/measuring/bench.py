"""`dev.bench`: repeats a call, and sums up the device's times."""

from __future__ import annotations

import contextlib
import math
import threading
import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field

import numpy as np

from ..actors.port import Port
from ..core.errors import GpuRuntimeError
from ..core.info import spelled_seconds
from ..core.protocols import KernelOp
from ..driver.control import stopwatch
from ..driver.control.actor import ControlActor, control
from ..driver.control.stopwatch import Span

_FEWEST, _MOST = 5, 1000
# The share of the calls that is not counted, while the clocks and the pool settle.
_SETTLING = 0.1


@dataclass(frozen=True)
class Timing:
    """The device's time for one call, in seconds. See `Device.bench`."""

    median: float
    #: A tenth of the calls were faster than `low`, and a tenth slower than `high`.
    low: float
    high: float
    #: How many calls were counted.
    calls: int
    #: The median time of each kind of operation, by its name. Those that overlap add up to more.
    operations: Mapping[str, float] = field(compare=False)

    def __repr__(self) -> str:
        median, low, high = map(spelled_seconds, (self.median, self.low, self.high))
        return f"<Timing {median}, from {low} to {high} in {self.calls} calls>"


class Bench:
    """Times one function at a time."""

    def __init__(self, port: Port) -> None:
        self._port = port
        self._lock = threading.RLock()
        self._measuring = False

    def measure(
        self,
        call: Callable[[], object],
        cold: bool,
        setup: Callable[[], object] | None,
        budget: float,
        timeout: float | None = None,
    ) -> Timing:
        """`timeout` bounds the wait for each call."""
        port = self._port
        port.require("streams", "dev.bench")
        port.refuse_capture("dev.bench", "time graph.launch after the block")
        if not 0 <= budget < math.inf:
            raise ValueError(f"budget is a number of seconds, not {budget!r}")
        setup = setup or (lambda: None)
        with self._lock:
            if self._measuring:
                raise RuntimeError("the function that dev.bench times cannot call dev.bench")
            try:
                self._measuring = True
                # The first call compiles, loads and plans.
                setup()
                call()
                port.synchronize(timeout)
                calls, end = list[list[Span]](), time.perf_counter() + budget
                while len(calls) < (_MOST if time.perf_counter() < end else _FEWEST):
                    setup()
                    calls.append(self._once(call, cold, timeout))
            finally:
                self._measuring = False
                with contextlib.suppress(GpuRuntimeError):
                    if not port.backend.restarting:
                        port.backend.run(KernelOp("bench", ControlActor, stopwatch.free))
        if not any(calls):
            raise ValueError(
                f"the function gave {port.device!r} no work to time. Another library's calls "
                "count only on the stream of a dev.external block"
            )
        return _summary(calls[int(_SETTLING * len(calls)) :])

    def _once(self, call: Callable[[], object], cold: bool, timeout: float | None) -> list[Span]:
        port = self._port
        control(port, stopwatch.start, bool(cold), barrier=True)
        call()
        control(port, stopwatch.stop, barrier=True)
        port.synchronize(timeout)
        spans: list[Span] = control(port, stopwatch.read)
        return spans


def busy_seconds(spans: Iterable[Span]) -> float:
    """For how long at least one of them was running."""
    total, reached = 0.0, -math.inf
    for span in sorted(spans, key=lambda span: span.start):
        total += max(span.end - max(span.start, reached), 0.0)
        reached = max(reached, span.end)
    return total


def _summary(calls: list[list[Span]]) -> Timing:
    low, median, high = np.quantile([*map(busy_seconds, calls)], (0.1, 0.5, 0.9)).tolist()
    by_name = defaultdict[str, list[float]](lambda: [0.0] * len(calls))
    for index, spans in enumerate(calls):
        for span in spans:
            by_name[span.name][index] += span.end - span.start
    operations = {name: float(np.median(times)) for name, times in by_name.items()}
    return Timing(median, low, high, len(calls), operations)
