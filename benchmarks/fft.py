"""Fourier transforms beside CuPy and PyTorch, and the plan cache under strain. Needs a GPU.

python benchmarks/fft.py [--shapes 10000]
"""

import argparse
import time

import cupy
import numpy as np
import torch
from harness import OURS, compare, device_sync, header, report

import cuda_accel as ca

SMALL = ("CuPy", 1.0), ("PyTorch", 1.25)
LARGE = ((("CuPy", "PyTorch"), 1.03),)
# Function, the input's shape and dtype, calls in a round, and targets.
ROWS = [
    ("fft", (1024,), "complex64", 200, SMALL),
    ("ifft", (1024,), "complex64", 200, SMALL),
    ("rfft", (1024,), "float32", 200, SMALL),
    ("irfft", (513,), "complex64", 200, SMALL),
    ("fft", (4096, 4096), "complex64", 20, LARGE),
    ("ifft", (4096, 4096), "complex64", 20, LARGE),
    ("fft2", (4096, 4096), "complex64", 20, LARGE),
    ("rfft2", (4096, 4096), "float32", 20, LARGE),
    # PyTorch's result is in Fortran order.
    ("rfft2", (4096, 4096), "float32", 20, LARGE, "F"),
    ("rfft2", (4000, 4000), "float32", 20, LARGE),
    ("irfft2", (4096, 2049), "complex64", 20, LARGE),
    ("fftn", (256, 256, 256), "complex128", 10, LARGE),
]


def sample(name, shape, dtype):
    """Noise, or for an inverse real transform a spectrum, on which all the contenders agree."""
    if name.startswith("ir"):
        real = torch.randn((*shape[:-1], 2 * shape[-1] - 2), device="cuda")
        return torch.fft.rfftn(real).contiguous()
    return torch.randn(shape, dtype=getattr(torch, dtype), device="cuda")


def transform(dev, sync, name, shape, dtype, calls, targets, order=None):
    """With `order`, ours writes a new buffer in that order, and not in its usual one."""
    ta = sample(name, shape, dtype)
    a, xa = dev.upload(ta.cpu().numpy()), cupy.from_dlpack(ta.clone())
    ours, peer, other = (getattr(module, name) for module in (dev.fft, cupy.fft, torch.fft))
    contenders = {OURS: lambda: ours(a), "CuPy": lambda: peer(xa), "PyTorch": lambda: other(ta)}
    work = f"`{name}` {' x '.join(map(str, shape))}, {dtype}"
    if order:
        result = ours(a)
        layout = result.shape, result.dtype, order
        contenders[OURS] = lambda: ours(a, out=dev.empty(*layout))
        work += f", into {order} order"
    expected = torch.view_as_real(other(ta) + 0j)
    tolerance = 64 * np.finfo(dtype).eps * expected.abs().max().item()
    for found in (torch.from_numpy(contenders[OURS]().numpy()).cuda(), torch.from_dlpack(peer(xa))):
        assert (torch.view_as_real(found + 0j) - expected).abs().max().item() < tolerance, name
    report(work, compare(contenders, sync, calls, rounds=15), *targets)


def many_shapes(dev, count):
    """Device memory must stop growing once the cache is full."""
    lengths = [12, 16, 60, 64, 100, 127, 128, 256, 1000, 4099]
    ones = dev.full(max(lengths) * (count // len(lengths) + 1), 1, "complex64")
    out, used, start = dev.empty(ones.shape, ones.dtype), [], time.perf_counter()
    for index in range(count):
        shape = index // len(lengths) + 1, lengths[index % len(lengths)]
        size = shape[0] * shape[1]
        result = dev.fft.fft(ones[:size].reshape(shape), out=out[:size].reshape(shape))
        if (index + 1) % (count // 5) == 0:
            assert abs(result[-1, 0].item() / shape[1] - 1) < 1e-5
            load = dev.stats()
            used.append((load.total_bytes - load.free_bytes) >> 20)
    seconds, info = time.perf_counter() - start, dev.fft.cache_info()
    assert info.plans <= info.max_plans
    assert info.nbytes <= info.max_bytes
    print(f"\n{count:,} shapes in {seconds:.1f} s. MiB in use after each fifth: {used}\n{info}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--shapes", type=int, default=10_000, help="how many plans to make")
    shapes = parser.parse_args().shapes
    with ca.open_device(backend="cuda") as dev:
        sync = device_sync(dev)
        torch.manual_seed(0)
        header(dev)
        for row in ROWS:
            transform(dev, sync, *row)
        if shapes:
            many_shapes(dev, shapes)


if __name__ == "__main__":
    main()
