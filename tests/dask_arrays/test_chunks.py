"""`dask.array` gives the same with buffers for chunks as with NumPy's arrays."""

import dask
import dask.array as da
import numpy as np
import pytest
from dask.sizeof import sizeof
from dask.tokenize import tokenize
from pickling_support import again
from support import needs_nvrtc

import cuda_accel as ca

pytestmark = needs_nvrtc


def assigned(x):
    x = x + 0
    x[1:7, ::2] = -1
    x[x > 0.5] = 2
    return x


def on_its_backend(x, call):
    backend = "numpy" if isinstance(x._meta, np.ndarray) else "cuda_accel"
    with dask.config.set({"array.backend": backend}):
        return call()


QUICK = {
    "elementwise": lambda x: da.exp(x) * 2 + x[0],
    "mean": lambda x: x.mean(axis=0),
    "matmul": lambda x: x @ x.T,
    "rechunk": lambda x: x.rechunk((3, 8)),
    "concatenate": lambda x: da.concatenate([x, x[:3]]),
}
SLOW = {
    "sum": lambda x: x.sum(),
    "var": lambda x: x.var(axis=1, ddof=1, keepdims=True),
    "std": lambda x: x.std(split_every=2),
    "max": lambda x: x.max(axis=0),
    "argmin": lambda x: x.argmin(axis=1),
    "argmax of all": lambda x: x.argmax(),
    "any": lambda x: (x > 0.9).any(axis=1),
    "nanmean": lambda x: da.nanmean(da.where(x < 0.1, np.nan, x), axis=0),
    "nanstd": lambda x: da.nanstd(da.where(x < 0.1, np.nan, x)),
    "cumsum": lambda x: x.cumsum(axis=1),
    "tensordot": lambda x: da.tensordot(x, x, axes=(0, 0)),
    "dot": lambda x: x.dot(x[0]),
    "einsum": lambda x: da.einsum("ij,kj->ik", x, x),
    "stack": lambda x: da.stack([x, x], axis=1).reshape(10, -1),
    "list of indices": lambda x: x[[7, 0, 3, 3]],
    "mask": lambda x: x[x > 0.5],
    "assignment": assigned,
    "overlap": lambda x: x.map_overlap(lambda c: c + np.roll(c, 1, 0), depth=1, boundary="reflect"),
    "overlap with zeros": lambda x: x.map_overlap(lambda c: np.roll(c, 1, 1), depth=1, boundary=0),
    "pad": lambda x: da.pad(x, 2),
    "topk": lambda x: x.topk(3, axis=0),
    "histogram": lambda x: da.histogram(x, bins=5, range=(0, 1))[0],
    "bincount": lambda x: da.bincount((x[0] * 4).astype(int), minlength=4),
    "percentile": lambda x: da.percentile(x[:, 0], [25, 50]),
    "coarsen": lambda x: da.coarsen(np.sum, x, {0: 2}),
    "fft": lambda x: da.fft.rfft(x.rechunk((4, -1))),
    "svd": lambda x: da.linalg.svd(x.rechunk((-1, -1)))[1],
    "svd_compressed": lambda x: on_its_backend(x, lambda: da.linalg.svd_compressed(x, 2)[1]),
    "qr": lambda x: abs(da.linalg.qr(x[:, :2].rechunk((5, -1)))[1]),
    "norm": lambda x: da.linalg.norm(x, axis=0),
    "cov": lambda x: da.cov(x.T),
    "ones_like": lambda x: da.ones_like(x) + da.full_like(x, 3),
    "tril": lambda x: da.tril(x),
    "nonzero": lambda x: on_its_backend(x, lambda: da.nonzero(x > 0.5)[1]),
    "argtopk": lambda x: on_its_backend(x, lambda: x.argtopk(2, axis=0)),
    "astype": lambda x: (x * 9).astype(np.int8),
}


@pytest.mark.parametrize(
    "name", [*QUICK, *(pytest.param(name, marks=pytest.mark.slow) for name in SLOW)]
)
def test_against_numpys_chunks(dev, rng, name):
    program, host = (QUICK | SLOW)[name], rng.random((10, 8))
    expected = program(da.from_array(host, chunks=(4, 5))).compute()
    lazy = program(da.from_array(dev.upload(host), chunks=(4, 5)))
    result = lazy.compute()
    assert result.device is dev
    np.testing.assert_allclose(result.numpy(), expected, atol=1e-12, strict=True)


