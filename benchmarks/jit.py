"""`@ca.jit` beside PyTorch, `torch.compile` and `jax.jit`, and what recording costs."""

import contextlib
import os
import statistics
import tempfile
import time
from unittest import mock

import numpy as np
import torch

import cuda_accel as ca

from . import dialects, harness, peers
from .harness import OURS, Skip, note, row
from .stepped import STEPPED

EAGER, COMPILED, BEST = "PyTorch", "torch.compile", "the best compiler"
MODES = {COMPILED: "default", f"{COMPILED} with graphs": "reduce-overhead"}
AUTOTUNED = f"{COMPILED} autotuned"


class InPlace:
    def set(self, array, key, value):
        array[key] = value
        return array

    def subtract(self, array, key, value):
        array[key] -= value
        return array

    def restart(self, state, start):
        return [self.set(own, ..., first) for own, first in zip(state, start, strict=True)]

    def finish(self, state):
        peers.sync()


class Ours(InPlace, dialects.Ours):
    compiled = staticmethod(ca.jit)


class PyTorch(InPlace, dialects.PyTorch):
    def __init__(self, name, mode=None):
        super().__init__()
        self.name, self.mode = name, mode

    def put(self, array):
        # Otherwise its graphs would copy each argument, and could change none.
        torch._dynamo.mark_static_address(tensor := super().put(array))
        return tensor

    def compiled(self, step):
        if not self.mode:
            return step
        return torch.compile(step, mode=self.mode, fullgraph=True, dynamic=False)


class Jax(dialects.NumPyLike):
    name = "jax.jit"

    def __init__(self):
        import jax

        jax.config.update("jax_enable_x64", True)
        # The others do not round float32 to TF32 either.
        jax.config.update("jax_default_matmul_precision", "highest")
        self.jax, self.xp = jax, jax.numpy

    def set(self, array, key, value):
        return array.at[key].set(value)

    def subtract(self, array, key, value):
        return array.at[key].subtract(value)

    def compiled(self, step):
        return self.jax.jit(step, donate_argnums=1)

    def restart(self, state, start):
        return [each.copy() for each in start]

    def finish(self, state):
        self.jax.block_until_ready(state)


def runner(lib, name, **sizes):
    """What runs the program and returns its results, and how far results may differ."""
    program = STEPPED[name](lib, np.random.default_rng(0), **sizes)
    data, start, state = ([*map(lib.put, each)] for each in (program.data, *[program.state] * 2))
    step = lib.compiled(program.step)

    def run(steps=program.steps):
        now = lib.restart(state, start)
        for _ in range(steps):
            now = step(data, now)
            if program.is_tested and float(now[-1]) < 1e-30:
                break
        lib.finish(now)
        return [now[k] for k in program.results]

    return run, program.tolerance


@contextlib.contextmanager
def compilers():
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        names = (
            "CUDA_ACCEL_CACHE_DIR",
            "CUDA_CACHE_PATH",
            "TORCHINDUCTOR_CACHE_DIR",
            "TRITON_CACHE_DIR",
        )
        caches = {name: os.path.join(folder, name) for name in names}
        with (
            mock.patch.dict(os.environ, caches, XLA_PYTHON_CLIENT_PREALLOCATE="false"),
            peers.cuda_device() as dev,
            torch.no_grad(),
        ):
            try:
                jax = Jax()
            except ImportError:
                raise Skip("JAX is not installed") from None
            modes = (PyTorch(name, mode) for name, mode in MODES.items())
            yield [Ours(dev), PyTorch(EAGER), *modes, jax], {}, {}


def timed(libraries, name):
    """Each one's time for the program, and for its first step. Results are checked."""
    runs, results, first = {}, {}, {}
    for lib in libraries:
        runs[lib.name], tolerance = runner(lib, name)
        start = time.perf_counter()
        runs[lib.name](steps=1)
        first[lib.name] = time.perf_counter() - start
        # The second call of a graph records it.
        runs[lib.name]()
        results[lib.name] = [lib.get(each) for each in runs[lib.name]()]
    for library, arrays in results.items():
        for found, expected in zip(arrays, results[EAGER], strict=True):
            error = np.abs(found - expected).max() / max(np.abs(expected).max(), 1e-30)
            assert error <= tolerance, f"{library} is wrong by {error:.3g}"
    return harness.compare(runs, span=0, least=9), first


@harness.group([(name,) for name in STEPPED], compilers, limit=300, long=True)
def programs(context, name):
    libraries, warm, first = context
    times, first[name] = timed(libraries, name)
    warm[name] = times
    rivals = [each for each in times if each not in (OURS, EAGER)]
    yield row(f"`{name}`", times, (rivals, 1.5), (EAGER, None))
    if len(warm) == len(STEPPED):
        mean = statistics.geometric_mean
        means = {each: mean(own[each] for own in warm.values()) for each in (OURS, EAGER)}
        means[BEST] = mean(min(own[each] for each in rivals) for own in warm.values())
        yield row("**their geometric mean**", means, (EAGER, 0.25), (BEST, 1.0))
        means = {each: mean(own[each] for own in first.values()) for each in (OURS, COMPILED)}
        yield row("**a first call with empty caches**, in the mean", means, (COMPILED, 0.333))


@harness.group([(name,) for name in reversed(STEPPED)], compilers, limit=400, long=True)
def autotuned(context, name):
    """It stands apart, since `max-autotune` takes minutes over matrix products."""
    ours, eager, *_ = context[0]
    times, _ = timed([ours, eager, PyTorch(AUTOTUNED, "max-autotune")], name)
    del times[EAGER]
    yield row(f"`{name}`, beside `max-autotune`", times, (AUTOTUNED, 1.5))


@peers.group()
def call(dev):
    """Its work is so small that only the host's time shows."""
    a, b, c = (dev.ones(1024, np.float32) for _ in range(3))
    square = dev.ones((32, 32), np.float32)
    functions = {
        "`a * b + c`": (lambda a, b, c: a * b + c, (a, b, c)),
        "`np.tanh(x @ w + b)`": (lambda x, w, b: np.tanh(x @ w + b), (square, square + 1, a[:32])),
    }
    for work, (function, args) in functions.items():
        jitted = ca.jit(function)
        np.testing.assert_allclose(jitted(*args).numpy(), function(*args).numpy(), 1e-6)
        contenders = {OURS: lambda: jitted(*args), "plain": lambda: function(*args)}  # noqa: B023
        times = peers.compare(contenders)
        yield row(f"a jitted call of {work}", times, ("plain", None), within=20e-6)


def seconds_to_capture(dev, operations):
    x, y = dev.ones(1024, np.float32), dev.ones((4, 256), np.float32)
    start = time.perf_counter()
    with dev.capture() as graph:
        for _ in range(operations // 5):
            x = np.tanh(x * 0.5 + y.reshape(-1))
            y -= x.reshape(4, 256).mean(0)
    seconds = time.perf_counter() - start
    assert len(graph.operations) == operations
    return seconds


@peers.group()
def recording(dev):
    few, many = (min(seconds_to_capture(dev, n) for _ in range(3)) for n in (1000, 10_000))
    text = f"{harness.duration(many)}, {many / few:.1f} times that of 1,000; target 12"
    yield note("recording and fusing 10,000 operations", text, many <= 12 * few)
