"""Fault injection and the call log."""

import os
import signal
import threading

import numpy as np
import pytest
from support import BACKEND, output_of

import cuda_accel as ca
from cuda_accel.isolation.link import Link
from cuda_accel.testing import call_log, fail, stall

MEMSET, COPY = "cuMemsetD8Async", "cuMemcpyDtoDAsync_v2"
WAIT = 30


@pytest.fixture(scope="module")
def isolated():
    with ca.open_device(mock=True, isolate=True) as device:
        yield device


@pytest.fixture(params=["mock", "isolated"])
def either(request):
    return request.getfixturevalue(request.param)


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
def test_fails_the_chosen_calls_and_no_others(either, status, options, failing):
    x = either.zeros(4)
    with fail(either, MEMSET, status, **options) as failure:
        seen = outcomes(x, 5)
    assert seen == ["CUDA_ERROR_INVALID_VALUE" if i in failing else "ok" for i in range(5)]
    assert failure.count == len(failing)
    assert outcomes(x, 1) == ["ok"]


def test_an_exception_kills_the_actor(either):
    x = either.zeros(4)
    with (
        fail(either, MEMSET, RuntimeError("boom")),
        pytest.raises(ca.GpuRuntimeError, match="boom"),
    ):
        x.fill(0)
    assert either.stats().actor_restarts == 1
    assert either.full(2, 3.0).numpy().tolist() == [3, 3]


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


def test_a_device_stall_holds_its_stream_and_no_other(either):
    x, y = either.upload(np.arange(4.0)), either.upload(np.arange(3.0))
    with stall(either, MEMSET) as held:
        assert not held.reached.is_set()
        x.fill(0)
        assert held.reached.wait(WAIT)
        behind = either.submit(x.copy)
        assert y.numpy().tolist() == [0, 1, 2]
        with pytest.raises(ca.AskTimeout):
            either.synchronize(timeout=0.02)
        assert not behind.done()
        held.release()
        assert behind.result(WAIT).numpy().tolist() == [0] * 4


def test_a_host_stall_blocks_the_call_until_the_block_ends(either):
    x = either.upload(np.arange(4.0))
    with stall(either, COPY, nth=2, where="host") as held:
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


def test_the_log_is_live_and_ends_with_its_block(either):
    x = either.zeros(5, np.uint8)
    with call_log(either) as calls:
        x.fill(7)
        assert calls.count(MEMSET) == 1
        either.submit(x.fill, 9).result(WAIT)
    x.fill(0)
    plain, submitted = (call for call in calls if call.function == MEMSET)
    assert (plain.library, plain.args[:3]) == ("cuda", (x.ptr, 7, 5))
    assert submitted.thread == "cuda_accel-memory" != plain.thread
    at = calls.names().index(MEMSET)
    assert calls.names()[at - 1 : at + 2] == ["cuCtxPushCurrent_v2", MEMSET, "cuCtxPopCurrent_v2"]
    with pytest.raises(ValueError, match="did you mean"):
        calls.count("cuMemsetD8async")


@pytest.mark.parametrize("heard", [False, True])
@pytest.mark.slow
def test_a_death_that_a_probe_meets_is_raised_exactly_once(isolated, monkeypatch, heard):
    pid, run, raised = isolated.stats().worker_pid, Link.run, []

    def listen():
        try:
            isolated.synchronize()
        except ca.ContextPoisoned as error:
            raised.append(error)

    def dying(link, op):
        monkeypatch.undo()
        os.kill(pid, signal.SIGKILL)
        try:
            return run(link, op)
        finally:
            if heard:
                (thread := threading.Thread(target=listen)).start()
                thread.join()

    with call_log(isolated):
        monkeypatch.setattr(Link, "run", dying)
    listen()
    listen()
    assert len(raised) == 1


def test_a_sticky_status_replaces_an_isolated_mocks_worker(isolated):
    generation = isolated.generation
    with fail(isolated, MEMSET, "CUDA_ERROR_ASSERT", times=None):
        with pytest.raises(ca.KernelFault, match="CUDA_ERROR_ASSERT"):
            isolated.zeros(4)
        assert isolated.zeros(2).numpy().tolist() == [0, 0]
    assert isolated.generation == generation + 1
    isolated.synchronize()


def test_another_librarys_statuses_are_its_own(mock):
    x, status = mock.zeros(3), "CUBLAS_STATUS_EXECUTION_FAILED"
    with call_log(mock) as calls:
        mock.blas.scal(2.0, x)
    *_, scal = (call.function for call in calls if call.library == "cublas")
    with fail(mock, scal, status), pytest.raises(ca.LibraryError, match=status):
        mock.blas.scal(2.0, x)
    assert mock.health() == "ready"


@pytest.mark.skipif(BACKEND == "mock", reason="needs a real GPU")
def test_a_real_device_is_refused(dev):
    for probe in (fail(dev, MEMSET, 1), stall(dev, MEMSET), call_log(dev)):
        with pytest.raises(ca.NotSupported, match="needs a mock device"), probe:
            pass


@pytest.mark.slow
def test_it_needs_neither_pytest_nor_hypothesis_and_loads_no_mock():
    script = """
        import sys, cuda_accel.testing
        print({"pytest", "hypothesis", "cuda_accel.mock.machine"} & set(sys.modules))
    """
    assert output_of(script) == "set()\n"
