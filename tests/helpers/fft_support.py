"""Data and tolerances for the cuFFT tests."""

import numpy as np

#: Each kind's input and output.
KINDS = {
    "R2C": ("float32", "complex64"),
    "C2R": ("complex64", "float32"),
    "C2C": ("complex64", "complex64"),
    "D2Z": ("float64", "complex128"),
    "Z2D": ("complex128", "float64"),
    "Z2Z": ("complex128", "complex128"),
}


def assert_close(found, expected):
    """To within rounding in the precision of `found`, a buffer or an array."""
    found = found if isinstance(found, np.ndarray) else found.numpy()
    assert found.shape == expected.shape
    tolerance = 64 * np.finfo(found.dtype).eps * np.abs(expected).max(initial=0)
    np.testing.assert_allclose(found, expected, rtol=0, atol=tolerance, equal_nan=False)


def problem(rng, kind, shape, batch=()):
    """An input for a plan, Hermitian where it must be, and its unnormalised transform."""
    source, target = map(np.dtype, KINDS[kind])
    axes = tuple(range(-len(shape), 0))
    real, imaginary = rng.standard_normal((2, *batch, *shape))
    if source.kind == "f":
        return real.astype(source), np.fft.rfftn(real, axes=axes)
    if target.kind == "f":
        return np.ascontiguousarray(np.fft.rfftn(real, axes=axes, norm="forward"), source), real
    values = real + 1j * imaginary
    return values.astype(source), np.fft.fftn(values, axes=axes)
