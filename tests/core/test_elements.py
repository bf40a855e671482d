"""`x[i]` is a value, as in NumPy, and `x[i, ...]` is a view."""

import threading

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal
from support import needs_in_process, needs_nvrtc

import cuda_accel as ca
from cuda_accel import testing
from kernels import saxpy_of


def test_a_swap_swaps(dev):
    v = dev.upload([1, 2])
    v[0], v[1] = v[1], v[0]
    assert v.numpy().tolist() == [2, 1]


@needs_nvrtc
def test_arithmetic_in_place_makes_a_new_value(dev):
    v = dev.upload([1, 2])
    first = same = v[0]
    first += 0.5
    assert (first.item(), same.item(), v.numpy().tolist()) == (1.5, 1, [1, 2])
    v[1] += 5
    view = v[0, ...]
    view += 2
    assert v.numpy().tolist() == [3, 7]


STEPS = st.tuples(
    st.sampled_from(["take", "put", "fill", "rows", "look"]), st.integers(0, 2), st.integers(0, 3)
)


@given(st.lists(STEPS, max_size=14))
def test_programs_of_elements_agree_with_numpy(dev, steps):
    host = np.arange(12.0).reshape(3, 4)
    found = []
    for x in (host.copy(), dev.upload(host)):
        values, seen = [x[0, 0]], []
        for number, (step, i, j) in enumerate(steps):
            if step == "take":
                values.append(x.T[j][i])
            elif step == "put":
                x[i, j] = values[j % len(values)]
            elif step == "fill":
                x[i].fill(-number)
            elif step == "rows":
                x[i] = x[j % 3]
            else:
                seen.append(values[j % len(values)].item())
        found.append([each.item() for each in (*values, *x.ravel())] + seen)
    assert found[0] == found[1]


def _launch(dev, v):
    saxpy = saxpy_of(dev)
    return lambda: saxpy(1.0, v, v)


def _graph(dev, v):
    saxpy = saxpy_of(dev)
    with dev.capture() as graph:
        saxpy(1.0, v, v)
    return graph.launch


WRITERS = {
    "kernel": _launch,
    "graph": _graph,
    "operator": lambda dev, v: lambda: v.__imul__(2),
    "blas": lambda dev, v: lambda: dev.blas.scal(2.0, v),
    "submitted": lambda dev, v: lambda: dev.submit(dev.blas.scal, 2.0, v),
    "upload": lambda dev, v: lambda: v.copy_from(2 * v.numpy()),
}


@needs_nvrtc
@pytest.mark.parametrize("writer", WRITERS.values(), ids=WRITERS)
def test_a_value_outlasts_every_kind_of_write_however_warm(dev, writer):
    v = dev.upload(np.float32([1, 3, 5]))
    double, history = writer(dev, v), []
    for step in range(9):
        double()
        if step % 3 == 2:
            history.append(v[1])
    double()
    assert [each.item() for each in history] == [3 * 2**3, 3 * 2**6, 3 * 2**9]


@needs_in_process
def test_a_value_outlasts_writes_that_are_not_ours(dev):
    v, managed = dev.upload(np.uint8([1, 2])), dev.managed_empty(2, np.uint8)
    managed.fill(1)
    view, values = dev.host_view(managed), (v[0], managed[0])
    with dev.external(writes=v) as stream:
        dev.raw("cuda").cuMemsetD8Async(v.ptr, 9, 2, stream)
    dev.synchronize()
    view[0] = 9
    assert [each.item() for each in (*values, v[0], managed[0])] == [1, 1, 9, 9]


def test_a_value_outlasts_its_source(dev):
    v = dev.upload([4, 5])
    last = v[-1]
    v.free()
    dev.full(2, 9)
    assert last.item() == 5


def test_reading_an_element_copies_nothing_on_the_device():
    with ca.open_device(backend="mock") as dev:
        v = dev.upload([4, 5])
        before = dev.stats().allocated_bytes
        values = list(v)
        assert [each.item() for each in values] == [4, 5]
        assert "read-only" in repr(values[0]) and not values[0].is_stale()
        assert dev.stats().allocated_bytes == before


def test_a_value_is_not_a_place_to_write(dev):
    v = dev.zeros(3, np.float32)
    with pytest.raises(ValueError, match=r"x\[i, \.\.\.\]"):
        v[0].fill(1)
    with pytest.raises(ValueError, match="read-only"):
        saxpy_of(dev)(1.0, v, v[0])


def test_a_record_is_a_view_as_in_numpy(dev):
    host = np.zeros(2, [("a", "i4"), ("b", "f4")])
    for x in (buffer := dev.upload(host), host):
        record = x[1]
        x[1] = (3, 4.0)
        assert record.item() == (3, 4.0)
    assert_array_equal(buffer.numpy(), host)


def test_in_a_graph_each_launch_takes_the_value_anew(dev):
    v, outside = dev.upload([1, 2, 0]), dev.upload([7])
    fixed = outside[0]
    with dev.capture() as graph:
        v[0], v[1] = v[1], v[0]
        v[2] = fixed
    outside.fill(8)
    for expected in ([2, 1, 7], [1, 2, 7]):
        graph.launch()
        assert v.numpy().tolist() == expected


def test_a_value_holds_while_another_thread_writes(dev):
    v = dev.zeros(4, np.int32)
    for step in range(30):
        value, writer = v[2], threading.Thread(target=v.fill, args=(step + 1,))
        writer.start()
        assert (value.item(), value.copy().item()) == (step, step)
        writer.join()


def test_a_failed_write_reaches_the_value_and_not_the_next_writer():
    with ca.open_device(backend="mock") as dev:
        v = dev.zeros(4, np.int32)
        with testing.fail(dev, "cuMemsetD8Async", "CUDA_ERROR_INVALID_VALUE"):
            assert dev.submit(v.fill, 0).exception()
        value = v[0]
        v.fill(3)
        with pytest.raises(ca.LibraryError):
            value.item()
        assert v[0].item() == 3


def test_a_graph_copies_only_the_values_that_need_it(dev):
    v = dev.upload([1, 2, 3])
    with dev.capture() as graph:
        dropped, kept, overwritten = v[0], v[1], v[2]
        del dropped
        v.fill(7)
        last = v[0]
    assert graph.operations == ("copy", "copy", "fill", "copy")
    graph.launch()
    v.fill(9)
    assert [each.item() for each in (kept, overwritten, last)] == [2, 3, 7]


def test_a_value_has_no_address_and_does_not_keep_freed_memory():
    with ca.open_device(backend="mock") as dev:
        v = dev.full(1000, 3.0)
        first = v[0]
        assert v[1, ...].ptr == v.ptr + 8
        with pytest.raises(ValueError, match=r"x\[i, \.\.\.\]\.ptr"):
            _ = first.ptr
        v.free()
        dev.synchronize()
        assert (dev.stats().allocated_bytes, first.item()) == (8, 3)
