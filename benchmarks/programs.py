"""Whole programs, chains across libraries, and the small calls that they are made of."""

import contextlib
import functools
import importlib.util
import itertools
import os
import resource
import statistics
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from unittest import mock

import numpy as np
import torch

import cuda_accel as ca
from cuda_accel import testing

from . import dialects, peers
from .core import SOURCE, N, check_launches
from .harness import OURS, Skip, compare, duration, group, note, row
from .more_workloads import MORE_PROGRAMS
from .peers import FRAMEWORKS
from .workloads import PROGRAMS

BEST = "the best peer"
#: The most that our time may be of the best peer's.
IN_THE_MEAN, AT_WORST, SMALL_CALL = 1.0, 1.5, 1.15
#: The same for a first run, of CuPy's.
FIRST_RUN = 0.6
MOST_C_CALLS = 18
#: Memory that grows by less counts as flat. Over 90,000 shapes it is under 200 bytes for each.
FLAT_MIB = 16


@dataclass
class Libraries:
    #: Ours is the first, and the others' results are checked against the second's.
    dialects: list
    sync: Callable
    #: For a dry run: each program's sizes.
    sizes: dict = field(default_factory=dict)
    #: The times of the programs so far.
    first: dict = field(default_factory=dict)
    warm: dict = field(default_factory=dict)

    def each(self, make):
        return {lib.name: make(lib) for lib in self.dialects}

    def check(self, results, tolerance):
        """`results` has a list of arrays for each library."""
        fetched = self.each(lambda lib: [lib.get(array) for array in results[lib.name]])
        for name, arrays in fetched.items():
            for found, expected in zip(arrays, fetched[self.dialects[1].name], strict=True):
                assert (found.shape, found.dtype) == (expected.shape, expected.dtype), name
                error = np.abs(found.astype(float) - expected).max()
                allowed = tolerance * float(np.abs(expected).max())
                assert error <= allowed, f"{name} is wrong by {error:.3g}, not {allowed:.3g}"


@contextlib.contextmanager
def on_the_gpu():
    with peers.cuda_device() as dev, torch.no_grad():
        libraries = Libraries([dialects.Ours(dev), dialects.CuPy(), dialects.PyTorch()], peers.sync)
        libraries.each(lambda lib: lib.get(lib.put(np.ones(4))))
        yield libraries


@contextlib.contextmanager
def with_empty_caches():
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        # CuPy fixes its folder when it is imported, but can still be told to use none. The second
        # folder is the driver's, where NVRTC keeps what it has compiled too.
        caches = {
            name: os.path.join(folder, name) for name in ("CUDA_ACCEL_CACHE_DIR", "CUDA_CACHE_PATH")
        }
        with mock.patch.dict(os.environ, caches, CUPY_CACHE_IN_MEMORY="1"), on_the_gpu() as found:
            yield found


def timed_program(libraries, name, program):
    """Its row, and each library's time for its first run."""
    prepare, about, tolerance = program
    sizes, first, results = libraries.sizes.get(name, {}), {}, {}
    runs = libraries.each(lambda lib: prepare(lib, np.random.default_rng(0), **sizes))
    for library, run in runs.items():
        libraries.sync()
        start = time.perf_counter()
        results[library] = run()
        libraries.sync()
        first[library] = time.perf_counter() - start
    libraries.check(results, tolerance)
    times = compare(runs, libraries.sync, span=0, least=7)
    # Each has run as often as the others, so they have come to the same shapes and tokens.
    libraries.check({library: run() for library, run in runs.items()}, tolerance)
    return row(f"`{name}`: {about}", times, (FRAMEWORKS, AT_WORST)), first


@group([(name,) for name in PROGRAMS], with_empty_caches, limit=180, alone=True)
def whole(libraries, name):
    found, first = timed_program(libraries, name, PROGRAMS[name])
    libraries.warm[name] = found["times"]
    # PyTorch's kernels are compiled when it is built.
    libraries.first[name] = {library: first[library] for library in (OURS, "CuPy")}
    yield found
    if len(libraries.warm) == len(PROGRAMS):
        yield from over_all_programs(libraries.warm, libraries.first)


@group([(name,) for name in MORE_PROGRAMS], on_the_gpu, limit=120)
def more(libraries, name):
    yield timed_program(libraries, name, MORE_PROGRAMS[name])[0]


def geometric_means(times):
    """The ratio of two of these is the geometric mean of the ratios."""
    names = next(iter(times.values()))
    return {name: statistics.geometric_mean(own[name] for own in times.values()) for name in names}


def over_all_programs(warm, first):
    pairs = {
        name: {OURS: times[OURS], BEST: min(times[peer] for peer in FRAMEWORKS)}
        for name, times in warm.items()
    }
    yield row("**the programs' geometric mean**", geometric_means(pairs), (BEST, IN_THE_MEAN))
    worst = max(pairs, key=lambda name: pairs[name][OURS] / pairs[name][BEST])
    peer = f"{BEST} at `{worst}`"
    times = {OURS: pairs[worst][OURS], peer: pairs[worst][BEST]}
    yield row("**the worst of them**", times, (peer, AT_WORST))
    for name, times in first.items():
        yield row(f"first run of `{name}`", times)
    yield row("**the first runs' geometric mean**", geometric_means(first), ("CuPy", FIRST_RUN))


