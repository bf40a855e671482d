"""One rank's part in test_nccl_mpi.py. The arguments name the scenarios to go through."""

import contextlib
import os
import signal
import sys
import threading
import time

import ml_dtypes
import numpy as np
import pytest
from mpi4py import MPI
from nccl_support import check_collectives, check_reductions
from support import BACKEND, ISOLATE

import cuda_accel as ca

WORLD = MPI.COMM_WORLD
RANK = WORLD.Get_rank()
LOST = "aborted on rank 0 of 2.*timed out"


def results(dev):
    with dev.nccl.from_mpi(WORLD) as comm:
        assert (comm.rank, comm.world_size) == (RANK, 2)
        check_collectives(comm)
        for dtype in ("int8", "uint64", "float16", "float64", ml_dtypes.bfloat16):
            check_reductions(comm, dtype)
        if dev.properties.compute_capability >= (9, 0):
            check_reductions(comm, ml_dtypes.float8_e4m3fn)


@contextlib.contextmanager
def without_rank_1(dev, connected=True):
    """Rank 1 stays silent, as a frozen process would, until rank 0 is through the block."""
    with dev.nccl.from_mpi(WORLD) as comm:
        x = dev.full(5, 1, np.float32)
        if connected:
            assert comm.all_reduce(x).numpy().tolist() == [2] * 5
        comm.timeout = 0.5
        yield comm, x
        WORLD.Barrier()


def lost(dev):
    with without_rank_1(dev) as (comm, x):
        x.astype(np.float64).numpy()
        if RANK == 0:
            total = comm.all_reduce(x)
            derived, future = total.astype(np.float64), dev.submit(comm.all_reduce, x)
            for wait in (derived.numpy, total.numpy, future.result, dev.synchronize):
                with pytest.raises(ca.GpuRuntimeError, match=LOST):
                    wait()
            assert comm.aborted
            assert x.numpy().tolist() == [1] * 5


def lost_in_a_burst(dev):
    with without_rank_1(dev) as (comm, x):
        for _ in range(3):
            comm.all_reduce(x, out=x)
        if RANK == 0:
            with pytest.raises(ca.AskTimeout, match=LOST):
                for _ in range(10_000):
                    comm.all_reduce(x, out=x)
            with pytest.raises(ca.AskTimeout, match=LOST):
                x.numpy()


def lost_before_connecting(dev):
    with without_rank_1(dev, connected=False) as (comm, x):
        if RANK == 0:
            with pytest.raises(ca.AskTimeout, match=LOST):
                comm.all_reduce(x).numpy()


def lost_at_joining(dev):
    if RANK == 0:
        with pytest.raises(ca.AskTimeout, match="had not all joined"):
            dev.nccl.join(dev.nccl.unique_id(), 0, 2, timeout=0.5)


def interrupted(dev):
    with without_rank_1(dev, connected=False) as (comm, x):
        if RANK == 0:
            comm.timeout = None
            threading.Timer(0.3, os.kill, (os.getpid(), signal.SIGINT)).start()
            with pytest.raises(KeyboardInterrupt):
                comm.all_reduce(x).numpy()
            comm.abort()


def gone(dev):
    """Rank 1 drops its connections, as a dead process would. Then both join again."""
    with without_rank_1(dev) as (comm, x):
        if RANK == 1:
            comm.abort()
            comm.close()
        WORLD.Barrier()
        if RANK == 0:
            with pytest.raises(ca.GpuRuntimeError, match="aborted on rank 0"):
                comm.all_reduce(x).numpy()
    with dev.nccl.from_mpi(WORLD) as comm:
        assert comm.all_reduce(x).numpy().tolist() == [2] * 5


def left_open(dev):
    """The device's `close` meets the unfinished call."""
    comm = dev.nccl.from_mpi(WORLD)
    x = dev.full(5, 1, np.float32)
    comm.all_reduce(x).numpy()
    comm.timeout = 0.5
    if RANK == 0:
        comm.all_reduce(x)
        dev.close()
    WORLD.Barrier()


def main():
    for scenario in sys.argv[1:]:
        start = time.monotonic()
        with ca.open_device(backend=BACKEND, isolate=ISOLATE, standby=False) as dev:
            globals()[scenario](dev)
        WORLD.Barrier()
        print(f"{scenario} passed on rank {RANK}, in {time.monotonic() - start:.1f} s", flush=True)


if __name__ == "__main__":
    main()
