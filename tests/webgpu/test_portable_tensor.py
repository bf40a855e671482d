"""Elementwise functions, reductions and contractions: the same calls on every backend."""

import numpy as np
import pytest
import scipy.special
from portable_support import anywhere, assert_near, random, webgpu  # noqa: F401
from support import BACKEND, needs_nvrtc

import cuda_accel as ca

COMMON = """
    add subtract multiply negative positive conjugate absolute square equal not_equal
"""
ORDERED = f"{COMMON} less less_equal greater greater_equal maximum minimum"
REAL = f"{ORDERED} fmax fmin sign fmod remainder floor_divide power isnan isinf isfinite"
BITS = "bitwise_and bitwise_or bitwise_xor invert logical_and logical_or logical_xor logical_not"
INTEGER = f"{REAL} {BITS} left_shift right_shift bitwise_count gcd lcm"
# NumPy 2.0 computes these in float16.
ROUNDING_BOOLS = "floor ceil trunc" if np.floor(True).dtype == bool else ""
FUNCTIONS = {
    "float32": f"""
        {REAL} divide reciprocal sqrt cbrt floor ceil trunc rint signbit copysign heaviside hypot
        deg2rad rad2deg exp exp2 expm1 log log2 log10 log1p logaddexp logaddexp2 sin cos tan arcsin
        arccos arctan arctan2 sinh cosh tanh arcsinh arccosh arctanh erf erfc expit
    """,
    "int32": INTEGER,
    "uint32": INTEGER,
    "int8": INTEGER,
    "int64": ORDERED,
    "uint64": ORDERED,
    "bool": f"""
        {BITS} add multiply maximum minimum equal not_equal less less_equal greater fmax fmin isinf
        isfinite {ROUNDING_BOOLS}
    """,
    "complex64": f"{COMMON} divide reciprocal exp isnan isinf isfinite",
}
SPECIAL = [0.0, -0.0, 1, -1, 2, -3, 0.5, -0.5, 1e-20, 88.5, 1e30, np.inf, -np.inf, np.nan]


@pytest.fixture
def device(anywhere):  # noqa: F811
    if anywhere.backend == BACKEND and needs_nvrtc.args[0]:
        pytest.skip("needs NVRTC")
    return anywhere


def test_every_backend_says_that_it_has_these(device):
    for name in ("elementwise", "reductions", "fuse", "matmul", "gemm", "contraction", "fft"):
        assert device.supports(name), name


def operands(rng, dtype):
    """Every pair of awkward values, and then random ones."""
    if dtype in ("bool", "complex64"):
        return random(rng, (2, 64), dtype)
    if dtype == "float32":
        awkward, usual = np.array(SPECIAL, dtype), 3 * random(rng, (2, 60), dtype)
    else:
        low, high = np.iinfo(dtype).min, np.iinfo(dtype).max
        awkward = np.array([0, 1, 2, 7, 31, 32, max(low, -1), max(low, -7), low, high], dtype)
        usual = rng.integers(low, high, (2, 60), dtype) >> rng.integers(0, 8, (2, 60), dtype)
    return np.hstack([np.reshape(np.meshgrid(awkward, awkward), (2, -1)), usual])


def call_each(a, b, names):
    results = []
    for name in names:
        function = getattr(np, name, None) or getattr(scipy.special, name)
        # NumPy refuses negative powers of integers.
        second = np.maximum(b, 0) if name == "power" and b.dtype.kind == "i" else b
        results.append(function(*(a, second)[: function.nin]))
    return tuple(results)


@pytest.mark.parametrize("dtype", FUNCTIONS)
@np.errstate(all="ignore")
def test_functions(device, rng, dtype):
    a, b = operands(rng, dtype)
    x, y, names = device.upload(a), device.upload(b), FUNCTIONS[dtype].split()
    # Several to a kernel, since compiling is what takes the time.
    for group in (tuple(names[i : i + 6]) for i in range(0, len(names), 6)):
        results = ca.fuse(call_each)(x, y, group)
        for name, result, expected in zip(group, results, call_each(a, b, group), strict=True):
            got = result.numpy()
            if expected.dtype.kind in "fc":
                # Adding logarithms may cancel, and a GPU may flush subnormal numbers.
                atol = 2e-7 if name.startswith("logadd") else 2e-38
                np.testing.assert_allclose(got, expected, 2e-5, atol, err_msg=name, strict=True)
            else:
                np.testing.assert_array_equal(got, expected, name, strict=True)


