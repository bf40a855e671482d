"""The leak check fails for each kind of object, and for nothing else."""

import numpy as np
import pytest

import cuda_accel as ca
from cuda_accel.testing import fail, leak_check
from kernels import PTX

OBJECTS = {
    "buffer": (lambda dev: dev.empty(1000, np.uint8), "1,000 bytes of buffers"),
    "view": (lambda dev: dev.empty(1000, np.uint8)[3:4], "1,000 bytes of buffers"),
    "future": (lambda dev: dev.submit(dev.zeros, 5), "40 bytes of buffers"),
    "module": (lambda dev: dev.load_module(PTX), "1 modules"),
    "kernel": (lambda dev: dev.load_module(PTX)["saxpy"], "1 modules"),
    "stream": (lambda dev: dev.stream(), "1 modules, streams"),
    "event": (lambda dev: dev.event(), "1 modules, streams, events"),
    "pinned": (lambda dev: dev.pinned_empty(4), "1 .*pinned"),
    "managed": (lambda dev: dev.managed_empty(4), "1 .*managed"),
    "kept": (lambda dev: dev.keep(dev.zeros(4)), "1 .*kept"),
}
#: The library, what makes it, the arguments after the first, and what destroys it.
RAW = [
    ("cuda", "cuMemAlloc_v2", (64,), "cuMemFree_v2"),
    ("cuda", "cuMemHostAlloc", (64, 0), "cuMemFreeHost"),
    ("cuda", "cuStreamCreate", (0,), "cuStreamDestroy_v2"),
    ("cuda", "cuEventCreate", (0,), "cuEventDestroy_v2"),
    ("cuda", "cuModuleLoadData", (PTX.encode(),), "cuModuleUnload"),
    ("cublas", "cublasCreate_v2", (), "cublasDestroy_v2"),
]


@pytest.mark.parametrize("kind", OBJECTS)
def test_an_object_leaks_if_it_is_kept(dev, kind):
    make, message = OBJECTS[kind]
    with leak_check(dev):
        make(dev)
    kept = []
    with pytest.raises(AssertionError, match=message), leak_check(dev):
        kept.append(make(dev))


def test_an_isolated_device_is_checked_too():
    kept = []
    with ca.open_device(mock=True, isolate=True) as device:
        for make, message in OBJECTS.values():
            with leak_check(device):
                make(device)
            with pytest.raises(AssertionError, match=message), leak_check(device):
                kept.append(make(device))


@pytest.mark.parametrize(("library", "create", "args", "destroy"), RAW, ids=[r[1] for r in RAW])
def test_a_raw_object_leaks_unless_it_is_destroyed(mock, library, create, args, destroy):
    lib = mock.raw(library)
    out = lib.ffi.new("uintptr_t*")
    with leak_check(mock), mock.external():
        getattr(lib, create)(lib.ffi.cast("void*", out), *args)
        getattr(lib, destroy)(out[0])
    with pytest.raises(AssertionError, match=f": 1 from {create}$"), leak_check(mock):  # noqa: SIM117
        with mock.external():
            getattr(lib, create)(lib.ffi.cast("void*", out), *args)


def test_what_the_library_makes_on_first_use_is_no_leak(dev, rng):
    with leak_check(dev):
        a = dev.upload(rng.random((5, 7)))
        dev.blas.matmul(a[:, ::2].astype(np.float32), a[:4].astype(np.float32)).numpy()
        float(dev.blas.nrm2(a.reshape(-1)))
        del a


def test_freed_buffers_cycles_and_older_objects_are_no_leak(dev):
    older = dev.zeros(3)
    with leak_check(dev):
        freed = dev.zeros(100)
        freed.free()
        cycle = [dev.zeros(50)]
        cycle.append(cycle)
        del cycle
    assert not older.is_stale()


def test_after_a_restart_only_the_new_generation_counts(mock):
    kept = [mock.zeros(100)]
    with pytest.raises(AssertionError, match=r": 8 bytes of buffers$"), leak_check(mock):
        kept.append(mock.zeros(100))
        mock.restart()
        kept.append(mock.zeros(1))


@pytest.mark.parametrize("isolate", [False, True])
@pytest.mark.slow
def test_what_reloads_itself_after_a_restart_is_no_leak(isolate):
    with ca.open_device(mock=True, isolate=isolate) as device:
        module, weights = device.load_module(PTX), device.keep(device.full(3, 2.0))
        device.restart()
        with leak_check(device):
            assert "saxpy" in module
            assert weights.numpy().tolist() == [2, 2, 2]


def test_a_fault_that_the_block_met_leaves_nothing_to_leak(mock):
    with leak_check(mock):
        x = mock.zeros(4)
        with fail(mock, "cuMemsetD8Async", "CUDA_ERROR_ASSERT"), pytest.raises(ca.KernelFault):
            x.fill(0)


def test_the_blocks_own_error_comes_first(dev):
    kept = []
    with pytest.raises(ZeroDivisionError), leak_check(dev):
        kept.append(dev.zeros(4))
        raise ZeroDivisionError
