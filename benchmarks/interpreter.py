"""The speed and working memory of the mock's PTX interpreter, beside NumPy.

Needs NVRTC and no GPU. The times are the processor's, and leave out compilation and transfers.
"""

from __future__ import annotations

import contextlib
import functools
import gc
import struct
import time
import tracemalloc
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

import cuda_accel as ca
from cuda_accel.compiler import compile_source
from cuda_accel.mock import ptx
from cuda_accel.mock.memory import AddressSpace
from cuda_accel.mock.options import MockOptions, enabled_checks

from . import harness
from .harness import OURS, group, note, row

SOURCE = """
#define KERNEL extern "C" __global__ void
#define INDEX (blockIdx.x * blockDim.x + threadIdx.x)
KERNEL add(const float* a, const float* b, float* c, int n) {
    int i = INDEX;
    if (i < n) c[i] = a[i] + b[i];
}
KERNEL saxpy(const float* x, const float* y, float* z, int n) {
    int i = INDEX;
    if (i < n) z[i] = 2.5f * x[i] + y[i];
}
KERNEL matmul(const float* a, const float* b, float* c, int n) {
    __shared__ float left[16][16], right[16][16];
    int x = threadIdx.x, y = threadIdx.y, row = blockIdx.y * 16 + y, column = blockIdx.x * 16 + x;
    float sum = 0;
    for (int t = 0; t < n; t += 16) {
        left[y][x] = a[row * n + t + x];
        right[y][x] = b[(t + y) * n + column];
        __syncthreads();
        for (int k = 0; k < 16; k++) sum += left[y][k] * right[k][x];
        __syncthreads();
    }
    c[row * n + column] = sum;
}
KERNEL block_sums(const int* x, int* sums) {
    __shared__ int s[256];
    int t = threadIdx.x;
    s[t] = x[INDEX];
    for (int half = 128; half; half /= 2) {
        __syncthreads();
        if (t < half) s[t] += s[t + half];
    }
    if (t == 0) sums[blockIdx.x] = s[0];
}
KERNEL histogram(const int* x, int* bins) { atomicAdd(bins + x[INDEX], 1); }
KERNEL scatter(const int* x, int* y) { y[x[INDEX]] += 1; }
KERNEL lookups(const int* x, int* y) {
    __shared__ int table[256];
    table[threadIdx.x] = threadIdx.x;
    __syncthreads();
    int at = x[INDEX], sum = 0;
    for (int i = 1; i <= 8; i++) sum += table[at * i % 256u];
    y[INDEX] = sum;
}
KERNEL last_block(const int* x, int* parts, unsigned* count, int* total) {
    __shared__ bool last;
    if (threadIdx.x == 0) {
        parts[blockIdx.x] = x[INDEX];
        __threadfence();
        last = atomicInc(count, gridDim.x - 1) == gridDim.x - 1;
        if (last) *total = 0;
    }
    __syncthreads();
    for (int i = threadIdx.x; last && i < gridDim.x; i += blockDim.x) atomicAdd(total, parts[i]);
}
KERNEL locked(const int* x, int* locks, int* y) {
    int bin = x[INDEX];
    for (bool done = false; !done;)
        if ((done = atomicCAS(locks + bin, 0, 1) == 0)) {
            __threadfence();
            y[bin]++;
            __threadfence();
            atomicExch(locks + bin, 0);
        }
}
KERNEL endless_count(int* x) { for (int i = INDEX; x[i] != 1; x[i] += 2) __syncthreads(); }
KERNEL endless_wait(volatile int* flag) { while (*flag == 0) {} }
"""

OPTIONS = MockOptions()
ALL_CHECKS = enabled_checks(OPTIONS)
NO_RACES = ALL_CHECKS - {"races"}
WIDE = (4096, 1, 1), (256, 1, 1)
SANITIZED = [
    ("block_sums", "tree reduction", 20),
    ("histogram", "atomic histogram", 20),
    ("last_block", "last-block reduction", 20),
    ("scatter", "random scatter", 20),
    ("locked", "histogram under 256 locks", 13),
]
PROFILED = [
    ("add", "add, 2^20", 1 << 20, 256),
    ("add", "add, 2^20, blocks of 100", 1 << 20, 100),
    ("add", "add, 2^20 blocks of one thread", 1 << 20, 1),
    ("add", "add, 100, a hundred times", 100, 128),
    ("matmul", "tiled matrix product, 128^3", 1 << 14, 256),
    ("block_sums", "tree reduction, 2^20", 1 << 20, 256),
    ("histogram", "atomic histogram, 2^20", 1 << 20, 256),
    ("scatter", "random scatter, 2^20", 1 << 20, 256),
    ("lookups", "eight random lookups in shared memory, 2^17", 1 << 17, 256),
]
ENDLESS = [
    ("endless_count", "an endless loop of stores and barriers"),
    ("endless_wait", "an endless spin wait"),
]
#: The milliseconds that rows took with the first release's checks. The target is twice that.
RELEASED = {
    "add, 2^20, race check on": 17.02,
    "saxpy, 2^20, race check on": 24.35,
    "add, 2^20 blocks of one thread": 20.44,
    "add, 65,536": 0.65,
    "add, 100": 0.2,
    "tiled matrix product, 128^3": 34.2,
    "tree reduction, 2^20": 149.01,
    "atomic histogram, 2^20": 96.8,
}
#: The most working memory, for each element that a launch scatters into and for everything else.
SHADOW_BYTES, OTHER_BYTES = 16, 48 << 20
Array = NDArray[Any]
compare = functools.partial(harness.compare, clock=time.thread_time)
rng = np.random.default_rng(0)