def test_quotients_and_roots_are_rounded_correctly(device, rng):
    a, b = (10 ** rng.uniform(-18, 18, (2, 5000))).astype("f4")
    a[:1000], b[:1000] = np.arange(1, 1001) ** 2, np.arange(-1000, 0)[::-1]
    a[-1] = b[-1] = 3e38
    x, y = device.upload(a), device.upload(b)
    assert_near(x / y, a / b, 0)
    assert_near(np.sqrt(x), np.sqrt(a), 0)


@pytest.mark.parametrize("dtype", ["f4", "i4"])
def test_views_broadcasting_and_scalars(device, rng, dtype):
    a, b = random(rng, (5, 12, 23), dtype), random(rng, (23,), dtype)
    x, y = device.upload(a), device.upload(b)
    for expression in (
        lambda x, y: x * y,
        lambda x, y: 3 - x[::-1, 1:, ::2].T,
        lambda x, y: x[..., :1] + y[:12, None],
        lambda x, y: x[0, 0, 0] * y[1:],
        lambda x, y: x[:0] + y,
        lambda x, y: x.reshape(5, -1)[:, :274] > y[3],
    ):
        assert_near(expression(x, y), expression(a, b), 0)
    assert_near(device.tensor.where(x > y, x, 7), np.where(a > b, a, 7), 0)


def test_in_place_and_overlapping_outputs(device, rng):
    host, flags = random(rng, (9, 16), "i4"), random(rng, (9, 16), "?")
    x, mask = device.upload(host), device.upload(flags)
    for array, bools in ((x, mask), (host, flags)):
        array *= array
        array[:, 1] -= array[:, 2]
        array[1:] += array[:-1]
        np.less(array[:, :5], array[:, 5:10], out=bools[:, 1::3])
        bools[:, :7] ^= array[:, :7] > 2000
    assert_near(x, host, 0)
    assert_near(mask, flags, 0)


def test_fuse(device, rng):
    def gate(x, y, scale):
        z = np.where(x > y, np.tanh(x) * scale, y + 1)
        return z, z < 0, (z * z).sum(1)

    a, b = random(rng, (7, 50), "f4"), random(rng, (50,), "f4")
    results = ca.fuse(gate)(device.upload(a), device.upload(b), -0.5)
    for result, expected in zip(results, gate(a, b, -0.5), strict=True):
        assert_near(result, expected)

    pairs = device.empty((50, 2), "f4")
    ca.fuse(lambda x: (x + 1, -x))(device.upload(b), out=(pairs[:, 0], pairs[:, 1]))
    assert_near(pairs, np.stack([b + 1, -b], 1))


@pytest.mark.parametrize("name", ["sum", "max", "argmax"])
@pytest.mark.parametrize(("first", "then"), [("i4", "f4"), ("?", "i4"), ("i1", "i4")])
def test_every_cast_after_a_fused_reduction_counts(device, rng, name, first, then):
    # Quarters add exactly, and the greatest lies where int8 cannot count.
    a = (rng.integers(-2, 3, (3, 200)) / 4).astype("f4")
    a[:, 150] = 7.25

    def once(x):
        return getattr(x, name)(1).astype(first)

    x, expected = device.upload(a), once(a).astype(then)
    for found in (
        ca.fuse(lambda x: once(x).astype(then))(x),
        ca.fuse(once)(x, out=device.empty(3, then)),
    ):
        np.testing.assert_array_equal(found.numpy(), expected, strict=True)


REDUCTIONS = {
    "f4": "sum mean min max argmin argmax",
    "i4": "sum prod min max argmax",
    "?": "sum any all",
    "c8": "sum mean",
}


