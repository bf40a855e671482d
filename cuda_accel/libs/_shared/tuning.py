"""Times ways of doing the same thing, to find the fastest."""

from __future__ import annotations

import struct
from collections.abc import Callable, Sequence

from ...core.errors import LibraryError, OutOfMemory
from ...driver.session.actor import Actor
from ...driver.session.launcher import flat_geometry
from ...driver.session.shipped import shipped_kernel
from .descriptors import Descriptors

_ROUNDS = 3
_CALLS = 3
_ONE_THREAD = flat_geometry(1, 1)
# In clock cycles. Queueing a small kernel takes longer than running it, so the stream is held up
# until a trial's calls are all on it.
_PAUSE = struct.pack("<Q", 400_000)


def fastest(actor: Actor, ways: Sequence[Callable[[], object]], back_to_back: bool = False) -> int:
    """The index of the one whose work on the actor's stream takes least time. It waits.

    One that its library refuses, or that finds no memory, is passed over. With `back_to_back`, all
    must work, and the time includes any that the device spends waiting for their launches.
    """
    actor.refuse_capture("autotuning", "make the same call once before the capture")
    working = [index for index, way in enumerate(ways) if back_to_back or _works(way)]
    if len(working) < 2:
        return max(working, default=0)
    pause = 0 if back_to_back else shipped_kernel(actor, "convolution", "pause")
    cu, trials, end = actor.cu, [], 0
    with Descriptors(cu) as events:

        def now() -> int:
            event = events.create("cuEventCreate", "cuEventDestroy_v2", 0)
            cu.cuEventRecord(event, actor.stream)
            return event

        for index in working * _ROUNDS:
            if pause:
                actor.launcher.launch(pause, actor.stream, _ONE_THREAD, (len(_PAUSE),), _PAUSE)
            start = end if end and back_to_back else now()
            for _ in range(_CALLS):
                ways[index]()
            trials.append((index, start, end := now()))
        actor.drain()
        elapsed, times = cu.ffi.new("float*"), []
        for index, start, end in trials:
            cu.cuEventElapsedTime(elapsed, start, end)
            times.append((elapsed[0], index))
    # The least of all the times, since the first round may also load each kernel.
    return min(times)[1]


def _works(way: Callable[[], object]) -> bool:
    """The first call also loads the kernel, which must not be timed."""
    try:
        way()
    except (LibraryError, OutOfMemory):
        return False
    return True
