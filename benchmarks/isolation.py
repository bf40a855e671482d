"""What `isolate=True` costs, and how fast it recovers. Needs a GPU, NVRTC, cuBLAS and CuPy.

python benchmarks/isolation.py
"""

import statistics
import time

import cupy
import numpy as np
from harness import OURS, compare, duration, header, report

import cuda_accel as ca

SOURCE = """
extern "C" __global__ void saxpy(float a, const float* x, float* y, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) y[i] += a * x[i];
}
"""
GIB = 1 << 30
PLAIN = "in process"
FAULTS = 4
# Long enough for a standby to start and make its actors.
WARM_UP_SECONDS = 3.0

rng = np.random.default_rng(0)


def report_limit(work, seconds, limit, peers=""):
    verdict = f"target {duration(limit)}{'' if seconds < limit else ': **missed**'}"
    print(f"| {work} | {duration(seconds)} | {peers} | {verdict} |", flush=True)


def small_calls_of(dev):
    a = rng.standard_normal((64, 64), np.float32)
    x, y, saxpy = dev.upload(a), dev.zeros(a.shape, np.float32), dev.compile(SOURCE)["saxpy"]
    saxpy(2.0, x, y, a.size, grid=16, block=256)
    np.testing.assert_allclose(y.numpy(), 2 * a)
    np.testing.assert_allclose((x @ x).numpy(), a @ a, atol=1e-3)
    one = x[0, 0]
    return {
        "kernel launch": lambda: saxpy(2.0, x, y, a.size, grid=16, block=256),
        "`empty`": lambda: dev.empty(1024, np.float32),
        "`zeros`": lambda: dev.zeros(1024, np.float32),
        "`matmul` 64³ with `out`": lambda: dev.blas.matmul(x, x, out=y),
        "`a @ b` 64³": lambda: x @ x,
        "`upload` 256 B": lambda: dev.upload(a[0]),
        "`item`": one.item,
    }


def small_calls(isolated, plain, sync):
    ours, theirs = small_calls_of(isolated), small_calls_of(plain)
    for work in ours:
        times = compare({OURS: ours[work], PLAIN: theirs[work]}, sync, calls=300, rounds=9)
        report_limit(work, times[OURS], 100e-6, f"{PLAIN} {duration(times[PLAIN])}")


def gemm(isolated, plain, sync):
    a = rng.standard_normal((4096, 4096), np.float32)

    def contender(dev):
        x, out = dev.upload(a), dev.empty(a.shape, np.float32)
        np.testing.assert_allclose(dev.blas.matmul(x, x, out=out)[:4].numpy(), a[:4] @ a, atol=0.02)
        return lambda: dev.blas.matmul(x, x, out=out)

    times = compare({OURS: contender(isolated), PLAIN: contender(plain)}, sync, calls=40, rounds=7)
    report("sgemm 4096³", times, (PLAIN, 1.03))


def transfers(isolated, plain, sync):
    a = np.arange(GIB // 4, dtype=np.uint32)
    ours, theirs, peer = isolated.upload(a), plain.upload(a), cupy.asarray(a)
    assert np.array_equal(ours.numpy(), a)
    up = {
        OURS: lambda: ours.copy_from(a),
        PLAIN: lambda: theirs.copy_from(a),
        "CuPy": lambda: peer.set(a),
    }
    down = {OURS: ours.numpy, PLAIN: theirs.numpy, "CuPy": peer.get}
    for work, contenders in (("upload 1 GiB", up), ("download 1 GiB", down)):
        report(work, compare(contenders, sync, calls=1, rounds=3), ("CuPy", 1.0), nbytes=GIB)


def recovery(dev):
    """From catching `KernelFault` to having a correct result on the host, with 1 GiB kept."""
    n = 16384
    weights = dev.keep(dev.full((n, n), 0.5, np.float32))
    saxpy, ones = dev.compile(SOURCE)["saxpy"], np.ones((8, n), np.float32)

    def by_kernel():
        y = dev.upload(ones[0])
        saxpy(2.0, weights[-1], y, n, grid=n // 256, block=256)
        assert (y.numpy() == 2).all()

    def by_matmul():
        assert ((dev.upload(ones) @ weights).numpy() == n / 2).all()

    works = {"a kernel's": by_kernel, "a matmul's": by_matmul}
    for name, work in works.items():
        times = []
        for _ in range(FAULTS // len(works)):
            work()
            time.sleep(WARM_UP_SECONDS)
            saxpy(1.0, None, None, 1, grid=1, block=1)
            try:
                dev.synchronize()
            except ca.KernelFault:
                start = time.perf_counter()
                work()
                times.append(time.perf_counter() - start)
        report_limit(f"from a fault to {name} result, 1 GiB kept", statistics.median(times), 0.1)


def main():
    with ca.open_device(backend="cuda", isolate=True) as isolated:
        header(isolated)
        with ca.open_device(backend="cuda") as plain:

            def sync():
                isolated.synchronize()
                plain.synchronize()
                cupy.cuda.Stream.null.synchronize()

            for section in (small_calls, gemm, transfers):
                section(isolated, plain, sync)
        recovery(isolated)


if __name__ == "__main__":
    main()
