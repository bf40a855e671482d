"""Square systems, LU and Cholesky, against NumPy and SciPy."""

import itertools

import numpy as np
import pytest
import scipy.linalg
from blas_support import CLASSIC, op, random, wide
from solver_support import adjoint, close, definite, each, one_triangle, regular, unfactored

import cuda_accel as ca

# Alone, in a batched routine, and in a loop.
SHAPES = [(7, 7), (2, 3, 5, 5), (2, 70, 70)]
dtypes = pytest.mark.parametrize("dtype", CLASSIC)
shapes = pytest.mark.parametrize("shape", SHAPES)


@dtypes
@shapes
def test_solve_and_inv(dev, rng, dtype, shape):
    a = regular(rng, shape, dtype)
    on_device = dev.upload(a)
    for sides in ((*shape[:-1], 3), (*shape[:-1], 6), shape[-1]):
        b = random(rng, sides, dtype)
        x = dev.solver.solve(on_device, dev.upload(b))
        close(x, np.linalg.solve(wide(a), b), dtype)
        assert x.c_contiguous
    close(dev.solver.inv(on_device), np.linalg.inv(wide(a)), dtype)
    np.testing.assert_array_equal(on_device.numpy(), a)


@dtypes
@pytest.mark.parametrize("n", [1, 2, 11, 17, 26, 27, 32, 33])
def test_small_systems_of_any_layout_and_scale(dev, rng, dtype, n):
    a, b = regular(rng, (5, n, n), dtype), random(rng, (5, n, 4), dtype)
    expected = np.linalg.solve(wide(a).swapaxes(1, 2)[::-1], b[:, ::-1, ::2])
    # Our own kernel has these orders in every dtype. Squares of the scales are out of range.
    extreme = float(np.finfo(dtype).max) ** 0.7
    for scale in (1, extreme, 1 / extreme) if n <= 26 else (1,):
        left, right = dev.upload(a * scale), dev.upload(b * scale)
        x = dev.solver.solve(left.transpose(0, 2, 1)[::-1], right[:, ::-1, ::2])
        close(x, expected, dtype)


def test_a_nan_spreads_through_its_own_system_only(dev, rng):
    a, b = regular(rng, (3, 6, 6), "float32"), random(rng, (3, 6, 1), "float32")
    a[1, 4, 2] = np.nan
    x = dev.solver.solve(dev.upload(a), dev.upload(b)).numpy()
    assert np.isnan(x[1]).all()
    close(x[::2], np.linalg.solve(wide(a[::2]), b[::2]), "float32")


@pytest.mark.parametrize(
    ("batch_a", "batch_b"),
    [((), (4,)), ((1, 1), (3,)), ((3,), ()), ((2, 1), (3,)), ((3,), (2, 1)), ((0,), (1,))],
)
def test_batches_broadcast(dev, rng, batch_a, batch_b):
    a, b = regular(rng, (*batch_a, 4, 4), "float64"), random(rng, (*batch_b, 4, 2), "float64")
    solver, left, right = dev.solver, dev.upload(a), dev.upload(b)
    close(solver.solve(left, right), np.linalg.solve(a, b))
    close(solver.lu_solve(solver.lu_factor(left), right), np.linalg.solve(a, b))
    a = a @ adjoint(a)
    close(solver.solve_triangular(dev.upload(a), right), np.linalg.solve(np.triu(a), b))
    close(solver.cho_solve(solver.cho_factor(dev.upload(a)), right), np.linalg.solve(a, b))


@pytest.mark.parametrize(
    "pair",
    [("float32", "float64"), ("float64", "complex64"), ("int8", "float32"), ("bool", "int64")],
)
def test_dtypes_promote_as_in_numpy(dev, pair):
    a, b = np.array([[0, 2], [3, 1]]).astype(pair[0]), np.array([4, 5]).astype(pair[1])
    expected = np.linalg.solve(a, b)
    close(dev.solver.solve(dev.upload(a), dev.upload(b)), expected, expected.dtype)


@dtypes
@pytest.mark.parametrize("shape", [*SHAPES, (3, 5), (5, 3), (2, 9, 4), (1, 1), (1, 4)])
def test_lu_factor_is_scipys(dev, rng, dtype, shape):
    a = random(rng, shape, dtype)
    lu, piv = dev.solver.lu_factor(dev.upload(a))
    assert (lu.dtype, piv.dtype) == (dtype, np.int32)
    close(each(unfactored, wide(lu.numpy()), piv.numpy()), a, dtype)
    # The batched routine compares complex pivots in another way.
    if a.dtype.kind == "f" or a.ndim == 2:
        close(lu, each(lambda m: scipy.linalg.lu_factor(m)[0], wide(a)), dtype, slack=4)
        np.testing.assert_array_equal(piv.numpy(), each(lambda m: scipy.linalg.lu_factor(m)[1], a))


@pytest.mark.parametrize("dtype", ["float32", "complex128"])
@shapes
def test_lu_solve(dev, rng, dtype, shape):
    a, b = regular(rng, shape, dtype), random(rng, (*shape[:-1], 3), dtype)
    factors = dev.solver.lu_factor(dev.upload(a))
    for trans, letter in enumerate("NTC"):
        x = dev.solver.lu_solve(factors, dev.upload(b), trans)
        close(x, np.linalg.solve(op(letter, wide(a)), b), dtype)


