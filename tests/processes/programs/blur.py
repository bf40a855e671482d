"""A Gaussian blur of an RGB image, by a kernel that has its weights in constant memory."""

import numpy as np

import cuda_accel as ca

SOURCE = """
__constant__ float weights[25];

__global__ void blur(const uchar3* image, uchar3* out, int height, int width) {
    int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x >= width || y >= height) return;
    float r = 0, g = 0, b = 0;
    for (int dy = -2; dy <= 2; dy++)
        for (int dx = -2; dx <= 2; dx++) {
            int row = min(max(y + dy, 0), height - 1), column = min(max(x + dx, 0), width - 1);
            uchar3 p = image[row * width + column];
            float w = weights[(dy + 2) * 5 + dx + 2];
            r += w * p.x, g += w * p.y, b += w * p.z;
        }
    out[y * width + x] = make_uchar3(rintf(r), rintf(g), rintf(b));
}"""

height, width = 45, 70
image = np.random.default_rng(0).integers(0, 256, (height, width, 3), np.uint8)
weights = np.outer([1, 4, 6, 4, 1], [1, 4, 6, 4, 1]).astype(np.float32) / 256

with ca.open_device() as dev:
    module = dev.compile(SOURCE)
    module.get_global("weights", np.float32, (5, 5))[...] = weights
    out = dev.empty(image.shape, np.uint8)
    grid = (-(-width // 16), -(-height // 16))
    module["blur"](dev.upload(image), out, height, width, grid=grid, block=(16, 16))
    blurred = out.numpy()

padded = np.pad(image, [(2, 2), (2, 2), (0, 0)], "edge")
windows = np.lib.stride_tricks.sliding_window_view(padded, (5, 5), (0, 1))
np.testing.assert_array_equal(blurred, np.rint((windows * weights).sum((3, 4))))
print("ok")