def test_arrays_are_made_on_the_device_and_move_both_ways(dev):
    def made():
        return [
            da.ones((5, 3), chunks=2), da.zeros(5, dtype="f4", chunks=2), da.arange(3, 9, chunks=4),
            da.full((2, 3), 7, chunks=2), da.empty((0, 3)),
        ]  # fmt: skip

    with dask.config.set({"array.backend": "cuda_accel"}):
        ours = made()
    for x, host in zip(ours, made(), strict=True):
        for each in (x, host.to_backend("cuda_accel")):
            assert isinstance(each._meta, ca.GpuBuffer)
            assert each.compute().device is dev
            np.testing.assert_array_equal(each.to_backend("numpy").compute(), host, strict=True)


@pytest.mark.slow
@pytest.mark.parametrize("kind", [da.random.default_rng, da.random.RandomState])
def test_each_chunk_has_random_numbers_of_its_own(dev, kind):
    state = dev.rng.state
    with dask.config.set({"array.backend": "cuda_accel"}):
        one, same, other = (
            kind(seed).normal(3, 2, (4, 300), chunks=(1, 300)) for seed in (1, 1, 2)
        )
    values = one.compute().numpy()
    np.testing.assert_array_equal(same.compute(scheduler="sync").numpy(), values)
    assert len(np.unique([values, other.compute().numpy()])) == 2400
    assert abs(values.mean() - 3) < 0.3
    assert abs(values.std() - 2) < 0.3
    assert dev.rng.state == state


def test_a_kernel_on_each_chunk(dev, rng):
    source = (
        "__global__ void twice(const double* x, double* y) { y[threadIdx.x] = 2 * x[threadIdx.x]; }"
    )
    kernel, host = dev.compile(source)["twice"], rng.random(50)

    def apply(x):
        kernel(x, y := np.empty_like(x), grid=1, block=x.size)
        return y

    result = da.from_array(dev.upload(host), chunks=16).map_blocks(apply).compute()
    np.testing.assert_array_equal(result.numpy(), 2 * host)


def test_a_buffer_may_change_after_from_array(dev):
    x = dev.ones(6)
    before = da.from_array(x, chunks=4)
    x[2] = 5
    assert (da.from_array(x, chunks=4) - before).compute().tolist() == [0, 0, 4, 0, 0, 0]


def test_a_token_stands_for_the_present_values(dev, mock):
    def token(thing):
        return tokenize(thing, ensure_deterministic=True)

    x, matrix = dev.zeros((2, 3)), dev.sparse.upload_csr([1.0], [0], [0, 1], (1, 2))
    module = dev.compile("__device__ int v; __global__ void f(int* x) { *x = v; }")
    things = [x, matrix, module, module["f"]]
    unlike = [x.T, x.view(np.int64), x[0], mock.zeros((2, 3)), module["f"].with_signature("void*")]
    tokens = list(map(token, things))
    assert [token(again(dev, each)) for each in things] == tokens
    tokens += map(token, unlike)
    for buffer in (x, matrix.data, module.get_global("v", np.int32)):
        buffer.fill(3)
    tokens += map(token, things)
    assert len(set(tokens)) == len(tokens)


def test_sizes_are_those_on_the_device(dev):
    x = dev.zeros((100, 10), np.float32)
    assert [sizeof(each) for each in (x, x[:50], x.broadcast_to((9, 100, 10)))] == [
        4000,
        2000,
        4000,
    ]
    assert sizeof(dev.sparse.upload_csr([1.0], [0], [0, 1, 1], (2, 2))) == 8 + 4 + 12
    assert sizeof({"total": x}) > 4000


@pytest.mark.slow
def test_xarray_with_such_chunks(dev, rng):
    xr, host = pytest.importorskip("xarray"), rng.random((12, 5))

    def program(data):
        array = xr.DataArray(data, {"t": np.arange(12) % 3}, ("t", "x")).chunk(t=4)
        return ((array - array.mean("t")) ** 2).groupby("t").sum().std("x").compute().data

    np.testing.assert_allclose(program(dev.upload(host)).numpy(), program(host))
