"""Values on their way to, from and within a sparse matrix."""

import itertools

import numpy as np
import pytest
import scipy.sparse as sp
from numpy.testing import assert_allclose, assert_array_equal

import cuda_accel as ca
from cuda_accel.testing import call_log


@pytest.mark.parametrize("dtype", [bool, np.int8, np.uint8, np.float32])
def test_duplicates_are_summed_after_the_conversion(dev, rng, dtype):
    row, col = np.sort(rng.integers(0, 3, 200)), rng.integers(0, 5, 200)
    data = rng.uniform(60, 120, 200).astype(dtype)
    expected = np.zeros((3, 5))
    np.add.at(expected, (row, col), data)
    arrays = data, col, np.searchsorted(row, range(4))
    for found in (
        dev.sparse.upload(sp.coo_array((data, (row, col)), (3, 5)), dtype=float),
        dev.sparse.upload(sp.csr_array(arrays, (3, 5)), dtype=float),
        dev.sparse.upload_csr(*arrays, (3, 5), dtype=float),
    ):
        assert_allclose(found.to_dense().numpy(), expected, rtol=1e-14)


def test_data_takes_an_operator_in_place_but_is_not_replaced(dev, rng):
    host = sp.random_array((4, 7), density=0.5, format="csr", random_state=rng)
    a = dev.sparse.upload(host)
    a.data *= 2
    with pytest.raises(AttributeError, match=r"a\.data\[\.\.\.\] = "):
        a.data = a.data.copy()
    assert_array_equal(a.to_dense().numpy(), 2 * host.toarray())


def test_each_copy_with_pageable_memory_is_waited_for(rng):
    host = sp.random_array((9, 9), density=0.3, format="csr", random_state=rng) + sp.eye_array(9)
    with ca.open_device(mock=True) as dev:
        a, b = dev.sparse.upload(host), dev.full(9, 1.0)
        with call_log(dev) as calls:
            x = dev.sparse.solve(a, b)
        copies = {"cuMemcpyHtoDAsync_v2", "cuMemcpyDtoHAsync_v2"}
        pairs = {pair for pair in itertools.pairwise(calls.names()) if pair[0] in copies}
        assert pairs == {(copy, "cuStreamSynchronize") for copy in copies}
        assert_allclose(host @ x.numpy(), 1)
