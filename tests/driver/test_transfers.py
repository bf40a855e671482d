"""Host arrays of every kind and size, to the device and back."""

import gc

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from support import BACKEND

import cuda_accel as ca
from cuda_accel import testing


def read_only(array):
    array = array.copy()
    array.flags.writeable = False
    return array


def unaligned(array):
    return np.frombuffer(b"\0" + array.tobytes(), array.dtype, offset=1).reshape(array.shape)


FORMS = {
    "C": lambda a: a,
    "Fortran": np.asfortranarray,
    "columns": lambda a: a[:, 1::2],
    "reversed": lambda a: a[::-1, ::-1],
    "broadcast": lambda a: np.broadcast_to(a[0], a.shape),
    "read-only": read_only,
    "byte-swapped": lambda a: a.astype(a.dtype.newbyteorder()),
    "unaligned": unaligned,
    "0-d": lambda a: a[0, 0, ...],
    "empty": lambda a: a[:0],
}
# One slot, several threads, and rows that are longer than a slot.
SHAPES = [(5, 7), (1201, 1303), (2, 2_200_001)]


@pytest.mark.parametrize("shape", SHAPES, ids=str)
@pytest.mark.parametrize("form", FORMS)
def test_round_trip(dev, rng, form, shape):
    host = FORMS[form](rng.random(shape, np.float32))
    buffer = dev.upload(host)
    result = buffer.numpy()
    assert (buffer.shape, buffer.dtype, result.dtype) == (host.shape, np.float32, np.float32)
    assert_array_equal(result, host)
    if form == "Fortran":
        assert buffer.strides == result.strides == host.strides


@pytest.mark.parametrize("shape", SHAPES, ids=str)
@pytest.mark.parametrize("form", ["C", "Fortran", "columns", "reversed", "byte-swapped"])
def test_download_into_out(dev, rng, form, shape):
    out = FORMS[form](np.zeros(shape, np.float32))
    host = rng.random(out.shape, np.float32)
    assert dev.upload(host).numpy(out) is out
    assert_array_equal(out, host)


def test_structured_arrays(dev):
    host = np.zeros(5, np.dtype([("a", "u1"), ("b", ">f8", 2)], align=True))
    host["a"], host["b"] = range(5), np.arange(10).reshape(5, 2)
    result = dev.upload(host)[::-1].numpy()
    assert_array_equal(result["a"], host["a"][::-1])
    assert_array_equal(result["b"], host["b"][::-1])


def test_an_element_larger_than_a_staging_slot(dev, rng):
    host = np.zeros(2, [("weights", "f4", 2_100_000)])
    host["weights"] = rng.random((2, 2_100_000))
    assert_array_equal(dev.upload(host).numpy(), host)


def test_upload_converts(dev, rng):
    host = rng.random((900, 1001))
    assert_array_equal(dev.upload(host, np.float32).numpy(), host.astype(np.float32), strict=True)
    assert_array_equal(dev.upload([[1, 2]], np.uint8).numpy(), np.uint8([[1, 2]]), strict=True)


@pytest.mark.parametrize("size", [100, 200_000, 3_000_000])
@pytest.mark.parametrize("pinned", [False, True])
def test_the_host_array_may_change_at_once(dev, rng, size, pinned):
    host = dev.pinned_empty(size, np.float32) if pinned else np.empty(size, np.float32)
    expected, buffers = [rng.random(size, np.float32) for _ in range(4)], []
    for values in expected:
        host[:] = values
        buffers.append(dev.upload(host))
    for buffer, values in zip(buffers, expected, strict=True):
        assert_array_equal(buffer.numpy(host), values)


def test_staging_is_bounded(dev):
    host = np.arange(40 << 20, dtype=np.uint32)
    assert np.array_equal(dev.upload(host).numpy(), host)
    small = [dev.upload(host[i : i + 400_000]) for i in range(60)]
    assert [buffer[0].item() for buffer in small] == list(range(60))
    assert 0 < dev.stats().staging_bytes <= 256 << 20


@pytest.mark.parametrize("function", ["cuMemcpyHtoDAsync_v2", "cuMemcpyDtoHAsync_v2"])
def test_failed_transfers_lose_no_slots(rng, function):
    host = rng.random(1 << 20)
    with ca.open_device(backend="mock") as dev:
        for _ in range(20):
            with testing.fail(dev, function, 999, nth=2), pytest.raises(ca.LibraryError):
                dev.upload(host).numpy()
        assert_array_equal(dev.upload(host).numpy(), host)


@pytest.mark.parametrize(
    ("call", "error", "words"),
    [
        (lambda dev: dev.upload(np.array([None])), TypeError, "Python objects"),
        (lambda dev: dev.upload(np.ma.array([1], mask=[True])), TypeError, "mask"),
        (lambda dev: dev.upload(dev.zeros(1)), TypeError, "copy"),
        (lambda dev: dev.zeros(4).numpy(np.zeros(5)), ValueError, r"\(5,\)"),
        (lambda dev: dev.zeros(4).numpy(np.zeros(4, np.float32)), TypeError, "float32"),
        (lambda dev: dev.zeros(4).numpy(read_only(np.zeros(4))), ValueError, "read-only"),
    ],
)
def test_refusals_name_the_cause(dev, call, error, words):
    with pytest.raises(error, match=words):
        call(dev)


def test_a_pinned_array_outlives_its_device():
    with ca.open_device(backend=BACKEND) as dev:
        array = dev.pinned_empty((300, 500), np.float32, order="F")
        array[...] = 2
    del dev
    gc.collect()
    array += 1
    assert array.flags.f_contiguous
    assert array.sum() == 3 * 300 * 500
