"""`dev.rng`: sequences, views, arguments, order and restarts."""

import asyncio
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from support import BACKEND, ISOLATE, output_of

import cuda_accel as ca
from cuda_accel import testing
from cuda_accel.libs.rng.actor import RngActor

PSEUDO = ["philox4_32_10", "xorwow", "mrg32k3a", "mtgp32", "mt19937"]
QUASI = ["sobol32", "sobol64", "scrambled_sobol32", "scrambled_sobol64"]
# Each call's arguments before `size`, and its dtypes.
CALLS = {
    "random_raw": ((), "u4 u8"),
    "integers": ((-5, 100), "i1 i4 i8"),
    "choice": ((9,), "u2 i8"),
    "uniform": ((2, 3), "f4 f8"),
    "normal": ((2, 3), "f4 f8"),
    "lognormal": ((0, 1), "f4 f8"),
    "exponential": ((2,), "f4 f8"),
    "cauchy": ((2, 3), "f4 f8"),
    "gamma": ((0.5, 3), "f4 f8"),
    "beta": ((2, 3), "f4 f8"),
    "poisson": ((40,), "i4 i8"),
}
TYPED_CALLS = [(name, args, d) for name, (args, dtypes) in CALLS.items() for d in dtypes.split()]
VIEWS = [
    np.s_[:],
    np.s_[1],
    np.s_[1, 2:],
    np.s_[::-1, 1::2],
    np.s_[2, 3, ...],
    np.s_[:0],
    np.s_[:, 1],
]


@pytest.fixture
def draw(dev):
    """The generator, at its start even on a device that other tests have used."""
    dev.rng.seed(0, kind="philox")
    return dev.rng


@pytest.mark.slow
def test_a_new_device_starts_with_philox_and_the_class_is_imported_late():
    output_of("""
        import sys
        assert "cuda_accel.libs.rng" not in sys.modules
        with ca.open_device() as dev:
            assert isinstance(dev.rng, ca.RngGenerator) and dev.supports("rng")
            assert dev.rng.state["seed"] != 0
            dev.rng.seed(0)
            assert dev.rng.state == dict(seed=0, kind="philox4_32_10", offset=0, dimensions=1)
            assert dev.rng.random_raw(2).numpy().tolist() == [0x6627E8D5, 0xE169C58D]
    """)


@pytest.mark.parametrize("kind", PSEUDO)
@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_any_count_at_an_odd_offset(dev, draw, kind, dtype):
    draw.seed(7, kind=kind)
    expected = draw.normal(size=1005, dtype=dtype).numpy()
    draw.seed(7)
    for count, start in ((0, 0), (1, 0), (3, 1), (1001, 4)):
        buffer = dev.full(count + 4, 99, dtype)
        draw.normal(out=buffer[1 : count + 1])
        assert_array_equal(buffer.numpy(), [99, *expected[start : start + count], 99, 99, 99])
    draw.seed(8)
    assert (draw.normal(size=1005, dtype=dtype).numpy() != expected).all()


@given(
    call=st.sampled_from(TYPED_CALLS),
    kind=st.sampled_from(["philox", "philox", "xorwow", "sobol32", "scrambled_sobol64"]),
    offset=st.integers(0, 9),
    view=st.sampled_from(VIEWS),
    order=st.sampled_from("CF"),
)
def test_a_view_gets_what_a_new_buffer_would(dev, call, kind, offset, view, order):
    name, args, dtype = call
    method, host = getattr(dev.rng, name), np.full((3, 7), 111, dtype, order)
    buffer = dev.upload(host)
    dev.rng.seed(3, kind=kind, offset=offset)
    host[view] = method(*args, host[view].shape, dtype=dtype).numpy()
    dev.rng.seed(3, offset=offset)
    out = buffer[view]
    assert method(*args, out=out) is out
    assert_array_equal(buffer.numpy(), host)


@pytest.mark.parametrize(("name", "args", "dtype"), TYPED_CALLS)
def test_splitting_a_draw_changes_nothing(dev, draw, name, args, dtype):
    method = getattr(draw, name)
    whole = method(*args, 40, dtype=dtype).numpy()
    draw.seed(0)
    parts = [method(*args, 5, dtype=dtype), dev.submit(method, *args, 2, dtype=dtype).result(60)]
    parts.append(asyncio.run(dev.ask(method, *args, 33, dtype=dtype)))
    assert_array_equal(np.concatenate([part.numpy() for part in parts]), whole, strict=True)


