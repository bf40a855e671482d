"""The distributions against SciPy's. Every draw is seeded, so a pass is not a matter of luck."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats

COUNT = 20_000
#: The least p-value that passes.
LEVEL = 1e-4
FLOATS = ["float32", "float64"]
KINDS = ["xorwow", "mrg32k3a", "mtgp32", "mt19937", "sobol32", "sobol64"]
KINDS += ["scrambled_sobol32", "scrambled_sobol64"]
CONTINUOUS = [
    ("random", (), stats.uniform()),
    ("uniform", (-3, 5.5), stats.uniform(-3, 8.5)),
    ("standard_normal", (), stats.norm()),
    ("normal", (7, 0.25), stats.norm(7, 0.25)),
    ("lognormal", (1, 0.5), stats.lognorm(0.5, scale=np.e)),
    ("standard_exponential", (), stats.expon()),
    ("exponential", (3,), stats.expon(scale=3)),
    ("standard_cauchy", (), stats.cauchy()),
    ("cauchy", (2, 5), stats.cauchy(2, 5)),
    ("standard_gamma", (1,), stats.gamma(1)),
    ("gamma", (0.1, 2), stats.gamma(0.1, scale=2)),
    ("gamma", (0.9, 1), stats.gamma(0.9)),
    ("gamma", (4.5, 0.5), stats.gamma(4.5, scale=0.5)),
    ("gamma", (0.3, 1), stats.gamma(0.3)),
    ("gamma", (1e6, 1), stats.gamma(1e6)),
    ("beta", (0.3, 0.6), stats.beta(0.3, 0.6)),
    ("beta", (0.5, 3), stats.beta(0.5, 3)),
    ("beta", (20, 2), stats.beta(20, 2)),
]


def assert_follows(values, law):
    assert stats.kstest(values.astype(np.float64), law.cdf).pvalue > LEVEL


def assert_counts_follow(values, law):
    edges = np.unique(law.ppf(np.linspace(0.001, 0.999, 60)))
    expected = np.diff([0, *law.cdf(edges), 1]) * len(values)
    found = np.bincount(np.searchsorted(edges, values), minlength=len(expected))
    assert not found[expected == 0].any()
    assert stats.chisquare(found[expected > 0], expected[expected > 0]).pvalue > LEVEL


@pytest.mark.parametrize("dtype", FLOATS)
@pytest.mark.parametrize(("name", "args", "law"), CONTINUOUS, ids=[c[0] for c in CONTINUOUS])
def test_continuous(dev, name, args, law, dtype):
    dev.rng.seed(11, kind="philox")
    values = getattr(dev.rng, name)(*args, COUNT, dtype).numpy()
    assert (values.dtype, values.shape) == (dtype, (COUNT,))
    assert np.isfinite(values).all()
    assert_follows(values, law)
    for lag in (1, 2, 4):
        assert stats.spearmanr(values[lag:], values[:-lag]).pvalue > LEVEL


@pytest.mark.parametrize("kind", KINDS)
def test_every_kind(dev, kind):
    dev.rng.seed(5, kind=kind)
    for dtype in FLOATS:
        assert_follows(dev.rng.uniform(2, 3, 4001, dtype).numpy(), stats.uniform(2, 1))
        assert_follows(dev.rng.normal(2, 3, 4001, dtype).numpy(), stats.norm(2, 3))
        assert_follows(dev.rng.gamma(0.5, 1, 4001, dtype).numpy(), stats.gamma(0.5))
    assert_counts_follow(dev.rng.poisson(30, 4001).numpy(), stats.poisson(30))
    assert_counts_follow(dev.rng.integers(3, 10, 4001).numpy(), stats.randint(3, 10))


@pytest.mark.parametrize("lam", [0.05, 3, 9.99, 10, 17.5, 1000, 3e9])
def test_poisson(dev, lam):
    dev.rng.seed(12, kind="philox")
    values = dev.rng.poisson(lam, COUNT).numpy()
    assert values.dtype == np.int64
    assert_counts_follow(values, stats.poisson(lam))


def test_poisson_at_its_limits_and_in_other_dtypes(dev):
    dev.rng.seed(13, kind="philox")
    assert_follows(dev.rng.poisson(1e15, COUNT).numpy(), stats.norm(1e15, 1e15**0.5))
    assert not dev.rng.poisson(0, 100).numpy().any()
    state, expected = dev.rng.state, dev.rng.poisson(20, 100).numpy()
    for dtype in ("uint8", "int32", *FLOATS):
        dev.rng.seed(**state)
        found = dev.rng.poisson(20, 100, dtype).numpy()
        assert_array_equal(found, expected.astype(dtype), strict=True)


@pytest.mark.parametrize("dtype", ["uint32", "uint64"])
def test_integers_have_no_bias(dev, dtype):
    # Without rejection, a third of these would get half of the draws.
    span = 3 << 8 * np.dtype(dtype).itemsize - 2
    dev.rng.seed(14, kind="philox")
    values = dev.rng.integers(span, size=COUNT, dtype=dtype).numpy()
    assert_counts_follow(values % 3, stats.randint(0, 3))
    assert_follows(values / span, stats.uniform())


@pytest.mark.parametrize("dtype", [f"{sign}{size}" for sign in "iu" for size in (1, 2, 4, 8)])
def test_integers_reach_the_ends_of_their_dtype(dev, dtype):
    dev.rng.seed(15, kind="philox")
    least, most = np.iinfo(dtype).min, np.iinfo(dtype).max
    for low in (least, most - 2):
        values = dev.rng.integers(low, low + 2, 200, dtype, endpoint=True).numpy()
        assert (values.dtype, set(values.tolist())) == (dtype, {low, low + 1, low + 2})
    values = dev.rng.integers(least, most + 1, 2000, dtype).numpy()
    assert_follows(values, stats.uniform(least, float(most - least)))
    assert set(dev.rng.integers(2, size=99, dtype=bool).numpy().tolist()) == {False, True}


@pytest.mark.parametrize("dtype", FLOATS)
@pytest.mark.parametrize("low", [1.0, -2.0, 0.0, 1e30])
def test_uniform_never_rounds_to_high(dev, dtype, low):
    steps = [np.dtype(dtype).type(low)]
    for _ in range(3):
        steps.append(np.nextafter(steps[-1], np.inf, dtype=dtype))
    dev.rng.seed(16, kind="philox")
    assert set(dev.rng.uniform(steps[0], steps[3], 500, dtype).numpy()) == set(steps[:3])
    assert set(dev.rng.uniform(-steps[3], -steps[0], 500, dtype).numpy()) == {-s for s in steps[1:]}
    assert dev.rng.uniform(low, low, None, dtype).item() == steps[0]


def test_uniform_keeps_within_bounds_that_float32_lacks(dev):
    dev.rng.seed(0)
    low, high = 0.7, 0.7 + 3e-7
    values = dev.rng.uniform(low, high, 500, np.float32).numpy()
    assert low <= float(values.min()) < float(values.max()) < high
    assert values.max() < np.float32(high)


@pytest.mark.parametrize("dtype", FLOATS)
def test_the_most_extreme_words_give_finite_values(dev, dtype):
    # Sobol's first word has no bit set, and the word at this offset has them all.
    bits = 8 * np.dtype(dtype).itemsize
    found = {}
    for name in ("random", "standard_normal", "standard_exponential", "standard_cauchy"):
        for offset in (0, int("10" * (bits // 2), 2)):
            dev.rng.seed(0, kind=f"sobol{bits}", offset=offset)
            found.setdefault(name, []).append(getattr(dev.rng, name)(dtype=dtype).item())
    tail = 2.0 ** -(bits + 1)
    assert found["random"] == [0, np.nextafter(1, 0, dtype=dtype)]
    assert_allclose(found["standard_normal"], stats.norm.ppf(tail) * np.array([1, -1]), 1e-5)
    assert_allclose(found["standard_exponential"], [0, -np.log(tail)], 1e-5)
    assert_allclose(found["standard_cauchy"], np.array([-1, 1]) / (np.pi * tail), 1e-5)


@pytest.mark.parametrize(("dtype", "tolerance"), [("float32", 1e-6), ("float64", 1e-13)])
def test_normals_are_the_quantiles_of_their_words(dev, dtype, tolerance):
    bits = 8 * np.dtype(dtype).itemsize
    dev.rng.seed(20, kind="philox")
    words = dev.rng.random_raw(COUNT, f"uint{bits}").numpy()
    expected = stats.norm.ppf((np.minimum(words, ~words) + 0.5) / 2**bits)
    expected[words > ~words] *= -1
    dev.rng.seed(20)
    assert_allclose(dev.rng.standard_normal(COUNT, dtype).numpy(), expected, 0, tolerance)


def test_degenerate_parameters(dev):
    dev.rng.seed(17, kind="philox")
    assert not dev.rng.gamma(0, 1, 50).numpy().any()
    assert set(dev.rng.normal(3, 0, 50).numpy()) == {3}
    # Both gamma variates underflow, and their ratio must not become 0 / 0.
    for tiny in (1e-7, 1e-310):
        values = dev.rng.beta(tiny, 3 * tiny, 2000).numpy()
        assert_counts_follow(values.round(), stats.bernoulli(0.25))


@pytest.mark.parametrize("p", [None, [0, 0.5, 0.125, 0, 0.375, 0]])
def test_choice(dev, p):
    dev.rng.seed(18, kind="philox")
    found = np.bincount(dev.rng.choice(6, COUNT, p=p).numpy(), minlength=6)
    expected = COUNT * np.array(p or [1 / 6] * 6)
    assert not found[expected == 0].any()
    assert stats.chisquare(found[expected > 0], expected[expected > 0]).pvalue > LEVEL


@pytest.mark.parametrize("kind", KINDS[4:])
def test_quasi_random_points_are_evenly_spread(dev, kind):
    dev.rng.seed(19, kind=kind, dimensions=5)
    state, points = dev.rng.state, dev.rng.random((256, 5)).numpy()
    assert_array_equal(np.sort((points * 256).astype(int), axis=0).T, [range(256)] * 5)
    chance = np.random.default_rng(0).random((256, 5))
    assert stats.qmc.discrepancy(points) < stats.qmc.discrepancy(chance) / 5
    dev.rng.seed(**state)
    normals = dev.rng.standard_normal((256, 5), np.float32).numpy()
    assert_allclose(stats.norm.cdf(normals), points, atol=1e-6)
    dev.rng.seed(**state)
    assert_array_equal(dev.rng.integers(8, size=(256, 5), dtype="i4").numpy(), points * 8 // 1)
