"""Random orders, samples without replacement, and probabilities that are on the device."""

import itertools
from collections import Counter

import numpy as np
import pytest
from scipy import stats
from support import needs_nvrtc

pytestmark = needs_nvrtc
slow = pytest.mark.slow


@pytest.fixture
def generator(dev):
    dev.rng.seed(5)
    return dev.rng


def assert_fits(samples, chances):
    counts = Counter(map(tuple, samples))
    assert counts.keys() <= chances.keys()
    expected = [len(samples) * chance for chance in chances.values()]
    assert stats.chisquare([counts[key] for key in chances], expected).pvalue > 1e-3


def test_a_permutation_follows_the_seed(generator):
    state, first = generator.state, generator.permutation(500).numpy()
    assert first.dtype == np.int64
    assert sorted(first) == list(range(500)) != first.tolist()
    assert not np.array_equal(generator.permutation(500).numpy(), first)
    generator.seed(**state)
    assert np.array_equal(generator.permutation(500).numpy(), first)
    assert generator.permutation(0).shape == (0,)


@slow
@pytest.mark.parametrize("axis", [0, -1])
def test_slices_move_whole(dev, generator, rng, axis):
    host, state = rng.random((7, 9)), generator.state
    expected = host.take(generator.permutation(host.shape[axis]).numpy(), axis)
    x = dev.upload(host)
    for given in host, x:
        generator.seed(**state)
        assert np.array_equal(generator.permutation(given, axis).numpy(), expected)
    generator.seed(**state)
    assert generator.shuffle(x, axis) is None
    assert np.array_equal(x.numpy(), expected)


@slow
def test_every_order_is_as_likely(dev, generator):
    x = dev.upload(np.tile(np.arange(4), (2400, 1)))
    assert generator.permuted(x, axis=1, out=x) is x
    assert_fits(x.numpy(), dict.fromkeys(itertools.permutations(range(4)), 1 / 24))
    mixed = generator.permuted(x[:50]).numpy()
    assert np.bincount(mixed.ravel()).tolist() == [50] * 4
    assert (mixed.sum(axis=1) != 6).any()


@slow
@pytest.mark.parametrize(("count", "size"), [(9, 9), (900, 400), (20000, 1100), (10**15, 1000)])
def test_a_sample_has_no_repeats(generator, count, size):
    sample = generator.choice(count, size, replace=False).numpy()
    assert len(set(sample.tolist())) == size
    assert 0 <= sample.min() <= sample.max() < count
    assert stats.kstest((sample + 0.5) / count, "uniform").pvalue > 1e-3
    assert stats.kendalltau(sample, np.arange(size)).pvalue > 1e-3


@slow
def test_a_sample_of_an_array(dev, generator):
    x = dev.upload(np.arange(24.0).reshape(2, 12))
    sample = generator.choice(x, (3, 4), replace=False, axis=1).numpy()
    assert sample.shape == (2, 3, 4)
    assert sorted(sample[0].ravel()) == list(range(12))
    assert np.array_equal(sample[1], sample[0] + 12)
    out = dev.zeros((5, 2), np.uint8)
    generator.choice(5, replace=False, out=out[:, 1])
    assert sorted(out.numpy().tolist()) == [[0, k] for k in range(5)]
    assert generator.choice(1, replace=False).numpy().tolist() == 0


@slow
def test_probabilities_in_a_buffer(dev, generator):
    p = np.float32([0, 0.5, 0, 0.125, 0.375, 0])
    sample = generator.choice(6, (4000, 1), p=dev.upload(p)).numpy()
    assert_fits(sample, {(k,): float(p[k]) for k in (1, 3, 4)})


@slow
def test_probabilities_without_replacement(dev, generator):
    p = np.array([0.6, 0, 0.3, 0.1])
    given = itertools.islice(itertools.cycle([p, p, dev.upload(p)]), 150)
    samples = [generator.choice(4, 2, False, each).numpy() for each in given]
    pairs = itertools.permutations([0, 2, 3], 2)
    assert_fits(samples, {(i, j): p[i] * p[j] / (1 - p[i]) for i, j in pairs})


@slow
@pytest.mark.parametrize(
    ("p", "message"),
    [
        ([-0.5, 1, 0.5], "at least 0, but one is -0.5"),
        ([np.nan, 0.5, 0.5], "one is nan"),
        ([0.5, 0.25, 0.125], "sum to 1, not 0.875"),
        ([0, 1.0, 0], "1 entries above 0, too few for a sample of 2"),
    ],
)
def test_bad_probabilities_raise_at_once_or_by_the_next_wait(dev, generator, p, message):
    with pytest.raises(ValueError, match=message):
        generator.choice(3, 2, False, p)
    sample = generator.choice(3, 2, False, dev.upload(p))
    with pytest.raises(ValueError, match=message):
        sample.numpy()


def test_each_launch_of_a_graph_takes_a_new_order(dev, generator):
    with dev.capture() as graph:
        order = generator.permutation(30)
    graph.launch()
    first = order.numpy()
    graph.launch()
    assert sorted(first) == sorted(order.numpy()) == list(range(30))
    assert not np.array_equal(first, order.numpy())


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda r, x: r.choice(2, 3, replace=False), ValueError, "3 of 2 without replacement"),
        (lambda r, x: r.choice(300, 3, False, dtype=np.uint8), ValueError, "out of bounds"),
        (lambda r, x: r.choice(2, p=x), ValueError, "p must have shape"),
        (lambda r, x: r.shuffle([1, 2]), TypeError, "must be a GpuBuffer"),
        (lambda r, x: r.shuffle(x, 1), np.exceptions.AxisError, "axis 1"),
        (lambda r, x: r.permuted(x, out=x[:2]), ValueError, "out has shape"),
    ],
)
def test_a_refused_call_takes_no_numbers(dev, generator, call, error, message):
    state = generator.state
    with pytest.raises(error, match=message):
        call(generator, dev.ones(3))
    assert generator.state == state


def test_quasi_random_points_give_no_order(generator):
    generator.seed(0, kind="sobol32")
    with pytest.raises(ValueError, match="sobol32 gives no random order"):
        generator.permutation(4)