class Kernel:
    """A launch with its buffers in place. `output` is the last of them."""

    def __init__(
        self,
        program: ptx.Program,
        name: str,
        arguments: list[Array | int],
        grid: tuple[int, int, int],
        block: tuple[int, int, int],
        checks: frozenset[str] = ALL_CHECKS,
    ) -> None:
        space, params = AddressSpace(track_writes=True), b""
        for argument in arguments:
            if isinstance(argument, int):
                params += struct.pack("i", argument)
                continue
            region = space.allocate(argument.nbytes)
            self.output = region.data.view(argument.dtype).reshape(argument.shape)
            self.output[...], region.written = argument, None
            params += struct.pack("Q", region.base)
        self._instance, self._name = ptx.Instance(program, space), name
        self._launch = ptx.Launch(grid, block, 0, params)
        self._settings = ptx.Settings(checks, OPTIONS.step_budget, lambda: False, print, 132)

    def __call__(self) -> None:
        self._instance.launch(self._name, self._launch, self._settings)

    def checked(self, expected: Array) -> Kernel:
        self()
        np.testing.assert_allclose(self.output, expected, rtol=1e-5)
        return self


def peak_bytes(work: Callable[[], object]) -> int:
    tracemalloc.start()
    work()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def time_to_fault(kernel: Kernel) -> float:
    start = time.thread_time()
    with contextlib.suppress(ptx.Fault):
        kernel()
        raise AssertionError("the endless kernel ended")
    return time.thread_time() - start


def compiled() -> str:
    return compile_source(SOURCE, arch="sm_90", output="ptx", options=("-lineinfo",)).ptx


def parsed() -> contextlib.AbstractContextManager[ptx.Program]:
    return contextlib.nullcontext(ptx.parse(compiled()))


def timed(work, contenders, *targets):
    limit = RELEASED.get(work)
    return row(work, compare(contenders), *targets, within=limit and 2 * limit / 1000)


