"""The jitted function, which finds a recording that serves a call or makes one."""

from __future__ import annotations

import functools
import itertools
import sys
import threading
import warnings
import weakref
from collections.abc import Callable, Hashable, Iterator, Sequence
from typing import Any, TypeVar, cast

from ..actors.port import Port
from ..core.buffer import GpuBuffer
from ..core.errors import JitWarning
from ..tensor.bytecode import Unbounded
from ..tensor.guards import Wrapper
from ..tensor.tracing import Tracer
from .effects import Unrepeatable
from .inputs import Inputs
from .recording import Outcome, Recording, record

F = TypeVar("F", bound=Callable[..., Any])

_MOST_OF_A_FUNCTION, _MOST_OF_A_DEVICE = 64, 1024
#: The recordings of a device hold at most this share of its memory, or else the latest alone.
_SHARE_OF_MEMORY = 0.25
# With so many for one set of layouts that have served only once, more are seldom made.
_MOST_UNREUSED = 8
_MOST_HINTS = 1024

_clock = itertools.count(1)
_thread = threading.local()


def jit(function: F) -> F:
    """Record a function's device calls for each set of layouts, fuse them, and replay them as one.

    It takes buffers and numbers, also in tuples, lists and dicts, and gives what the plain function
    gives, with its effects on buffers. Each call has results of its own, and sees the present
    globals and attributes. Reading a value of the device's inside it raises `CaptureError`.
    A function that cannot be replayed runs as it is, with a `JitWarning`.

    - It may return buffers, numbers and text, also in containers and your own classes' objects.
    - If it takes a buffer's `ptr`, it is recorded for each buffer. It is recorded for each value of
      a number that it gives to a NumPy type under another name, and of every number if it calls
      `type` on anything but `self`.
    - This package's options are set, and figures such as `dev.stats()` read, only while recording.
    - If it raises, its effects so far stand, except after `CaptureError` or Ctrl-C in a recording.
    - In a capture, or a fused or jitted function, it becomes part of that. On a backend with no
      graphs it runs as it is, with no warning.
    - It keeps its 64 most recently used recordings for each way of passing arguments. A device
      keeps 1,024, and always the latest. They hold no arguments or results, and are freed with
      their function, device or kernels.
    """
    if not callable(function):
        raise TypeError(f"jit takes a function, not {type(function).__name__}")
    return cast(F, Jitted(function))


class _Kept:
    """Owns a device's recordings, so that a function keeps no device alive."""

    def __init__(self, port: Port) -> None:
        self._limit = _SHARE_OF_MEMORY * port.backend.properties.total_memory
        self._port = port
        #: With the generation of each.
        self._all: dict[Recording, int] = {}

    def add(self, recording: Recording, owners: Sequence[object]) -> None:
        """It goes as soon as one of `owners` does."""
        this, kept = weakref.ref(recording), weakref.ref(self)

        def drop(_: object) -> None:
            if (each := this()) and (all_kept := kept()):
                all_kept.drop(each)

        recording.watch = [weakref.ref(owner, drop) for owner in owners]
        self._all[recording] = now = self._port.backend.generation
        nbytes = 0
        for count, each in enumerate(sorted(self._all.copy(), key=lambda each: -each.used)):
            nbytes += each.replay.nbytes
            is_over = count >= _MOST_OF_A_DEVICE or nbytes > self._limit
            if each is not recording and (is_over or self._all.get(each) != now):
                self.drop(each)

    def drop(self, recording: Recording) -> None:
        self._all.pop(recording, None)


