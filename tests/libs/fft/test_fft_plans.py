"""Explicit plans, and their callbacks."""

import numpy as np
import pytest
from blas_support import random
from fft_support import KINDS, assert_close, problem
from numpy.lib.stride_tricks import as_strided
from support import BACKEND, needs_nvrtc

import cuda_accel as ca

C_TYPES = {"float32": "float", "float64": "double", "complex64": "float2", "complex128": "double2"}
CALLBACKS = """
template <class T> __device__ T weighted(T value, float weight) { return value * weight; }
static __device__ float2 weighted(float2 v, float weight) { return {v.x * weight, v.y * weight}; }
static __device__ double2 weighted(double2 v, float weight) { return {v.x * weight, v.y * weight}; }

template <class T> __device__ T load(void* in, unsigned long long i, void* data, void*) {
    return weighted(((T*)in)[i], ((const float*)data)[i]);
}
template <class T> __device__ void store(void* out, size_t i, T value, void* data, void*) {
    ((T*)out)[i] = weighted(value, data ? ((const float*)data)[i] : 0.5f);
}
"""
LOAD, STORE = (ca.FftCallback(CALLBACKS, f"{role}<float2>") for role in ("load", "store"))


@pytest.mark.parametrize("shape", [(12,), (5, 7), (3, 4, 6)])
@pytest.mark.parametrize("kind", KINDS)
def test_each_kind_and_rank_is_unnormalised_and_keeps_its_input(dev, rng, kind, shape):
    host, expected = problem(rng, kind, shape, (2,))
    plan, x = dev.fft.plan(shape, kind, 2), dev.upload(host)
    assert (plan.shape, plan.kind, plan.batch) == (shape, kind, 2)
    result = plan.execute(x)
    assert result.dtype == KINDS[kind][1]
    assert_close(result, expected)
    assert_close(dev.fft.plan(shape, kind).execute(x[1]), expected[1])
    np.testing.assert_array_equal(x.numpy(), host)


def test_the_inverse_direction_in_place_and_overlapping(dev, rng):
    host, spectrum = problem(rng, "Z2Z", (10,))
    plan, memory = dev.fft.plan(10, "z2z"), dev.upload(np.r_[host, 0])
    x = memory[:10]
    assert plan.execute(x, x) is x
    assert_close(x, spectrum)
    assert_close(plan.execute(x, memory[1:], "inverse"), 10 * host)


@pytest.mark.parametrize(
    ("portable", "kind", "shape"),
    [
        (ca.FftKind.Forward1dR2C, "R2C", (9,)),
        (ca.FftKind.Inverse1dC2R, "C2R", (9,)),
        (ca.FftKind.Forward2dC2C, "C2C", (3, 5)),
    ],
)
def test_the_portable_kinds(dev, rng, portable, kind, shape):
    host, expected = problem(rng, kind, shape)
    assert_close(dev.fft.plan(shape, portable).execute(dev.upload(host)), expected)


def embedded(flat, shape, embed, stride, dist):
    steps = (dist, embed[1] * stride, stride)
    return as_strided(flat, shape, [step * flat.itemsize for step in steps])


@pytest.mark.parametrize("kind", KINDS)
def test_advanced_layouts(dev, rng, kind):
    host, expected = problem(rng, kind, (4, 6), (3,))
    # The inputs lie apart with gaps, and the outputs are interleaved.
    source, target = ((5, 8), 2, 90), ((4, 7), 4, 1)
    flat = np.full(270, np.nan, host.dtype)
    embedded(flat, host.shape, *source)[...] = host
    wanted = np.zeros(112, expected.dtype)
    embedded(wanted, expected.shape, *target)[...] = expected
    names = ["inembed", "istride", "idist", "onembed", "ostride", "odist"]
    plan = dev.fft.plan((4, 6), kind, 3, **dict(zip(names, source + target, strict=True)))
    x = dev.upload(flat)
    assert_close(plan.execute(x, dev.zeros(112, KINDS[kind][1])), wanted)
    fresh = plan.execute(x)
    assert_close(fresh, wanted[: fresh.size])
    np.testing.assert_array_equal(x.numpy(), flat)


