"""Matrices from arrays that are already on the device, against SciPy."""

import numpy as np
import pytest
import scipy.sparse
from sparse_support import LAYOUTS, SHAPE, assert_buffer, assert_near, dense_of
from support import needs_nvrtc

import cuda_accel as ca
from cuda_accel.driver.memory.arrays import Arrays

pytestmark = needs_nvrtc


def untidy(rng, format, count=200):
    """SciPy's arguments, unsorted and with duplicates."""
    data, (row, col) = rng.random(count), (rng.integers(2, n - 1, count) for n in SHAPE)
    row[:37], col[:37] = 5, 7
    if format == "coo":
        return data, row, col
    major, minor, lines = (row, col, SHAPE[0]) if format == "csr" else (col, row, SHAPE[1])
    order = np.argsort(major, kind="stable")
    return data[order], minor[order], np.searchsorted(major[order], np.arange(lines + 1))


def by_scipy(format, data, *indices):
    arrays = (data, indices) if format == "coo" else (data, *indices)
    matrix = getattr(scipy.sparse, f"{format}_array")(arrays, SHAPE, copy=True)
    matrix.sum_duplicates()
    return matrix


def made(dev, format, arrays, *args, shape=SHAPE, **options):
    return getattr(dev.sparse, f"from_{format}")(*map(dev.upload, arrays), shape, *args, **options)


@pytest.mark.slow
@pytest.mark.parametrize("format", ["csr", "csc", "coo"])
def test_indices_are_sorted_and_duplicates_summed(dev, rng, format, monkeypatch):
    arrays, downloaded, download = untidy(rng, format), [], Arrays.download
    expected = by_scipy(format, *arrays)
    with monkeypatch.context() as patch:
        patch.setattr(
            Arrays, "download", lambda s, x, *a: downloaded.append(x.size) or download(s, x, *a)
        )
        a = made(dev, format, arrays)
    assert set(downloaded) == {1}
    assert (a.format, a.nnz, a.index_dtype) == (format, expected.nnz, np.int32)
    assert_near(dense_of(a), expected.toarray(), a.dtype)
    for layout in list(LAYOUTS.values())[("csc", "coo", "csr").index(format) :: 3]:
        other = made(dev, format, arrays, *layout, index_dtype=np.int64)
        assert (other.format, other.index_dtype) == (layout[0], np.int64)
        np.testing.assert_array_equal(dense_of(other), dense_of(a))


def test_the_matrix_shares_nothing_with_its_buffers(dev, rng):
    host = by_scipy("csr", *untidy(rng, "csr"))
    arrays = [dev.upload(each) for each in (host.data, host.indices, host.indptr)]
    a = dev.sparse.from_csr(*arrays, SHAPE)
    for each in arrays:
        each.fill(-1)
    assert_buffer(a @ dev.ones(SHAPE[1]), host.sum(1))


@pytest.mark.slow
@pytest.mark.parametrize("index", ["uint8", "int16", "int32", "uint64"])
def test_views_of_any_integers_and_values(dev, rng, index):
    _, row, col = untidy(rng, "coo")
    pairs, ones = dev.upload(np.stack([row, col], 1).astype(index)), dev.ones((), bool)
    values = ones.broadcast_to(len(row))
    a = dev.sparse.from_coo(values, pairs[::-1, 0], pairs[::-1, 1], (300, 70000), dtype="float32")
    expected = by_scipy("coo", np.ones(len(row)), row, col)
    np.testing.assert_array_equal(a.to_scipy().tocsr()[:24, :36].toarray(), expected.toarray())


@pytest.mark.slow
def test_more_places_than_an_integer_counts(dev):
    far = (1 << 40) - 1
    a = made(
        dev, "coo", ([1.0, 2, 4, 8], [far, 0, far, far], [far, far, 3, far]), shape=(far + 1,) * 2
    )
    assert (a.data.tolist(), a.row.tolist()) == ([2, 4, 9], [0, far, far])
    assert a.col.tolist() == [far, 3, far]
    assert a.diagonal(far).tolist() == [2]


def test_nothing_stored_and_spare_room(dev):
    assert dense_of(made(dev, "coo", ([], [], []), shape=(2, 3))).tolist() == [[0] * 3] * 2
    assert made(dev, "csc", ([], [], [0]), shape=(2, 0)).shape == (2, 0)
    spare = made(dev, "csr", ([0.0, 2, 9], [1, 0, 99], [0, 1, 2]), shape=(2, 2))
    assert (spare.nnz, dense_of(spare).tolist()) == (2, [[0, 0], [2, 0]])


@pytest.mark.parametrize(
    ("format", "arrays", "words"),
    [
        ("coo", ([1.0, 2], [0, 2], [0, 0]), r"row\[1\] is 2, outside \[0, 2\)"),
        ("coo", ([1.0, 2], [0, 1], [-1, 0]), r"col\[0\] is -1, outside \[0, 3\)"),
        ("coo", ([1.0], [1 << 32], [0]), r"row\[0\] is 4294967296"),
        ("coo", ([1.0, 2], [0], [0, 0]), "data has 2 elements, but row has 1"),
        ("coo", ([1.0], [0.0], [0]), "row must be integers"),
        ("coo", ([[1.0]], [0], [0]), "data must have one axis"),
        ("csr", ([1.0], [3], [0, 1, 1]), r"indices\[0\] is 3"),
        ("csc", ([1.0], [2], [0, 1, 1, 1]), r"indices\[0\] is 2"),
        ("csr", ([1.0], [0], [0, 1]), "indptr has 2 elements, but must have 3"),
        ("csr", ([1.0], [0], [1, 1, 1]), "starts at 1"),
        ("csr", ([1.0], [0], [0, 9, 1]), r"indptr\[2\] is 1, less than the 9"),
        ("csr", ([1.0], [0], [0, 1, 2]), "ends at 2, but there are 1"),
    ],
)
def test_a_malformed_matrix_is_refused(dev, format, arrays, words):
    with pytest.raises(ValueError, match=f"malformed: .*{words}"):
        made(dev, format, arrays, shape=(2, 3))


def test_other_refusals(dev):
    one, index = dev.ones(1), dev.zeros(1, int)
    for error, words, call in [
        (TypeError, "row must be a GpuBuffer", lambda f: f(one, [0], index, (1, 1))),
        (TypeError, "pass one as dtype=", lambda f: f(index, index, index, (1, 1))),
        (ValueError, "two axes", lambda f: f(one, index, index, (1,))),
        (ValueError, "needs a blocksize", lambda f: f(one, index, index, (1, 1), "bsr")),
        (TypeError, "cannot be submitted", lambda f: dev.submit(f, one, index, index, (1, 1))),
    ]:
        with pytest.raises(error, match=words):
            call(dev.sparse.from_coo)
    with pytest.raises(ca.CaptureError, match="waits"), dev.capture():
        dev.sparse.from_coo(one, index, index, (1, 1))
