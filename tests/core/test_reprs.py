"""Reprs say what a thing is and what became of it, and never wait or raise."""

import numpy as np
import pytest
from support import BACKEND

import cuda_accel as ca
from cuda_accel import testing
from cuda_accel.core.info import spelled_bytes
from kernels import PTX


@pytest.mark.parametrize(
    ("nbytes", "text"),
    [
        (0, "0 B"),
        (1023, "1023 B"),
        (1024, "1.0 KiB"),
        (3 << 29, "1.5 GiB"),
        (1 << 51, "2048.0 TiB"),
    ],
)
def test_sizes(nbytes, text):
    assert spelled_bytes(nbytes) == text


def test_a_buffer_shows_its_layout(dev):
    a = dev.empty((30, 20), np.float32)
    assert repr(a) == f"GpuBuffer(shape=(30, 20), dtype=float32, device={BACKEND}:0, 2.3 KiB)"
    assert repr(a.T).endswith("2.3 KiB, order=F)")
    assert repr(a[:2, ::10]).endswith("16 B, strides=(80, 40))")
    assert repr(a[0, 0].broadcast_to(3)).endswith("12 B, strides=(0,), read-only)")
    a.free()
    assert repr(a).endswith("2.3 KiB, stale: it was freed)")


def test_a_device_shows_its_gpu(dev):
    major, minor = dev.properties.compute_capability
    memory = spelled_bytes(dev.properties.total_memory)
    isolated = ", isolated" * dev.isolated
    assert repr(dev) == f"<Device {BACKEND}:0 {dev.name!r}, sm_{major}{minor}, {memory}{isolated}>"


def test_a_system_lists_its_devices():
    with ca.System.open("farm") as system:
        assert repr(system) == "<System 'farm' with no devices>"
        system.spawn_device(0, mock=True)
        system.spawn_device(3, mock=True)
    assert repr(system) == "<System 'farm' with mock:0, mock:3, closed>"


def test_a_capture_records_nothing_for_a_repr(dev):
    with dev.capture() as graph:
        made = dev.empty(3, np.int8)
        assert "shape=(3,)" in repr(made)
        assert dev.name in repr(dev)
    assert not graph.operations


@pytest.mark.parametrize("isolate", [False, True])
@pytest.mark.slow
def test_reprs_make_no_c_call_whatever_has_happened(isolate):
    with ca.open_device(mock=True, isolate=isolate, standby=False) as dev:
        buffer, module = dev.zeros(4), dev.load_module(PTX)
        code = module, module["saxpy"]
        before = repr(code)
        dev.synchronize()
        with testing.call_log(dev) as calls:
            repr((dev, buffer, code))
        # A worker makes its context current to hand over the log.
        assert set(calls.names()) <= {"cuCtxPushCurrent_v2", "cuCtxPopCurrent_v2"}
        dev.restart()
        assert repr(dev).endswith("generation 1>")
        assert "stale: " in repr(buffer)
        assert repr(code) == before
        buffer = dev.zeros(4)
    assert repr(dev).endswith("generation 1, closed>")
    assert repr(buffer).endswith("stale: its device was closed)")
    assert repr(code) == before


def test_after_a_fault():
    with ca.open_device(mock=True) as dev:
        buffer = dev.zeros(4)
        with (
            testing.fail(dev, "cuEventRecord", "CUDA_ERROR_ILLEGAL_ADDRESS"),
            pytest.raises(ca.KernelFault),
        ):
            dev.synchronize()
        assert repr(dev).endswith(", failed>")
        assert "stale: a kernel's fault" in repr(buffer)


def test_the_output_of_a_failed_call():
    with ca.open_device(mock=True) as dev:
        a, out = dev.zeros(4), dev.zeros(4)
        with testing.fail(dev, "cublasAxpyEx_64", "CUBLAS_STATUS_EXECUTION_FAILED"):
            assert dev.submit(dev.blas.axpy, 2.0, a, out).exception(10)
        assert repr(out).endswith("not written: its call raised LibraryError)")
