"""The speed and working memory of the mock's PTX interpreter, beside NumPy.

    python benchmarks/interpreter.py

Needs NVRTC and no GPU. Each time is the best of several launches, without compilation or
transfers, and each kernel's result is checked first. Exits with 1 if a target is missed.
"""

from __future__ import annotations

import contextlib
import platform
import struct
import time
import tracemalloc
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cuda_accel.compiler import compile_source
from cuda_accel.mock import ptx
from cuda_accel.mock.memory import AddressSpace
from cuda_accel.mock.options import MockOptions, enabled_checks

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
KERNEL endless_count(int* x) { for (int i = INDEX; x[i] != 1; x[i] += 2) __syncthreads(); }
KERNEL endless_wait(volatile int* flag) { while (*flag == 0) {} }
"""

OPTIONS = MockOptions()
ALL_CHECKS = enabled_checks(OPTIONS)
NO_RACES = ALL_CHECKS - {"races"}
Array = NDArray[Any]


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
        space, params = AddressSpace(), b""
        for argument in arguments:
            if isinstance(argument, int):
                params += struct.pack("i", argument)
                continue
            region = space.allocate(argument.nbytes)
            self.output = region.data.view(argument.dtype).reshape(argument.shape)
            self.output[...] = argument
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


def best(work: Callable[[], object], repeats: int = 7) -> float:
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


def peak_bytes(work: Callable[[], object]) -> int:
    tracemalloc.start()
    work()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def time_to_fault(kernel: Kernel) -> float:
    start = time.perf_counter()
    with contextlib.suppress(ptx.Fault):
        kernel()
        raise AssertionError("the endless kernel ended")
    return time.perf_counter() - start


def main() -> int:
    text = compile_source(SOURCE, arch="sm_90", output="ptx", options=("-lineinfo",)).ptx
    program, rng, misses = ptx.parse(text), np.random.default_rng(0), []

    def row(label: str, seconds: float, numpy: float = 0, limit: float = 0) -> None:
        beside = f"{numpy * 1e3:.2f} ms | {seconds / numpy:.0f}x" if numpy else " | "
        target = f"{limit / numpy:.0f}x" if limit and numpy else f"{limit:.2g} s" if limit else ""
        print(f"| {label} | {seconds * 1e3:.2f} ms | {beside} | {target} |", flush=True)
        if limit and seconds > limit:
            misses.append(label)

    def elementwise(name: str, n: int, block: int, checks: frozenset[str]) -> tuple[Kernel, float]:
        a, b, c = rng.random((3, n), np.float32)
        numpy = {"add": lambda: a + b, "saxpy": lambda: 2.5 * a + b}[name]
        shape = (-(-n // block), 1, 1), (block, 1, 1)
        kernel = Kernel(program, name, [a, b, c, n], *shape, checks)
        return kernel.checked(numpy()), best(numpy, 25)

    print(f"Python {platform.python_version()}, NumPy {np.__version__}, {platform.machine()}\n")
    print("| Kernel | Interpreter | NumPy | Ratio | Target |\n|---|---|---|---|---|")
    for name in ("add", "saxpy"):
        for races, checks, factor in (("off", NO_RACES, 100), ("on", ALL_CHECKS, 300)):
            kernel, numpy = elementwise(name, 1 << 20, 256, checks)
            row(f"{name}, 2^20, race check {races}", best(kernel), numpy, factor * numpy)
    kernel, numpy = elementwise("add", 1 << 20, 1, ALL_CHECKS)
    row("add, 2^20 blocks of one thread", best(kernel), numpy, 300 * numpy)
    small, large = (elementwise("add", n << 20, 256, ALL_CHECKS)[0] for n in (1, 10))
    row("add, 10 x 2^20 (target: 12 times 2^20)", best(large), limit=12 * best(small))
    for n in (1 << 16, 100):
        row(f"add, {n}", best(elementwise("add", n, 128, ALL_CHECKS)[0], 100))

    a, b, c = rng.random((3, 128, 128), np.float32)
    kernel = Kernel(program, "matmul", [a, b, c, 128], (8, 8, 1), (16, 16, 1))
    row("tiled matrix product, 128^3", best(kernel.checked(a @ b)), limit=2)
    x, shape = rng.integers(0, 256, 1 << 20, np.int32), ((4096, 1, 1), (256, 1, 1))
    kernel = Kernel(program, "block_sums", [x, np.zeros(4096, np.int32)], *shape)
    row("tree reduction, 2^20", best(kernel.checked(x.reshape(-1, 256).sum(axis=1)), 3))
    kernel = Kernel(program, "histogram", [x, np.zeros(256, np.int32)], *shape)
    row("atomic histogram, 2^20", best(kernel.checked(np.bincount(x)), 3))
    row(f"parsing {len(text.splitlines())} lines", best(lambda: ptx.parse(text)))
    for name in ("endless_count", "endless_wait"):
        kernel = Kernel(program, name, [np.zeros(1 << 20, np.int32)], *shape)
        row(f"{name}, 2^20 threads, until the step budget", time_to_fault(kernel))

    peaks = peak_bytes(small) / 2**20, peak_bytes(large) / 2**20
    print(f"\nWorking memory of add: {peaks[0]:.1f} MiB at 2^20, {peaks[1]:.1f} MiB at 10 x 2^20")
    if peaks[1] > 1.5 * peaks[0]:
        misses.append("working memory")
    print(f"Missed: {', '.join(misses)}" if misses else "Every target is met.")
    return int(bool(misses))


if __name__ == "__main__":
    raise SystemExit(main())
