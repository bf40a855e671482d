"""Dense solvers beside CuPy and PyTorch. Needs a GPU.

python benchmarks/solver.py [speed] [shapes]

`solve`, `inv` and `cholesky` are timed with every status check off, and then with them on. The
peers' `eigh`, `svd` and `lstsq` cannot all turn theirs off, so those run with them on.
"""

import contextlib
import sys

import cupy
import cupyx
import numpy as np
import torch
from harness import OURS, compare, device_sync, header, report

import cuda_accel as ca

# The function, the matrix's shape, whether statuses are checked, calls in a round, and rounds.
SMALL = [
    ("solve", (32, 32), False, 30, 9),
    ("solve", (32, 32), True, 30, 9),
    ("inv", (32, 32), False, 30, 9),
    ("cholesky", (32, 32), False, 30, 9),
    ("cholesky", (32, 32), True, 30, 9),
    ("qr", (48, 32), False, 20, 9),
    ("eigh", (32, 32), True, 10, 9),
    ("svd", (32, 24), True, 10, 9),
    ("lstsq", (64, 16), True, 10, 9),
]
LARGE = [
    ("solve", (4096, 4096), True, 1, 5),
    ("cholesky", (4096, 4096), True, 2, 7),
    ("svd", (1024, 1024), True, 1, 3),
    ("solve", (10000, 16, 16), True, 4, 9),
    ("cholesky", (10000, 16, 16), True, 4, 9),
    ("eigh", (1000, 16, 16), True, 2, 5),
    ("svd", (1000, 16, 16), True, 2, 5),
    ("qr", (100, 16, 8), False, 1, 3),
    ("qr", (4096, 2048), False, 1, 3),
    ("eigh", (2048, 2048), True, 1, 3),
]
random = np.random.default_rng(0)


def adjoint(a):
    return a.swapaxes(-1, -2)


def problem(name, shape):
    """The arguments, and a function that gives what must equal the last of them."""
    a = random.standard_normal(shape, np.float32)
    n = shape[-1]
    if name in ("solve", "inv", "cholesky", "eigh"):
        a = (a + adjoint(a)) / np.float32(4 * n**0.5) + 2 * np.eye(n, dtype=np.float32)
    b = a @ random.standard_normal((*shape[:-2], n, 1), np.float32)
    # The large products are checked on their first rows.
    top = np.s_[..., :16, :]
    return {
        "solve": ((a, b), lambda x: a[top] @ x),
        "lstsq": ((a, b), lambda x, *_: a[top] @ x),
        "inv": ((a,), lambda x: a[top] @ x @ a),
        "cholesky": ((a,), lambda lower: lower[top] @ adjoint(lower)),
        "qr": ((a,), lambda q, r: q[top] @ r),
        "eigh": ((a,), lambda w, v: v[top] * w[..., None, :] @ adjoint(v)),
        "svd": ((a,), lambda u, s, vh: u[top] * s[..., None, :] @ vh),
    }[name]


def contenders(dev, name, arrays, check):
    """Each one's call, and the function that brings one of its results to the host."""
    options = {"full_matrices": False} if name == "svd" else {}
    ours, theirs = [dev.upload(x) for x in arrays], [cupy.asarray(x) for x in arrays]
    function, peer = getattr(dev.solver, name), getattr(cupy.linalg, name)
    found = {
        OURS: (lambda: function(*ours, check=check, **options), ca.GpuBuffer.numpy),
        "CuPy": (lambda: peer(*theirs, **options), cupy.asnumpy),
    }
    # PyTorch's lstsq assumes full rank on a GPU, so it does other work.
    if name != "lstsq":
        tensors = [torch.from_numpy(x).cuda() for x in arrays]
        unchecked = not check and name != "qr"
        other = getattr(torch.linalg, f"{name}_ex" if unchecked else name)
        call = (lambda: other(*tensors)[0]) if unchecked else (lambda: other(*tensors, **options))
        found["PyTorch"] = (call, lambda tensor: tensor.cpu().numpy())
    return found


def row(dev, sync, name, shape, check, calls, rounds, small):
    arrays, rebuild = problem(name, shape)
    entries, expected = contenders(dev, name, arrays, check), arrays[-1][..., :16, :]
    with cupyx.errstate(linalg="raise") if check else contextlib.nullcontext():
        for who, (call, fetch) in entries.items():
            result = call()
            parts = result[: 1 if name == "lstsq" else 3] if isinstance(result, tuple) else [result]
            found, scale = rebuild(*map(fetch, parts)), np.abs(expected).max()
            np.testing.assert_allclose(found, expected, rtol=0, atol=1e-3 * scale, err_msg=who)
        times = compare({who: call for who, (call, _) in entries.items()}, sync, calls, rounds)
    peers = tuple(who for who in times if who != OURS)
    limits = {"CuPy": 1.0, "PyTorch": 1.25}
    targets = [(who, limits[who]) for who in peers] if small else [(peers, 1.03)]
    size = "\N{MULTIPLICATION SIGN}".join(map(str, shape))
    report(f"`{name}` {size}, float32, {'checked' if check else 'unchecked'}", times, *targets)


def speed(dev):
    sync = device_sync(dev)
    header(dev)
    for rows in (SMALL, LARGE):
        for each in rows:
            row(dev, sync, *each, small=rows is SMALL)


def shapes(dev):
    """Memory must not grow with the number of shapes that the actor has seen."""
    dev.trim()
    source = dev.upload(random.standard_normal((100, 100), np.float32))
    for m in range(1, 101):
        for n in range(1, 101):
            (dev.solver.lu_factor if n % 2 else dev.solver.qr)(source[:m, :n], check=False)
        if m in (10, 50, 100):
            dev.synchronize()
            load = dev.stats()
            print(
                f"\nAfter {100 * m:,} shapes: {load.allocated_bytes - source.nbytes:,} bytes held, "
                f"{load.cached_bytes:,} cached, {load.free_bytes >> 20:,} MiB free"
            )


def main():
    with ca.open_device(backend="cuda") as dev:
        for part in sys.argv[1:] or ("speed", "shapes"):
            {"speed": speed, "shapes": shapes}[part](dev)


if __name__ == "__main__":
    main()
