"""The calls that `dev.bench` and Nsight Compute both time. As a program, it is what ncu runs."""

import functools

import numpy as np

import cuda_accel as ca

SOURCE = """
extern "C" __global__ void marker() {}

extern "C" __global__ void chain(float* out, int steps) {
    float x = threadIdx.x;
    for (int i = 0; i < steps; i++) x = x * 0.999f + 1;
    if (x < 0) *out = x;
}

extern "C" __global__ void add(const float* a, const float* b, float* c, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) c[i] = a[i] + b[i];
}
"""
REPEATS = 3


def calls(dev):
    module, rng = dev.compile(SOURCE), np.random.default_rng(0)
    a = dev.upload(rng.standard_normal(1 << 26, np.float32))
    b, c = a.copy(), a.copy()
    found = {}
    for steps in 10, 1000, 10_000, 100_000, 4_500_000:
        launch = functools.partial(module["chain"], c, steps, grid=128, block=128)
        found[f"{steps:,} dependent products"] = launch
    for power in 10, 18, 20, 21, 23, 26:
        n = 1 << power
        launch = functools.partial(module["add"], a, b, c, n, grid=n // 256, block=256)
        found[f"add, 2^{power} elements"] = launch
    small, large = a[: 1 << 20].reshape(1024, -1), a[: 1 << 22].reshape(2048, -1)
    found["`x @ x`, 1024³"] = lambda: small @ small
    found["`x.T.copy()`, 2048²"] = large.T.copy
    found["`x.sum(1)`, 2048²"] = lambda: large.sum(1)
    found["`rfft`, 1024 of 1024"] = lambda: dev.fft.rfft(small)
    return found, functools.partial(module["marker"], grid=1, block=1)


if __name__ == "__main__":
    with ca.open_device(backend="cuda") as device:
        timed, mark = calls(device)
        for call in timed.values():
            for _ in range(1 + REPEATS):
                mark()
                device.synchronize()
                call()
                device.synchronize()