class Jitted(Wrapper):
    """What `jit` returns. It serves any device, and any thread may call it."""

    def __init__(self, function: Callable[..., Any]) -> None:
        functools.update_wrapper(self, function, updated=())
        self._function = function
        self._name = str(getattr(function, "__name__", "a jitted function"))
        #: By the number of arguments, with the keywords if there are any. The latest is first.
        self._recordings: dict[Hashable, tuple[weakref.ref[Recording], ...]] = {}
        #: By the layouts, how many calls in a row have left no recording that was reused.
        self._misses: dict[Hashable, int] = {}
        #: What `Inputs` has seen of the numbers in globals and attributes.
        self._numbers: dict[Hashable, Hashable] = {}
        #: How many recordings it has made.
        self.recordings = 0
        self._warned: set[str] = set()
        self._lock = threading.RLock()

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        signature: Hashable = len(args)
        if kwargs:
            signature, args = (signature, *kwargs), (*args, *kwargs.values())
        for ref in self._recordings.get(signature, ()):
            if (recording := ref()) and (done := recording.call(self._function, args)):
                recording.used, recording.is_reused = next(_clock), True
                return done[0]
        first, keywords = len(args) - len(kwargs), tuple(kwargs)

        def invoke(function: Callable[..., Any], given: Sequence[Any]) -> Any:
            return function(*given[:first], **dict(zip(keywords, given[first:], strict=True)))

        return self._miss(signature, args, invoke)

    def __reduce__(self) -> Any:
        """By its name, like a function, or else as its function, with no recordings."""
        found: Any = sys.modules.get(self.__module__)
        for name in getattr(self, "__qualname__", "").split("."):
            found = getattr(found, name, None)
        return self.__qualname__ if found is self else (jit, (self._function,))

    def __repr__(self) -> str:
        return f"<jitted function {self._name}>"

    def _miss(self, signature: Hashable, args: Sequence[Any], invoke: Callable[..., Any]) -> Any:
        if getattr(_thread, "is_recording", False):
            return invoke(self._function, args)
        leaves = list(_leaves(args, set()))
        if any(isinstance(leaf, Tracer) or _is_recording(leaf) for leaf in leaves):
            return invoke(self._function, args)
        hint: Any = (
            signature,
            *(leaf._layout if type(leaf) is GpuBuffer else type(leaf) for leaf in leaves),
        )
        with self._lock:
            outcome = self._record(signature, hint, args, invoke)
        if isinstance(outcome, str):
            outcome = Outcome(invoke(self._function, args), None, outcome)
        self._warn(outcome.reason)
        return outcome.result

    def _record(
        self, signature: Hashable, hint: Hashable, args: Sequence[Any], invoke: Callable[..., Any]
    ) -> Outcome | str:
        """A text, which may be empty, says why the plain function must run."""
        others = [each for ref in self._recordings.get(signature, ()) if (each := ref())]
        unreused = sum(each.hint == hint and not each.is_reused for each in others)
        if len(self._misses) >= _MOST_HINTS:
            self._misses.clear()
            self._numbers.clear()
        misses = self._misses[hint] = self._misses.get(hint, 0) + 1
        is_futile = unreused >= _MOST_UNREUSED
        # Ever more seldom, but not never: a first call may only have had state to set up.
        if (misses > 2 and misses & (misses - 1)) or (is_futile and misses < 16):
            return is_futile * (
                "a value that a recording fixes keeps changing, such as a host array, or a number "
                "that it uses as an index or a size, or gives to float() or int()"
            )
        try:
            inputs = Inputs(self._function, args, self._numbers)
        except Unbounded as reason:
            is_told = bool(str(reason)) and misses > 1
            return f"nothing tells when what it reads has changed: {reason}" * is_told
        if len(inputs.devices) != 1:
            return (
                "it uses several devices" if inputs.devices else "it is given no buffer or device"
            )
        port = next(iter(inputs.devices))._port
        self._misses[hint] -= 1
        if port.recording() or not all(map(port.backend.supports, ("graphs", "fuse"))):
            return ""
        try:
            _thread.is_recording = True
            outcome = record(port, inputs, self._function, args, invoke)
        except Unrepeatable as reason:
            self._misses[hint] = misses
            return str(reason) * (misses > 1)
        finally:
            _thread.is_recording = False
        self._misses[hint] = misses
        if not (recording := outcome.recording):
            return outcome._replace(reason=outcome.reason * (misses > 1))
        self._misses[hint] *= is_futile
        self.recordings += 1
        recording.hint, recording.used = hint, next(_clock)
        kept, objects, recording.objects = port.parts[_Kept], recording.objects, []
        kept.add(recording, [self, *objects])
        others.sort(key=lambda each: -each.used)
        for old in others[_MOST_OF_A_FUNCTION - 1 :]:
            old.replay._port.parts[_Kept].drop(old)
        self._recordings[signature] = tuple(map(weakref.ref, (recording, *others)))
        return outcome

    def _warn(self, reason: str) -> None:
        if reason and reason not in self._warned:
            self._warned.add(reason)
            warnings.warn(f"{self._name} runs as a plain function, since {reason}", JitWarning, 4)


def _leaves(value: Any, seen: set[int]) -> Iterator[Any]:
    if not isinstance(value, tuple | list | dict):
        yield value
    elif id(value) not in seen:
        seen.add(id(value))
        for part in value.values() if isinstance(value, dict) else value:
            yield from _leaves(part, seen)


def _is_recording(leaf: Any) -> bool:
    """Inside a capture or another jitted function, its calls become part of that."""
    return (
        type(leaf) is GpuBuffer
        and bool((port := leaf._device._port).recordings)
        and port.recording()
    )
