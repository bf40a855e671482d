"""Equations of many operands: the work of planning them, and their limits."""

import heapq
import itertools

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from support import needs_nvrtc

from cuda_accel.libs.contraction.prepare.path import find_path

pytestmark = needs_nvrtc

NETWORKS = {
    "one label": lambda n: [[0]] * n,
    "chain": lambda n: [[i, i + 1] for i in range(n)],
    "ring": lambda n: [[i, (i + 1) % n] for i in range(n)],
    "batched chain": lambda n: [[n + 1, i, i + 1] for i in range(n)],
    "star": lambda n: [[0, i + 1] for i in range(n)],
    "tree": lambda n: [[i // 2, i + 1] for i in range(n)],
    "apart": lambda n: [[i] for i in range(n)],
    "pairs": lambda n: [[i // 2] for i in range(n)],
}


def interleaved(operands, terms):
    return itertools.chain(*zip(operands, terms, strict=True))


@pytest.mark.parametrize("name", NETWORKS)
def test_many_operands_give_numpys_result(dev, rng, name):
    terms = NETWORKS[name](24)
    arrays = [rng.uniform(0.5, 1, [2 + label % 2 for label in term]) for term in terms]
    found = dev.tensor.einsum(*interleaved(map(dev.upload, arrays), terms), terms[0])
    path = "greedy", 1 << 12
    assert_allclose(found.numpy(), np.einsum(*interleaved(arrays, terms), terms[0], optimize=path))


@pytest.mark.parametrize("name", NETWORKS)
def test_the_search_weighs_few_pairs_for_each_operand(monkeypatch, name):
    weighed, push = [], heapq.heappush
    monkeypatch.setattr(heapq, "heappush", lambda *args: weighed.append(0) or push(*args))
    terms = list(map(frozenset, NETWORKS[name](500)))
    path = find_path(terms, frozenset(), dict.fromkeys(range(502), 2))
    assert sorted(itertools.chain(*path)) == list(range(998))
    assert len(weighed) < 40 * len(terms)


def test_too_many_operands_are_refused(dev):
    with pytest.raises(ValueError, match="at most 10,000 operands, not 10,001"):
        dev.tensor.einsum(",".join("i" * 10_001), *[dev.ones(2, "f4")] * 10_001)


def test_a_network_that_no_device_could_contract_is_refused(dev, rng):
    terms = rng.permutation(np.arange(2400) // 2).reshape(400, 6).tolist()
    with pytest.raises(ValueError, match="which no device holds"):
        dev.tensor.einsum(*interleaved([dev.ones((2,) * 6, "f4")] * 400, terms), [])


def test_tensordot_gives_c_order(dev, rng):
    a, b = rng.integers(0, 9, (2, 40, 30, 20)).astype("f4")
    a, b = a.transpose(2, 0, 1), b.transpose(1, 2, 0)
    x, y = (dev.upload(np.ascontiguousarray(m.T)).T for m in (a, b))
    found = dev.tensor.tensordot(x, y, (2, 0))
    assert found.c_contiguous
    assert_array_equal(found.numpy(), np.tensordot(a, b, (2, 0)))
