"""Memory and events between processes. An isolated device is the other process."""

import pickle

import numpy as np
import pytest
from support import BACKEND, needs_in_process, output_of

import cuda_accel as ca
from cuda_accel import testing
from kernels import held, saxpy_of


@pytest.fixture(scope="module")
def other():
    with ca.open_device(backend=BACKEND, isolate=True, standby=False) as device:
        yield device


def test_a_view_is_shared_both_ways(dev, other, rng):
    host, buffer = rng.random((5, 7), np.float32), dev.ipc.empty((5, 7), np.float32)
    dev.submit(buffer.copy_from, host)
    with testing.leak_check(other):
        opened = other.ipc.open(pickle.loads(pickle.dumps(dev.ipc.handle(buffer.T[1:, ::-2]))))
        np.testing.assert_array_equal(opened.numpy(), host.T[1:, ::-2])
        opened.fill(9)
        del opened
    host.T[1:, ::-2] = 9
    np.testing.assert_array_equal(buffer.numpy(), host)


def test_a_handle_may_be_opened_twice(dev, other, rng):
    host, buffer = rng.random((40, 40)), dev.ipc.empty((40, 40))
    buffer.copy_from(host)
    handle = dev.ipc.handle(buffer)
    first, second = other.ipc.open(handle), other.ipc.open(handle)
    first.copy_from(second.T)
    del first
    other.synchronize()
    np.testing.assert_array_equal(second.numpy(), host.T)
    del second
    other.synchronize()


@needs_in_process
def test_an_event_orders_the_other_process(dev, other, rng):
    host, saxpy = rng.random(300, np.float32), saxpy_of(dev)
    x, y, event = dev.upload(host), dev.ipc.empty(300, np.float32), dev.ipc.event()
    y.fill(0)
    their_y, their_event = (other.ipc.open(dev.ipc.handle(thing)) for thing in (y, event))
    their_y.copy().numpy()
    with held(dev, y):
        saxpy(2.0, x, y)
        event.record()
        assert not their_event.query()
        their_event.wait()
        copied = their_y.copy()
    np.testing.assert_array_equal(copied.numpy(), 2 * host)
    their_event.synchronize(timeout=10)
    del their_y, their_event
    other.synchronize()


@pytest.mark.slow
def test_an_unrelated_program_opens_a_handle(dev, rng):
    host, buffer = rng.integers(0, 99, 10), dev.ipc.empty(10, np.int64)
    buffer.copy_from(host)
    script = """
        import pickle, sys
        with ca.open_device() as dev:
            print(dev.ipc.open(pickle.loads(bytes.fromhex(sys.argv[1]))).numpy().tolist())
    """
    assert output_of(script, pickle.dumps(dev.ipc.handle(buffer)).hex()) == f"{host.tolist()}\n"


def test_mistakes_are_named(dev):
    with pytest.raises(ValueError, match=r"dev\.ipc\.empty"):
        dev.ipc.handle(dev.zeros(3))
    with pytest.raises(TypeError, match=r"dev\.ipc\.event"):
        dev.ipc.handle(dev.event())
    with pytest.raises(TypeError, match="not bytes"):
        dev.ipc.open(bytes(64))
    buffer, event = dev.ipc.empty(3), dev.ipc.event()
    for thing in (buffer, event):
        with pytest.raises(ca.LibraryError, match="only in another process"):
            dev.ipc.open(dev.ipc.handle(thing))
    with pytest.raises(TypeError, match="keeps no time"):
        event.seconds_since(event)
    assert dev.health() == "ready"
