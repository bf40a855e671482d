"""Linear layers beside PyTorch and CuPy, and memory over many shapes. Needs a GPU.

python benchmarks/blaslt.py
"""

import os
import time
from pathlib import Path

import cupy
import ml_dtypes
import numpy as np
import torch
from harness import OURS, compare, device_sync, duration, header, report
from torch.nn import functional

import cuda_accel as ca

TORCH, FUSED, CUPY = "PyTorch", "PyTorch's private fused call", "CuPy"
# Rows, input and output features; dtype; activation; calls in a round; targets.
ROWS = [
    ((64, 64, 64), "float32", None, 200, [(TORCH, 1.25), (CUPY, 1.0)]),
    ((64, 64, 64), "bfloat16", None, 200, [(TORCH, 1.25)]),
    ((64, 64, 64), "bfloat16", "gelu", 200, [(TORCH, 1.25)]),
    ((4096, 4096, 4096), "float32", None, 2, [((TORCH, CUPY), 1.03)]),
    ((8192, 1024, 4096), "bfloat16", None, 50, [(TORCH, 1.03)]),
    ((8192, 1024, 4096), "bfloat16", "gelu", 50, [(TORCH, 1 / 1.2), (FUSED, None)]),
]
ROUNDS = 15
SHAPES = 10_000
random = np.random.default_rng(0)


def operands(sizes, dtype):
    m, k, n = sizes
    x, weight, bias = (random.standard_normal(s, np.float32) for s in ((m, k), (n, k), n))
    return [array.astype(dtype) for array in (x, weight / np.float32(k**0.5), bias)]


def to_torch(array):
    return torch.from_numpy(array.astype(np.float32)).cuda().to(getattr(torch, array.dtype.name))


def last_rows(result):
    if isinstance(result, torch.Tensor):
        return result[-8:].double().cpu().numpy()
    return (result[-8:].numpy() if isinstance(result, ca.GpuBuffer) else result[-8:].get()).astype(
        float
    )


def measure(work, contenders, sync, expected, precision, calls, targets):
    for name, call in contenders.items():
        tolerance = np.abs(expected).max() * precision
        np.testing.assert_allclose(last_rows(call()), expected, 0, tolerance, err_msg=name)
    report(work, compare(contenders, sync, calls, ROUNDS), *targets)


def linear(dev, sync, sizes, dtype, activation, calls, targets):
    x, weight, bias = hosts = operands(sizes, dtype)
    ours, (tx, tw, tb) = [dev.upload(array) for array in hosts], map(to_torch, hosts)
    contenders = {
        OURS: lambda: dev.blaslt.linear(*ours, activation),
        TORCH: lambda: functional.linear(tx, tw, tb),
    }
    expected = x[-8:].astype(float) @ weight.astype(float).T + bias.astype(float)
    if activation:
        # The same GELU as ours.
        contenders[TORCH] = lambda: functional.gelu(
            functional.linear(tx, tw, tb), approximate="tanh"
        )
        contenders[FUSED] = lambda: torch._addmm_activation(tb, tx, tw.T, use_gelu=True)
        expected = functional.gelu(torch.from_numpy(expected), approximate="tanh").numpy()
    elif dtype == "float32":
        cx, cw, cb = map(cupy.asarray, (x, weight.T, bias))
        contenders[CUPY] = lambda: cx @ cw + cb
    # Tight enough that a contender which used TF32 would fail.
    precision = max(float(ml_dtypes.finfo(dtype).eps), 2e-5)
    work = f"`linear` {'x'.join(map(str, sizes))}, {dtype}" + " with GELU" * bool(activation)
    measure(work, contenders, sync, expected, precision, calls, targets)


def scaled_fp8(dev, sync, sizes=(8192, 4096, 4096)):
    x, weight, _ = operands(sizes, "float8_e4m3fn")
    a, b, scale = dev.upload(x), dev.upload(weight), dev.upload(np.float32(0.5))
    ta, tb, factor = to_torch(x), to_torch(weight).T, torch.tensor(0.5, device="cuda")
    contenders = {
        OURS: lambda: dev.blaslt.linear(a, b, scales={"a": scale, "b": scale}),
        TORCH: lambda: torch._scaled_mm(ta, tb, factor, factor, out_dtype=torch.bfloat16),
    }
    expected = x[-8:].astype(float) @ weight.astype(float).T / 4
    work = f"`linear` {'x'.join(map(str, sizes))}, scaled fp8"
    measure(work, contenders, sync, expected, 2**-7, 20, [(TORCH, 1.03)])


def many_shapes(dev):
    """Some of these sums are long enough to be split, which takes a workspace."""

    def memory():
        dev.synchronize()
        pages = int(Path("/proc/self/statm").read_text().split()[1])
        return np.array([torch.cuda.mem_get_info()[0] * -1, pages * os.sysconf("SC_PAGE_SIZE")])

    x, out = dev.full((128, 8192), 1, "float16"), dev.empty((128, 128), "float16")
    start = time.perf_counter()
    for index in range(SHAPES):
        if index == SHAPES // 10:
            before = memory()
        m, k = 1 + index % 100, 64 * (1 + index // 100)
        dev.blaslt.linear(x[:m, :k], x[:, :k], out=out[:m])
    each = (time.perf_counter() - start) / SHAPES
    assert out[m - 1, -1].item() == k
    device, host = (memory() - before) / 2**20
    print(
        f"\n{SHAPES:,} different shapes: {duration(each)} each. After the first tenth, the GPU's "
        f"memory in use grew by {device:.0f} MiB and the host's by {host:.0f} MiB."
    )


def main():
    with ca.open_device(backend="cuda") as dev:
        sync = device_sync(dev)
        header(dev)
        for row in ROWS:
            linear(dev, sync, *row)
        scaled_fp8(dev, sync)
        many_shapes(dev)


if __name__ == "__main__":
    main()
