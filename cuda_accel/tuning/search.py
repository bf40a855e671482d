"""`ca.tune`."""

from __future__ import annotations

import contextlib
import dataclasses
import itertools
import math
import operator
import os
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent import futures
from typing import Any, Literal

from ..actors.waiting import Deadline
from ..compiler import read_source
from ..compiler.names import checked_names
from ..compiler.options import option_words
from ..core.errors import AskTimeout, ContextPoisoned
from ..core.files import absolute
from ..device import Device
from ..driver.memory.staging import CORES
from ..mock.options import MockOptions, closest_gpu
from ..opening import open_device
from .answers import Problem
from .compilers import Compilers
from .progress import Progress
from .results import Params, Trial, Tuning, judged_together
from .runner import Prepare
from .space import Space
from .stages import Job, Stage, Started

PathLike = os.PathLike[str]

_MOST_CONSIDERED = 1_000_000
_COMPILERS = min(CORES, 32)
# More than the cores can start side by side would come no sooner.
_STANDBYS = min(max(CORES // 2, 1), 4)
# Every variant is timed briefly. Those near the best are timed again, once no compiler is running.
_BRIEF_SECONDS, _FINAL_SECONDS = 0.01, 0.1
_FINALISTS, _NEAR = 5, 1.1


def tune(
    source: str | PathLike,
    name: str,
    *,
    space: Mapping[str, Iterable[Any]],
    args: Sequence[Any],
    grid: Any,
    block: Any,
    expect: Sequence[Any] | None = None,
    timeout: float = 10,
    backend: str | None = None,
    shared: Any = 0,
    cluster: Any = None,
    cooperative: bool = False,
    constraints: Callable[..., object] | Iterable[Callable[..., object]] = (),
    max_trials: int | None = None,
    max_seconds: float | None = None,
    seed: int = 0,
    rtol: float | None = None,
    atol: float | None = None,
    sanitize: bool | Mapping[str, Any] = False,
    prepare: Prepare | None = None,
    cold: bool = True,
    options: str | Iterable[str] = (),
    include_dirs: str | PathLike | Iterable[str | PathLike] = (),
    compiler: Literal["nvrtc", "nvcc"] | None = None,
    compile_timeout: float = 300,
    device_id: int = 0,
    mock: bool | MockOptions = False,
    cache: bool = True,
    progress: bool | Callable[[Trial], object] = True,
) -> Tuning:
    """Compile, check and time a kernel for each choice of its macros, on an isolated device.

    A variant that fails in any way is recorded, and the search goes on. Ctrl-C ends the search, and
    gives the trials so far. On the mock, variants are checked and not timed.

    Args:
        space: the values of each macro: numbers, or C++ as a str.
        args: the kernel's arguments, with NumPy arrays for buffers. They are never changed.
        grid: like `block`, `shared` and `cluster`, a value, or a function that takes macros by
            their names, or all of them as one dict.
        expect: for each argument, its right final value, None, or a function of its final array
            that returns or asserts whether that is right.
            An output's element may stay unwritten only if `args` has the right value there, and no
            other variant writes more elements.
        timeout: the seconds that one launch may take, as `compile_timeout` is for a compilation.
        constraints: such functions, which must all be true of a variant for it to be tried.
        max_trials: with this or `max_seconds`, variants are taken in a random order, by `seed`.
            At most a million are considered.
        rtol: with `atol`, as in `numpy.isclose`, but NaN equals NaN. The default is 4e-10 for
            float64, 7e-5 for float32, 4e-3 for float16 and 1.6e-2 for bfloat16. That of `atol` is
            `rtol` times the median magnitude of the answer's nonzero elements.
        sanitize: run each variant first on the mock, posing as the nearest GPU. A dict gives a
            smaller problem, as other `args`, `expect`, `grid`, `block`, `shared` or `cluster`.
        prepare: `prepare(module, params, args)` gets `args` with buffers, and gives the launch's
            arguments. It is for tensor maps, textures and `__constant__` memory.
        cold: as in `Device.bench`.
        cache: keep compiled variants and their trials on disk, and use those that are there. A
            trial's key has the GPU, the driver's version, the code, the launch and the data.
        progress: whether to show it on stderr, or a function to call with each `Trial`.
    """
    started = time.monotonic()
    for seconds in timeout, compile_timeout, max_seconds:
        Deadline(seconds)
    if compiler not in ("nvrtc", "nvcc", None):
        raise ValueError(f"compiler must be 'nvrtc', 'nvcc' or None, not {compiler!r}")
    folders = [include_dirs] if isinstance(include_dirs, str | os.PathLike) else include_dirs
    code = read_source(source), checked_names([name])[0], tuple(option_words(options))
    job = Job(*code, tuple(map(absolute, folders)), compiler, prepare, timeout, cold, cache)
    macros = Space(space)
    given = {"args": args, "expect": expect, "grid": grid, "block": block, "shared": shared}
    given |= {"cluster": cluster, "cooperative": cooperative}
    cases = [given, *([_smaller(given, sanitize)] if sanitize else [])]
    problems = [Problem(case["args"], case["expect"], rtol, atol) for case in cases]
    launches = [
        {key: macros.function(case[key], key) for key in case if key not in ("args", "expect")}
        for case in cases
    ]
    variants, total = _variants(macros, constraints, max_trials, max_seconds, seed)

    with contextlib.ExitStack() as stack:
        dev = _open(stack, device_id, backend=backend, mock=mock)
        stages = [Stage(job, dev, mock, problems[0], launches[0])]
        if isinstance(sanitize, Mapping) or (sanitize and dev.backend != "mock"):
            like = MockOptions(gpu=closest_gpu(dev.properties.compute_capability))
            like = mock if isinstance(mock, MockOptions) else like
            stages.insert(0, Stage(job, _open(stack, 0, mock=like), like, problems[1], launches[1]))
        compilers = Compilers(_COMPILERS, compile_timeout)
        stack.callback(compilers.close)
        search = _Search(stages, compilers, Progress(progress, total))
        stopped = search.run(variants, math.inf if max_seconds is None else started + max_seconds)
        checked = any(problem.checked for problem in problems)
        return Tuning(judged_together(search.trials), dev.properties.name, checked, stopped)


def _smaller(given: dict[str, Any], sanitize: bool | Mapping[str, Any]) -> dict[str, Any]:
    changes = sanitize if isinstance(sanitize, Mapping) else {}
    if unknown := [key for key in changes if key not in given]:
        raise ValueError(f"sanitize may give other {', '.join(given)}, but not {unknown[0]!r}")
    return {**given, **({"expect": None} if "args" in changes else {}), **changes}


def _variants(
    space: Space, constraints: Any, max_trials: int | None, max_seconds: float | None, seed: int
) -> tuple[Iterator[Params], int | None]:
    """With their number, if that is known."""
    if max_trials is not None and operator.index(max_trials) < 1:
        raise ValueError(f"max_trials must be 1 or more, not {max_trials}")
    constraints = [constraints] if callable(constraints) else list(constraints)
    if not all(map(callable, constraints)):
        raise TypeError("each of constraints is a function, such as lambda BX, BY: BX * BY <= 1024")
    tests = [space.function(each, "a constraint") for each in constraints]
    is_random = max_trials is not None or max_seconds is not None
    if space.size > _MOST_CONSIDERED and not is_random:
        raise ValueError(
            f"space has {space.size:,} variants, and at most {_MOST_CONSIDERED:,} can all be "
            "tried: give max_trials or max_seconds, for a random sample"
        )
    considered = itertools.islice(space.variants(seed if is_random else None), _MOST_CONSIDERED)
    allowed = (params for params in considered if all(test(params) for test in tests))
    # With only a time to go by, there is no telling how many are needed.
    lazily = max_trials is None and is_random
    first = list(itertools.islice(allowed, 1 if lazily else max_trials))
    if not first:
        count = min(space.size, _MOST_CONSIDERED)
        raise ValueError(f"the constraints rule out all of {count:,} variants")
    return (itertools.chain(first, allowed), None) if lazily else (iter(first), len(first))


def _open(stack: contextlib.ExitStack, device_id: int, **choice: Any) -> Device:
    if isinstance(mock := choice["mock"], MockOptions):
        # A finding must fail its variant.
        choice["mock"] = dataclasses.replace(mock, on_finding="raise")
    dev = open_device(device_id, isolate=True, standby=_STANDBYS, **choice)
    stack.callback(_close, dev)
    return dev


def _close(dev: Device) -> None:
    # After Ctrl-C a variant may be running, or have faulted.
    with contextlib.suppress(AskTimeout, ContextPoisoned):
        dev.close(timeout=0)


class _Search:
    def __init__(self, stages: list[Stage], compilers: Compilers, progress: Progress) -> None:
        self._stages, self._compilers, self._progress = stages, compilers, progress
        self.trials: list[Trial] = []

    def run(self, variants: Iterator[Params], end: float) -> Literal["budget", "interrupt"] | None:
        """Returns what ended it early."""
        stopped: Literal["budget", "interrupt"] | None = None
        try:
            stopped = None if self._try_all(variants, end) else "budget"
            self._compilers.cancel()
            self._time_finalists()
        except KeyboardInterrupt:
            stopped = "interrupt"
        self._progress.finish(judged_together(self.trials), stopped == "interrupt")
        return stopped

    def _try_all(self, variants: Iterator[Params], end: float) -> bool:
        ahead = deque[list[Started]]()
        while True:
            for params in itertools.islice(variants, 4 * _COMPILERS - len(ahead)):
                ahead.append([stage.start(params, self._compilers) for stage in self._stages])
            if not ahead:
                return True
            parts, left = ahead.popleft(), end - time.monotonic()
            compiling = [part.built for part in parts]
            if left <= 0 or futures.wait(compiling, None if left == math.inf else left).not_done:
                return False
            for stage, part in zip(self._stages, parts, strict=True):
                trial = stage.finish(part, _BRIEF_SECONDS)
                if trial.status != "ok":
                    where = "on the mock: " * (stage is not self._stages[-1])
                    trial = dataclasses.replace(trial, reason=where + trial.reason)
                    break
            self.trials.append(trial)
            self._progress.update(self.trials)

    def _time_finalists(self) -> None:
        stage, trials = self._stages[-1], judged_together(self.trials)
        ranked = sorted((t.seconds, i) for i, t in enumerate(trials) if t.seconds is not None)
        near = [index for seconds, index in ranked[:_FINALISTS] if seconds <= _NEAR * ranked[0][0]]
        again = [stage.start(trials[index].params, self._compilers) for index in near]
        futures.wait([part.built for part in again])
        for index, part in zip(near, again, strict=True):
            self.trials[index] = stage.finish(part, _FINAL_SECONDS)
