"""What the mock of cuFFT shares with the real library, at the C level."""

import numpy as np
import pytest
from fft_support import KINDS, assert_close, problem
from support import needs_in_process

import cuda_accel as ca

pytestmark = needs_in_process


@pytest.fixture
def lib(dev):
    return dev.raw("cufft")


@pytest.fixture
def plan(dev, lib):
    handle = lib.ffi.new("cufftHandle*")
    with dev.external():
        lib.cufftCreate(handle)
    yield handle[0]
    dev.synchronize()
    with dev.external():
        lib.cufftDestroy(handle[0])


def make(dev, lib, plan, kind, shape, batch=1):
    size, code = lib.ffi.new("size_t*"), getattr(lib, f"CUFFT_{kind}")
    with dev.external():
        lib.cufftMakePlanMany(plan, len(shape), shape, None, 1, 0, None, 1, 0, code, batch, size)
    return size[0]


def execute(dev, lib, plan, kind, x, out, *direction):
    with dev.external(writes=[x, out]) as stream:
        lib.cufftSetStream(plan, stream.handle)
        getattr(lib, f"cufftExec{kind}")(plan, x.ptr, out.ptr, *direction)
    return out


def status(call, *args):
    with pytest.raises(ca.LibraryError) as caught:
        call(*args)
    return caught.value.name.removeprefix("CUFFT_")


def test_the_inverse_is_unnormalised(dev, lib, plan, rng):
    host, spectrum = problem(rng, "C2C", (6, 10), (2,))
    make(dev, lib, plan, "C2C", [6, 10], 2)
    x = dev.upload(host)
    assert_close(execute(dev, lib, plan, "C2C", x, x, lib.CUFFT_FORWARD), spectrum)
    assert_close(execute(dev, lib, plan, "C2C", x, x, lib.CUFFT_INVERSE), 60 * host)


@pytest.mark.parametrize("kind", ["C2R", "Z2D"])
def test_an_inverse_real_transform_destroys_its_input(dev, lib, plan, rng, kind):
    host, expected = problem(rng, kind, (32, 64))
    make(dev, lib, plan, kind, [32, 64])
    x = dev.upload(host)
    assert_close(execute(dev, lib, plan, kind, x, dev.empty((32, 64), KINDS[kind][1])), expected)
    assert not np.array_equal(x.numpy(), host)


def test_in_place_real_rows_are_padded(dev, lib, plan, rng):
    host, expected = problem(rng, "R2C", (6,), (3,))
    make(dev, lib, plan, "R2C", [6], 3)
    x = dev.upload(np.pad(host, ((0, 0), (0, 2))))
    assert_close(execute(dev, lib, plan, "R2C", x, x.view("complex64")), expected)


def test_a_plan_takes_its_callers_work_area(dev, lib, plan, rng):
    host, expected = problem(rng, "Z2Z", (4099,))
    lib.cufftSetAutoAllocation(plan, 0)
    size = make(dev, lib, plan, "Z2Z", [4099])
    assert size > 0
    x, area = dev.upload(host), dev.empty(size, "uint8")
    assert status(execute, dev, lib, plan, "Z2Z", x, x, -1) == "NO_WORKSPACE"
    with dev.external(writes=area):
        lib.cufftSetWorkArea(plan, area.ptr)
    assert_close(execute(dev, lib, plan, "Z2Z", x, x, -1), expected)


@pytest.mark.parametrize(
    ("shape", "batch", "what"), [([0], 1, "SIZE"), ([4], 0, "SIZE"), ([2, 2, 2, 2], 1, "VALUE")]
)
def test_bad_sizes(dev, lib, plan, shape, batch, what):
    assert status(make, dev, lib, plan, "C2C", shape, batch) == f"INVALID_{what}"


def test_bad_executions(dev, lib, plan):
    x, out = dev.zeros(18, "float32"), dev.zeros(9, "complex64")
    assert status(execute, dev, lib, plan, "R2C", x, out) == "INVALID_PLAN"
    make(dev, lib, plan, "R2C", [16])
    assert status(execute, dev, lib, plan, "R2C", x[1:], out) == "INVALID_VALUE"
    assert status(lib.cufftDestroy, 12345) == "INVALID_PLAN"