@group(setup=on_the_gpu)
def small_calls(libraries):
    def timed(work, contenders):
        libraries.check({name: [call()] for name, call in contenders.items()}, 1e-5)
        return row(work, compare(contenders, libraries.sync), (FRAMEWORKS, SMALL_CALL))

    def stencil(lib):
        z = lib.put(square)

        def call():
            z[1:-1, 1:-1] = z[:-2, :-2] * 0.5
            return z

        return call

    def new_lengths(lib):
        z, lengths = lib.put(line), itertools.count(square.size)

        def call():
            n = next(lengths)
            return (z[:n] + z[:n]).sum()

        return call

    rng = np.random.default_rng(0)
    square, line = rng.random((64, 64), np.float32), rng.random(1 << 20, np.float32)
    calls = libraries.each(lambda lib: lib.small_calls(lib.put(square)))
    for work in calls[OURS]:
        yield timed(f"`{work}`, 64 by 64", {name: own[work] for name, own in calls.items()})
    yield timed("`z[1:-1, 1:-1] = z[:-2, :-2] * 0.5`, 64 by 64", libraries.each(stencil))
    yield timed("`(z[:n] + z[:n]).sum()`, each n new", libraries.each(new_lengths))


def three_layers(lib, width=64):
    rng, relu = np.random.default_rng(0), lib.relu
    x, *weights = (lib.put(a) for a in rng.standard_normal((4, width, width), np.float32))
    layers = [(w, lib.put(rng.standard_normal(width, np.float32))) for w in weights]

    def run():
        h = x
        for w, b in layers:
            h = relu(h @ w + b)
        return h

    return run


@group(setup=on_the_gpu)
def chain(libraries):
    work, contenders = "three layers of `maximum(h @ w + b, 0)`", libraries.each(three_layers)
    libraries.check({name: [run()] for name, run in contenders.items()}, 1e-5)
    yield row(f"{work}, 64 by 64", compare(contenders, libraries.sync))
    # Only the mock can log its calls, and the code above it is the same.
    with ca.open_device(backend="mock") as dev:
        run = three_layers(dialects.Ours(dev))
        for _ in range(5):
            run()
        with testing.call_log(dev) as calls:
            run()
    text = f"{len(calls)}, target {MOST_C_CALLS}"
    yield note(f"C calls for {work}", text, met=len(calls) <= MOST_C_CALLS)


@group(setup=on_the_gpu)
def beside_triton(libraries):
    if not importlib.util.find_spec("triton"):
        raise Skip("needs Triton")
    from .triton_kernels import saxpy

    ours, _, pytorch = libraries.dialects
    host = np.random.default_rng(0).integers(1, 8, N).astype(np.float32)
    x, y, kernel = pytorch.put(host), pytorch.put(0 * host), ours.dev.compile(SOURCE)["saxpy"]
    contenders = {
        OURS: lambda: kernel(2.0, x, y, N, grid=4, block=256),
        "Triton": lambda: saxpy[(4,)](2.0, x, y, N, BLOCK=256),
    }
    for name, call in contenders.items():
        check_launches(name, call, functools.partial(pytorch.get, y), host)
    yield row("a launch on 2 of PyTorch's tensors", compare(contenders, peers.sync), ("Triton", 1))


def mebibytes_in_use(dev):
    """On the host and on the device. What the pool has cached counts."""
    dev.synchronize()
    stats, pages = dev.stats(), int(Path("/proc/self/statm").read_text().split()[1])
    on_device = stats.total_bytes - stats.free_bytes + stats.cached_bytes
    return np.array([pages * resource.getpagesize(), on_device]) / 2**20


@group([(400, 250)], peers.cuda_device, limit=500, long=True)
def memory(dev, most_rows, most_columns):
    """The shapes are shuffled, so that the later ones need no more room than the first."""
    rng, count, used = np.random.default_rng(0), most_rows * most_columns, []
    host = rng.standard_normal(count, np.float32)
    pool, start = dev.upload(host), time.perf_counter()

    def work(values, index):
        rows, columns = (1 + each for each in divmod(index, most_columns))
        x = values[: rows * columns].reshape(rows, columns)
        x = x - x.mean(axis=0)
        return (x @ x.T).max(axis=1)

    for tenth in np.array_split(rng.permutation(count), 10):
        for index in map(int, tenth):
            result = work(pool, index)
        np.testing.assert_allclose(result.numpy(), work(host, index), rtol=1e-3, atol=1e-3)
        used.append(mebibytes_in_use(dev))
    each, growth = (time.perf_counter() - start) / count, np.max(used, axis=0) - used[0]
    yield note(
        f"{count:,} different shapes",
        f"{duration(each)} each. After the first tenth, the host's memory in use grew by "
        f"{growth[0]:.0f} MiB and the GPU's by {growth[1]:.0f} MiB, target under {FLAT_MIB}",
        met=bool(growth.max() < FLAT_MIB),
    )
