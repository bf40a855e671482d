"""`dev.keep`, on plain and isolated devices."""

import sys

import numpy as np
import pytest

import cuda_accel as ca
from kernels import PTX, saxpy_of

PAGE = 2 << 20


@pytest.mark.parametrize("view", [lambda a: a, lambda a: a.T, lambda a: a[::-1, 1::2]])
def test_it_is_a_read_only_copy(dev, rng, view):
    a = rng.standard_normal((5, 7), np.float32)
    source = dev.upload(a)
    kept, submitted = dev.keep(view(source)), dev.submit(dev.keep, view(source))
    source.fill(0)
    for copy in (kept, submitted.result()):
        assert (copy.readonly, copy.f_contiguous) == (True, view(a).flags.f_contiguous)
        np.testing.assert_array_equal(copy.numpy(), view(a))
    with pytest.raises(ValueError, match="read-only"):
        kept[0].fill(1)


def test_empty_and_wrong_arguments(dev):
    assert dev.keep(dev.zeros((0, 3))).numpy().shape == (0, 3)
    with pytest.raises(TypeError, match="must be a GpuBuffer"):
        dev.keep(np.zeros(3))


def test_it_and_its_views_outlive_restarts(dev, rng):
    if not dev.supports("restart"):
        pytest.skip("a plain GPU cannot restart")
    a, saxpy = rng.standard_normal((3, 8), np.float32), saxpy_of(dev)
    row, freed = dev.keep(dev.upload(a))[1], dev.keep(dev.zeros(3))
    freed.free()
    for _ in range(2):
        saxpy(1.0, row, dev.zeros(8, np.float32))
        dev.restart()
        y = dev.zeros(8, np.float32)
        saxpy(2.0, row, y)
        np.testing.assert_array_equal(y.numpy(), 2 * a[1])
        assert (freed.is_stale(), dev.stats().kept_bytes) == (True, PAGE)


@pytest.mark.parametrize("isolate", [False, True] if sys.platform == "linux" else [False])
def test_its_memory_is_counted_and_freed(isolate):
    options = ca.MockOptions(memory=5 * PAGE)
    with ca.open_device(mock=options, isolate=isolate, standby=False) as dev:
        source = dev.zeros(PAGE + 1, np.uint8)
        for _ in range(3):
            kept = dev.keep(source)
            assert dev.stats().kept_bytes == 2 * PAGE
            with pytest.raises(ca.OutOfMemory, match="cannot keep"):
                dev.keep(source)
            del kept
            assert dev.stats().kept_bytes == 0
        kept = dev.keep(source)
    with pytest.raises(ca.GpuRefStale, match="closed"):
        kept.numpy()


def test_a_write_faults_and_leaves_it_whole_on_a_plain_mock():
    with ca.open_device(mock=True) as dev:
        kept = dev.keep(dev.upload([1, 2]))
        with pytest.raises(ca.KernelFault, match="read-only"):
            dev.load_module(PTX)["store"](ca.Pointer(kept.ptr), 0, 0, grid=1, block=1)
            dev.synchronize()
        assert kept.is_stale()
        dev.restart()
        assert kept.numpy().tolist() == [1, 2]
