"""Random numbers beside CuPy and PyTorch, each call making a new array. Needs a GPU.

python benchmarks/rng.py
"""

import cupy
import numpy as np
import torch
from harness import OURS, compare, device_sync, header, report

import cuda_accel as ca

SMALL, LARGE = 1000, 1 << 26
#: Each distribution's mean and standard deviation.
MOMENTS = {"uniform": (0.5, 12**-0.5), "normal": (0, 1), "gamma": (2.5, 2.5**0.5)}


def contenders(dev, law, count, dtype):
    """CuPy has two interfaces, of which the older calls cuRAND's host functions."""
    old, new = cupy.random.RandomState(0), cupy.random.default_rng(0)
    rng, where = dev.rng, {"dtype": getattr(torch, dtype.__name__), "device": "cuda"}
    if law == "uniform":
        return {
            OURS: lambda: rng.random(count, dtype),
            "CuPy": lambda: old.random_sample(count, dtype),
            "CuPy's Generator": lambda: new.random(count, dtype),
            "PyTorch": lambda: torch.rand(count, **where),
        }
    if law == "normal":
        return {
            OURS: lambda: rng.standard_normal(count, dtype),
            "CuPy": lambda: old.standard_normal(count, dtype),
            "CuPy's Generator": lambda: new.standard_normal(count, dtype),
            "PyTorch": lambda: torch.randn(count, **where),
        }
    shapes = torch.tensor(2.5, **where).expand(count)
    return {
        OURS: lambda: rng.standard_gamma(2.5, count, dtype),
        "CuPy's Generator": lambda: new.standard_gamma(2.5, count, dtype),
        "PyTorch": lambda: torch._standard_gamma(shapes),
    }


def row(dev, sync, law, count, dtype, note=""):
    calls = contenders(dev, law, count, dtype)
    mean, deviation = MOMENTS[law]
    for name, call in calls.items():
        tail = call()[-100_000:]
        values = np.array(tail.numpy() if name == OURS else tail.tolist())
        error = 5 * deviation / len(values) ** 0.5
        assert abs(values.mean() - mean) < error and abs(values.std() - deviation) < error, name
    work = f"{law}, {count:,} {dtype.__name__}{note}"
    if count == SMALL:
        cupys = tuple(name for name in calls if name.startswith("CuPy"))
        report(work, compare(calls, sync, 200, 15), (cupys, 1.0), ("PyTorch", 1.25))
    else:
        peers = tuple(name for name in calls if name != OURS)
        report(work, compare(calls, sync, 4, 7), (peers, None if note else 1.03))


def many_shapes(dev):
    dev.rng.seed(0, kind="xorwow")
    dev.trim()
    before = dev.stats().free_bytes
    for count in range(1, 10_001):
        dev.rng.standard_normal(count)
    dev.trim()
    print(f"\n10,000 shapes leave {(before - dev.stats().free_bytes) / 2**20:.0f} MiB in use")


def main():
    with ca.open_device(backend="cuda") as dev:
        sync = device_sync(dev)
        header(dev)
        for law in ("uniform", "normal"):
            row(dev, sync, law, SMALL, np.float32)
            row(dev, sync, law, LARGE, np.float32)
            row(dev, sync, law, LARGE, np.float64)
        row(dev, sync, "gamma", LARGE // 4, np.float32)
        dev.rng.seed(0, offset=1)
        row(dev, sync, "uniform", LARGE, np.float32, ", at an odd offset")
        dev.rng.seed(0, kind="xorwow")
        row(dev, sync, "uniform", LARGE, np.float32, ", XORWOW")
        many_shapes(dev)


if __name__ == "__main__":
    main()
