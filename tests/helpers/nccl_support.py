"""Checks that one rank makes, knowing what every other rank holds."""

import concurrent.futures
import contextlib
import functools
import os

import numpy as np
import pytest
from support import BACKEND

import cuda_accel as ca

#: Keeps NCCL's and MPI's traffic on this machine.
LOOPBACK = {
    "NCCL_SOCKET_IFNAME": "lo",
    "NCCL_IB_DISABLE": "1",
    "NCCL_RAS_ENABLE": "0",
    "OMPI_MCA_pml": "ob1",
    "OMPI_MCA_btl": "self,tcp",
    "OMPI_MCA_btl_tcp_if_include": "lo",
    "OMPI_MCA_oob_tcp_if_include": "lo",
}
os.environ.update(LOOPBACK)

REDUCTIONS = {"sum": np.sum, "prod": np.prod, "max": np.max, "min": np.min}
equal = functools.partial(np.testing.assert_array_equal, strict=True)


def on_threads(function, items):
    """`function` of each item, all at once."""
    with concurrent.futures.ThreadPoolExecutor(len(items)) as threads:
        return list(threads.map(function, items))


def everyones(comm, shape, dtype=np.float32, low=-50, high=50):
    """Every rank's array. Whole numbers make a result the same in any order of summing."""
    return np.random.default_rng(5).integers(low, high, (comm.world_size, *shape)).astype(dtype)


def check_reductions(comm, dtype):
    dtype, rank, size = np.dtype(dtype), comm.rank, comm.world_size
    data = everyones(comm, (7, 3), dtype, 0 if dtype.kind == "u" else -2, 3)
    exact, x = data.astype(np.float64), comm.device.upload(data[rank])
    for op, reference in REDUCTIONS.items():
        equal(comm.all_reduce(x, op).numpy(), reference(exact, axis=0).astype(dtype))
    if dtype.kind in "iu" or size in (1, 2):
        equal(comm.all_reduce(x, "avg").numpy(), exact.mean(axis=0).astype(dtype))
    weighted = np.tensordot(1 + np.arange(size) % 2, exact, 1).astype(dtype)
    for scale in (1 + rank % 2, comm.device.full((), 1 + rank % 2, dtype)):
        if size == 1 and "float8" in dtype.name:
            with pytest.raises(ca.NotSupported, match="single rank"):
                comm.all_reduce(x, scale=scale)
        else:
            equal(comm.all_reduce(x, scale=scale).numpy(), weighted)
    equal(x.numpy(), data[rank])


def check_collectives(comm):
    dev, rank, size = comm.device, comm.rank, comm.world_size
    data = everyones(comm, (2 * size, 3))
    total, mine, root = data.sum(axis=0), slice(2 * rank, 2 * rank + 2), size - 1
    x = dev.upload(data[rank])
    equal(comm.all_reduce(x).numpy(), total)
    equal(comm.all_reduce(x[::-1].T, "max").numpy(), data.max(axis=0)[::-1].T)
    equal(dev.submit(comm.all_reduce, x).result().numpy(), total)
    equal(comm.all_reduce(x[:0]).numpy(), total[:0])
    equal(comm.broadcast(x, root).numpy(), data[root])
    equal(comm.all_gather(x).numpy(), np.concatenate(data))
    equal(comm.reduce_scatter(x).numpy(), total[mine])
    equal(comm.all_to_all(x).numpy(), np.concatenate(data[:, mine]))
    reduced = comm.reduce(x, "min", root)
    if rank == root:
        equal(reduced.numpy(), data.min(axis=0))
    else:
        assert reduced is None

    # Rank i sends counts[i, j] rows to rank j. Some are none.
    counts = np.add.outer(np.arange(size), 2 * np.arange(size)) % 3
    parts = [np.split(data[i], np.cumsum(counts[i])) for i in range(size)]
    swapped = comm.all_to_all_v(x[: counts[rank].sum()], counts[rank], counts[:, rank])
    equal(swapped.numpy(), np.concatenate([each[rank] for each in parts]))

    with comm.group():
        comm.send(x.T, (rank + 1) % size)
        passed = comm.recv((rank - 1) % size, x.T.shape, x.dtype)
        halved = comm.all_reduce(x, scale=0.5)
    equal(passed.numpy(), data[rank - 1].T)
    equal(halved.numpy(), total / 2)
    if size > 1 and rank == 0:
        comm.send(x, root)
    elif size > 1 and rank == root:
        equal(comm.recv(0, out=dev.empty(x.shape, x.dtype, "F")).numpy(), data[0])

    equal(x.numpy(), data[rank])
    assert comm.all_reduce(x, out=x) is x
    equal(x.numpy(), total)
    for _ in range(40):
        comm.all_reduce(x, "max", out=x)
    equal(x.numpy(), total)


@contextlib.contextmanager
def mock_ranks(count, timeout=30, **options):
    """The communicators of a system of mock devices."""
    with ca.System.open() as system:
        for device_id in range(count):
            system.spawn_device(device_id, mock=True, standby=False, **options)
        yield system.communicators(timeout=timeout)


def _has_nccl():
    try:
        ca.raw.load("nccl", BACKEND)
    except ca.LibraryNotFound:
        return False
    return True


needs_nccl = pytest.mark.skipif(not _has_nccl(), reason="needs NCCL")
