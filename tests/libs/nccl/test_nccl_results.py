"""Results that NCCL alone would get wrong, or lose."""

import gc

import numpy as np
import pytest
from nccl_support import equal, mock_ranks, needs_nccl, on_threads
from support import output_of, run_script

import cuda_accel as ca


def near_the_ends(rng, shape, dtype):
    info, inwards = np.iinfo(dtype), rng.integers(0, 50, shape)
    return np.where(np.arange(shape[-1]) % 2, info.max - inwards, info.min + inwards).astype(dtype)


@pytest.mark.parametrize("dtype", ["int8", "uint8", "int32", "uint32"])
def test_an_average_of_integers_does_not_wrap(rng, dtype):
    data = near_the_ends(rng, (3, 6, 5), dtype)
    mean = data.mean(axis=0).astype(dtype)

    def check(comm):
        x, mine = comm.device.upload(data[comm.rank]), slice(2 * comm.rank, 2 * comm.rank + 2)
        for _ in range(2):
            equal(comm.all_reduce(x, "avg").numpy(), mean)
        equal(comm.reduce_scatter(x, "avg").numpy(), mean[mine])
        with comm.group():
            reduced = comm.reduce(x.T, "avg", root=1)
        if comm.rank == 1:
            equal(reduced.numpy(), mean.T)
        equal(comm.all_reduce(x, "avg", out=x).numpy(), mean)

    with mock_ranks(3) as comms:
        on_threads(check, comms)


@needs_nccl
def test_a_repeated_average_of_integers(dev, rng):
    data = near_the_ends(rng, (6, 5), "int32")
    with dev.nccl.join(dev.nccl.unique_id(), 0, 1) as comm:
        x = dev.upload(data)
        for _ in range(3):
            equal(comm.all_reduce(x, "avg", out=x).numpy(), data)


def test_a_lost_rank_fails_buffers_that_gc_has_frozen():
    with mock_ranks(2) as comms:
        on_threads(lambda comm: comm.all_reduce(comm.device.zeros(4)).numpy(), comms)
        dev = comms[0].device
        x, out, derived = dev.zeros(4), dev.zeros(4), dev.zeros(4)
        gc.freeze()

        def call(comm):
            comm.all_reduce(x, out=out)
            derived.copy_from(out)

        comms[0].timeout = None
        on_threads(call, comms[:1])
        while dev.stats().queue_depth:
            pass
        comms[0].abort()
        for garbage in (out, derived):
            with pytest.raises(ca.GpuRuntimeError, match="aborted"):
                garbage.numpy()


SENDER = """
import sys

def main():
    dev = ca.open_device(isolate=sys.argv[2] == "True", standby=False)
    comm = dev.nccl.join(bytes.fromhex(sys.argv[1]), 0, 2, timeout=60)
    for value in range(3):
        comm.send(dev.full(4, value), 1)

main()
"""


@pytest.mark.slow
@pytest.mark.parametrize("isolate", [False, True])
def test_a_program_does_not_exit_before_its_sends_have_arrived(isolate):
    """The receiver is late by more than any of the fixed waits at exit."""
    receiver = """
        import subprocess, sys
        with ca.open_device() as dev:
            unique_id = dev.nccl.unique_id()
            code = "import cuda_accel as ca" + sys.argv[1]
            sender = subprocess.Popen([sys.executable, "-c", code, unique_id.hex(), sys.argv[2]])
            with dev.nccl.join(unique_id, 1, 2, timeout=60) as comm:
                print(comm.recv(0, 4, int).numpy()[0])
                try:
                    sender.wait(4)
                except subprocess.TimeoutExpired:
                    print(*(comm.recv(0, 4, int).numpy()[0] for _ in range(2)))
            print(sender.wait(60))
    """
    assert output_of(receiver, SENDER, isolate, backend="mock") == "0\n1 2\n0\n"


@pytest.mark.slow
@pytest.mark.parametrize(
    ("timeout", "ending", "told"), [(2, "pass", "timed out"), (None, "1 / 0", "ZeroDivisionError")]
)
def test_the_wait_at_exit_ends_with_the_timeout_or_an_uncaught_exception(timeout, ending, told):
    script = f"""
        devices = [ca.open_device(mock=True) for _ in range(2)]
        unique_id = devices[0].nccl.unique_id()
        joining = [dev.submit(dev.nccl.join, unique_id, i, 2) for i, dev in enumerate(devices)]
        comms = [future.result(60) for future in joining]
        comms[0].timeout = {timeout}
        devices[0].submit(comms[0].all_reduce, devices[0].zeros(3))
        {ending}
    """
    assert told in run_script(script, backend="mock", timeout=60).stderr
