"""A capture merges its kernels. tests/jitting has random programs for that too."""

import re

import ml_dtypes
import numpy as np
import pytest
from support import needs_nvrtc

import cuda_accel as ca
from cuda_accel.tensor import merging, schedule
from cuda_accel.tensor.program import ITEMSIZES

pytestmark = needs_nvrtc


def stencil(u, v):
    u[1:-1, 1:-1] = 0.25 * (u[:-2, 1:-1] + u[2:, 1:-1] + u[1:-1, :-2] + u[1:-1, 2:])
    return [u]


def into_another(u, v):
    v[1:-1] = (u[:-2] - u[2:]).astype(np.float16)
    return [v]


def momentum(u, v):
    v *= 0.9
    v += u
    u -= 0.01 * v
    return [u, v]


def shared_terms(u, v):
    e = np.exp(u) / np.hypot(u, v)
    unused = np.sin(e).sum()  # noqa: F841
    return [e * u + e, np.where(e > 1, e, v), e.max()]


def softmax(u, v):
    e = np.exp(u - u.max(1, keepdims=True))
    return [e / e.sum(1, keepdims=True)]


def distances(u, v):
    apart = u[:, None, :3] - v[None, :, :3]
    return [np.sqrt((apart * apart).sum(2)).min(1)]


def around_a_product(u, v):
    # Whole numbers, since a graph may choose another of cuBLAS's kernels.
    return [np.maximum(np.rint(u * 2 + 1) @ np.rint(v - 1).T + u[:, :1], 0)]


def long_chain(u, v):
    for _ in range(150):
        u = u * 0.5 + v
    return [u]


@pytest.mark.parametrize(
    ("program", "steps"),
    [
        (stencil, 2), (into_another, 1), (momentum, 1), (shared_terms, 1), (softmax, 3),
        (distances, 1), (around_a_product, 3), (long_chain, 2),
    ],
)  # fmt: skip
def test_a_program_has_few_steps_and_the_same_bits(dev, rng, program, steps):
    hosts = rng.standard_normal((2, 7, 9), np.float32)
    expected = program(*map(dev.upload, hosts))
    u, v = map(dev.upload, hosts)
    with dev.capture() as graph:
        results = program(u, v)
    graph.launch()
    for found, right in zip(results, expected, strict=True):
        assert found.numpy().tobytes() == right.numpy().tobytes()
    assert len(graph.steps) == steps < len(graph.operations)


def mixed_strides(u, v):
    w = u[::-1] * v + u[:, :1] * v[0] - u[:, ::-1]
    v[...] = w - w.max(1, keepdims=True) + u
    return [v, (v * u - v[:1]).argmin(1), (v + u * u[:, -1:]).min(0)]


@pytest.mark.slow
@pytest.mark.parametrize("columns", [1000, 1003])
@pytest.mark.parametrize("program", [stencil, mixed_strides])
def test_large_kernels_give_numpys_bits_from_either_end(dev, rng, program, columns):
    hosts = rng.standard_normal((2, 1060, columns), np.float32)
    u, v = map(dev.upload, hosts)
    with dev.capture() as graph:
        results = program(u, v)
    graph.launch()
    for found, right in zip(results, program(*hosts), strict=True):
        np.testing.assert_array_equal(found.numpy(), right)


def test_a_large_kernel_starts_where_the_last_one_ended(dev, monkeypatch):
    directions, as_call = [], merging.as_call

    def noting(kernel, *rest):
        directions.append(kernel.backwards)
        return as_call(kernel, *rest)

    monkeypatch.setattr(merging, "as_call", noting)
    monkeypatch.setattr(schedule, "SMALL", 100)
    large, small = dev.ones((20, 30), np.float32), dev.ones((7, 9), np.float32)
    with dev.capture():
        for u in large, large, small:
            stencil(u, None)
    assert directions == [False, True, False, True, False, False]


@pytest.mark.parametrize("dtype", [np.float16, np.float32, np.float64])
def test_a_fixed_exponent_gives_the_same_bits(dev, rng, dtype):
    edges = [0.0, -0.0, np.inf, -np.inf, np.nan, np.finfo(dtype).smallest_subnormal]
    x = dev.upload(np.append(9 * rng.standard_normal(50), edges).astype(dtype))
    exponents = -1.5, -1.0, -0.5, 0.5, 1.0, 1.5, 2.0, 2.5
    with dev.capture() as graph:
        results = [np.power(x, each) for each in exponents]
    graph.launch()
    for found, exponent in zip(results, exponents, strict=True):
        found, right = found.numpy(), np.power(x, exponent).numpy()
        np.testing.assert_array_equal(found, right)
        assert (np.signbit(found) == np.signbit(right))[right == 0].all()