@pytest.mark.parametrize("kind", PSEUDO[:3])
@pytest.mark.parametrize("offset", [0, 262_138, 2**52 + 2])
def test_uniforms_are_the_top_bits_of_curands_words(draw, kind, offset):
    def at_offset(method, *args):
        draw.seed(2**63 + 5, kind=kind, offset=offset)
        return method(*args).numpy()

    words = at_offset(draw.random_raw, 40)
    assert_array_equal(at_offset(draw.random, 40, "f4"), (words >> 8) / 2**24)
    assert_array_equal(at_offset(draw.random, 20), (words.view("u8") >> 11) / 2**53)
    assert_array_equal(at_offset(draw.random_raw, 20, "u8"), words.view("u8"))


@pytest.mark.parametrize("kind", PSEUDO + QUASI)
def test_the_state_and_offsets_lead_back_to_the_same_numbers(draw, kind):
    shape = (3,) if kind in QUASI else ()
    draw.seed(4, kind=kind, dimensions=shape[0] if shape else 1)
    whole = draw.random_raw((6000, *shape)).numpy()
    for offset in (5, 5001, 20):
        draw.seed(4, offset=offset)
        assert_array_equal(draw.random_raw((7, *shape)).numpy(), whole[offset : offset + 7])
    state = draw.state
    assert (state["kind"], state["offset"]) == (kind, 27)
    draw.seed(None, kind="xorwow")
    assert draw.random_raw(3).numpy().any()
    draw.seed(**state)
    assert_array_equal(draw.random_raw((2, *shape)).numpy(), whole[27:29])


@pytest.mark.parametrize("kind", PSEUDO)
def test_a_64_bit_value_starts_at_an_even_offset(draw, kind):
    draw.seed(4, kind=kind)
    words = draw.random_raw(8).numpy()
    draw.seed(4)
    draw.random_raw(3)
    assert_array_equal(draw.random_raw(2, np.uint64).numpy(), words[4:].view(np.uint64))


@pytest.mark.parametrize("kind", QUASI)
def test_a_seed_changes_only_scrambled_points(draw, kind):
    found = []
    for seed in (0, 1, 2):
        draw.seed(seed, kind=kind)
        found.append(draw.random_raw(4, f"uint{kind[-2:]}").numpy().tobytes())
    assert len(set(found)) == (3 if "scrambled" in kind else 1)


@pytest.mark.parametrize("kind", ["philox", "mtgp32"])
def test_submitted_and_plain_calls_draw_in_call_order(kind):
    with ca.open_device(backend=BACKEND, dispatch="worker") as dev:
        dev.rng.seed(6, kind=kind)
        expected = dev.rng.random(9).numpy()
        dev.submit(dev.rng.seed, 6)
        first, second = dev.submit(dev.rng.random, 3), dev.rng.random(3)
        third = dev.submit(dev.rng.random, 3)
        dev.rng.seed(99)
        parts = [first.result(60), second, third.result(60)]
        assert_array_equal([part.numpy() for part in parts], expected.reshape(3, 3))


@pytest.mark.parametrize("kind", ["philox", "xorwow"])
def test_threads_never_get_the_same_numbers(draw, kind):
    draw.seed(6, kind=kind)
    with ThreadPoolExecutor(4) as pool:
        parts = list(pool.map(lambda _: draw.random_raw(5).numpy(), range(24)))
    draw.seed(6)
    assert_array_equal(np.sort(np.concatenate(parts)), np.sort(draw.random_raw(120).numpy()))


@pytest.mark.parametrize("kind", [*PSEUDO, "sobol32"])
def test_the_position_survives_the_actor(dev, draw, kind):
    draw.seed(9, kind=kind)
    expected = draw.random_raw(10).numpy()
    draw.seed(9)
    draw.random_raw(3)
    with pytest.raises(ca.GpuRuntimeError, match="rng actor died"):
        # The built-in raises AttributeError, which no call is meant to.
        dev._port.run(ca.KernelOp("die", RngActor, getattr, ("no_such_thing",)))
    assert_array_equal(draw.random_raw(7).numpy(), expected[3:])


@pytest.mark.parametrize("kind", ["philox", "mt19937"])
def test_the_position_survives_the_device(kind):
    isolate = ISOLATE or BACKEND != "mock"
    with ca.open_device(backend=BACKEND, isolate=isolate, standby=False) as dev:
        dev.rng.seed(9, kind=kind)
        expected = dev.rng.random(10).numpy()
        dev.rng.seed(9)
        dev.rng.random(3)
        dev.restart()
        assert_array_equal(dev.rng.random(7).numpy(), expected[3:])


