"""Opening and closing, systems, and atomr-accel's calls."""

import asyncio
import gc
import pickle
import threading

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from support import BACKEND, output_of

import cuda_accel as ca
from cuda_accel import testing
from kernels import PTX, saxpy_of

no_driver = pytest.mark.skipif(ca.gpu_available(), reason="needs a machine without a GPU")


def test_properties(dev):
    properties = dev.properties
    assert (dev.backend, dev.device_id, dev.health()) == (BACKEND, 0, "ready")
    assert properties.warp_size == 32
    assert properties.name in repr(dev)
    assert dev.supports("blas")
    assert not dev.supports("teleportation")
    if BACKEND == "cuda":
        assert ca.devices()[0] == properties


@pytest.mark.slow
@pytest.mark.pristine
def test_importing_touches_no_cuda():
    script = """
        import sys
        loaded = open("/proc/self/maps").read() if sys.platform == "linux" else ""
        print("libcuda" in loaded, "libnvrtc" in loaded, "cuda.pathfinder" in sys.modules)
    """
    assert output_of(script) == "False False False\n"


@no_driver
def test_without_a_driver(monkeypatch):
    monkeypatch.delenv("CUDA_ACCEL_BACKEND", raising=False)
    assert ca.devices() == []
    with pytest.warns(ca.MockFallbackWarning) as warned, ca.open_device() as dev:
        assert dev.backend == "mock"
    assert warned[0].filename == __file__
    with pytest.raises(ca.LibraryNotFound, match="driver"):
        ca.open_device(backend="cuda")
    with ca.System.open() as system, pytest.raises(ca.LibraryNotFound, match="driver"):
        system.spawn_device()


@pytest.mark.slow
@pytest.mark.skipif(BACKEND != "cuda", reason="needs a GPU")
def test_a_hidden_gpu_is_an_error_and_not_the_mock():
    script = """
        import os
        os.environ["CUDA_VISIBLE_DEVICES"] = ""
        del os.environ["CUDA_ACCEL_BACKEND"]
        try:
            ca.open_device()
        except ca.LibraryError as error:
            print(ca.gpu_available(), "CUDA_VISIBLE_DEVICES" in str(error))
    """
    assert output_of(script) == "False True\n"


@pytest.mark.parametrize(
    "options",
    [
        {"backend": "opencl"},
        {"dispatch": "inline"},
        {"streams": 2},
        {"completion": "spin"},
        {"mailbox_size": 0},
        {"mock": "yes"},
        {"mock": True, "backend": "cuda"},
        {"device_id": 99},
        {"device_id": -1},
    ],
    ids=str,
)
def test_wrong_options_are_named(options):
    with pytest.raises(ValueError, match=next(iter(options)).removesuffix("_id")):
        ca.open_device(**{"backend": BACKEND, **options})


def test_a_wrong_environment_variable_is_named(monkeypatch):
    monkeypatch.setenv("CUDA_ACCEL_BACKEND", "gpu")
    with pytest.raises(ValueError, match="CUDA_ACCEL_BACKEND"):
        ca.open_device()


def test_closing_finishes_accepted_work_and_ends_everything():
    with ca.open_device(backend=BACKEND) as dev:
        saxpy, x = saxpy_of(dev), dev.full(8, 1, np.float32)
        for _ in range(3):
            saxpy(1.0, x, x)
        download = dev.submit(x.numpy)
    assert_array_equal(download.result(0), 8)
    dev.close()
    assert (dev.health(), x.is_stale()) == ("closed", True)
    for use in (x.numpy, lambda: saxpy(1.0, x, x)):
        with pytest.raises(ca.GpuRefStale, match="closed"):
            use()
    for call in (dev.synchronize, dev.stats, dev.stream, lambda: dev.zeros(1)):
        with pytest.raises(ca.Unrecoverable, match="closed"):
            call()


@pytest.mark.parametrize("how", ["close", "drop"])
def test_a_device_leaves_nothing_behind(how):
    dev = ca.open_device(backend="mock")
    machine, before = dev._port.backend.platform.machine, set(threading.enumerate())
    x = dev.submit(dev.upload, np.ones((700, 800), np.float32)).result()
    kept = [x.T @ x, x[::2].numpy(), dev.load_module(PTX), dev.stream(), dev.event().record()]
    kept += [dev.pinned_empty(9), dev.managed_empty(9)]
    workers = [t for t in set(threading.enumerate()) - before if t.name == "cuda_accel-upload"]
    if how == "close":
        dev.close()
    else:
        del dev, x, kept
        gc.collect()
        ca.open_device(backend="mock").close()
    assert [type(thing).__name__ for thing in machine.objects.values()] == ["Context"]
    assert not machine.allocations
    (worker,) = workers
    worker.join(20)
    assert not worker.is_alive()


def test_a_close_that_times_out_ends_the_futures():
    dev = ca.open_device(backend="mock")
    with testing.stall(dev, "cuMemsetD8Async"):
        future = dev.submit(dev.zeros, 4)
        with pytest.raises(ca.AskTimeout):
            dev.close(timeout=0.02)
        assert isinstance(future.exception(0), ca.Unrecoverable)
    assert dev.health() == "closed"