def test_an_exponent_that_changes_is_not_fixed(dev):
    x, power = dev.full(5, 4, np.float32), ca.jit(lambda x, p: x**p)
    assert [power(x, p)[0].item() for p in (2.0, 0.5, -1.0, 1.5)] == [16, 2, 0.25, 8]
    assert power.recordings == 1


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_inner_products_merge(dev, rng, dtype):
    def program(a, v):
        w = v * 2 + a[:, 0]
        return [w @ a[:, 3], w @ w, a[:, 1] @ v, (v[None] @ a[:, 2:3])[0, 0]]

    hosts = rng.standard_normal((37, 5), dtype), rng.standard_normal(37, dtype)
    a, v = map(dev.upload, hosts)
    with dev.capture() as graph:
        results = program(a, v)
    graph.launch()
    found = [each.item() for each in results]
    np.testing.assert_allclose(found, program(*hosts), 100 * np.finfo(dtype).eps)
    assert len(graph.steps) <= 2 < len(graph.operations)


def test_a_short_sum_keeps_its_rounding_errors_and_its_infinities(dev):
    rows = np.float32([[1e8, 1, -1e8], [np.inf, 1, 2], [np.inf, -np.inf, 0], [-0.0, -0.0, -0.0]])
    x = dev.upload(rows)
    with dev.capture() as graph:
        total = x.sum(1)
    graph.launch()
    assert total.numpy().tobytes() == x.sum(1).numpy().tobytes()


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("source", ITEMSIZES)
def test_a_merged_cast_has_the_bits_of_astype(dev, rng, source):
    special = [0, -0.0, 0.5, -1.5, 300, -300, 7e4, 3e9, -3e9, 1e19, 1e39, 1e-41, np.inf, np.nan]
    dtype = np.dtype(getattr(ml_dtypes, source, source))
    noise = rng.integers(0, 2 if source == "bool" else 256, 50 * dtype.itemsize, np.uint8)
    x = dev.upload(np.concatenate([np.array(special).astype(dtype), noise.view(dtype)]))
    with dev.capture() as graph:
        results = [x.astype(target) for target in ITEMSIZES]
        x + x
    graph.launch()
    assert len(graph.steps) == 1 or dtype.kind == "c"
    for found in results:
        assert found.numpy().tobytes() == x.astype(found.dtype).numpy().tobytes(), found.dtype


def test_temporaries_that_merge_away_take_no_memory(dev):
    x = dev.ones(1000, np.float32)
    before = dev.stats().allocated_bytes
    with dev.capture() as graph:
        y = np.tanh((x + 1) * (x - 3))
    assert dev.stats().allocated_bytes - before == y.nbytes
    graph.launch()
    np.testing.assert_allclose(y.numpy(), np.tanh(-4), 1e-6)


def test_independent_branches_have_no_edge_between_them(dev, rng):
    hosts = [rng.standard_normal((3 + k, 5)) for k in range(3)]
    buffers = list(map(dev.upload, hosts))
    with dev.capture() as graph:
        means = [(x - x.max()).mean(0) for x in buffers]
        total = means[0] + means[1] + means[2]
    graph.launch()
    np.testing.assert_allclose(total.numpy(), sum((x - x.max()).mean(0) for x in hosts))
    edges = re.findall(r'"(\w+)" -> "(\w+)"', graph.dot())
    roots = {start for start, _ in edges} - {end for _, end in edges}
    assert (len(graph.steps), len(edges), len(roots)) == (7, 6, 3)


def test_independent_products_take_turns_in_a_few_workspaces(dev, rng):
    hosts = [rng.integers(0, 9, (3 + k, 5)).astype(np.float32) for k in range(7)]
    buffers = list(map(dev.upload, hosts))
    with dev.capture() as chain:
        y = buffers[2] @ buffers[2] @ buffers[2]
    one = dev.stats().allocated_bytes
    with dev.capture() as graph:
        products = [x @ x.T for x in buffers]
    chain.launch(), graph.launch()
    np.testing.assert_array_equal(y.numpy(), hosts[2] @ hosts[2] @ hosts[2])
    for found, x in zip(products, hosts, strict=True):
        np.testing.assert_array_equal(found.numpy(), x @ x.T)
    assert round(dev.stats().allocated_bytes / one) == 3


def test_branches_do_not_share_scratch_memory(dev, rng):
    hosts = [rng.integers(0, 9, 20_000 + k).astype(np.float32) for k in range(3)]
    buffers = list(map(dev.upload, hosts))
    with dev.capture() as graph:
        sums = [x.sum() for x in buffers]
    graph.launch()
    assert list(map(float, sums)) == [x.sum() for x in hosts]
    edges = re.findall(r'"(\w+)" -> "(\w+)"', graph.dot())
    assert len(edges) == 3


def test_what_is_read_before_it_is_written_lasts_between_launches(dev):
    with dev.capture() as graph:
        count = dev.empty(3)
        count += 1
        seen = count * 2
        del count
    for _ in range(3):
        graph.launch()
    assert seen.numpy().tolist() == [6, 6, 6]
