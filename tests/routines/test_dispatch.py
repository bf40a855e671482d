"""What holds for all of NumPy's functions on buffers."""

import numpy as np
import pytest
from support import needs_nvrtc
from tensor_support import assert_same

import cuda_accel as ca
from cuda_accel.driver.memory.arrays import Arrays


@pytest.fixture
def downloads(monkeypatch):
    """The size of each."""
    sizes, download = [], Arrays.download

    def counted(self, buffer, *args):
        sizes.append(buffer.size)
        return download(self, buffer, *args)

    monkeypatch.setattr(Arrays, "download", counted)
    return sizes


def test_what_has_no_routine_is_refused(dev):
    x = dev.zeros(3)
    with pytest.raises(TypeError, match=r"numpy\.roots does not run on a device: call \.numpy"):
        np.roots(x)
    with pytest.raises(TypeError, match="require does not run on a device"):
        np.require([1], like=x)


def test_a_keyword_that_cannot_be_honoured_raises(dev):
    x = dev.zeros((2, 2))
    for call, word in [
        (lambda: np.quantile(x, 0.5, method="inverted_cdf", weights=x), "weights"),
        (lambda: np.matmul(x, x, axes=[(0, 1)] * 3), "axes"),
        (lambda: np.subtract.reduce(x, where=[True, False], initial=0), "where"),
        (lambda: np.lib.stride_tricks.sliding_window_view(x, 1, 0, writeable=True), "writeable"),
        (lambda: x.sum(weights=x), "weights"),
        (lambda: ca.fuse(lambda x: x.sum(initial=1))(x), "initial"),
    ]:
        with pytest.raises(TypeError, match=word):
            call()
    with pytest.raises(ValueError, match="must be a Device"):
        np.zeros_like(x, device="cpu")


def test_a_host_array_is_neither_computed_on_nor_written(dev):
    x, host = dev.ones(3), np.ones(3)
    for call in [
        lambda: np.dot(x, host),
        lambda: host @ x,
        lambda: np.average(host, weights=x),
        lambda: np.sum(host, out=dev.zeros(())),
        lambda: np.concatenate([host, x]),
        lambda: np.copyto(host, x),
        lambda: np.copyto([1, 2, 3], x),
        lambda: np.cumsum(x, out=host),
        lambda: np.add.at(host, 0, x[0]),
    ]:
        with pytest.raises(TypeError, match=r"must be a GpuBuffer.*dev\.upload"):
            call()


def test_another_kind_of_array_gets_its_turn(dev):
    class Wrapper:
        def __array_ufunc__(self, *args, **kwargs):
            return "ufunc"

        def __array_function__(self, *args):
            return "function"

    x = dev.ones(3)
    assert (np.add(x, Wrapper()), np.dot(x, Wrapper())) == ("ufunc", "function")


def test_arguments_by_keyword_are_converted_too(dev):
    assert np.append(values=[2.5], arr=dev.upload([1.0])).tolist() == [1, 2.5]
    assert np.copy(a=dev.upload([1.0]), order="F").tolist() == [1]


def test_a_file_is_read_onto_the_device(dev, tmp_path):
    np.arange(3, dtype="i2").tofile(tmp_path / "numbers")
    assert np.fromfile(tmp_path / "numbers", "i2", like=dev.zeros(1)).tolist() == [0, 1, 2]


def test_printing_fetches_only_what_it_shows(dev, rng, downloads):
    host = rng.standard_normal((300, 5, 8)).astype("f4")
    x = dev.upload(host)
    assert "shape=(300, 5, 8)" in repr(x) and not downloads
    assert (str(x), f"{x[0, 0]}") == (str(host), f"{host[0, 0]}")
    assert downloads == [7 * 5 * 7, 8]
    one, expected = x[1, 2, 3], host[1, 2, 3]
    assert (str(one), f"{one:.2f}") == (str(expected), f"{expected:.2f}")
    with np.printoptions(precision=1, edgeitems=1):
        assert str(x) == str(host)


def test_a_buffer_with_no_values_prints_as_its_repr(dev):
    x = dev.zeros(())
    with dev.capture():
        assert f"{x}" == repr(x)
    x.free()
    assert "stale" in str(x)


def test_an_integer_stands_for_an_int(dev):
    n = dev.upload([0, 2])[1]
    assert ("abc"[n], list(range(n)), dev.zeros(n).shape) == ("c", [0, 1], (2,))
    assert round(dev.upload(2.6)) == 3
    for other in (dev.upload(2.0), dev.upload([2]), dev.upload(True)):
        with pytest.raises(TypeError, match="can stand for an int"):
            range(other)


@needs_nvrtc
def test_a_buffer_is_no_kernels_int_and_no_stream(dev):
    kernel = dev.compile('extern "C" __global__ void put(int* to, int n) { *to = n; }')["put"]
    x, n = dev.zeros(1, "i4"), dev.upload(np.int32(5))
    for _ in range(4):
        kernel(x, 1, grid=1, block=1)
        with pytest.raises(TypeError):
            kernel(x, n, grid=1, block=1)
    with pytest.raises(TypeError, match="stream is a Stream"):
        kernel(x, 1, grid=1, block=1, stream=n)


def test_copies_are_made_or_spared_as_asked(dev):
    x = dev.zeros((2, 3))
    assert x.astype(float, copy=False) is x and x.astype(float, "F", copy=False).f_contiguous
    with pytest.raises(TypeError, match="by the rule 'safe'"):
        x.astype("f4", casting="safe")
    with pytest.raises(ValueError, match="takes a copy"):
        x.T.reshape(-1, copy=False)


@needs_nvrtc
def test_ranges_are_right_when_they_are_replayed(dev):
    like = dev.zeros(1)
    for _ in range(4):
        for args in [(2000,), (2000.0,), (-0.0, 3), (0.0, 3), (1, 0.2, -0.1), (5, 1)]:
            found, expected = np.arange(*args, like=like), np.arange(*args)
            assert (found.dtype, found.tobytes()) == (expected.dtype, expected.tobytes())


@needs_nvrtc
def test_routines_that_do_not_wait_can_be_captured(dev, rng, downloads):
    def work(x):
        return np.nanmean(np.roll(np.pad(x, 1, "edge"), 1) + np.arange(7, like=x))

    x, host = dev.zeros(5), rng.random(5)
    with dev.capture() as graph:
        result = work(x)
    x[...] = host
    graph.launch()
    assert not downloads
    assert_same(result, work(host), 4)


def test_eigenvalues_of_what_is_not_finite(dev):
    with pytest.raises(np.linalg.LinAlgError, match="infinity or a NaN"):
        np.linalg.eigvals(dev.upload([[1, np.nan], [0, 1]]))


def test_a_methods_own_error_is_not_hidden_by_numpy(dev):
    with pytest.raises(TypeError, match="cannot have dtype bool"):
        ca.fuse(lambda x: np.mean(x, dtype=bool))(dev.zeros(3))
