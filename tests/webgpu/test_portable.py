"""Memory, products and transforms: the same calls on every backend."""

import asyncio
import itertools

import numpy as np
import pytest
from portable_support import anywhere, assert_near, random, webgpu  # noqa: F401

import cuda_accel as ca

VIEWS = [
    np.s_[...],
    np.s_[1:, 3:],
    np.s_[::-1, ::3],
    np.s_[5],
    np.s_[:, 7],
    np.s_[2, 3, ...],
    np.s_[3:3],
    np.s_[2, 1:2],
]
STORED = ["?", "u1", "f2", "i4", "f4", "f8", "c8", "c16", "S3"]
CONVERTED = ["?", "i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8", "f4", "c8"]


@pytest.fixture
def device(anywhere):  # noqa: F811
    return anywhere


@pytest.mark.parametrize("dtype", STORED)
def test_views_are_read_and_written_without_touching_their_neighbours(device, rng, dtype):
    host = rng.integers(0, 2 if dtype == "?" else 999, (19, 37)).astype(dtype)
    buffer = device.upload(host)
    for view in VIEWS:
        np.testing.assert_array_equal(buffer[view].numpy(), host[view], strict=True)
        np.testing.assert_array_equal(buffer[view].T.copy("C").numpy(), host[view].T)
        fresh = rng.permutation(host.ravel())[: host[view].size].reshape(host[view].shape)
        buffer[view] = host[view] = fresh
        np.testing.assert_array_equal(buffer.numpy(), host)
    for view in VIEWS[1:]:
        value = host[rng.integers(19), rng.integers(37)]
        buffer[view].fill(value)
        host[view] = value
        np.testing.assert_array_equal(buffer.numpy(), host)


def test_any_host_array_is_uploaded(device, rng):
    host = random(rng, (6, 10), "f4")
    record = np.array([(1, 2.5), (3, 4.5)], "u1,f8")
    for array in (host.T, host[::-1, ::3], host.astype(">f4"), np.broadcast_to(host[0], (3, 10))):
        np.testing.assert_array_equal(device.upload(array).numpy(), array)
    np.testing.assert_array_equal(device.upload(record).numpy(), record)
    np.testing.assert_array_equal(device.upload(host.astype("f8"), "f4").numpy(), host)
    out = np.zeros((6, 20), ">f4")
    device.upload(host).numpy(out[:, ::2])
    np.testing.assert_array_equal(out[:, ::2], host)
    assert not device.zeros((3, 5)).numpy().any()


def test_overlapping_copies(device, rng):
    host = random(rng, (40, 40), "i4")
    buffer = device.upload(host)
    for dst, src in ((np.s_[1:], np.s_[:-1]), (np.s_[:, 0], np.s_[:, 1]), (np.s_[:5], np.s_[35:])):
        buffer[dst], host[dst] = buffer[src], host[src].copy()
        np.testing.assert_array_equal(buffer.numpy(), host)
    buffer[...] = buffer.T
    np.testing.assert_array_equal(buffer.numpy(), host.T)


@pytest.mark.parametrize("dtype", ["f4", "i4", "c8"])
def test_transposes(device, rng, dtype):
    host = random(rng, (3, 45, 70), dtype)
    buffer = device.upload(host)
    for axes in itertools.permutations(range(3)):
        result = buffer[:, ::-1].transpose(axes).copy("C")
        np.testing.assert_array_equal(result.numpy(), host[:, ::-1].transpose(axes))


@pytest.mark.filterwarnings("ignore::numpy.exceptions.ComplexWarning")
@pytest.mark.parametrize("source", CONVERTED)
def test_conversions(device, rng, source):
    if source in ("f4", "c8"):
        host = np.abs(random(rng, (44,), "f4") * 30).astype(source)
    else:
        host = (rng.integers(-(2**63), 2**63, 44) >> rng.integers(0, 64, 44)).astype(source)
    host[3] = 0
    buffer = device.upload(host)
    for target in CONVERTED:
        np.testing.assert_array_equal(buffer.astype(target).numpy(), host.astype(target), target)


PRODUCTS = [
    ((70, 33), (33, 131)),
    ((3, 5), (5, 2)),
    ((77,), (77,)),
    ((40, 50), (50,)),
    ((2, 1, 20, 9), (3, 9, 17)),
    ((5, 2, 3), (5, 3, 4)),
    ((4, 0), (0, 6)),
    ((0, 3), (3, 2)),
]


@pytest.mark.parametrize("dtype", ["f4", "c8"])
@pytest.mark.parametrize(("left", "right"), PRODUCTS)
def test_matmul(device, rng, left, right, dtype):
    a, b = random(rng, left, dtype), random(rng, right, dtype)
    for order_a, order_b in itertools.product("CF", repeat=2):
        x, y = device.upload(a).copy(order_a), device.upload(b).copy(order_b)
        assert_near(x @ y, np.asarray(a @ b))


