"""Runs one variant after another on an isolated device."""

from __future__ import annotations

import contextlib
import functools
import re
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from ..compiler import Source
from ..compiler.image import image_of
from ..core.buffer import GpuBuffer
from ..core.errors import (
    AskTimeout,
    CompileError,
    ContextPoisoned,
    KernelFault,
    LibraryError,
    NotSupported,
    OutOfMemory,
    Unrecoverable,
)
from ..device import Device
from ..driver.launch.kernel import Kernel
from ..driver.launch.module import Module, load_images
from ..measuring.bench import Bench
from .answers import Argument, Problem, Wrong
from .compilers import Built
from .results import Params, Status, Trial

Prepare = Callable[[Module, Params, list[Any]], Sequence[Any]]

# Stray writes this near an array are seen. It keeps the alignment of an allocation.
_MARGIN = 4096
_MARGIN_BYTE = 0xA5
_AFTERMATH = re.compile("\n(?:Operations in flight|The device goes on in a new worker)")


class Variant(NamedTuple):
    params: Params
    #: The launch's keywords.
    launch: dict[str, Any]
    built: Built


class _Refused(Exception):
    """Its text is the trial's reason."""


class _Memory:
    """One array on the device. What it starts from is kept read-only, where no variant reaches."""

    def __init__(self, dev: Device, argument: Argument, margin: int) -> None:
        self._dev, self._argument, self._margin = dev, argument, margin
        self._kept: dict[bool, GpuBuffer] = {}
        self._whole: GpuBuffer | None = None
        self._host = np.empty(argument.initial.nbytes + 2 * margin, np.uint8)

    def reset(self, poisoned: bool = False) -> GpuBuffer:
        dev, argument, margin = self._dev, self._argument, self._margin
        if poisoned not in self._kept:
            start = argument.answer.poison if poisoned and argument.answer else argument.initial
            data = np.pad(start.view(np.uint8), margin, constant_values=_MARGIN_BYTE)
            self._kept[poisoned] = dev.keep(dev.upload(data))
        if self._whole is None or self._whole.is_stale():
            self._whole = dev.empty(self._host.size, np.uint8)
            flat = self._whole[margin : self._host.size - margin].view(argument.initial.dtype)
            self._buffer = flat.reshape(argument.shape)
        self._whole.copy_from(self._kept[poisoned])
        return self._buffer

    def check(self, poisoned: bool) -> int:
        """As `Answer.check`."""
        assert self._whole is not None
        argument, margin, end = self._argument, self._margin, self._host.size - self._margin
        sides = {"before the start": slice(0, margin), "past the end": slice(end, None)}
        for where, part in sides.items() if margin else ():
            if (self._whole[part].numpy() != _MARGIN_BYTE).any():
                raise Wrong(f"it writes {where} of args[{argument.index}]")
        if not (argument.answer or argument.judge):
            return 0
        found = self._whole.numpy(out=self._host)[margin:end].view(argument.initial.dtype)
        return argument.check(found, poisoned)


class Runner:
    def __init__(
        self,
        dev: Device,
        source: Source,
        name: str,
        problem: Problem,
        prepare: Prepare | None,
        timeout: float,
    ) -> None:
        self.dev = dev
        #: The mock checks bounds to the byte, and has no times.
        self.times = dev.backend != "mock"
        self._source, self._name, self._problem = source, name, problem
        self._prepare, self._timeout = prepare, timeout
        self._memory = {each: _Memory(dev, each, _MARGIN * self.times) for each in problem.arrays}

    def run(self, variant: Variant, budget: float, cold: bool) -> tuple[Trial, bool]:
        """Check it, and time it for about `budget` seconds. Also, whether that would recur."""
        status: Status
        try:
            return self._run(variant, budget, cold), True
        except Wrong as wrong:
            status, reason, lasting = "wrong", str(wrong), True
        except _Refused as refusal:
            status, reason, lasting = "refused", str(refusal), False
        except AskTimeout:
            self.dev.restart()
            # The mock's pace is that of a host, which may have been busy.
            status, lasting = "timeout", self.times
            reason = f"it was still running after {self._timeout:g} s"
        except (ContextPoisoned, Unrecoverable) as fault:
            if isinstance(fault, Unrecoverable):
                self.dev.restart()
            status = "timeout" if fault.name == "CUDA_ERROR_LAUNCH_TIMEOUT" else "fault"
            reason, lasting = _AFTERMATH.split(str(fault))[0], isinstance(fault, KernelFault)
        return Trial(variant.params, status, None, reason), lasting

    def _run(self, variant: Variant, budget: float, cold: bool) -> Trial:
        dev, args, memory = self.dev, self._problem.args, self._memory
        positions = [(index, each) for index, each in enumerate(args) if isinstance(each, Argument)]
        read = {each for index, each in positions if index not in variant.built.unread}
        with _refusing():
            module = load_images(dev._port, (image_of(self._source.name, variant.built.compiled),))
            kernel = module[self._name]
        changing = _changing(kernel, positions)
        if self._prepare:
            # The positions in `args` are no longer the parameters'.
            read = changing = set(memory)
        poisoned = {each for each in changing - read if each.answer}
        buffers = {each: memory[each].reset(each in poisoned) for each in memory}
        given: Sequence[Any] = [buffers[a] if isinstance(a, Argument) else a for a in args]
        if self._prepare:
            given = self._prepare(module, dict(variant.params), list(given))
        launch = functools.partial(kernel, *given, **variant.launch)
        dev.synchronize()
        with _refusing():
            launch()
        dev.synchronize(self._timeout)
        counts = {each: memory[each].check(each in poisoned) for each in memory}
        unwritten = {each.index: counts[each] for each in poisoned}
        if not self.times:
            return Trial(variant.params, "ok", None, "", unwritten)

        def setup() -> None:
            # A kernel that works in place must meet the same data each time.
            for each in changing & read:
                memory[each].reset()

        timing = dev._port.parts[Bench].measure(launch, cold, setup, budget, self._timeout)
        try:
            for each in memory:
                memory[each].check(each in poisoned)
        except Wrong as wrong:
            raise Wrong(f"it was right only at first: {wrong}") from None
        return Trial(variant.params, "ok", timing.median, "", unwritten)


def _changing(kernel: Kernel, positions: list[tuple[int, Argument]]) -> set[Argument]:
    const = {index for index, each in enumerate(kernel._typed.signature or ()) if each.const}
    return {each for index, each in positions if index not in const}


@contextlib.contextmanager
def _refusing() -> Iterator[None]:
    try:
        yield
    except KeyError as absent:
        raise _Refused(absent.args[0]) from None
    except (
        CompileError, LibraryError, NotSupported, OutOfMemory, OverflowError, TypeError, ValueError,
    ) as error:  # fmt: skip
        raise _Refused(str(error)) from None