def test_overlapping_inputs_make_a_short_time_transform(dev, rng):
    signal = random(rng, 41, "float32")
    plan = dev.fft.plan(16, "R2C", 7, idist=4)
    frames = np.lib.stride_tricks.sliding_window_view(signal[1:], 16)[::4]
    assert_close(plan.execute(dev.upload(signal)[1:]), np.fft.rfft(frames))


@pytest.mark.parametrize("n", [6, 7])
def test_real_transforms_in_place_on_padded_rows(dev, rng, n):
    host, spectrum = problem(rng, "D2Z", (5, n), (2,))
    real = dev.zeros((2, 5, 8))
    real[..., :n] = host
    half = dev.fft.plan((5, n), "D2Z", 2, inembed=(5, 8)).execute(real, real.view("complex128"))
    assert_close(half, spectrum)
    dev.fft.plan((5, n), "Z2D", 2, onembed=(5, 8)).execute(half, real)
    assert_close(real[..., :n], host * 5 * n)


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda f, x: f.plan((2, 2, 2, 2)), ValueError, "1 to 3 axes"),
        (lambda f, x: f.plan((4, 0)), ValueError, "at least 1, not 0"),
        (lambda f, x: f.plan(4, "R2R"), ValueError, "kind must be one of"),
        (lambda f, x: f.plan(4, ca.FftKind.Forward2dC2C), ValueError, "has rank 2"),
        (lambda f, x: f.plan(4, batch=0), ValueError, "batch must be at least 1"),
        (lambda f, x: f.plan(1 << 40, batch=1 << 40), OverflowError, "64 bits"),
        (lambda f, x: f.plan((4, 6), inembed=(4, 5)), ValueError, "does not hold"),
        (lambda f, x: f.plan(4, istride=-1), ValueError, "istride must be at least 1"),
        (lambda f, x: f.plan(4, batch=2, odist=3), ValueError, "without overlapping"),
        (lambda f, x: f.plan(4, load="code"), TypeError, "load must be an FftCallback"),
        (lambda f, x: f.plan(8, "Z2Z").execute(x), TypeError, "complex128, not complex64"),
        (lambda f, x: f.plan(4).execute(x), ValueError, "x to have 4 elements"),
        (lambda f, x: f.plan(5, istride=2).execute(x), ValueError, "at least 9 elements"),
        (lambda f, x: f.plan(4).execute(x[:4], x[5:]), ValueError, "out to have 4 elements"),
        (lambda f, x: f.plan(4).execute(x[::2]), ValueError, "C-contiguous"),
        (lambda f, x: f.plan(4, istride=2).execute(x, x), ValueError, "the same layout"),
        (lambda f, x: f.plan(4, "R2C", 2).execute(x.view("f4"), x), ValueError, "padded"),
        (lambda f, x: f.plan(4, "C2R").execute(x[5:], x.view("f4")[1:5]), ValueError, "of 8 bytes"),
        (lambda f, x: f.plan(14, "C2R").execute(x, None, "forward"), ValueError, "cannot run"),
        (lambda f, x: f.plan(8).execute(x, load_data=x), ValueError, "no load callback"),
        (lambda f, x: ca.FftCallback("", "f); evil("), ValueError, "not the name of a function"),
    ],
)
def test_bad_arguments(dev, call, error, message):
    with pytest.raises(error, match=message):
        call(dev.fft, dev.zeros(8, "complex64"))


@needs_nvrtc
@pytest.mark.parametrize("kind", ["R2C", "C2R", "D2Z", "Z2D"])
def test_all_eight_callbacks_with_their_data(dev, rng, kind):
    host, expected = problem(rng, kind, (16,), (3,))
    source, target = (C_TYPES[dtype] for dtype in KINDS[kind])
    load = ca.FftCallback(CALLBACKS, f"load<{source}>")
    plan = dev.fft.plan(16, kind, 3, load=load, store=ca.FftCallback(CALLBACKS, f"store<{target}>"))
    for _ in range(2):
        before, after = (np.float32(2.0 ** rng.integers(-2, 3, a.shape)) for a in (host, expected))
        x = dev.upload(host / before)
        result = plan.execute(x, load_data=dev.upload(before), store_data=dev.upload(after))
        assert_close(result, expected * after)
        np.testing.assert_array_equal(x.numpy(), host / before)
    assert_close(plan.execute(x, load_data=dev.upload(before)), expected / 2)


