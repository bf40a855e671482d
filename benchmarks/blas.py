"""Matrix products beside CuPy, PyTorch and the bare C call. Needs a GPU.

python benchmarks/blas.py
"""

import functools

import cupy
import ml_dtypes
import numpy as np
import torch
from harness import OURS, compare, device_sync, header, report

import cuda_accel as ca

BARE = "cublasGemmEx"
# Size, dtype, calls in a round, and the most that our time may be of the best peer's.
ROWS = [
    (64, "float32", 200, 1.0),
    (256, "float32", 200, 1.0),
    (4096, "float32", 4, 1.02),
    (4096, "bfloat16", 40, 1.02),
]
random = np.random.default_rng(0)


def bare_gemm(dev, a, b, out):
    """The C call through cffi, with every argument made beforehand."""
    lib, stream, workspace = dev.raw("cublas"), dev.stream(), dev.empty(32 << 20, np.uint8)
    handle, scalars, n = lib.ffi.new("cublasHandle_t*"), np.float32([1, 0]), len(a)
    lib.cublasCreate_v2(handle)
    lib.cublasSetStream_v2(handle[0], stream.handle)
    lib.cublasSetWorkspace_v2(handle[0], workspace.ptr, workspace.nbytes)
    code = lib.CUDA_R_32F if a.dtype == np.float32 else lib.CUDA_R_16BF
    one, zero = scalars.ctypes.data, scalars[1:].ctypes.data
    call = functools.partial(
        lib.unchecked(BARE), handle[0], 0, 0, n, n, n, one, b.ptr, code, n, a.ptr, code, n,
        zero, out.ptr, code, n, lib.CUBLAS_COMPUTE_32F, lib.CUBLAS_GEMM_DEFAULT,
    )  # fmt: skip
    call.keep = stream, workspace, scalars
    return call


def products(dev, host_a, host_b):
    """Each contender's call, and a function that fetches its result."""
    a, b = dev.upload(host_a), dev.upload(host_b)
    out, bare_out = dev.zeros(a.shape, a.dtype), dev.zeros(a.shape, a.dtype)
    kind = getattr(torch, a.dtype.name)
    ta, tb = (torch.from_numpy(x.astype(np.float32)).to("cuda", kind) for x in (host_a, host_b))
    tc = torch.zeros_like(ta)
    contenders = {
        OURS: (lambda: dev.blas.matmul(a, b, out=out), out.numpy),
        "PyTorch": (lambda: torch.matmul(ta, tb, out=tc), lambda: tc.float().cpu().numpy()),
        BARE: (bare_gemm(dev, a, b, bare_out), bare_out.numpy),
    }
    if a.dtype == np.float32:
        xa, xb, xc = cupy.asarray(host_a), cupy.asarray(host_b), cupy.zeros(a.shape, a.dtype)
        contenders["CuPy"] = (lambda: cupy.matmul(xa, xb, out=xc), xc.get)
    return contenders


def matmul(dev, sync, n, dtype, calls, limit):
    a, b = random.standard_normal((2, n, n), np.float32).astype(dtype)
    contenders = products(dev, a, b)
    expected = a[-8:].astype(np.float64) @ b.astype(np.float64)
    # Tight enough that a contender which used TF32 would fail.
    tolerance = np.abs(expected).max() * max(float(ml_dtypes.finfo(dtype).eps), 2e-5)
    for name, (call, fetch) in contenders.items():
        sync()
        call()
        sync()
        found = fetch()[-8:].astype(np.float64)
        np.testing.assert_allclose(found, expected, rtol=0, atol=tolerance, err_msg=name)
    times = compare({name: call for name, (call, _) in contenders.items()}, sync, calls)
    peers = tuple(name for name in times if name not in (OURS, BARE))
    report(f"`matmul(out=)` {n}³, {dtype}", times, (peers, limit), (BARE, None))


def main():
    with ca.open_device(backend="cuda") as dev:
        sync = device_sync(dev)
        header(dev)
        for row in ROWS:
            matmul(dev, sync, *row)


if __name__ == "__main__":
    main()
