"""Solves Poisson's equation on a periodic grid with FFTs, and checks the answer against SciPy.

Runs on a GPU or on the mock, and needs NVRTC:

    python examples/poisson.py [rows columns]

Each Fourier mode is an eigenvector of the five-point Laplacian, so solving laplace(u) = f takes a
transform, a division by the eigenvalues, and the inverse transform.
"""

import sys

import numpy as np
import scipy.fft
import scipy.ndimage

import cuda_accel as ca

SOURCE = """
extern "C" __global__ void divide(
    double2* spectrum, const double* down, const double* across, int rows, int columns
) {
    const long long i = (long long)blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= (long long)rows * columns) return;
    // The constant mode is free: zero picks the solution whose mean is zero.
    const double factor = i ? 1 / (down[i / columns] + across[i % columns]) : 0;
    spectrum[i] = {spectrum[i].x * factor, spectrum[i].y * factor};
}
"""


def eigenvalues(shape):
    """Those of the second difference along each axis, in the order of `rfft2`'s result."""
    frequencies = np.fft.fftfreq(shape[0]), np.fft.rfftfreq(shape[1])
    return [-4 * np.sin(np.pi * each) ** 2 for each in frequencies]


def solve(dev, f):
    """The u of mean zero whose Laplacian is the buffer `f`, on a grid of unit spacing."""
    divide = dev.compile(SOURCE)["divide"]
    down, across = map(dev.upload, eigenvalues(f.shape))
    spectrum = dev.fft.rfft2(f)
    divide(spectrum, down, across, *spectrum.shape, grid=-(-spectrum.size // 256), block=256)
    return dev.fft.irfft2(spectrum, f.shape)


def solve_with_scipy(f):
    divisor = np.add.outer(*eigenvalues(f.shape))
    divisor[0, 0] = np.inf
    return scipy.fft.irfft2(scipy.fft.rfft2(f) / divisor, f.shape)


def main(rows=384, columns=625):
    charges = np.random.default_rng(0).standard_normal((rows, columns))
    f = scipy.ndimage.gaussian_filter(charges, 4, mode="wrap")
    f -= f.mean()  # A periodic problem has a solution only if the charges cancel.
    with ca.open_device() as dev:
        u = solve(dev, dev.upload(f)).numpy()
        print(f"solved a {rows} x {columns} grid on {dev.name} ({dev.backend})")
    errors = {
        "difference from SciPy's solution": abs(u - solve_with_scipy(f)).max() / abs(u).max(),
        "residual by SciPy's Laplacian": abs(scipy.ndimage.laplace(u, mode="wrap") - f).max(),
    }
    for name, error in errors.items():
        print(f"{name}: {error:.1e}")
    if not all(error < 1e-9 for error in errors.values()):
        sys.exit("the solution is wrong")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
