"""A cluster with a GPU for each worker: a kernel of one's own on every chunk, then a covariance.

Needs `pip install "cuda-accel[dask]"`. Without a GPU it runs on the mock, with less data.
"""

import dask
import dask.array as da
import numpy as np
from distributed import Client, LocalCluster

import cuda_accel as ca
from cuda_accel.dask import GpuWorker

SOURCE = """
__global__ void softplus(const float* x, float* y, long long n) {
    long long i = blockIdx.x * (long long)blockDim.x + threadIdx.x;
    if (i < n) y[i] = fmaxf(x[i], 0.f) + log1pf(expf(-fabsf(x[i])));
}
"""


def apply(chunk, kernel):
    x = chunk if chunk.c_contiguous else chunk.copy()
    y = np.empty_like(x)
    kernel(x, y, x.size, grid=-(-x.size // 256), block=256)
    return y


def main():
    dev = ca.default_device()
    rows, columns = (1 << 22, 64) if dev.backend == "cuda" else (256, 8)
    softplus = dev.compile(SOURCE)["softplus"]

    cluster = LocalCluster(
        n_workers=max(len(ca.devices()), 2),
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address=None,
        scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},
    )
    with cluster, Client(cluster) as client:
        client.register_plugin(GpuWorker())
        with dask.config.set({"array.backend": "cuda_accel"}):
            rng = da.random.default_rng(0)
            x = rng.standard_normal((rows, columns), dtype=np.float32, chunks=(rows // 8, -1))
        y = x.map_blocks(apply, softplus)
        centred = y - y.mean(axis=0)
        covariance = (centred.T @ centred / (rows - 1)).compute()

    # The same chunks again, in this process, and NumPy's answer for them.
    expected = np.cov(np.logaddexp(0, x.compute(scheduler="sync").numpy()), rowvar=False)
    np.testing.assert_allclose(covariance.numpy(), expected, atol=1e-4)
    print(f"{covariance!r} matches NumPy")


if __name__ == "__main__":
    main()
