"""The devices that the portable tests run on. Import the fixtures that a file uses."""

import os
import tempfile

import numpy as np
import pytest
from support import BACKEND

import cuda_accel as ca

# Without it, Mesa complains on stderr that it cannot look for a display.
os.environ.setdefault("XDG_RUNTIME_DIR", tempfile.gettempdir())


def require_webgpu():
    if ca.webgpu_available():
        return
    if os.environ.get("CUDA_ACCEL_TEST_WEBGPU") == "required":
        ca.open_device(backend="webgpu")
    pytest.skip("needs wgpu and an adapter")


@pytest.fixture(scope="module")
def webgpu():
    """One device for a whole file, since each compiles its own shaders."""
    require_webgpu()
    with ca.open_device(backend="webgpu") as device:
        yield device


@pytest.fixture(params=[pytest.param(BACKEND, marks=pytest.mark.uses_dev), "webgpu"])
def anywhere(request):
    """The mock or CUDA, as `dev` is, and then WebGPU."""
    device = request.getfixturevalue("webgpu" if request.param == "webgpu" else "dev")
    assert device.backend == request.param
    return device


def random(rng, shape, dtype):
    dtype = np.dtype(dtype)
    if dtype.kind in "biu":
        return rng.integers(0, 2 if dtype.kind == "b" else 100, shape).astype(dtype)
    real, imag = rng.standard_normal((2, *shape))
    return np.asarray(real + 1j * imag if dtype.kind == "c" else real, dtype)


def assert_near(buffer, expected, tolerance=2e-6):
    """Relative to the largest element, as suits sums."""
    assert (buffer.shape, buffer.dtype) == (expected.shape, expected.dtype)
    if not tolerance or expected.dtype.kind not in "fc":
        np.testing.assert_array_equal(buffer.numpy(), expected)
        return
    scale = np.abs(expected).max(initial=0)
    np.testing.assert_allclose(buffer.numpy(), expected, rtol=0, atol=tolerance * scale)
