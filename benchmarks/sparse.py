"""Sparse products beside CuPy and PyTorch, the direct solvers, and the plan cache."""

import gc
import time
import warnings

import cupy
import numpy as np
import scipy.sparse
import scipy.sparse.linalg
import torch

from cuda_accel.libs.sparse.actor import SparseActor

from .harness import OURS, duration, note, row
from .peers import LARGE, SMALL, compare, draw, group, to_cupy, to_ours, to_torch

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
    import cupyx.scipy.sparse

    warnings.filterwarnings("ignore", "Sparse (CSR tensor|invariant)")
    arrays = (torch.from_numpy(x).cuda() for x in (host.indptr, host.indices, host.data))
    tensor = torch.sparse_csr_tensor(*arrays, host.shape)
    return dev.sparse.upload(host), cupyx.scipy.sparse.csr_matrix(host), tensor


def check_end(name, found, expected):
    end = to_torch(found[-len(expected) :]).cpu().numpy()
    np.testing.assert_allclose(end, expected, rtol=1e-5, err_msg=name)


@group([(1000, 8, 16, SMALL), (1_000_000, 32, 32, LARGE)])
def times_dense(dev, n, per_row, columns, targets):
    host = scattered(n, per_row)
    a, xa, ta = on_each(dev, host)
    for work, shape in ("SpMV", (n,)), (f"SpMM by {columns} columns", (n, columns)):
        tx = draw(shape).abs()
        ours, xx = to_ours(dev, tx), to_cupy(tx)
        contenders = {
            OURS: lambda x=ours: a @ x,
            "CuPy": lambda x=xx: xa @ x,
            "PyTorch": lambda x=tx: ta @ x,
        }
        expected = host[-500:] @ tx.cpu().numpy()
        for name, call in contenders.items():
            check_end(name, call(), expected)
        yield row(f"{work}, {n:,} rows of {per_row}", compare(contenders), *targets)


@group([(1000, 8, SMALL), (500_000, 8, LARGE)])
def times_sparse(dev, n, per_row, targets):
    host = scattered(n, per_row)
    a, xa, ta = on_each(dev, host)
    expected = (host[-500:] @ host).sorted_indices().data
    contenders = {OURS: lambda: a @ a, "CuPy": lambda: xa @ xa, "PyTorch": lambda: ta @ ta}
    for name, call in contenders.items():
        check_end(name, call().values() if name == "PyTorch" else call().data, expected)
    yield row(f"SpGEMM, {n:,} rows of {per_row}", compare(contenders), *targets)


@group([(70,)])
def solves(dev, side):
    import cupyx.scipy.sparse.linalg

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
    times = compare(contenders, span=0)
    for method in methods:
        own = {OURS: times[method], "CuPy": times["CuPy"], "SciPy": times["SciPy"]}
        yield row(f"`solve` by {method}, Poisson, {side * side:,} rows", own, ("CuPy", None))


@group([(10_000,)], limit=120, long=True)
def shapes(dev, count):
    x, one, start = dev.full(count, 1.0), np.ones(1), time.perf_counter()
    for n in range(1, count + 1):
        y = dev.sparse.upload_csr(one, [n - 1], [0, 1], (1, n)) @ x[:n]
    assert y.item() == 1
    gc.collect()
    plans = dev._port.backend.scheduler.supervisors[SparseActor].state.plans
    yield note(
        f"{count:,} different shapes",
        f"{duration(time.perf_counter() - start)}, {len(plans)} plans kept, and "
        f"{dev.stats().allocated_bytes:,} bytes allocated",
    )