@pytest.mark.parametrize("dtype", REDUCTIONS)
@pytest.mark.parametrize("axis", [None, 1])
def test_reductions(device, rng, dtype, axis):
    host = random(rng, (3, 70, 41), dtype)
    if dtype == "i4":
        host = host * 40_000_002 + 1
    buffer = device.upload(host)
    for name in REDUCTIONS[dtype].split():
        result = getattr(device.tensor, name)(buffer[:, ::-1].T, axis)
        expected = np.asarray(getattr(np, name)(host[:, ::-1].T, axis))
        if expected.dtype.kind in "fc":
            assert_near(result, expected, 2e-5)
        else:
            np.testing.assert_array_equal(result.numpy(), expected, name, strict=True)


@pytest.mark.parametrize("dtype", ["float32", "complex64"])
def test_variance(device, rng, dtype):
    host = rng.normal(1e4, 1, (5, 600)).astype("f4").view(dtype)
    host[3, 7] = np.inf
    x, wide = device.upload(host), host.astype(np.promote_types(dtype, "f8"))
    with np.errstate(invalid="ignore"):
        np.testing.assert_allclose(x.var(axis=1).numpy(), wide.var(axis=1), rtol=1e-5)
        np.testing.assert_allclose(x.std(0, ddof=1).numpy(), wide.std(0, ddof=1), rtol=1e-5)
    assert np.isnan(x[:0].var().item())


def test_reductions_of_nans_of_nothing_and_of_several_axes(device, rng):
    host, tensor = random(rng, (4, 5, 300), "f4"), device.tensor
    assert_near(
        tensor.sum(device.upload(host), (0, 2), keepdims=True), host.sum((0, 2))[None, :, None]
    )
    factors = 1 + host / 100
    assert_near(tensor.prod(device.upload(factors), 2), factors.prod(2), 2e-5)
    host[1, 2, [200, 17]] = np.nan
    buffer = device.upload(host)
    for name in ("min", "max", "argmin", "argmax"):
        result = getattr(tensor, name)(buffer, 2)
        np.testing.assert_array_equal(result.numpy(), getattr(np, name)(host, 2), name)
    for name in ("sum", "prod", "any", "all"):
        result = getattr(tensor, name)(buffer[:, :, :0], 2)
        np.testing.assert_array_equal(result.numpy(), getattr(np, name)(host[:, :, :0], 2), name)


EINSUMS = [
    ("ij,jk->ik", (20, 9), (9, 31)),
    ("bij,bkj->kbi", (3, 20, 9), (3, 17, 9)),
    ("ii->", (6, 6)),
    ("bi,bi->b", (5, 40), (5, 40)),
    ("i,j->ij", (5,), (7,)),
    ("abc,cd,dbe->ea", (4, 5, 6), (6, 7), (7, 5, 3)),
]


@pytest.mark.parametrize("dtype", ["f4", "c8"])
@pytest.mark.parametrize("case", EINSUMS, ids=lambda case: case[0])
def test_einsum(device, rng, case, dtype):
    hosts = [random(rng, shape, dtype) for shape in case[1:]]
    result = device.tensor.einsum(case[0], *map(device.upload, hosts))
    assert_near(result, np.asarray(np.einsum(case[0], *hosts)), 1e-5)


@pytest.mark.parametrize("dtype", ["f4", "c8"])
@pytest.mark.parametrize("rows", [2, 30])
def test_dot_general(device, rng, rows, dtype):
    a, b = random(rng, (5, 3, rows, 4), dtype), random(rng, (4, 19, 5, 3), dtype)
    x, y, axes = device.upload(a), device.upload(b), (((0, 3), (2, 0)), ((1,), (3,)))
    plain = np.einsum("kbil,ljkb->bij", a, b)
    out = device.tensor.dot_general(x, y, axes)
    assert_near(out, plain)
    device.tensor.dot_general(x, y, axes, conj_a=True, alpha=2, beta=-1, out=out)
    assert_near(out, 2 * np.einsum("kbil,ljkb->bij", a.conj(), b) - plain)
    conjugated = device.tensor.dot_general(x, y, axes, conj_b=True)
    assert_near(conjugated, np.einsum("kbil,ljkb->bij", a, b.conj()))


def test_the_power_of_one_half_is_the_root(device):
    found = (device.upload([-np.inf, -0.0, 4], "f4") ** 0.5).numpy()
    assert np.isnan(found[0]) and np.signbit(found[1]) and found[2] == pytest.approx(2)
