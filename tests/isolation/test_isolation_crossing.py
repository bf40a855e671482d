"""What passes between an isolated device and its worker, and what cannot."""

import concurrent.futures
import gc
import pickle
import sys
import types
import warnings

import numpy as np
import pytest
from support import BACKEND, needs_nvrtc

import cuda_accel as ca
from cuda_accel import testing
from cuda_accel.actors.waiting import Deadline, poll
from cuda_accel.driver.control.actor import ControlActor
from kernels import PTX, held, saxpy_of

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="isolation needs Linux")

MIB = 1 << 20


@pytest.fixture(scope="module")
def isolated():
    with ca.open_device(backend=BACKEND, isolate=True, standby=False) as device:
        yield device


@pytest.fixture(scope="module")
def mock():
    options = ca.MockOptions(memory=16 * MIB)
    with ca.open_device(mock=options, isolate=True, standby=False, mailbox_size=2) as device:
        yield device


def run_in_worker(dev, function, *args):
    return dev._port.backend.run(ca.KernelOp("probe", ControlActor, function, args))


def warn(actor, text):
    warnings.warn(text, DeprecationWarning, stacklevel=1)


def pool_cache(actor):
    return actor.session.pool.cached_bytes


def test_what_pickles_by_value_still_cannot_cross(isolated):
    x, module = isolated.ones(3), isolated.load_module(PTX)
    matrix = isolated.sparse.upload_csr([1.0], [0], [0, 1], (1, 1))
    for thing in (x, module, module[next(iter(module))], matrix):
        for argument in ([thing], (x._block(), thing)):
            with pytest.raises(TypeError, match=f"{type(thing).__name__} stays with its device"):
                run_in_worker(isolated, warn, argument)
    assert pickle.dumps(x)


LAYOUTS = {
    "C": lambda a: a,
    "Fortran": lambda a: a.T,
    "strided": lambda a: a[::-1, ::2],
    "byte-swapped": lambda a: a.astype(a.dtype.newbyteorder()),
}


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("shape", [(3, 5), (301, 203), (1501, 2003)], ids=str)
def test_arrays_cross_in_any_layout(isolated, rng, shape, layout):
    a = LAYOUTS[layout](rng.standard_normal(shape, np.float32))
    for call in (lambda f, *args: f(*args), lambda *args: isolated.submit(*args).result()):
        out = LAYOUTS[layout](np.zeros(shape, np.float32))
        assert call(call(isolated.upload, a).numpy, out) is out
        np.testing.assert_array_equal(out, a)


def test_shared_memory_is_bounded(isolated):
    a = np.arange(40 * MIB, dtype=np.uint32)
    assert np.array_equal(isolated.upload(a).numpy(), a)
    assert isolated.stats().staging_bytes < 256 * MIB


def test_an_element_larger_than_a_slot(isolated, rng):
    a = rng.integers(0, 256, 18 * MIB, np.uint8).view(f"V{9 * MIB}")[::-1]
    assert isolated.upload(a).numpy().tobytes() == a.tobytes()


def test_pinned_arrays_are_copied_in_place(mock, rng):
    pinned, back = mock.pinned_empty((4, 50_000), np.float32), mock.pinned_empty(100_000, "f4")
    pinned[...] = rng.standard_normal(pinned.shape)
    with testing.call_log(mock) as calls:
        mock.upload(pinned[1:3]).reshape(-1).numpy(out=back)
    np.testing.assert_array_equal(back, pinned[1:3].ravel())
    assert calls.count("cuMemHostRegister_v2") + calls.count("cuMemHostAlloc") == 0


def test_a_kernel_can_follow_a_pointer_into_a_pinned_array(isolated):
    pinned = isolated.pinned_empty(2, np.uint64)
    isolated.load_module(PTX)["store"](ca.Pointer(pinned.ctypes.data), 0, 77, grid=1, block=1)
    isolated.synchronize()
    assert pinned[1] == 77


def test_a_blocked_call_holds_up_no_other_thread(isolated):
    dev, slow = isolated, isolated.zeros(4)
    dev.upload([0]).numpy()
    with concurrent.futures.ThreadPoolExecutor(1) as pool, held(dev, slow) as release:
        blocked = pool.submit(slow.numpy)
        for value in range(20):
            assert dev.upload([value]).numpy() == [value]
        assert not blocked.done()
        release()
        assert blocked.result(30).tolist() == [0] * 4