def test_lu_solve_takes_scipys_factors_in_any_layout(dev, rng):
    a, b = regular(rng, (6, 6), "float64"), random(rng, 6, "float64")
    lu, piv = scipy.linalg.lu_factor(a)
    spaced = dev.upload(np.repeat(piv.astype(np.int64), 2))[::2]
    factors = dev.upload(np.ascontiguousarray(lu)), spaced
    close(dev.solver.lu_solve(factors, dev.upload(b)), np.linalg.solve(a, b))


@pytest.mark.parametrize("pivot", [-1, 3, 1 << 32])
def test_a_pivot_that_is_no_row_cannot_fault(dev, pivot):
    factors, b = (dev.upload(np.eye(3)), dev.upload([0, pivot, 2])), dev.upload([1.0, 2, 3])
    with pytest.raises(ValueError, match="element 1 of piv is no row"):
        dev.solver.lu_solve(factors, b)
    close(dev.solver.lu_solve(factors, b, check=False), [1, 2, 3])
    assert (dev.health(), dev.stats().actor_restarts) == ("ready", 0)


@dtypes
@pytest.mark.parametrize("shape", [*SHAPES, (1, 1), (32, 32), (33, 33)])
@pytest.mark.parametrize("upper", [False, True])
def test_cholesky_reads_one_triangle(dev, rng, dtype, shape, upper):
    a, b = definite(rng, shape, dtype), random(rng, (*shape[:-1], 2), dtype)
    half = dev.upload(one_triangle(a, not upper))
    factor = dev.solver.cholesky(half, upper=upper)
    expected = np.linalg.cholesky(wide(a), upper=upper)
    close(factor, expected, dtype)
    assert not factor.numpy()[expected == 0].any()
    spoilt = dev.upload(one_triangle(factor.numpy(), not upper))
    close(dev.solver.cho_solve((spoilt, not upper), dev.upload(b)), np.linalg.solve(wide(a), b))


@pytest.mark.parametrize("dtype", ["float32", "complex128"])
@shapes
@pytest.mark.parametrize("order", ["C", "F"])
def test_solve_triangular(dev, rng, dtype, shape, order):
    n = shape[-1]
    a = (random(rng, shape, dtype) / n + 2 * np.eye(n)).astype(dtype)
    sides = itertools.cycle([(n,), (*shape[:-1], 3), (*shape[:-1], 2)])
    for trans, lower, unit in itertools.product("NTC", [False, True], [False, True]):
        b, half = random(rng, next(sides), dtype), one_triangle(a, lower, not unit)
        whole = np.nan_to_num(half) + unit * np.eye(n)
        triangle = dev.upload(np.asarray(half, order=order))
        x = dev.solver.solve_triangular(triangle, dev.upload(b), trans, lower, unit)
        close(x, np.linalg.solve(op(trans, whole), b), dtype)


def failing_calls(dev):
    solver = dev.solver

    def ones(a):
        return dev.full(a.shape[-1], 1, a.dtype)

    def unpivoted(a):
        return a, dev.upload(np.broadcast_to(np.arange(a.shape[-1]), a.shape[:-1]))

    return {
        "solve": lambda a, **options: solver.solve(a, ones(a), **options),
        "inv": solver.inv,
        "lu_factor": solver.lu_factor,
        "cholesky": solver.cholesky,
        "solve_triangular": lambda a, **options: solver.solve_triangular(a, ones(a), **options),
        "cho_solve": lambda a, **options: solver.cho_solve((a, True), ones(a), **options),
        "lu_solve": lambda a, **options: solver.lu_solve(unpivoted(a), ones(a), **options),
        "eigh": lambda b, **options: solver.eigh(dev.zeros(b.shape, b.dtype), b=b, **options),
    }


@pytest.mark.parametrize("dtype", ["float32", "complex128"])
@pytest.mark.parametrize(
    ("shape", "batch", "index"), [(SHAPES[0], (), 0), (SHAPES[1], (1, 1), 3), (SHAPES[2], (1,), 40)]
)
def test_a_failure_gives_its_place_and_restarts_nothing(dev, dtype, shape, batch, index):
    a = np.broadcast_to(np.eye(shape[-1], dtype=dtype), shape).copy()
    a[(*batch, index, index)] = a[(-1,) * len(shape)] = 0
    member = str(list(batch)).replace("[]", "")
    for name, call in failing_calls(dev).items():
        with pytest.raises(ca.LinAlgError, match=f"^{name}: .* {index} is") as caught:
            call(dev.upload(a))
        assert (caught.value.index, caught.value.batch) == (index, batch), name
        assert f"{member} is" in str(caught.value)
        assert isinstance(caught.value, np.linalg.LinAlgError)
        call(dev.upload(a), check=False)
    assert (dev.health(), dev.stats().actor_restarts) == ("ready", 0)


def test_a_broadcast_failure_is_placed_in_its_own_stack(dev):
    a = np.array([np.eye(2), np.ones((2, 2))])[:, None]
    for stack, batch in ((a, (1, 0)), (a[1], (0,)), (a[1, 0], ())):
        with pytest.raises(ca.LinAlgError) as caught:
            dev.solver.solve(dev.upload(stack), dev.zeros((4, 1, 3, 2, 1)))
        assert (caught.value.index, caught.value.batch) == (1, batch)


def test_without_the_check_the_other_members_are_right(dev, rng):
    a = regular(rng, (3, 4, 4), "float64")
    a[1] = 0
    close(dev.solver.inv(dev.upload(a), check=False)[::2], np.linalg.inv(a[::2]))
