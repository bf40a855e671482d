"""Data and tolerances for the cuBLAS tests."""

import ml_dtypes
import numpy as np

COMPLEX = ["complex64", "complex128"]
CLASSIC = ["float32", "float64", *COMPLEX]
EXTENDED = ["float16", "bfloat16", *CLASSIC]


def random(rng, shape, dtype):
    values = rng.standard_normal(shape)
    if np.dtype(dtype).kind == "c":
        values = values + 1j * rng.standard_normal(shape)
    return np.asarray(values).astype(dtype)


def number(dtype, real=0.75, imaginary=-0.5):
    """A scalar that every precision holds exactly."""
    return complex(real, imaginary) if np.dtype(dtype).kind == "c" else real


def wide(array):
    return np.asarray(array).astype(np.complex128 if np.iscomplexobj(array) else np.float64)


def assert_close(buffer, expected):
    """Tight enough to fail if float32 is computed in TF32, or float16 summed in float16."""
    assert buffer.shape == np.shape(expected)
    tolerance = float(ml_dtypes.finfo(buffer.dtype).eps) * (1 if buffer.itemsize == 2 else 32)
    scale = np.abs(np.nan_to_num(expected)).max(initial=1)
    np.testing.assert_allclose(wide(buffer.numpy()), expected, rtol=0, atol=tolerance * scale)


def op(letter, matrix):
    return {"N": matrix, "T": matrix.swapaxes(-1, -2), "C": matrix.conj().swapaxes(-1, -2)}[letter]


def padded(matrix, extra=2):
    """In Fortran order with rows of NaN below, so that its leading dimension is not its height."""
    padding = np.full((extra, matrix.shape[1]), np.nan, matrix.dtype)
    return np.asfortranarray(np.concatenate([matrix, padding]))
