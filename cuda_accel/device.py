"""`Device`: it composes a backend and the front ends, and holds no library's logic."""

from __future__ import annotations

import contextlib
import dataclasses
import os
import threading
from collections.abc import Callable, Coroutine, Iterable, Sequence
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, Literal, NoReturn, Self, TypeVar

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from .actors import closing
from .actors.future import DeviceFuture
from .actors.port import Port
from .actors.threads import log
from .actors.waiting import Deadline
from .core import imports
from .core.buffer import GpuBuffer
from .core.dtypes import exact_dtype
from .core.errors import AskTimeout, ContextPoisoned, GpuRuntimeError, NotSupported, Unrecoverable
from .core.extensions import ExtensionCache
from .core.findings import Finding, Findings
from .core.info import DeviceLoad, DeviceProperties, spelled_bytes
from .core.layout import ShapeLike, fresh_layout
from .core.protocols import Backend, Health
from .core.spellings import DeviceSpellings
from .driver.control import external
from .driver.control.actor import ControlActor, control
from .driver.control.foreign import local
from .driver.control.streams import Event, Stream, Timer
from .driver.launch.module import ImageLike, Module, compile_module, load_module
from .driver.launch.raw_work import raw_work
from .driver.launch.tensor_maps import TensorMap
from .driver.launch.textures import Surface, Texture, surface, texture
from .driver.memory.arrays import Arrays
from .driver.memory.keep import Keeper
from .raw.library import Library

if TYPE_CHECKING:
    from .driver.graph import Graph
    from .exchange.arrays import Exchange
    from .exchange.ipc import Ipc
    from .libs.blas import Blas
    from .libs.blaslt import BlasLt
    from .libs.dnn import Dnn
    from .libs.fft import Fft
    from .libs.nccl import Nccl
    from .libs.rng import RngGenerator
    from .libs.solver import Solver
    from .libs.sparse import Sparse
    from .libs.tensor import Tensor
    from .measuring.bench import Timing
    from .measuring.profile import Profile

T = TypeVar("T")
PathLike = os.PathLike[str]