def test_a_failed_draw_uses_up_its_numbers_and_a_refused_one_does_not():
    with ca.open_device(backend="mock") as dev:
        dev.rng.seed(1, kind="mtgp32")
        expected = dev.rng.random(9).numpy()
        dev.rng.seed(1)
        with (
            testing.fail(dev, "curandGenerate", "CURAND_STATUS_LAUNCH_FAILURE"),
            pytest.raises(ca.LibraryError, match="curandGenerate"),
        ):
            dev.rng.random(4)
        with pytest.raises(ValueError, match="scale"):
            dev.rng.normal(0, -1, 4)
        assert_array_equal(dev.rng.random(5).numpy(), expected[4:])


def test_closing_destroys_every_generator():
    dev = ca.open_device(backend="mock")
    with testing.call_log(dev) as calls, dev:
        for kind in PSEUDO + QUASI:
            dev.rng.seed(1, kind=kind)
            dev.rng.random_raw(3)
    assert calls.count("curandCreateGenerator") == calls.count("curandDestroyGenerator") == 9
    with pytest.raises(ca.Unrecoverable, match="closed"):
        dev.rng.seed(1)


@pytest.mark.parametrize("name", ["uniform", "normal", "lognormal", "cauchy", "gamma", "beta"])
@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_parameters_broadcast_from_the_host_and_the_device(dev, draw, name, dtype):
    method, a, b = getattr(draw, name), [[0.25], [1.5]], [2, 3, 5]
    expected = [[method(x, y, dtype=dtype).item() for y in b] for (x,) in a]
    for pair in ((a, b), (dev.upload(a), dev.upload(b[::-1])[::-1]), (a, dev.upload(b))):
        draw.seed(0)
        assert_allclose(method(*pair, dtype=dtype).numpy(), expected, 1e-6)


def test_a_parameter_may_be_the_output(dev, draw):
    expected = draw.poisson([1, 50, 3000]).numpy()
    draw.seed(0)
    means = dev.upload([1, 50, 3000])
    assert_array_equal(draw.poisson(means, out=means).numpy(), expected)


def test_a_bad_parameter_on_the_device_is_reported_and_gives_nan(dev, draw):
    bad = dev.upload([-1, np.nan])

    def drawn(name, *args):
        out = dev.zeros(2, np.int64 if name == "poisson" else np.float64)
        with pytest.raises(ValueError, match="but got"):
            getattr(draw, name)(*args, out=out)
            dev.synchronize()
        return out.numpy()

    for name in ("uniform", "normal", "lognormal", "cauchy", "gamma", "beta"):
        assert np.isnan(drawn(name, 1, bad)).all()
    for name in ("exponential", "gamma", "standard_gamma"):
        assert np.isnan(drawn(name, bad)).all()
    assert_array_equal(drawn("poisson", bad), -1)


@pytest.mark.parametrize("dtype", ["int8", "float32", "complex128"])
@pytest.mark.parametrize(("axis", "size"), [(0, None), (1, (2, 3)), (-1, 7), (1, 0)])
def test_choice_takes_slices_of_an_array(dev, draw, rng, dtype, axis, size):
    items = rng.integers(100, size=(3, 4, 5)).astype(dtype)
    p = rng.dirichlet(np.ones(items.shape[axis]))
    expected = items.take(draw.choice(len(p), size, p=p).numpy(), axis)
    for a in (items, dev.upload(items[::-1])[::-1]):
        draw.seed(0)
        assert_array_equal(draw.choice(a, size, p=p, axis=axis).numpy(), expected, strict=True)
    draw.seed(0)
    out = dev.empty(expected.shape, dtype, "F")
    dev.submit(draw.choice, items, p=p, axis=axis, out=out).result(60)
    assert_array_equal(out.numpy(), expected)


@pytest.mark.parametrize("kind", ["xorwow", "mtgp32", "sobol64"])
def test_a_long_draw_is_made_in_pieces(monkeypatch, kind):
    with ca.open_device(backend=BACKEND) as dev:
        dev.rng.seed(1, kind=kind)
        expected = dev.rng.random(100).numpy()
        monkeypatch.setattr("cuda_accel.libs.rng.actor.MOST_AT_ONCE", 16)
        monkeypatch.setattr("cuda_accel.libs.rng.prepare.position.MOST_AT_ONCE", 16)
        dev.rng.seed(1)
        assert_array_equal(dev.rng.random(100).numpy(), expected)
        dev.rng.seed(1, kind="sobol32", dimensions=2)
        with pytest.raises(ValueError, match="split it"):
            dev.rng.random((9, 2))


