"""A callable kernel."""

from __future__ import annotations

import functools
import math
import weakref
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any, NoReturn, Self

from numpy.typing import DTypeLike

from ...compiler import parse_signature
from ...core.buffer import GpuBuffer
from ...core.pickles import reduced
from ...core.spellings import KernelSpellings
from .arguments import spelled
from .geometry import Dims
from .loader import LookupActor, occupancy
from .objects import BufferObject
from .prepare import TypedKernel
from .replay import replay_of


class Kernel(functools.partial[None], KernelSpellings):
    """Call it to launch: `kernel(*args, grid, block, shared=0)`. Any thread may.

    `grid`, `block` and `cluster` are ints or tuples of up to three; a zero grid does nothing.
    `shared` is dynamic shared memory in bytes, and more than 48 KB needs no further step.
    `cooperative=True` allows grid synchronisation, with at most `occupancy(block)` blocks for each
    multiprocessor. A cluster has up to eight blocks, and needs compute capability 9.0.

    If the kernel could find an address, it is ordered with every buffer whose `ptr` has been taken.
    `uses` narrows that to the given buffers, which count as written, and textures and the like.
    `stream` is a `Stream`, an object with `__cuda_stream__`, or a handle.

    Arguments are checked against the signature first, and refused with `TypeError`, `ValueError`
    or `OverflowError`. The call returns once the kernel is queued.
    """

    # It is a `partial` so that a call goes straight to code written for this signature. A
    # `__call__` method would have its keywords packed into a dict first.
    def __new__(cls, typed: TypedKernel) -> Self:
        port, foreign = typed.code.port, False
        backend: object = None

        def launch(args: Any, grid: Any, block: Any, shared: Any, options: Any) -> None:
            nonlocal backend, foreign
            typed.launch(args, grid, block, shared, **options)
            if port.recordings or (backend is port.backend and foreign is typed.takes_foreign):
                return
            if kernel := this():
                # From now on, calls go to the replay.
                backend, foreign = port.backend, typed.takes_foreign
                function = replay_of(typed, again()) or _calling(again())
                function.__name__ = function.__qualname__ = typed.name
                kernel.__setstate__((function, (), None, vars(kernel)))  # type: ignore[attr-defined]

        self = super().__new__(cls, _calling(launch))
        self.func.__name__ = self.func.__qualname__ = typed.name
        # Weakly, so that dropping the kernel lets go of its module at once.
        this, again = weakref.ref(self), weakref.ref(launch)
        return self

    def __init__(self, typed: TypedKernel) -> None:
        self._typed = typed
        self._port = typed.code.port
        #: What `with_signature` was given.
        self._declared: tuple[str | DTypeLike, ...] | None = None

    def __get__(self, *_: object) -> Self:
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        return reduced("kernel", self)

    def __deepcopy__(self, memo: object = None) -> NoReturn:
        raise TypeError("a Kernel cannot be copied: share it, or compile or load it again")

    __copy__ = __deepcopy__

    if TYPE_CHECKING:

        def __call__(
            self,
            *args: Any,
            grid: Dims,
            block: Dims,
            shared: int = 0,
            cooperative: bool = False,
            cluster: Dims | None = None,
            uses: Iterable[GpuBuffer | BufferObject] | None = None,
            stream: Any = None,
        ) -> None: ...

    @property
    def name(self) -> str:
        """The name by which its module found it."""
        return self._typed.name

    @property
    def signature(self) -> tuple[str, ...] | None:
        """Each parameter's declaration, or None where a binary and an old driver cannot tell."""
        parameters = self._typed.signature
        return None if parameters is None else tuple(map(spelled, parameters))

    @property
    def handle(self) -> int:
        """The `CUfunction`, borrowed."""
        return self._typed.loaded()[1].handle

    @property
    def max_threads_per_block(self) -> int:
        """The largest block that its registers and launch bounds allow."""
        return self._typed.loaded()[1].max_threads

    @property
    def static_shared_bytes(self) -> int:
        """The `__shared__` memory that it declares with a size."""
        return self._typed.loaded()[1].static_shared

    @property
    def local_bytes(self) -> int:
        """Local memory for each thread: arrays and spilled registers."""
        return self._typed.loaded()[1].local_bytes

    @property
    def registers(self) -> int:
        """The 32-bit registers that each thread has."""
        module, info = self._typed.loaded()
        return int(self._typed.code.ask(module, LookupActor.registers, info))

    def occupancy(self, block: Dims, shared: int = 0) -> int:
        """How many such blocks one multiprocessor holds at once."""
        typed = self._typed
        module, info = typed.loaded()
        threads = math.prod(typed.limits(info).block(block))
        return int(
            typed.code.ask(module, occupancy, info, threads, typed.limits(info).shared(shared))
        )

    def suggest_block(self, shared: int = 0) -> int:
        """The number of threads per block that keeps the most threads on the device."""
        typed = self._typed
        module, info = typed.loaded()
        shared = typed.limits(info).shared(shared)
        return int(typed.code.ask(module, LookupActor.best_block, info, shared))

    def with_signature(self, *types: str | DTypeLike) -> Kernel:
        """The same kernel, checked against C types.

        Give one string, such as "float a, const float* x, float* y, int n", or one string or NumPy
        dtype for each parameter. Their number and sizes must be the kernel's. Use `void*` for a
        pointer to a struct, and a structured dtype for a struct by value.
        """
        kernel = Kernel(self._typed.retyped(parse_signature(*types)))
        kernel._declared = types
        return kernel

    def __repr__(self) -> str:
        signature = self.signature
        return f"<Kernel {self.name}({'...' if signature is None else ', '.join(signature)})>"


def _calling(launch: Any) -> Callable[..., None]:
    def call(*args: Any, grid: Any, block: Any, shared: Any = 0, **options: Any) -> None:
        launch(args, grid, block, shared, options)

    return call
