"""Times ways of doing the same thing, to find the fastest."""

from __future__ import annotations

import contextlib
import struct
from collections.abc import Callable, Sequence

from ...core.errors import LibraryError, OutOfMemory
from ...driver.memory.copies import shipped_kernel
from ...driver.session.actor import Actor
from ...driver.session.launcher import flat_geometry

_ROUNDS = 3
_CALLS = 3
_ONE_THREAD = flat_geometry(1, 1)
# In clock cycles. Queueing a small kernel takes longer than running it, so the stream is held up
# until a trial's calls are all on it.
_PAUSE = struct.pack("<Q", 400_000)


def timed_event(actor: Actor, owner: contextlib.ExitStack) -> int:
    """An event that keeps time, recorded now on the actor's stream. `owner` destroys it."""
    event = actor.context.create("cuEventCreate", 0)
    owner.callback(actor.cu.cuEventDestroy_v2, event)
    actor.cu.cuEventRecord(event, actor.stream)
    return event


def fastest(actor: Actor, ways: Sequence[Callable[[], object]]) -> int:
    """The index of the one whose work on the actor's stream takes least time. It waits.

    One that cuDNN refuses, or that finds no memory, is passed over.
    """
    actor.refuse_capture("autotuning", "make the same call once before the capture")
    working = [index for index, way in enumerate(ways) if _works(way)]
    if len(working) < 2:
        return max(working, default=0)
    cu, pause = actor.cu, shipped_kernel(actor, "convolution", "pause")
    with contextlib.ExitStack() as owner:

        def trial(index: int) -> tuple[int, int, int]:
            actor.launcher.launch(pause, actor.stream, _ONE_THREAD, (len(_PAUSE),), _PAUSE)
            start = timed_event(actor, owner)
            for _ in range(_CALLS):
                ways[index]()
            return index, start, timed_event(actor, owner)

        trials = [trial(index) for index in working * _ROUNDS]
        actor.drain()
        elapsed, times = cu.ffi.new("float*"), []
        for index, start, end in trials:
            cu.cuEventElapsedTime(elapsed, start, end)
            times.append((elapsed[0], index))
    return min(times)[1]


def _works(way: Callable[[], object]) -> bool:
    """The first call also loads the kernel, which must not be timed."""
    try:
        way()
    except (LibraryError, OutOfMemory):
        return False
    return True
