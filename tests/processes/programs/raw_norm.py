"""A vector's norm through the driver and cuBLAS alone, with no device object."""

import numpy as np

from cuda_accel import raw

cu, blas = raw.load("cuda"), raw.load("cublas")
x, norm = np.random.default_rng(0).random(1001, np.float32), np.zeros(1, np.float32)

context, memory = cu.ffi.new("CUcontext*"), cu.ffi.new("CUdeviceptr*")
handle = blas.ffi.new("cublasHandle_t*")
cu.cuInit(0)
cu.cuDevicePrimaryCtxRetain(context, 0)
cu.cuCtxSetCurrent(context[0])
cu.cuMemAlloc_v2(memory, x.nbytes)
cu.cuMemcpyHtoD_v2(memory[0], x, x.nbytes)
blas.cublasCreate_v2(handle)
blas.cublasSnrm2_v2(handle[0], x.size, memory[0], 1, norm)
blas.cublasDestroy_v2(handle[0])
cu.cuMemFree_v2(memory[0])
cu.cuDevicePrimaryCtxRelease_v2(0)

np.testing.assert_allclose(norm[0], np.linalg.norm(x), rtol=1e-5)
print("ok")