def test_many_shapes_hold_no_memory(dev, draw):
    draw.seed(0, kind="xorwow")
    before = dev.stats().allocated_bytes
    for count in range(1, 200):
        draw.random_raw((count, 2))
    assert dev.stats().allocated_bytes == before
    assert draw.state["offset"] == 199 * 200


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda r: r.seed(-1), ValueError, "seed must be from 0"),
        (lambda r: r.seed(1.5), TypeError, "seed must be an int"),
        (lambda r: r.seed(1, kind="pcg"), ValueError, "kind must be one of"),
        (lambda r: r.seed(1, dimensions=2), ValueError, "only Sobol's"),
        (lambda r: r.seed(1, kind="sobol32", dimensions=20_001), ValueError, "20,000"),
        (lambda r: r.seed(1, kind="mt19937", offset=2**60), ValueError, "offset of mt19937"),
        (lambda r: r.random(-1), ValueError, "negative"),
        (lambda r: r.random(2.0), TypeError, "shape"),
        (lambda r: r.random(2**70), ValueError, "more than any device holds"),
        (lambda r: r.random(2**50), ca.OutOfMemory, None),
        (lambda r: r.random(2, int), TypeError, "float32, float64, not int64"),
        (lambda r: r.random(out=np.zeros(2)), TypeError, "out must be a GpuBuffer"),
        (lambda r: r.uniform(2, 1), ValueError, "high must be at least low"),
        (lambda r: r.uniform(-1e308, 1e308), OverflowError, "high - low"),
        (lambda r: r.uniform(1 + 1e-9, 1 + 2e-9, 1, "f4"), ValueError, "leave a float32"),
        (lambda r: r.normal(1e40, dtype="f4"), OverflowError, "loc must fit in float32"),
        (lambda r: r.normal(np.nan), ValueError, "loc must be finite"),
        (lambda r: r.normal("1"), TypeError, "loc must be a real number"),
        (lambda r: r.normal(1j), TypeError, "loc must be a real number"),
        (lambda r: r.normal([1, 2], size=3), ValueError, "broadcast"),
        (lambda r: r.normal([1, 2], size=1), ValueError, "do not fit"),
        (lambda r: r.gamma([1, -2]), ValueError, "shape must be .* one is -2"),
        (lambda r: r.standard_exponential(method="box"), ValueError, "method must be"),
        (lambda r: r.beta(0, 1), ValueError, "a must be finite and above 0"),
        (lambda r: r.poisson(1e16), ValueError, "lam must be from 0"),
        (lambda r: r.poisson(200, dtype="u1"), OverflowError, "uint8"),
        (lambda r: r.integers(0), ValueError, "high must be above low"),
        (lambda r: r.integers(0.5, 3), TypeError, "low must be an int"),
        (lambda r: r.integers(257, dtype="u1"), ValueError, "out of bounds for uint8"),
        (lambda r: r.choice(0), ValueError, "empty"),
        (lambda r: r.choice(2, p=[1]), ValueError, r"p must have shape \(2,\)"),
        (lambda r: r.choice(2, p=[2, -1]), ValueError, "at least 0"),
        (lambda r: r.choice([4, 5], p=[0.5, 0.6]), ValueError, "sum to 1"),
    ],
)
def test_bad_arguments_are_refused_and_move_nothing(draw, call, error, message):
    state = draw.state
    with pytest.raises(error, match=message):
        call(draw)
    assert draw.state == state


def test_out_must_agree_with_size_and_dtype(dev, draw):
    out = dev.zeros(3)
    with pytest.raises(ValueError, match="size is"):
        draw.random(4, out=out)
    with pytest.raises(TypeError, match="dtype is float32"):
        draw.random(3, np.float32, out)
    with pytest.raises(ValueError, match="read-only"):
        draw.random(out=out.broadcast_to((2, 3)))


def test_quasi_random_draws_are_whole_points_that_do_not_wrap(draw):
    draw.seed(0, kind="sobol32", dimensions=3, offset=2**32 - 2)
    with pytest.raises(ValueError, match=r"size must be \(\.\.\., 3\)"):
        draw.random((3, 2))
    with pytest.raises(ValueError, match="ends at offset"):
        draw.random((3, 3))
    assert draw.random_raw((2, 3)).numpy()[:, 0].tolist() == [2**31 + 1, 1]


@pytest.mark.huge
@pytest.mark.parametrize("method", ["random", "random_raw"])
def test_more_than_2_to_the_32_values(dev, draw, method):
    if dev.stats().free_bytes < 20 << 30:
        pytest.skip("takes 16 GiB")
    call, dtype = getattr(draw, method), "f4" if method == "random" else "u4"
    tail = call(2**32 + 5, dtype)[-9:].numpy()
    draw.seed(0, offset=2**32 - 4)
    assert_array_equal(call(9, dtype).numpy(), tail)