@needs_nvrtc
def test_a_callbacks_offset_counts_the_gaps_of_the_layout(dev, rng):
    host, weights = random(rng, (4, 6, 2), "complex64"), random(rng, (4, 6, 2), "float32")
    plan = dev.fft.plan((4, 6), istride=2, load=LOAD)
    result = plan.execute(dev.upload(host), load_data=dev.upload(weights))
    assert_close(result, np.fft.fft2((host * weights)[..., 0]))


@needs_nvrtc
def test_a_callback_from_a_file_that_writes_its_data(dev, rng, tmp_path):
    (tmp_path / "power.cuh").write_text("#define POWER(z) (GAIN * (z.x * z.x + z.y * z.y))")
    (tmp_path / "power.cu").write_text("""
        #include "power.cuh"
        extern "C" __device__ void power(void* out, size_t i, float2 z, void* data, void*) {
            ((float2*)out)[i] = z;
            ((float*)data)[i] = POWER(z);
        }""")
    store = ca.FftCallback(tmp_path / "power.cu", "power", options="-DGAIN=3")
    host, spectrum = problem(rng, "C2C", (32,))
    plan, power = dev.submit(dev.fft.plan, 32, store=store).result(60), dev.zeros(32, "float32")
    dev.submit(plan.execute, dev.upload(host), store_data=power)
    assert_close(power, 3 * abs(spectrum) ** 2)


@needs_nvrtc
@pytest.mark.parametrize("name", ["load<float2>", "store<double2>", "missing"])
def test_a_callback_of_the_wrong_type_does_not_compile(dev, name):
    with pytest.raises(ca.CompileError, match=rf"must be: __device__ double2 {name}\(void\*"):
        dev.fft.plan(8, "Z2Z", load=ca.FftCallback(CALLBACKS, name))


@needs_nvrtc
def test_callbacks_that_define_one_symbol_twice_do_not_link(dev):
    source = CALLBACKS + "__device__ int twice(int x) { return 2 * x; }"
    load, store = (ca.FftCallback(source, f"{role}<float2>") for role in ("load", "store"))
    with pytest.raises(ca.LibraryError, match="static or inline"):
        dev.fft.plan(8, load=load, store=store)


@needs_nvrtc
def test_callbacks_take_prime_factors_up_to_127(dev, rng):
    host, expected = problem(rng, "C2C", (254,))
    assert_close(dev.fft.plan(254, store=STORE).execute(dev.upload(host)), expected / 2)
    with pytest.raises(ca.NotSupported, match=r"\(4, 262\).* no prime factor above 127"):
        dev.fft.plan((4, 262), store=STORE)


@needs_nvrtc
def test_a_plan_with_a_callback_outlives_a_restart(rng):
    host, expected = problem(rng, "C2C", (16,))
    with ca.open_device(backend=BACKEND, isolate=BACKEND != "mock", standby=False) as dev:
        plan = dev.fft.plan(16, store=STORE)
        for _ in range(2):
            result = plan.execute(dev.upload(host), store_data=dev.full(16, 3, "float32"))
            assert_close(result, 3 * expected)
            if not dev.generation:
                dev.restart()


@needs_nvrtc
def test_the_mock_catches_a_callback_that_reads_out_of_bounds():
    with ca.open_device(mock=True) as dev:
        plan, weights = dev.fft.plan(8, load=LOAD), dev.zeros(7, "float32")
        with pytest.raises(ca.KernelFault, match="28-byte"):
            plan.execute(dev.zeros(8, "complex64"), load_data=weights).numpy()
