"""Gives one library buffers, and then arrays, and compares. SciPy must know before its import."""

import os
import sys

os.environ["SCIPY_ARRAY_API"] = "1"

import numpy as np

import cuda_accel as ca


def with_scipy(x, v, labels):
    from scipy import fft, integrate, signal, special, stats

    yield from (stats.zscore(x), stats.rankdata(v), special.logsumexp(x, axis=0))
    yield from stats.ttest_ind(v, x[:, 0])
    yield from (fft.rfft(v), signal.fftconvolve(v, v))
    yield integrate.cumulative_trapezoid(v, initial=0)


def with_sklearn(x, v, labels):
    import sklearn
    from sklearn import decomposition, linear_model, metrics, preprocessing

    sklearn.set_config(array_api_dispatch=True)
    yield preprocessing.MinMaxScaler().fit_transform(x)
    yield decomposition.PCA(2, svd_solver="full").fit_transform(x)
    yield (fitted := linear_model.Ridge(solver="svd").fit(x, v).predict(x))
    yield x[0] * metrics.r2_score(v, fitted)
    yield metrics.confusion_matrix(labels, labels[::-1])


def with_einops(x, v, labels):
    from einops import array_api as einops

    yield einops.rearrange(x, "(a b) c -> c (b a)", a=3)
    yield einops.reduce(x, "(a b) c -> a", "max", a=3)
    yield einops.repeat(v, "a -> a b", b=2)
    yield einops.pack([x, v], "a *")[0]


def with_xarray(x, v, labels):
    import xarray

    a = xarray.DataArray(x, dims=("t", "f"), coords={"t": np.arange(len(x))})
    yield (a - a.mean("t")).isel(t=[3, 1]).data
    yield a.where(a > 0).fillna(7).data
    yield a.rolling(t=3).mean().data
    yield xarray.dot(a, a, dim="t").data
    yield np.add(x, a).data


def main(library):
    rng, calls = np.random.default_rng(0), globals()[f"with_{library}"]
    hosts = rng.standard_normal((12, 3)), rng.standard_normal(12), rng.integers(0, 3, 12)
    with ca.open_device() as dev:
        pairs = list(zip(calls(*map(dev.upload, hosts)), calls(*hosts), strict=True))
        for found, expected in pairs:
            assert found.device is dev and found.dtype == expected.dtype
            np.testing.assert_allclose(found.numpy(), expected, atol=1e-9)
    print(len(pairs), "agree")


if __name__ == "__main__":
    main(sys.argv[1])
