"""Triton, which runs ptxas itself, and asks PyTorch for the device and the stream."""

from __future__ import annotations

import contextlib
import dataclasses
import functools
import importlib
import math
import os
import re
import sys
from collections.abc import Callable, Iterable, Iterator
from typing import TYPE_CHECKING, Any

from ...mock.images import with_ptx
from . import torch
from .triton_races import with_waivers

if TYPE_CHECKING:
    from ..process import StandIn


def adapt(triton: Any, stand_in: StandIn) -> None:
    os.environ["TRITON_LIBCUDA_PATH"] = str(stand_in.folder)
    _carry_ptx(triton.compiler.CompiledKernel)
    backends = triton.backends.backends
    driver = _driver_class(backends["nvidia"].driver, stand_in)
    backends["nvidia"] = dataclasses.replace(backends["nvidia"], driver=driver)
    triton.testing.do_bench = triton.testing.do_bench_cudagraph = _no_time
    _watch_for_kernels(triton.JITFunction, stand_in)
    torch.serve_triton(stand_in)


def _watch_for_kernels(function_class: Any, stand_in: StandIn) -> None:
    """PyTorch may have imported Triton before the program did."""
    initialise = function_class.__init__

    @functools.wraps(initialise)
    def initialise_and_tell(self: Any, function: Any, *arguments: Any, **options: Any) -> None:
        initialise(self, function, *arguments, **options)
        if str(function.__module__).partition(".")[0] not in ("torch", "triton"):
            torch.serve_triton(stand_in, asked=True)

    function_class.__init__ = initialise_and_tell


def _carry_ptx(kernel_class: Any) -> None:
    initialise = kernel_class.__init__

    @functools.wraps(initialise)
    def initialise_with_ptx(self: Any, *arguments: Any, **options: Any) -> None:
        initialise(self, *arguments, **options)
        if "ptx" in self.asm:
            self.kernel = with_ptx(self.kernel, os.fsencode(_ptx_of(self)))

    kernel_class.__init__ = initialise_with_ptx


def _ptx_of(kernel: Any) -> str:
    """Its cache may have it from a copy of the file that has gone, and the first path is that."""
    ptx = with_waivers(kernel.asm["ptx"], "Gluon" not in type(kernel.src).__name__)
    function = getattr(getattr(kernel.src, "fn", None), "fn", None)
    if function is None or '"' in (path := os.path.abspath(function.__code__.co_filename)):
        return ptx
    path = path.replace("\\", "\\\\")
    return re.sub(r'(\.file\s+1\s+")[^"]*', lambda match: match[1] + path, ptx, count=1)


def _driver_class(base: Any, stand_in: StandIn) -> type:
    class MockedDriver(base):  # type: ignore[misc]
        launcher_cls: type

        def __init__(self) -> None:
            stand_in.driver.cuInit(0)
            super().__init__()
            # It has set some to PyTorch's.
            for name in vars(MockedDriver):
                self.__dict__.pop(name, None)
            self.launcher_cls = _launcher_class(self.launcher_cls, stand_in)

        @staticmethod
        def is_active() -> bool:
            return bool(stand_in.machine.gpus)

        def get_current_device(self) -> int:
            stand_in.contexts.start()
            return stand_in.machine.thread.contexts[-1].gpu.ordinal

        def set_current_device(self, device: int) -> None:
            stand_in.contexts.enter(device)

        def get_current_stream(self, device: int) -> int:
            return 0

        def get_device_capability(self, device: int) -> tuple[int, int]:
            return divmod(stand_in.machine.gpus[device].model.capability, 10)

        def get_active_torch_device(self) -> Any:
            return importlib.import_module("torch").device("cuda", 0)

        def get_benchmarker(self) -> Callable[..., Any]:
            return _run_once

    return MockedDriver


def _run_once(call: Callable[[], object], quantiles: Any = None, **_: Any) -> Any:
    """The autotuner has each configuration checked. With no times to go by, it keeps the first."""
    call()
    return [0.0] * len(quantiles) if quantiles else 0.0


def _no_time(fn: Callable[[], object], *_: Any, quantiles: Any = None, **options: Any) -> Any:
    """A benchmark's function is checked, and the mock's time would mean nothing."""
    fn()
    return [math.nan] * len(quantiles) if quantiles and len(quantiles) > 1 else math.nan


def _launcher_class(base: Any, stand_in: StandIn) -> type:
    class Launcher(base):  # type: ignore[misc]
        def __init__(self, *arguments: Any) -> None:
            super().__init__(*arguments)
            self.launch = functools.partial(_launch, stand_in, self.launch)  # type: ignore[has-type]

    return Launcher


def _launch(stand_in: StandIn, launch: Callable[..., None], *arguments: Any) -> None:
    """The GPU reaches the memory of CPU tensors for the launch, which then ends with its kernel."""
    cu, storages = stand_in.driver, dict(_storages(arguments))
    storages |= {storage.data_ptr(): storage.nbytes() for storage in list(torch.addressed)}
    with contextlib.ExitStack() as stack:
        for address, size in storages.items():
            if size and not cu.cuMemHostRegister_v2(address, size, 0):
                stack.callback(stand_in.machine.give_back, address)
        launch(*arguments)
        if storages and (status := cu.cuCtxSynchronize()):
            cu.cuGetErrorString(status, text := cu.ffi.new("char**"))
            raise RuntimeError(f"Triton Error [CUDA]: {cu.ffi.string(text[0]).decode()}")


def _storages(values: Iterable[Any]) -> Iterator[tuple[int, int]]:
    tensor = getattr(sys.modules.get("torch"), "Tensor", ())
    for value in values:
        if isinstance(value, tensor):
            if (storage := value.untyped_storage()).device.type == "cpu":
                yield storage.data_ptr(), storage.nbytes()
        elif isinstance(value, tuple | list):
            yield from _storages(value)
        elif type(value).__module__.startswith("triton.") and hasattr(value, "base"):
            yield from _storages([value.base])
