"""CuPy, without its pool, so that each array has its own bounds."""

from __future__ import annotations

import functools
import os
from typing import TYPE_CHECKING, Any

from ...compiler import cache
from ...mock.images import with_ptx
from ..toolkit import load_toolkit
from .precompiled import replace_generator, replace_sorts

if TYPE_CHECKING:
    from ..process import StandIn


def adapt(cupy: Any, stand_in: StandIn) -> None:
    if tuple(map(int, cupy.__version__.split(".")[:2])) < (14, 3):
        stand_in.reports.say_once(
            f"CuPy {cupy.__version__} has NVIDIA's runtime built in, and cannot run on the mock. "
            "Version 14.3 and later can"
        )
    load_toolkit(stand_in)
    replace_sorts(cupy, stand_in)
    replace_generator(cupy, stand_in)
    _carry_ptx(cupy.cuda.compiler)
    cupy.cuda.set_allocator(None)
    # These have been compiled beforehand, for NVIDIA's runtime. Its own kernels serve instead.
    cupy._core.set_routine_accelerators([])
    cupy._core.set_reduction_accelerators([])
    # The cubins in its own cache carry no PTX.
    os.environ["CUPY_CACHE_DIR"] = os.path.join(cache.folder(), "cupy")


def _carry_ptx(compiler: Any) -> None:
    """For `backend="nvcc"`. Code that it links itself gets none."""
    compile_using_nvcc = compiler.compile_using_nvcc

    @functools.wraps(compile_using_nvcc)
    def with_its_ptx(source: str, options: Any = (), *arguments: Any, **named: Any) -> Any:
        built = compile_using_nvcc(source, options, *arguments, **named)
        if named.get("code_type") != "cubin" or named.get("separate_compilation"):
            return built
        named |= {"code_type": "ptx", "log_stream": None}
        return with_ptx(
            built, compile_using_nvcc(source, (*options, "-lineinfo"), *arguments, **named)
        )

    compiler.compile_using_nvcc = with_its_ptx
