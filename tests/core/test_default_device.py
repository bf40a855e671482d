import concurrent.futures
import os
import threading

import pytest
from support import BACKEND, output_of

import cuda_accel as ca


@pytest.fixture(autouse=True)
def no_default(monkeypatch):
    monkeypatch.setenv("CUDA_ACCEL_BACKEND", BACKEND)
    former = ca.set_default_device(None)
    yield
    if left := ca.set_default_device(former):
        left.close()


def test_threads_that_ask_at_once_get_one_device():
    start = threading.Barrier(4)

    def ask(_):
        start.wait()
        return ca.default_device()

    with concurrent.futures.ThreadPoolExecutor(4) as pool:
        assert set(pool.map(ask, range(4))) == {ca.default_device()}


def test_a_closed_one_is_replaced():
    with ca.default_device() as first:
        pass
    assert ca.default_device() is not first
    assert ca.default_device().upload([1, 2]).numpy().tolist() == [1, 2]


def test_another_can_be_chosen(mock):
    assert ca.set_default_device(mock) is None
    assert ca.default_device() is mock
    with pytest.raises(TypeError, match="must be a Device"):
        ca.set_default_device(0)
    mock.close()
    with pytest.raises(ValueError, match="open another"):
        ca.set_default_device(mock)
    assert ca.default_device() is not mock


@pytest.mark.slow
@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_a_forked_child_opens_its_own():
    source = """
import os, cuda_accel as ca
parents = ca.default_device()
if not os.fork():
    own = ca.default_device()
    print(own is parents, own.upload([3]).item(), flush=True)
    os._exit(0)
os.wait()
print(ca.default_device() is parents, parents.upload([4]).item())
"""
    assert output_of(source, backend="mock").split() == ["False", "3", "True", "4"]
