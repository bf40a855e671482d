"""NCCL's C functions: what the mock shares with the library, and where it is stricter."""

import contextlib
import threading

import numpy as np
import pytest
from nccl_support import needs_nccl, on_threads
from support import needs_in_process

import cuda_accel as ca
from cuda_accel import testing

pytestmark = [needs_nccl, needs_in_process]


def new_id(dev):
    lib = dev.raw("nccl")
    token = lib.ffi.new("ncclUniqueId*")
    lib.ncclGetUniqueId(token)
    return token


def init(dev, token, rank, size):
    lib = dev.raw("nccl")
    out = lib.ffi.new("ncclComm_t*")
    with dev.external():
        lib.ncclCommInitRank(out, size, token[0], rank)
    return out[0]


@contextlib.contextmanager
def raw_rank(dev, token, rank=0, size=1):
    comm = init(dev, token, rank, size)
    yield dev.raw("nccl"), comm
    dev.synchronize()
    dev.raw("nccl").ncclCommDestroy(comm)


def test_one_rank(dev):
    x, out = dev.upload(np.float32([1, 2, 3])), dev.zeros(3, np.float32)
    with raw_rank(dev, new_id(dev)) as (lib, comm):
        answers = lib.ffi.new("int[3]")
        for index, ask in enumerate(
            (lib.ncclCommCount, lib.ncclCommUserRank, lib.ncclCommCuDevice)
        ):
            ask(comm, answers + index)
        assert list(answers) == [1, 0, dev.device_id]
        with dev.external(reads=x, writes=out) as stream:
            lib.ncclAllReduce(x.ptr, out.ptr, 3, lib.ncclFloat32, lib.ncclSum, comm, stream)
            with pytest.raises(ca.LibraryError, match="ncclInvalidArgument"):
                lib.ncclBroadcast(x.ptr, out.ptr, 3, lib.ncclFloat32, 1, comm, stream)
            with pytest.raises(ca.LibraryError, match="ncclInvalidUsage"):
                lib.ncclGroupEnd()
        assert out.numpy().tolist() == [1, 2, 3]


def test_all_to_all_on_the_mock():
    def rank(dev):
        x, out = dev.upload(np.int32([0, 1, 2, 3]) + 10 * dev.device_id), dev.zeros(4, np.int32)
        with raw_rank(dev, token, dev.device_id, 2) as (lib, comm):
            with dev.external(reads=x, writes=out) as stream:
                with pytest.raises(ca.LibraryError, match="overlap"):
                    lib.ncclAlltoAll(x.ptr, x.ptr, 2, lib.ncclInt32, comm, stream)
                lib.ncclAlltoAll(x.ptr, out.ptr, 2, lib.ncclInt32, comm, stream)
            return out.numpy().tolist()

    with ca.open_device(0, mock=True) as a, ca.open_device(1, mock=True) as b:
        token = new_id(a)
        assert on_threads(rank, [a, b]) == [[0, 1, 10, 11], [2, 3, 12, 13]]


def test_the_mock_checks_bounds():
    with ca.open_device(mock=True) as dev:
        lib, comm, x = dev.raw("nccl"), init(dev, new_id(dev), 0, 1), dev.zeros(3, np.float32)
        with pytest.raises(ca.KernelFault, match="sendbuff"):
            with dev.external(writes=x) as stream:
                lib.ncclAllReduce(x.ptr, x.ptr, 4, lib.ncclFloat32, lib.ncclSum, comm, stream)
            dev.synchronize()
        lib.ncclCommAbort(comm)


def test_a_first_call_blocks_on_the_mock_until_its_partner_is_made():
    def call(dev):
        lib, x = dev.raw("nccl"), dev.full(1, 2.0)
        with dev.external(writes=x) as stream:
            comm = comms[dev.device_id]
            lib.ncclAllReduce(x.ptr, x.ptr, 1, lib.ncclFloat64, lib.ncclSum, comm, stream)
        return x.item()

    with ca.open_device(0, mock=True) as a, ca.open_device(1, mock=True) as b:
        token = new_id(a)
        comms = on_threads(lambda dev: init(dev, token, dev.device_id, 2), [a, b])
        with testing.stall(a, "ncclAllReduce", where="host") as stall, testing.call_log(a) as calls:
            first = threading.Thread(target=call, args=(a,))
            first.start()
            stall.reached.wait()
            stall.release()
            first.join(0.1)
            assert calls.names()[-1] == "ncclAllReduce"
        assert call(b) == 4
        first.join()
        for dev, comm in zip((a, b), comms, strict=True):
            dev.raw("nccl").ncclCommDestroy(comm)
