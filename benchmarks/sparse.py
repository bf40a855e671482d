"""Sparse products beside CuPy and PyTorch, the direct solvers, and the plan cache. Needs a GPU.

python benchmarks/sparse.py
"""

import gc
import time
import warnings

import cupy
import cupyx.scipy.sparse
import cupyx.scipy.sparse.linalg
import numpy as np
import scipy.sparse
import scipy.sparse.linalg
import torch
from harness import OURS, compare, device_sync, duration, header, report

import cuda_accel as ca
from cuda_accel.libs.sparse.actor import SparseActor

PEERS = ("CuPy", "PyTorch")
SMALL, LARGE = [("CuPy", 1.0), ("PyTorch", 1.25)], [(PEERS, 1.03)]
random = np.random.default_rng(0)


def scattered(n, per_row):
    """Each row has one element in each of `per_row` bands of columns."""
    band = n // per_row
    indices = (
        random.integers(0, band, (n, per_row), np.int32) + np.arange(per_row, dtype="i") * band
    )
    data, indptr = random.random(indices.size, np.float32), np.arange(n + 1, dtype="i") * per_row
    return scipy.sparse.csr_matrix((data, indices.ravel(), indptr), (n, n))


def on_each(dev, host):
    arrays = (torch.from_numpy(x).cuda() for x in (host.indptr, host.indices, host.data))
    tensor = torch.sparse_csr_tensor(*arrays, host.shape)
    return dev.sparse.upload(host), cupyx.scipy.sparse.csr_matrix(host), tensor


def times_dense(dev, sync, n, per_row, widths, calls, targets):
    host = scattered(n, per_row)
    a, xa, ta = on_each(dev, host)
    for more in widths:
        x = random.random((n, *more), np.float32)
        ours, xx, tx = dev.upload(x), cupy.asarray(x), torch.from_numpy(x).cuda()
        for found in ((a @ ours).numpy(), (xa @ xx).get(), (ta @ tx).cpu().numpy()):
            np.testing.assert_allclose(found[-500:], host[-500:] @ x, rtol=1e-5)
        contenders = {
            OURS: lambda x=ours: a @ x,
            "CuPy": lambda x=xx: xa @ x,
            "PyTorch": lambda x=tx: ta @ x,
        }
        work = f"SpMM by {more[0]} columns" if more else "SpMV"
        times = compare(contenders, sync, calls, rounds=11)
        report(f"{work}, {n:,} rows of {per_row}", times, *targets)


def times_sparse(dev, sync, n, per_row, calls, targets):
    host = scattered(n, per_row)
    a, xa, ta = on_each(dev, host)
    expected = (host[-500:] @ host).sorted_indices().data
    for found in ((a @ a).data.numpy(), (xa @ xa).data.get(), (ta @ ta).values().cpu().numpy()):
        np.testing.assert_allclose(found[-len(expected) :], expected, rtol=1e-5)
    contenders = {OURS: lambda: a @ a, "CuPy": lambda: xa @ xa, "PyTorch": lambda: ta @ ta}
    report(f"SpGEMM, {n:,} rows of {per_row}", compare(contenders, sync, calls, 9), *targets)


def solves(dev, sync, side):
    line = scipy.sparse.diags([-1.0, 2.0, -1.0], [-1, 0, 1], (side, side))
    host, rhs = scipy.sparse.kronsum(line, line, format="csr"), random.random(side * side)
    a, b = dev.sparse.upload(host), dev.upload(rhs)
    xa, xb = cupyx.scipy.sparse.csr_matrix(host), cupy.asarray(rhs)
    contenders = {
        "CuPy": lambda: cupyx.scipy.sparse.linalg.spsolve(xa, xb).get(),
        "SciPy": lambda: scipy.sparse.linalg.spsolve(host, rhs),
    }
    methods = ("lu", "cholesky", "qr")
    contenders |= {m: lambda m=m: dev.sparse.solve(a, b, m).numpy() for m in methods}
    for name, solve in contenders.items():
        np.testing.assert_allclose(host @ solve(), rhs, atol=1e-9, err_msg=name)
    times = compare(contenders, sync, calls=1, rounds=1)
    for method in methods:
        row = {OURS: times[method], "CuPy": times["CuPy"], "SciPy": times["SciPy"]}
        report(f"`solve` by {method}, Poisson, {side * side:,} rows", row, ("CuPy", None))


def many_shapes(dev, count=10_000):
    x, one, start = dev.full(count, 1.0), np.ones(1), time.perf_counter()
    for n in range(1, count + 1):
        y = dev.sparse.upload_csr(one, [n - 1], [0, 1], (1, n)) @ x[:n]
    assert y.item() == 1
    gc.collect()
    plans = dev._port.backend.scheduler.cells[SparseActor].state.plans
    print(
        f"\n{count:,} shapes in {duration(time.perf_counter() - start)}: {len(plans)} plans, and "
        f"{dev.stats().allocated_bytes:,} bytes allocated"
    )


def main():
    warnings.filterwarnings("ignore", "Sparse (CSR tensor|invariant)")
    with ca.open_device(backend="cuda") as dev:
        sync = device_sync(dev)
        header(dev)
        times_dense(dev, sync, 1000, 8, [(), (16,)], 100, SMALL)
        times_dense(dev, sync, 1_000_000, 32, [(), (32,)], 4, LARGE)
        times_sparse(dev, sync, 1000, 8, 10, SMALL)
        times_sparse(dev, sync, 500_000, 8, 2, LARGE)
        solves(dev, sync, 70)
        many_shapes(dev)


if __name__ == "__main__":
    main()
