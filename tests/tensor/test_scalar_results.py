"""A computed result with no axes is what a NumPy scalar is."""

import collections
import copy

import numpy as np
import pytest
from support import needs_nvrtc

import cuda_accel as ca

pytestmark = needs_nvrtc

_PAIR = ca.fuse(lambda x: (x + 1, (x * x).sum()))

RESULTS = {
    "sum": lambda x: x.sum(),
    "argmax": lambda x: np.argmax(x),
    "std": lambda x: x.std(),
    "var of halves": lambda x: x.astype("f2").var(),
    "operator": lambda x: x[0, ...] * 2,
    "ufunc": lambda x: np.modf(x.max())[1],
    "copy": lambda x: copy.copy(x.sum()),
    "astype": lambda x: x[1].astype("i4"),
    "real": lambda x: (x * 1j + 1).sum().real,
    "matmul": lambda x: x @ x,
    "dot": lambda x: x.device.blas.dot(x, x) if isinstance(x, ca.GpuBuffer) else x @ x,
    "einsum": lambda x: np.einsum("i,i", x, x),
    "take": lambda x: np.take(x, 1),
    "fused": lambda x: _PAIR(x)[1] if isinstance(x, ca.GpuBuffer) else (x * x).sum(),
}


@pytest.mark.parametrize("name", RESULTS)
def test_adding_to_one_leaves_its_other_names_alone(dev, name):
    host = np.array([1.0, 4.0, 2.5])
    x, expected = dev.upload(host), RESULTS[name](host)
    # A repeated call takes another path.
    for _ in range(3):
        before = after = RESULTS[name](x)
        after += 1.5
        assert (before.dtype, after.dtype) == (expected.dtype, (expected + 1.5).dtype)
        assert (before.item(), after.item()) == pytest.approx((expected, expected + 1.5), 1e-3)


@pytest.mark.parametrize(
    "make",
    [
        lambda dev: dev.zeros(()),
        lambda dev: dev.upload(0.0),
        lambda dev: dev.zeros(3)[0, ...],
        lambda dev: dev.zeros(()).copy(),
        lambda dev: dev.zeros(3).sum()[...],
        lambda dev: np.copy(dev.zeros(3)[1]),
        lambda dev: np.copy(dev.zeros(3).sum()),
        lambda dev: dev.zeros(3).sum(keepdims=True).reshape(()),
        lambda dev: dev.zeros(3).sum(out=dev.empty(())),
    ],
)
def test_an_array_with_no_axes_changes_in_place(dev, make):
    before = after = make(dev)
    for _ in range(3):
        after += 1
    assert after is before and before.item() == 3


def test_a_result_can_still_be_written_on_purpose(dev):
    x = dev.ones(3)
    total = x.sum()
    assert (2 * x).sum(out=total) is total and total.item() == 6
    total[...] += 1
    assert total.item() == 7


def test_a_graph_gives_what_the_plain_code_does(dev):
    x, grand = dev.ones(3), dev.zeros(())
    with dev.capture() as graph:
        first = total = x.sum()
        total += 1
        grand += total
    for _ in range(2):
        graph.launch()
    assert (first.item(), total.item(), grand.item()) == (3, 4, 8)


def test_a_scalar_that_a_graph_uses_is_not_replaced_quietly(dev):
    x = dev.ones(3)
    carried, rate = x.sum(), x.mean()
    with pytest.raises(ValueError, match="a graph would go on using"), dev.capture():
        carried += 1
    with dev.capture() as graph:
        carried[...] += rate
        x[0] += 1
        loss = x @ x
        loss *= 2
    for scalar in (rate, loss):
        with pytest.raises(ValueError, match="a graph would go on using"):
            scalar *= 2
    graph.launch()
    rate[...] *= 2
    graph.launch()
    assert (carried.item(), loss.item()) == (6, 22)


def test_scalars_hash_by_value_and_arrays_by_identity(dev):
    x = dev.upload([3, 1, 3])
    assert x.sum() in {7, 8} and {1: "one"}[x.argmin()] == "one"
    assert sorted(collections.Counter(x).values()) == [1, 2]
    nan, array = dev.full(2, np.nan).sum(), dev.zeros(())
    keys = {nan, array, x}
    array += 1
    assert nan in keys and array in keys and x in keys