class Device(DeviceSpellings):
    """One GPU, or the mock of one. See `open_device`.

    Any thread may call it. A call returns once its work is queued, and comes before every later
    call on the same memory. After `close`, calls raise `Unrecoverable`.
    """

    def __init__(self, backend: Backend, name: str | None = None) -> None:
        if isinstance(backend, int | str):
            raise TypeError(f"Device takes a Backend, not {backend!r}: call open_device instead")
        self._port = Port(self, backend)
        self._arrays = self._port.parts[Arrays]
        self._keeper = Keeper(self._port, self._arrays)
        self._name = name
        self._external: Stream | None = None
        self._restarting = threading.Lock()
        self._closed = False
        self._findings = Findings()
        self._extensions = ExtensionCache(lambda: self._port.backend, self._inside_context)

    @property
    def name(self) -> str:
        """The name given to `System.spawn_device`, or else the GPU's."""
        return self._name or self.properties.name

    @property
    def backend(self) -> str:
        """One of "cuda", "mock" and "webgpu"."""
        return self._port.backend.name

    @property
    def isolated(self) -> bool:
        """Whether it was opened with `isolate=True`."""
        return self._port.backend.isolated

    @property
    def device_id(self) -> int:
        """Its number among the GPUs that the process can see."""
        return self.properties.device_id

    @property
    def generation(self) -> int:
        """Starts at 0, and rises with each restart."""
        return self._port.backend.generation

    @property
    def properties(self) -> DeviceProperties:
        """What never changes: the name, the memory and the limits of a launch."""
        return self._port.backend.properties

    def stats(self, timeout_secs: float | None = None) -> DeviceLoad:
        """The present load. It waits for no work, so atomr-accel's timeout never expires."""
        load = self._port.call(self._port.backend.stats)
        return dataclasses.replace(load, kept_bytes=self._keeper.nbytes())

    def health(self) -> Health:
        """One of "ready", "restarting", "failed" and "closed"."""
        return self._port.backend.health()

    def supports(self, name: str) -> bool:
        """Whether the device has an actor ("blas"), a library ("nvrtc") or a feature.

        The features are "kernels", "compile", "cooperative_launch", "cluster_launch", "streams",
        "pinned_memory", "managed_memory", "host_view", "keep", "graphs", "ipc", "raw" and
        "restart", and the portable parts: "elementwise", "reductions", "fuse", "matmul", "gemm"
        and "contraction".
        """
        return self._port.backend.supports(name)

    def upload(self, array: ArrayLike, dtype: DTypeLike | None = None) -> GpuBuffer:
        """A copy of a host array, which may be changed as soon as this returns.

        Fortran order is kept, and any other becomes C order. `dtype` converts on the way.

        Ordinary arrays pass through at most 208 MiB of page-locked memory, on up to ten threads. An
        upload that fits there returns at once, even behind earlier work.
        """
        return self._arrays.upload(array, None if dtype is None else exact_dtype(dtype))

    def empty(self, shape: ShapeLike, dtype: DTypeLike = np.float64, order: str = "C") -> GpuBuffer:
        """An uninitialised buffer.

        Allocations are rounded up: by at most a half up to 2 MiB, and an eighth up to 64 MiB.
        Before raising `OutOfMemory`, the device waits, frees its cache and collects garbage.
        """
        return self._port.empty(fresh_layout(shape, dtype, order), False)

    def zeros(self, shape: ShapeLike, dtype: DTypeLike = np.float64, order: str = "C") -> GpuBuffer:
        """A buffer whose bytes are all zero."""
        return self._arrays.zeros(shape, dtype, order)

    def ones(self, shape: ShapeLike, dtype: DTypeLike = np.float64, order: str = "C") -> GpuBuffer:
        """A buffer of ones."""
        return self.full(shape, 1, dtype, order)

    def full(
        self, shape: ShapeLike, value: Any, dtype: DTypeLike | None = None, order: str = "C"
    ) -> GpuBuffer:
        """Every element is `value`, whose dtype is the default. An array is broadcast."""
        return self._arrays.full(shape, value, dtype, order)

    def pinned_empty(
        self, shape: ShapeLike, dtype: DTypeLike = np.float64, order: str = "C"
    ) -> NDArray[Any]:
        """A page-locked NumPy array, which transfers use without a copy on the host.

        After the device is closed it is an ordinary array.
        """
        self._port.require("pinned_memory", "pinned memory")
        layout = fresh_layout(shape, dtype, order)
        memory = self._port.call(self._port.backend.pinned, layout.nbytes)
        return np.ndarray(layout.shape, layout.dtype, memory, 0, layout.strides)

    def managed_empty(
        self, shape: ShapeLike, dtype: DTypeLike = np.float64, order: str = "C"
    ) -> GpuBuffer:
        """A buffer in managed memory, whose pages move between host and device on demand."""
        self._port.require("managed_memory", "managed memory")
        layout = fresh_layout(shape, dtype, order)
        return self._port.wrap(control(self._port, ControlActor.new_managed, layout.nbytes), layout)

    def host_view(self, buffer: GpuBuffer) -> NDArray[Any]:
        """Wait for the device, and return a NumPy array over a managed buffer's own memory.

        After more work on the buffer, call `synchronize` before touching the array again. Raises
        `NotSupported` without concurrent managed access, as on Windows, WSL2 and most Jetsons.
        """
        return external.host_view(self._port, buffer)

    def from_dlpack(self, array: Any) -> GpuBuffer:
        """A buffer over the memory of another library's array on this GPU, which it keeps alive.

        It comes after the work on that library's current stream, and each use of it is ordered
        both ways with CUDA's default stream.
        """
        return self._exchange.from_dlpack(array)

    def from_cuda_array_interface(self, array: Any) -> GpuBuffer:
        """As `from_dlpack`, for an array that has only `__cuda_array_interface__`."""
        return self._exchange.from_interface(array)

    @cached_property
    def _exchange(self) -> Exchange:
        from .exchange.arrays import Exchange

        return self._port.parts[Exchange]

    @cached_property
    def ipc(self) -> Ipc:
        """Memory and events that other processes can open."""
        from .exchange.ipc import Ipc

        return self._port.parts[Ipc]

    @property
    def extensions(self) -> ExtensionCache:
        """A bounded cache for other packages' handles and plans."""
        return self._extensions

    def _inside_context(self) -> contextlib.AbstractContextManager[object]:
        if not self.supports("raw"):
            return contextlib.nullcontext()
        return local(self._port, "dev.extensions").context.current()

    def keep(self, buffer: GpuBuffer) -> GpuBuffer:
        """Wait, and return a read-only copy that outlives restarts, as do its views.

        A kernel that writes to it faults. Its `ptr` changes with each restart. It takes a whole
        number of the driver's pages (2 MiB) and a file descriptor, so keep small arrays together.
        """
        return self._keeper.keep(buffer)

    def trim(self) -> None:
        """Wait for the device, and give cached memory back for other libraries to use."""
        self._port.before_wait("dev.trim")
        self._port.call(self._port.backend.trim)
        self._port.failures.check_reports()

    def compile(
        self,
        source: str | PathLike | Sequence[str | PathLike],
        *,
        compiler: Literal["nvrtc", "nvcc"] | None = None,
        names: str | Iterable[str] = (),
        options: str | Iterable[str] = (),
        include_dirs: str | PathLike | Iterable[str | PathLike] = (),
        cache: bool = True,
    ) -> Module:
        """Compile CUDA C++, given as text or as a path object, and load it.

        Those of a list are compiled apart and linked. `compiler=None` takes NVRTC, and nvcc for a
        source that has host code. `names` lists template instances and overloads, such as
        "scale<float>". `options` are NVRTC's or nvcc's. Raises `CompileError`, or
        `LibraryNotFound` without the compiler.

        `names` adds about 20 ms, or a second with CUB's headers, and under nvcc a third run. nvcc
        refuses an option with a quote, `$` or the like, except in macros and paths. With NVRTC
        before 12.8, function-like macros can hide the names of a kernel's parameters.
        """
        return compile_module(self._port, source, compiler, names, options, include_dirs, cache)

    def load_module(self, image: ImageLike | Sequence[ImageLike]) -> Module:
        """Load PTX, a cubin, a fatbin or LTO-IR, given as a path, bytes or PTX text.

        It needs no NVRTC. A list is linked, which needs nvJitLink, as LTO-IR does. Linking a
        compressed fatbin, or running one on the mock, needs `cramjam`.
        """
        return load_module(self._port, image)

    def texture(
        self,
        buf: GpuBuffer,
        *,
        filter: str = "point",
        address: str | Sequence[str] = "clamp",
        normalized: bool = False,
        channels: int = 1,
        read: str = "element",
        border: float | Sequence[float] = 0,
        layered: bool = False,
        cubemap: bool = False,
        fetch: bool | None = None,
    ) -> Texture:
        """The `cudaTextureObject_t` for a buffer of one to three axes, of which the last is x.

        `filter` is "point" or "linear". `address` is "clamp", "border", "wrap" or "mirror", or one
        for each axis. `normalized` coordinates run from 0 to 1. With `channels` of 2 or 4, one more
        axis holds a texel's channels. `read="normalized"` gives integers as floats up to 1.
        With one axis, `fetch` is True for `tex1Dfetch`, False for `tex1D`, or left to the kernel.
        A cubin, linked code and `handle` cannot tell, so they need `fetch` for a plain texture.

        `layered` and `cubemap` add first axes, for the layers and then the six faces. `border` is
        the value outside, for all channels or for each. Rows may be padded, and a complex64 or a
        struct such as `float4` is a whole texel.
        What the hardware would reject raises `ValueError`, or `TypeError` for a dtype.
        """
        sampling = filter, address, normalized, read, border
        return texture(self._port, buf, channels, layered, cubemap, fetch, *sampling)

    def surface(
        self, buf: GpuBuffer, *, channels: int = 1, layered: bool = False, cubemap: bool = False
    ) -> Surface:
        """The `cudaSurfaceObject_t` for a buffer, whose axes are as in `texture`.

        Each launch copies the buffer into a CUDA array, and back.
        """
        return surface(self._port, buf, channels, layered, cubemap)

    def tensor_map(
        self,
        buf: GpuBuffer,
        box: ShapeLike,
        *,
        swizzle: int | None = None,
        fill: str = "zero",
        l2_promotion: int | None = None,
        readonly: bool = False,
    ) -> TensorMap:
        """The `CUtensorMap` for bulk copies of tiles of shape `box`, in the buffer's axis order.

        `swizzle` is 32, 64 or 128 bytes, and `l2_promotion` 64, 128 or 256. A load gives `fill`,
        "zero" or "nan", outside the buffer. `readonly=True` promises that kernels only load through
        it; otherwise rows must be whole 16-byte pieces. What breaks a rule raises `ValueError`.
        """
        return TensorMap(self._port, buf, box, swizzle, fill, l2_promotion, readonly)

    @cached_property
    def blas(self) -> Blas:
        """The cuBLAS actor."""
        with imports.lock:
            from .libs.blas import Blas

        return self._port.parts[Blas]

    @cached_property
    def blaslt(self) -> BlasLt:
        """The cuBLASLt actor."""
        with imports.lock:
            from .libs.blaslt import BlasLt

        return self._port.parts[BlasLt]

    @cached_property
    def fft(self) -> Fft:
        """The cuFFT actor."""
        with imports.lock:
            from .libs.fft import Fft

        return self._port.parts[Fft]

    @cached_property
    def solver(self) -> Solver:
        """The cuSOLVER actor."""
        with imports.lock:
            from .libs.solver import Solver

        return self._port.parts[Solver]

    @cached_property
    def sparse(self) -> Sparse:
        """The cuSPARSE actor."""
        with imports.lock:
            from .libs.sparse import Sparse

        return self._port.parts[Sparse]

    @cached_property
    def tensor(self) -> Tensor:
        """Elementwise functions, reductions, indexing and contraction."""
        with imports.lock:
            from .libs.tensor import Tensor

        return self._port.parts[Tensor]

    @cached_property
    def dnn(self) -> Dnn:
        """The cuDNN actor."""
        with imports.lock:
            from .libs.dnn import Dnn

        return self._port.parts[Dnn]

    @cached_property
    def nccl(self) -> Nccl:
        """The NCCL actor."""
        with imports.lock:
            from .libs.nccl import Nccl

        return self._port.parts[Nccl]

    @cached_property
    def rng(self) -> RngGenerator:
        """The cuRAND actor."""
        with imports.lock:
            from .libs.rng import RngGenerator

        return self._port.parts[RngGenerator]

    def submit(self, fn: Callable[..., T], /, *args: Any, **kwargs: Any) -> DeviceFuture[T]:
        """Post a call to its actor's mailbox. The future is done when the device is.

        `fn` is a kernel, or a method of this device, of an actor or of a buffer. Wrong arguments
        raise here. Host arrays are copied now, but for pinned ones, which must stay unchanged until
        the future is done. It waits if the mailbox is full, and on memory that another library
        shares, until the work is on its stream.
        """
        return self._port.submit(fn, args, kwargs)

    def ask(
        self, fn: Callable[..., T], /, *args: Any, timeout: float | None = None, **kwargs: Any
    ) -> Coroutine[Any, Any, T]:
        """As `await dev.submit(...)`, but no wait blocks the event loop.

        After `AskTimeout` the work goes on, unless the call was still waiting for memory or for
        room in the mailbox. The error says which.
        """
        return self._port.ask(fn, args, kwargs, timeout)

    def synchronize(self, timeout: float | None = None) -> None:
        """Wait for every call that has returned.

        Raises the error of a submitted call that failed, if nothing else has reported it.
        """
        self._port.synchronize(timeout)

    def findings(self, clear: bool = False) -> list[Finding]:
        """Wait for the device, and give the bugs that the mock has found, once for each place.

        They last through faults, restarts and `close`, until a call with `clear` has given them.
        To go on after a finding, open the device with `MockOptions(on_finding="collect")`. Raises
        `NotSupported` on a GPU, where nothing is checked.

        `close` logs collected findings that nobody asked for.
        """
        if self.backend != "mock":
            raise NotSupported(f"only the mock has findings, not {self!r}: use mock=True")
        self._port.before_wait("dev.findings")
        try:
            self._port.backend.synchronize()
        except (ContextPoisoned, Unrecoverable) as error:
            # An empty list must not pass for a clean run.
            if not (self._closed or self._findings.all(clear=False)):
                self._port.failures.seen(error)
                raise
        return self._findings.all(clear)

    def capture(self) -> contextlib.AbstractContextManager[Graph]:
        """Record the caller's calls instead of running them. `graph.launch()` replays them."""
        with imports.lock:
            from .driver.graph import capture
            from .tensor.merging import merged

        return capture(self._port, merged)

    def stream(self) -> Stream:
        """A new stream, for `stream=` and for raw calls."""
        return Stream(self._port)

    def event(self) -> Event:
        """A new event, which is yet to be recorded."""
        return Event(self._port)

    def timer(self) -> Timer:
        """Use as `with dev.timer() as t`, then read `t.seconds`."""
        return Timer(self._port)

    def bench(
        self,
        function: Callable[..., object],
        /,
        *args: Any,
        cold: bool = True,
        setup: Callable[[], object] | None = None,
        budget: float = 0.1,
        **kwargs: Any,
    ) -> Timing:
        """The device's time for `function(*args, **kwargs)`, on all streams, without the host's.

        The function is called many times, for about `budget` seconds. Before each call, `setup()`
        runs untimed, and with `cold` the caches are emptied, by reading three times the L2 cache's
        size. Wrap a function that has one of these keywords itself in a `lambda`. Overlapping work
        counts once. Raises `NotSupported` on the mock.
        """
        from .measuring.bench import Bench

        if self.backend == "mock":
            raise NotSupported(
                "the mock's times say nothing about a GPU's: count a kernel's memory traffic, bank "
                "conflicts and divergence with dev.profile()"
            )
        call = partial(function, *args, **kwargs)
        return self._port.parts[Bench].measure(call, cold, setup, budget)

    def trace(self, path: str | PathLike) -> contextlib.AbstractContextManager[None]:
        """Write a timeline of the block's operations, from every thread, for Perfetto.

        It has a track for each actor, with the device's times. The block's end waits for the
        device. The file is written even if the block raises or the device faults.
        """
        from .driver.control.trace import trace

        return trace(self._port, path)

    def profile(self) -> Profile:
        """Use as `with dev.profile() as p`, then print `p`: what each line of a kernel costs.

        It counts every launch in the block, from any thread. Both ends wait for the device. Only
        the mock sees each access, so a GPU raises `NotSupported`.
        """
        if self.backend != "mock":
            raise NotSupported(
                f"only the mock can profile, not {self!r}: use open_device(mock=True) for counts "
                "by line, or dev.bench for times"
            )
        from .measuring.profile import Profile

        return Profile(self._port)

    def raw(self, name: str) -> Library:
        """A C library on this device's backend.

        The names are "cuda", "nvrtc", "nvJitLink", "cublas", "cublasLt", "cudnn", "cufft",
        "curand", "cusolver", "cusparse", "cutensor", "nccl" and "nvtx". The mock's driver has
        devices, contexts, memory, streams, events, modules, launches, graphs and IPC. A function
        that it lacks raises `NotSupported`.
        """
        return local(self._port, "dev.raw").platform.load(name)

    def external(
        self, reads: external.Buffers = (), writes: external.Buffers = ()
    ) -> contextlib.AbstractContextManager[Stream]:
        """Make the device's context current, and give a stream for raw or foreign work.

        Work put on that stream inside the block is in order with the device's own calls on `reads`,
        on `writes`, and on any buffer whose `ptr` is taken in the block. If it is given no buffer,
        that goes for all whose `ptr` has ever been taken. The same buffers' textures and surfaces
        are copied in when the block begins, and surfaces back when it ends.
        """
        self._port.require("raw", "dev.external")
        if self._external is None or self._external._block.life.ended:
            self._external = self.stream()
        return raw_work(self._port, self._external, reads, writes)

    def restart(self) -> None:
        """Abandon all work, even a running kernel, and start a new generation.

        Buffers go stale; modules and kernels reload. Only an isolated or a mock device can.
        """
        with self._restarting:
            self._port.restart()
            if self._closed:
                # Another thread closed the old generation while the new one was starting.
                with contextlib.suppress(ContextPoisoned):
                    self._port.backend.close()

    def close(self, timeout: float | None = None) -> None:
        """Finish accepted work and free everything. Closing again does nothing.

        Once it is closed, it raises a kernel's fault or an `IndexError` that nothing has reported.

        If `timeout` or Ctrl-C ends the wait, the device is closed all the same: unfinished futures
        fail, and its memory is held until the process ends.
        """
        Deadline(timeout)  # Refuses a bad timeout before anything is closed.
        self._closed = True
        failures = self._port.failures
        grave, others = failures.at_the_end(lambda: closing.beside_calls(self._close, timeout))
        closing.log_unseen(grave[1:] + others)
        for finding in self._findings.unasked():
            log.warning("the mock found a bug, and nothing has called dev.findings(): %s", finding)
        if grave:
            raise grave[0]

    def _close(self, timeout: float | None) -> None:
        with contextlib.ExitStack() as stack:
            stack.callback(self._keeper.close)
            stack.callback(lambda: self._port.backend.close(timeout))
            self._extensions._close(timeout)

    def __enter__(self) -> Self:
        return self

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, _: object
    ) -> None:
        if error is not None:
            self._port.failures.seen(error)
        if kind is None or not issubclass(kind, KeyboardInterrupt | TimeoutError):
            self.close()
            return
        # After Ctrl-C or a timeout the user has given up on the work.
        try:
            self.close(timeout=0.5)
        except AskTimeout:
            pass
        except Exception as unseen:
            closing.log_unseen([unseen])

    def __reduce__(self) -> NoReturn:
        raise TypeError(
            "a Device cannot be pickled or copied, nor can its streams, events, graphs and "
            "libraries: in the other process, get them from ca.default_device()"
        )

    def __repr__(self) -> str:
        # Not from `health`, which asks the driver or the worker, and so may wait.
        notes = [f"{self.backend}:{self.device_id} {self.name!r}"]
        if memory := self.properties.total_memory:
            major, minor = self.properties.compute_capability
            notes += [f"sm_{major}{minor}", spelled_bytes(memory)]
        if self.isolated:
            notes.append("isolated")
        if self.generation:
            notes.append(f"generation {self.generation}")
        if self._closed or self._has_ended():
            notes.append("closed" if self._closed else "failed")
        elif self._port.backend.restarting:
            notes.append("restarting")
        return f"<Device {', '.join(notes)}>"

    def _has_ended(self) -> bool:
        """Whether it is known to refuse every call. One actor's failure does not count."""
        try:
            self._port.backend.check()
        except GpuRuntimeError:
            return True
        return False
