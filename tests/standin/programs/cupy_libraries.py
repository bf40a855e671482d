"""It runs on a GPU too."""

import cupy as cp
import numpy as np
from cupy.cuda import runtime, texture
from numpy.testing import assert_allclose, assert_array_equal

a = cp.random.RandomState(0).rand(6, 4)
host = a.get()
assert 0 <= host.min() < host.max() < 1
assert_allclose((a.T @ a).get(), host.T @ host)
stack = host.reshape(2, 3, 4)
assert_allclose(
    cp.matmul(a.reshape(2, 3, 4), a.reshape(2, 4, 3)).get(), stack @ host.reshape(2, 4, 3)
)
assert_allclose(cp.linalg.solve(a[:4], a[5]).get(), np.linalg.solve(host[:4], host[5]))
assert_allclose(cp.linalg.svd(a)[1].get(), np.linalg.svd(host)[1])
assert_allclose(cp.matmul(*cp.linalg.qr(a)).get(), host)
assert_allclose(cp.linalg.inv(a.reshape(6, 2, 2)).get(), np.linalg.inv(host.reshape(6, 2, 2)))
assert_allclose(cp.fft.fft(a).get(), np.fft.fft(host))

assert_array_equal(cp.sort(a, axis=0).get(), np.sort(host, axis=0))
assert_array_equal(cp.argsort(a).get(), np.argsort(host))
assert_array_equal(cp.lexsort(a).get(), np.lexsort(host))
cp.random.default_rng(1).random(9, out=(drawn := cp.zeros(9)))
assert_array_equal(drawn.get(), cp.random.default_rng(1).random(9).get())

channels = texture.ChannelFormatDescriptor(32, 0, 0, 0, runtime.cudaChannelFormatKindFloat)
(array := texture.CUDAarray(channels, 4, 6)).copy_from(texels := host.astype(np.float32))
image = texture.TextureObject(
    texture.ResourceDescriptor(runtime.cudaResourceTypeArray, cuArr=array),
    texture.TextureDescriptor((runtime.cudaAddressModeClamp,) * 2, runtime.cudaFilterModePoint),
)
source = """extern "C" __global__ void column(cudaTextureObject_t image, float* y) {
    y[threadIdx.x] = tex2D<float>(image, 9, threadIdx.x); }"""
cp.RawKernel(source, "column")((1,), (6,), (image, y := cp.empty(6, np.float32)))
assert_array_equal(y.get(), texels[:, -1])
print("right")
