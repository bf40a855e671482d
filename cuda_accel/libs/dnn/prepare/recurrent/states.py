"""The memory whose size only cuDNN knows: its dropout generator's states, and a tape's."""

from __future__ import annotations

import functools
import threading
from collections.abc import Callable
from typing import Any

import numpy as np

from .....actors.port import Port
from .....core.buffer import GpuBuffer
from .....core.dtypes import as_dtype
from .....core.layout import Layout, packed
from .....core.protocols import KernelOp
from .....driver.memory.arrays import Arrays
from ...actor import DnnActor
from ...actor import recurrent as work
from ..dropout import Key, key_of, next_draw

_MOST_SIZES = 1024


class States:
    def __init__(self, port: Port) -> None:
        self._port = port
        self._lock = threading.Lock()
        self._bytes = functools.lru_cache(_MOST_SIZES)(self._ask)
        #: The states that calls without a seed share, and the seeding that they come from.
        self._shared: tuple[GpuBuffer, object] | None = None

    def reserve(self, problem: work.Problem) -> Layout:
        return self._bytes(work.reserve_bytes, problem)

    def generator(self, seed: int | None) -> GpuBuffer:
        """Each call that uses them moves them on, so a graph draws new masks at each launch."""
        port = self._port
        if seed is not None:
            states = self._seeded(key_of(seed))
            if port.capturing():
                # Each launch starts again from a copy.
                return port.parts[Arrays].converted(states, states.dtype, "C", DnnActor)
            return states
        # Seeding takes longer than a small network, so it is done once for each seed of `dev.rng`.
        key, seeding = next_draw(port)
        with self._lock:
            shared = self._shared
            if shared is None or shared[0].is_stale() or shared[1] is not seeding:
                shared = self._shared = self._seeded(key), seeding
            return shared[0]

    def _seeded(self, key: Key) -> GpuBuffer:
        seed = int(
            np.random.SeedSequence(key.seed, spawn_key=[key.draw]).generate_state(1, np.uint64)[0]
        )
        # At once, even in a capture or a submitted call: later calls rely on it.
        layout, backend = self._bytes(work.states_bytes), self._port.backend
        block = backend.allocate(layout.nbytes)
        args = block.ptr, layout.nbytes, seed
        backend.run(KernelOp("seed dropout", DnnActor, work.seed_dropout, args, (), (block,), True))
        return self._port.wrap(block, layout)

    def _ask(self, question: Callable[..., int], *args: Any) -> Layout:
        nbytes = self._port.backend.run(KernelOp("rnn sizes", DnnActor, question, args))
        return packed((nbytes,), as_dtype(np.uint8))
