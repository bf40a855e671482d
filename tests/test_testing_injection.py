"""Fault injection and the call log."""

import threading

import numpy as np
import pytest

import cuda_accel as ca
from cuda_accel.testing import call_log, fail, stall

MEMSET, COPY = "cuMemsetD8Async", "cuMemcpyDtoDAsync_v2"
WAIT = 30


@pytest.fixture
def mock():
    with ca.open_device(mock=True) as device:
        yield device


def outcomes(buffer, count):
    def fill():
        try:
            buffer.fill(0)
        except ca.LibraryError as error:
            return error.name
        return "ok"

    return [fill() for _ in range(count)]


@pytest.mark.parametrize(
    ("options", "failing"),
    [
        ({}, [0]),
        ({"nth": 3}, [2]),
        ({"nth": 2, "times": 2}, [1, 2]),
        ({"nth": 4, "times": None}, [3, 4]),
    ],
)
@pytest.mark.parametrize("status", [1, "CUDA_ERROR_INVALID_VALUE"])
def test_fails_the_chosen_calls_and_no_others(mock, status, options, failing):
    x = mock.zeros(4)
    with fail(mock, MEMSET, status, **options) as failure:
        seen = outcomes(x, 5)
    assert seen == ["CUDA_ERROR_INVALID_VALUE" if i in failing else "ok" for i in range(5)]
    assert failure.count == len(failing)
    assert outcomes(x, 1) == ["ok"]


def test_an_exception_kills_the_actor(mock):
    x = mock.zeros(4)
    with fail(mock, MEMSET, RuntimeError("boom")), pytest.raises(ca.GpuRuntimeError, match="boom"):
        x.fill(0)
    assert mock.stats().actor_restarts == 1
    assert mock.full(2, 3.0).numpy().tolist() == [3, 3]


def test_a_sticky_status_poisons_the_process_until_a_restart(mock):
    x = mock.zeros(4)
    with fail(mock, MEMSET, "CUDA_ERROR_ILLEGAL_ADDRESS"), pytest.raises(ca.KernelFault):
        x.fill(0)
    assert x.is_stale()
    with pytest.raises(ca.KernelFault, match="ILLEGAL_ADDRESS"):
        mock.raw("cuda").cuStreamQuery(0)
    mock.restart()
    assert mock.zeros(2).numpy().tolist() == [0, 0]


def test_injection_lasts_through_a_restart(mock):
    with fail(mock, MEMSET, 1, times=None), call_log(mock) as calls:
        mock.restart()
        assert outcomes(mock.empty(4), 1) == ["CUDA_ERROR_INVALID_VALUE"]
    assert calls.count(MEMSET) == 1


def test_another_mock_is_left_alone(mock):
    with ca.open_device(mock=True) as other, fail(other, MEMSET, 1):
        assert outcomes(mock.empty(4), 1) == ["ok"]


@pytest.mark.parametrize(
    ("function", "status", "options", "error", "message"),
    [
        ("cuMemsetD8Asink", 1, {}, ValueError, "did you mean cuMemsetD8Async"),
        ("cuMemAlloc", 1, {}, ValueError, "use cuMemAlloc_v2"),
        (None, 1, {}, TypeError, "a C function's name"),
        (MEMSET, "CUBLAS_STATUS_ALLOC_FAILED", {}, ValueError, "not one of cuda's failures"),
        (MEMSET, "CUDA_SUCCESS", {}, ValueError, "not one of cuda's failures"),
        (MEMSET, 123456, {}, ValueError, "not one of cuda's failures"),
        (MEMSET, RuntimeError, {}, TypeError, "exception instance"),
        (MEMSET, 1, {"nth": 0}, ValueError, "nth must be 1 or more"),
        (MEMSET, 1, {"times": -1}, ValueError, "times must be 1 or more"),
    ],
)
def test_bad_requests_are_refused(mock, function, status, options, error, message):
    with pytest.raises(error, match=message), fail(mock, function, status, **options):
        pass


def test_a_device_stall_holds_its_stream_and_no_other(mock):
    x, y = mock.upload(np.arange(4.0)), mock.upload(np.arange(3.0))
    with stall(mock, MEMSET) as held:
        assert not held.reached.is_set()
        x.fill(0)
        assert held.reached.is_set()
        behind = mock.submit(x.copy)
        assert y.numpy().tolist() == [0, 1, 2]
        with pytest.raises(ca.AskTimeout):
            mock.synchronize(timeout=0.02)
        assert not behind.done()
        held.release()
        assert behind.result(WAIT).numpy().tolist() == [0] * 4


def test_a_host_stall_blocks_the_call_until_the_block_ends(mock):
    x = mock.upload(np.arange(4.0))
    with stall(mock, COPY, nth=2, where="host") as held:
        x.copy()
        caller = threading.Thread(target=x.copy)
        caller.start()
        assert held.reached.wait(WAIT)
        caller.join(0.02)
        assert caller.is_alive()
    caller.join(WAIT)
    assert not caller.is_alive()


def test_stall_refuses_an_unknown_place(mock):
    with pytest.raises(ValueError, match="'device' or 'host'"), stall(mock, COPY, where="gpu"):
        pass


def test_the_log_is_live_and_ends_with_its_block(mock):
    x = mock.zeros(5, np.uint8)
    with call_log(mock) as calls:
        x.fill(7)
        assert calls.count(MEMSET) == 1
        mock.submit(x.fill, 9).result(WAIT)
    x.fill(0)
    plain, submitted = (call for call in calls if call.function == MEMSET)
    assert (plain.library, plain.args[:3]) == ("cuda", (x.ptr, 7, 5))
    assert (plain.thread, submitted.thread) == (
        threading.current_thread().name,
        "cuda_accel-memory",
    )
    assert calls.names()[:3] == ["cuCtxPushCurrent_v2", MEMSET, "cuCtxPopCurrent_v2"]
    with pytest.raises(ValueError, match="did you mean"):
        calls.count("cuMemsetD8async")