def test_a_restart_that_races_with_close_does_not_reopen_the_device():
    dev = ca.open_device(backend="mock")
    restart = threading.Thread(target=dev.restart)
    with testing.stall(dev, "cuMemPoolCreate", where="host") as starting:
        restart.start()
        assert starting.reached.wait(10)
        dev.close()
    restart.join()
    assert dev.health() == "closed"


def test_devices_on_one_mock_gpu_cannot_change_each_others_settings():
    with ca.System.open() as system:
        first, second = system.spawn_device(mock=True), system.spawn_device(mock=ca.MockOptions())
        for other in ("refuse", ca.MockOptions(memory=1 << 20)):
            with pytest.raises(ValueError, match="another device_id"):
                system.spawn_device(mock=other)
        assert first.zeros(1 << 18).size == 1 << 18
        first.close()
        second.close()
        assert system.spawn_device(mock="refuse").health() == "ready"


def test_a_system_owns_its_devices():
    with ca.System.open("lab") as system:
        small = system.spawn_device(0, "small", mock=ca.MockOptions(memory=1 << 20))
        large = system.spawn_device(3, mock=True, dispatch="worker")
        assert (system.name, system.devices, small.name) == ("lab", (small, large), "small")
        assert large.zeros(1 << 20).device_id == 3
        with pytest.raises(ca.OutOfMemory):
            small.zeros(1 << 20)
    assert (small.health(), large.health()) == ("closed", "closed")
    with pytest.raises(ca.Unrecoverable, match="closed"):
        system.spawn_device(mock=True)


def test_the_refusing_mock_only_allocates_and_copies():
    with ca.System.open() as system:
        dev = system.spawn_device(mock="refuse")
        x = dev.allocate_f32(4)
        dev.copy_from_numpy(x, np.arange(4, dtype=np.float32))
        assert_array_equal(x[::-1].numpy(), [3, 2, 1, 0])
        for call in (lambda: saxpy_of(dev)(1.0, x, x), lambda: dev.sgemm(x, x, x.copy(), 2, 2, 2)):
            with pytest.raises(ca.Unrecoverable, match="mock mode"):
                call()
        assert dev.health() == "ready"


@pytest.mark.parametrize("name", ["f32", "f64", "i32", "u32", "u8", "complex64", "complex128"])
def test_atomr_typed_calls(dev, rng, name):
    dtype = name if "complex" in name else f"{name[0]}{int(name[1:]) // 8}"
    suffix, host = "" if name == "f32" else f"_{name}", (9 * rng.random((2, 3))).astype(dtype)
    buffer = getattr(dev, f"allocate_{name}")(6, timeout_secs=20)
    assert (buffer.len, len(buffer), buffer.device_id, buffer.dtype) == (6, 6, 0, host.dtype)
    assert_array_equal(buffer.numpy(), 0)
    getattr(dev, f"copy_from_numpy{suffix}")(buffer, host)
    assert_array_equal(getattr(dev, f"copy_to_numpy{suffix}")(buffer), host.ravel(), strict=True)
    with pytest.raises(ValueError, match="3 elements, but dst has 6") as raised:
        getattr(dev, f"copy_from_numpy{suffix}")(buffer, host[0])
    assert isinstance(raised.value, ca.GpuRuntimeError)
    with pytest.raises(TypeError, match="int8"):
        getattr(dev, f"copy_from_numpy{suffix}")(buffer, np.zeros(6, np.int8))


def test_atomr_sgemm_is_column_major_and_has_async_twins(dev, rng):
    a, b = rng.random((3, 5), np.float32), rng.random((5, 2), np.float32)

    async def main():
        x, y, z = [await dev.allocate_f32_async(n) for n in (15, 10, 6)]
        await dev.copy_from_numpy_async(x, a.ravel("F"))
        await dev.copy_from_numpy_async(y, b.ravel("F"))
        await dev.sgemm_async(x, y, z, 3, 2, 5)
        dev.sgemm(x, y, z, m=3, n=2, k=5, alpha=2.0, beta=1.0)
        with pytest.raises(ValueError, match="elements"):
            dev.sgemm(x, y, z, 4, 2, 5)
        assert (await dev.stats_async()).total_bytes == dev.stats(timeout_secs=1).total_bytes
        return await dev.copy_to_numpy_async(z)

    assert_allclose(asyncio.run(main()).reshape((3, 2), order="F"), 3 * a @ b, rtol=1e-5)
    assert dev.libraries_ready()["blas"]


def test_atomr_timeouts():
    with ca.open_device(backend="mock") as dev, testing.stall(dev, "cuMemsetD8Async"):
        with pytest.raises(ca.AskTimeout):
            dev.allocate_f32(4, timeout_secs=0.02)
        with pytest.raises(ca.AskTimeout):
            asyncio.run(dev.allocate_f32_async(4, timeout_secs=0.02))


@pytest.mark.parametrize(
    "error",
    [ca.CompileError("no", "the log"), ca.OutOfMemory("no", code=2), ca.AskTimeout("no")],
    ids=repr,
)
def test_errors_survive_pickling(error):
    copy = pickle.loads(pickle.dumps(error))
    assert (type(copy), str(copy), vars(copy)) == (type(error), "no", vars(error))