def over_vectors(program, name, n, block, checks=ALL_CHECKS):
    """The kernel, and the same in NumPy."""
    a, b, c = rng.random((3, n), np.float32)
    numpy = {"add": lambda: a + b, "saxpy": lambda: 2.5 * a + b}[name]
    kernel = Kernel(program, name, [a, b, c, n], (-(-n // block), 1, 1), (block, 1, 1), checks)
    return {OURS: kernel.checked(numpy()), "NumPy": numpy}


@group(setup=parsed, long=True)
def elementwise(program):
    for name in ("add", "saxpy"):
        for races, checks, limit in (("off", NO_RACES, 100), ("on", ALL_CHECKS, 300)):
            contenders = over_vectors(program, name, 1 << 20, 256, checks)
            yield timed(f"{name}, 2^20, race check {races}", contenders, ("NumPy", limit))
    contenders = over_vectors(program, "add", 1 << 20, 1)
    yield timed("add, 2^20 blocks of one thread", contenders, ("NumPy", 300))
    for n in (1 << 16, 100):
        yield timed(f"add, {n:,}", over_vectors(program, "add", n, 128), ("NumPy", None))


@group(setup=parsed, long=True)
def scaling(program):
    small, large = (over_vectors(program, "add", n << 20, 256)[OURS] for n in (1, 10))
    yield row("add, 10 x 2^20", compare({OURS: large, "a tenth": small}), ("a tenth", 12))
    few, many = peak_bytes(small) / 2**20, peak_bytes(large) / 2**20
    yield note("Working memory of add", f"{few:.1f} MiB at 2^20, {many:.1f} MiB at 10 x 2^20")
    assert many <= 1.5 * few, "working memory grows with the grid"


@group(setup=parsed, long=True)
def cooperating(program):
    a, b, c = rng.random((3, 128, 128), np.float32)
    kernel = Kernel(program, "matmul", [a, b, c, 128], (8, 8, 1), (16, 16, 1)).checked(a @ b)
    yield timed("tiled matrix product, 128^3", {OURS: kernel})
    x = rng.integers(0, 256, 1 << 20, np.int32)
    for work, name, expected in (
        ("tree reduction", "block_sums", x.reshape(-1, 256).sum(axis=1)),
        ("atomic histogram", "histogram", np.bincount(x)),
    ):
        kernel = Kernel(program, name, [x, np.zeros(len(expected), np.int32)], *WIDE)
        yield timed(f"{work}, 2^20", {OURS: kernel.checked(expected)})


@group(setup=lambda: ca.open_device(backend="mock"), long=True)
def tensor_cores(dev):
    module, n = dev.compile(Path(__file__).with_name("half_products.cu")), 256
    host = rng.standard_normal((2, n, n)).astype(np.float16)
    a, b = map(dev.upload, host)
    boxes = [dev.tensor_map(each, (64, 64), swizzle=128) for each in (a, b)]
    for work, name, factors in (
        ("mma.sync", "by_mma", (a, b)),
        ("wgmma with TMA", "by_wgmma", boxes),
    ):
        c = dev.empty((n, n), np.float32)
        launch = functools.partial(module[name], *factors, c, n, grid=(n // 64,) * 2, block=128)
        launch()
        np.testing.assert_allclose(c.numpy(), host[0].astype(float) @ host[1].T, atol=1e-3)
        # A device runs its kernels on another thread.
        times = compare({OURS: launch}, dev.synchronize, clock=time.process_time)
        yield row(f"half-precision product by {work}, 256^3", times, within=5)


@group(PROFILED, setup=lambda: ca.open_device(backend="mock"), long=True)
def profiling(dev, name, work, n, block):
    """Each call is a whole `with dev.profile()` block, and reads its totals."""
    kernel, grid = dev.compile(SOURCE)[name], -(-n // block)
    x = dev.upload(rng.integers(0, 256, n, np.int32) if name != "scatter" else permutation(n))
    arguments = [x, dev.zeros(n, np.int32)]
    if name in ("add", "matmul"):
        arguments = [*(dev.upload(rng.random(n, np.float32)) for _ in range(3)), n]
    if name == "matmul":
        arguments[-1], grid, block = 128, (8, 8), (16, 16)

    def plain():
        for _ in range(100 if n <= 1000 else 1):
            kernel(*arguments, grid=grid, block=block)
        dev.synchronize()

    def profiled():
        with dev.profile() as p:
            plain()
        assert p.totals.sectors

    times = compare({OURS: profiled, "no profile": plain}, clock=time.process_time)
    yield row(f"{work}, profiled", times, ("no profile", 2))


@group(setup=lambda: ca.open_device(backend="mock"), long=True)
def profile_memory(dev):
    kernel, x = dev.compile(SOURCE)["add"], dev.ones(100, np.float32)

    def held_after(launches):
        for _ in range(launches):
            kernel(x, x, x, 100, grid=1, block=128)
        dev.synchronize()
        gc.collect()
        return tracemalloc.get_traced_memory()[0] >> 10

    with dev.profile():
        tracemalloc.start()
        few, many = held_after(1000), held_after(4000)
        tracemalloc.stop()
    text = f"{few} KiB after 1,000 launches, {many} KiB after 5,000"
    yield note("Memory held in a profile's block", text, met=many <= 1.5 * few)


def permutation(n):
    return rng.permutation(n).astype(np.int32)


def checked_launch(program, name, n):
    """One that keeps the sanitizer busy, with `n` threads."""
    x = permutation(n) if name == "scatter" else rng.integers(0, 256, n, "i4")
    workspace, expected = {
        "block_sums": ([], x.reshape(-1, 256).sum(axis=1)),
        "histogram": ([], np.bincount(x)),
        "scatter": ([], np.ones(n)),
        "last_block": ([n // 256, 1], x[::256].sum(keepdims=True)),
        "locked": ([256], np.bincount(x)),
    }[name]
    arrays = [x, *(np.zeros(size, np.int32) for size in (*workspace, len(expected)))]
    return Kernel(program, name, arrays, (n // 256, 1, 1), (256, 1, 1)).checked(expected)


@group(SANITIZED, setup=parsed, limit=300, long=True)
def sanitizer(program, name, work, power):
    small, large = (checked_launch(program, name, n << power) for n in (1, 10))
    times = compare({OURS: large, "a tenth": small}, span=0, least=5)
    yield row(f"{work}, 10 x 2^{power}", times, ("a tenth", 12))
    peak, most = peak_bytes(large), OTHER_BYTES + SHADOW_BYTES * (10 << power) * (name == "scatter")
    text = f"{peak / 2**20:.0f} MiB, of at most {most / 2**20:.0f}"
    yield note(f"Working memory of {work}, 10 x 2^{power}", text, met=peak <= most)


@group(long=True)
def parsing(_):
    text = compiled()
    yield row("parsing the PTX of these kernels", compare({OURS: lambda: ptx.parse(text)}))


@group(ENDLESS, setup=parsed, limit=120, long=True)
def endless(program, name, work):
    kernel = Kernel(program, name, [np.zeros(1 << 20, np.int32)], *WIDE)
    yield row(f"{work}, 2^20 threads, until the step budget", {OURS: time_to_fault(kernel)})
