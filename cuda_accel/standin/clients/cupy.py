"""CuPy, without its pool, so that each array has its own bounds."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING, Any

from ...compiler import cache
from ..toolkit import load_toolkit

if TYPE_CHECKING:
    from ..process import StandIn


def adapt(cupy: Any, stand_in: StandIn) -> None:
    if tuple(map(int, cupy.__version__.split(".")[:2])) < (14, 3):
        stand_in.reports.say_once(
            f"CuPy {cupy.__version__} has NVIDIA's runtime built in, and cannot run on the mock. "
            "Version 14.3 and later can"
        )
    load_toolkit(stand_in)
    cupy.cuda.set_allocator(None)
    # These have been compiled beforehand, for NVIDIA's runtime. Its own kernels serve instead.
    cupy._core.set_routine_accelerators([])
    cupy._core.set_reduction_accelerators([])
    # The cubins in its own cache carry no PTX.
    os.environ["CUPY_CACHE_DIR"] = os.path.join(cache.folder(), "cupy")