def test_a_full_mailbox_pushes_back_and_cancelling_drops_unstarted_work(mock):
    x = mock.zeros(4)
    with (
        concurrent.futures.ThreadPoolExecutor(1) as pool,
        testing.stall(mock, "cuMemsetD8Async", where="host") as stalled,
    ):
        started, unstarted = mock.submit(x.fill, 0), mock.submit(x.fill, 1)
        poll(started.running, Deadline(30))
        blocked = pool.submit(mock.submit, x[:1].fill, 2)
        assert not concurrent.futures.wait([blocked], 0.1).done
        assert (started.cancel(), unstarted.cancel()) == (False, True)
        stalled.release()
        blocked.result(30)
    assert x.numpy().tolist() == [2, 0, 0, 0]


def test_frees_reach_the_worker_with_no_further_call(mock):
    mock.trim()
    mock.empty(MIB, np.uint8)
    link = mock._port.backend._active
    poll(lambda: not link.blocks.dropped, Deadline(30))
    assert run_in_worker(mock, pool_cache) == MIB


def test_blocks_allocated_ahead_are_distinct_and_not_counted(mock):
    before = mock.stats().allocated_bytes
    buffers = [mock.empty(100, np.uint8) for _ in range(150)]
    assert len({buffer.ptr for buffer in buffers}) == 150
    assert mock.stats().allocated_bytes - before == 15_000


def test_running_out_of_memory_collects_the_callers_garbage(mock):
    gc.disable()
    try:
        cycle = [mock.empty(10 * MIB, np.uint8)]
        with pytest.raises(ca.OutOfMemory):
            mock.empty(10 * MIB, np.uint8)
        cycle.append(cycle)
        del cycle
        assert mock.empty(10 * MIB, np.uint8).nbytes == 10 * MIB
    finally:
        gc.enable()


def test_streams_events_and_timers(isolated):
    dev, saxpy, stream = isolated, saxpy_of(isolated), isolated.stream()
    x = dev.full(4, 1, np.float32)
    with dev.timer() as timer:
        saxpy(1.0, x, x, stream=stream)
    stream.record().synchronize()
    assert timer.seconds > 0
    assert x.numpy().tolist() == [2] * 4


def test_what_cannot_cross_says_so(isolated):
    dev, saxpy, x = isolated, saxpy_of(isolated), isolated.zeros(4, np.float32)
    interface = {"data": (x.ptr, False), "shape": (4,), "typestr": "<f4", "version": 3}
    foreign = types.SimpleNamespace(__cuda_array_interface__=interface)
    assert dev.isolated
    assert not dev.supports("raw")
    for use in (
        lambda: dev.raw("cuda"),
        dev.external,
        lambda: dev.host_view(dev.managed_empty(4)),
        lambda: saxpy(1.0, foreign, x),
        lambda: saxpy(1.0, x, x, stream=0),
    ):
        with pytest.raises(ca.NotSupported, match="without isolate=True"):
            use()
    with pytest.raises(TypeError, match="picklable"):
        run_in_worker(dev, lambda actor: None)


def test_warnings_reach_the_caller(isolated):
    with pytest.warns(DeprecationWarning, match="from the worker"):
        run_in_worker(isolated, warn, "from the worker")


@needs_nvrtc
def test_relative_paths_follow_the_callers_folder(isolated, tmp_path, monkeypatch):
    (tmp_path / "headers").mkdir()
    (tmp_path / "headers" / "answer.h").write_text("#define ANSWER 42")
    monkeypatch.chdir(tmp_path)
    source = "#include <answer.h>\n__device__ int answer = ANSWER;"
    module = isolated.compile(source, options=["-Iheaders"])
    assert module.get_global("answer", np.int32).item() == 42


@pytest.mark.slow
def test_options_reach_the_worker(mock):
    assert mock.properties.total_memory == 16 * MIB
    with ca.System.open() as system:
        dev = system.spawn_device(1, mock="refuse", isolate=True, standby=False)
        x = dev.upload(np.ones(3, np.float32))
        with pytest.raises(ca.Unrecoverable, match="mock mode"):
            saxpy_of(dev)(1.0, x, x)
        assert (dev.device_id, dev.health(), x.numpy().sum()) == (1, "ready", 3)
    assert (dev.health(), x.is_stale()) == ("closed", True)


@pytest.mark.slow
def test_an_error_in_opening_is_raised_as_it_is():
    with pytest.raises(ValueError, match="there is no device 99"):
        ca.open_device(99, backend=BACKEND, isolate=True)


def test_other_systems_are_refused(monkeypatch):
    monkeypatch.setattr(sys, "platform", "darwin")
    with pytest.raises(ca.NotSupported, match="needs Linux"):
        ca.open_device(mock=True, isolate=True)