def test_matmul_of_views_of_one_buffer(device, rng):
    host = random(rng, (60, 90), "f4")
    buffer = device.upload(host)
    device.blas.matmul(buffer[:30, 1:22], buffer[39:, 3:28], out=buffer[5:35, 31:56])
    host[5:35, 31:56] = host[:30, 1:22] @ host[39:, 3:28]
    assert_near(buffer, host)


@pytest.mark.parametrize("dtype", ["f4", "c8"])
def test_gemm_takes_a_gemm_shape(device, rng, dtype):
    shape = ca.GemmShape(m=21, n=67, k=35)
    a, b, c = (random(rng, size, dtype) for size in ((21, 35), (35, 67), (21, 67)))
    forms = {"N": lambda x: x, "T": np.transpose, "C": lambda x: x.conj().T}
    alpha, beta = random(rng, (2,), dtype)
    for trans_a, trans_b in ("NN", "TC", "CN"):
        stored = forms[trans_a](a), forms[trans_b](b), c
        x, y, z = (device.upload(np.asfortranarray(each)) for each in stored)
        device.blas.gemm(x, y, z, shape, alpha=alpha, beta=beta, trans_a=trans_a, trans_b=trans_b)
        assert_near(z, alpha * a @ b + beta * c)

    x, y = (device.upload(np.asfortranarray(each)) for each in (a, b))
    z.fill(np.nan)
    device.blas.gemm(x, y, z, shape, alpha=device.upload(alpha))
    assert_near(z, alpha * a @ b)
    device.blas.gemm(x[:, :0], y[:0], z, ca.GemmShape(21, 67, 0), beta=beta)
    assert_near(z, beta * alpha * a @ b)
    with pytest.raises(TypeError, match="by keyword"):
        device.blas.gemm(x, y, z, shape, 2.0)


def test_batched_gemm_and_sgemm(device, rng):
    a, b, c = (random(rng, size, "f4") for size in ((3, 4, 5), (6, 4), (3, 6, 5)))
    x, y, z = map(device.upload, (a, b, c))
    device.blas.gemm_strided_batched(x, y, z, 5, 6, 4, 20, 0, 30, 3, 2.0, -1.0)
    assert_near(z, 2 * b @ a - c)
    device.sgemm(x[1], y, z[2], 5, 6, 4)
    assert_near(z[2], b @ a[1])


@pytest.mark.parametrize("length", [1, 2, 8, 32, 512, 8192])
def test_each_fft_kind(device, rng, length):
    signal, image = random(rng, (3, length), "f4"), random(rng, (4, length), "c8")
    forward = device.fft.plan(length, ca.FftKind.Forward1dR2C, batch=3)
    inverse = device.fft.plan(length, ca.FftKind.Inverse1dC2R, batch=3)
    spectrum = forward.execute(device.upload(signal))
    assert_near(inverse.execute(spectrum), signal * length)
    assert_near(spectrum, np.fft.rfft(signal))
    plane, data = device.fft.plan((4, length), ca.FftKind.Forward2dC2C), device.upload(image)
    assert_near(plane.execute(data, out=data), np.fft.fft2(image))


TRANSFORMS = [
    ("fft", {}),
    ("ifft", {"axis": 1, "norm": "ortho"}),
    ("fft", {"n": 64, "axis": 0}),
    ("rfft", {"axis": 1}),
    ("irfft", {"n": 16}),
    ("ifft2", {}),
    ("rfft2", {"norm": "forward"}),
    ("irfft2", {"s": (4, 32)}),
    ("fftn", {"s": (4, 8, 32), "axes": (0, 1, 2)}),
    ("irfftn", {"s": (2, 8, 16), "axes": (0, 2, 1)}),
]


@pytest.mark.parametrize(("name", "options"), TRANSFORMS)
def test_numpys_transforms(device, rng, name, options):
    host = random(rng, (3, 16, 33), "f4" if name.startswith("r") else "c8")
    for order in "CF":
        buffer = device.upload(np.asarray(host, order=order))
        result = getattr(device.fft, name)(buffer[:, ::-2, 1:], **options)
        assert_near(result, getattr(np.fft, name)(host[:, ::-2, 1:], **options))
        np.testing.assert_array_equal(buffer.numpy(), host)


def test_submitted_calls_are_ordered(device, rng):
    a, b = random(rng, (20, 30), "f4"), random(rng, (30, 16), "f4")
    x, y, z = device.upload(a), device.empty((30, 16), "f4"), device.empty((20, 16), "f4")
    device.submit(y.copy_from, b)
    device.submit(device.blas.matmul, x, y, out=z)
    spectrum = device.submit(device.fft.rfft, z)
    z.fill(0)
    assert_near(spectrum.result(30), np.fft.rfft(a @ b))
    assert not asyncio.run(device.ask(z.numpy)).any()


def test_errors_are_the_same(device):
    buffer = device.zeros((2, 3), "f4")
    with pytest.raises(ValueError, match="inner sizes"):
        buffer @ buffer
    with pytest.raises(ca.OutOfMemory):
        device.empty(1 << 50, "u1")
    buffer.free()
    with pytest.raises(ca.GpuRefStale):
        buffer.numpy()
    assert device.health() == "ready"
