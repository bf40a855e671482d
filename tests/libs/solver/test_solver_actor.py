"""The solver as an actor: layouts, `out`, mailboxes, bad arguments, restarts and memory."""

import asyncio
import hashlib

import numpy as np
import pytest
from blas_support import CLASSIC, random, wide
from hypothesis import given
from hypothesis import strategies as st
from solver_support import close, definite, regular, unfactored
from support import BACKEND, needs_in_process

import cuda_accel as ca
from cuda_accel import testing
from cuda_accel.compiler import read_image
from cuda_accel.libs.solver.actor import SolverActor
from cuda_accel.raw.resources import kernel_file

# Each method's arguments, given a positive definite stack and right-hand sides.
CALLS = {
    "solve": lambda a, b: (a, b),
    "inv": lambda a, b: (a,),
    "lu_factor": lambda a, b: (b,),
    "lu_solve": lambda a, b: (a.device.solver.lu_factor(a), b),
    "cholesky": lambda a, b: (a,),
    "cho_solve": lambda a, b: ((a, False), b),
    "solve_triangular": lambda a, b: (a, b),
    "qr": lambda a, b: (b,),
    "eigh": lambda a, b: (a,),
    "eigvalsh": lambda a, b: (a,),
    "svd": lambda a, b: (b,),
    "svdvals": lambda a, b: (b,),
    "lstsq": lambda a, b: (b, a),
}
methods = pytest.mark.parametrize("name", CALLS)


def parts(result):
    return result if isinstance(result, tuple) else (result,)


def on_host(result):
    return [x.numpy() if isinstance(x, ca.GpuBuffer) else x for x in parts(result)]


def same(found, expected):
    for ours, theirs in zip(on_host(found), on_host(expected), strict=True):
        np.testing.assert_allclose(ours, theirs, atol=1e-12)


@pytest.fixture
def operands(dev, rng):
    return dev.upload(definite(rng, (2, 4, 4), "float64")), dev.upload(rng.random((2, 4, 3)))


@st.composite
def placements(draw, rank):
    """A function that uploads an array as a view, with any order of axes and any steps."""
    axes = draw(st.permutations(range(rank)))
    steps = draw(st.lists(st.sampled_from([1, 1, 2, -1]), min_size=rank, max_size=rank))
    margin = draw(st.integers(0, 1))

    def place(dev, array):
        stored = array.transpose(axes)
        whole = np.full([2 * n + margin for n in stored.shape], np.nan, array.dtype)
        spaced = tuple(slice(margin, None, step) if step > 0 else np.s_[::-1] for step in steps)
        cut = tuple(slice(n) for n in stored.shape)
        whole[spaced][cut] = stored
        return dev.upload(whole)[spaced][cut].transpose(np.argsort(axes))

    return place


@given(st.data(), st.sampled_from(sorted(CALLS)), st.sampled_from(CLASSIC))
def test_any_layout_gives_what_a_plain_one_does(dev, data, name, dtype):
    batch = data.draw(st.sampled_from([(), (1,), (3,), (2, 2), (0,)]))
    n, columns = data.draw(st.integers(0, 9)), data.draw(st.integers(0, 4))
    rng = np.random.default_rng(n)
    hosts = definite(rng, (*batch, n, n), dtype), random(rng, (*batch, n, columns), dtype)
    views = [data.draw(placements(host.ndim))(dev, host) for host in hosts]
    method = getattr(dev.solver, name)
    found, expected = (method(*CALLS[name](*x)) for x in (views, map(dev.upload, hosts)))
    for ours, theirs in zip(on_host(found), on_host(expected), strict=True):
        close(np.asarray(ours), theirs, dtype)
    for view, host in zip(views, hosts, strict=True):
        np.testing.assert_array_equal(view.numpy(), host)


@given(st.integers(1, 12), st.integers(1, 12), st.sampled_from(CLASSIC), placements(2))
def test_factors_rebuild_any_matrix(dev, m, n, dtype, place):
    a = random(np.random.default_rng(m * n), (m, n), dtype)
    view = place(dev, a)
    q, r = on_host(dev.solver.qr(view))
    close(q @ r, a)
    u, s, vh = on_host(dev.solver.svd(view, full_matrices=False))
    close(u * s @ vh, a)
    close(unfactored(*on_host(dev.solver.lu_factor(view))), a, dtype)


def test_rows_that_repeat(dev, rng):
    a, b = regular(rng, (4, 4), "float64"), rng.random(3)
    repeated = dev.upload(b).broadcast_to((4, 3))
    close(dev.solver.solve(dev.upload(a), repeated), np.linalg.solve(a, np.tile(b, (4, 1))))
    close(dev.solver.inv(dev.upload(a).broadcast_to((3, 4, 4))), np.linalg.inv([a] * 3))


@methods
def test_submitting_does_what_calling_does(dev, operands, name):
    method, args = getattr(dev.solver, name), CALLS[name](*operands)
    expected, found = method(*args), dev.submit(method, *args).result(30)
    assert type(found) is type(expected)
    same(found, expected)


@methods
def test_out_takes_any_view(dev, operands, name):
    method, args = getattr(dev.solver, name), CALLS[name](*operands)
    expected = parts(method(*args))[: 1 if name == "lstsq" else None]
    holders = [dev.zeros((*x.shape, 2), x.dtype) for x in expected]
    out = tuple(holder[..., 1] for holder in holders)
    found = parts(method(*args, out=out if len(out) > 1 else out[0]))
    assert all(ours is given for ours, given in zip(found, out, strict=False))
    same(out, expected)
    assert not any(holder[..., 0].numpy().any() for holder in holders)


def test_out_may_be_an_input_and_outlives_a_failure(dev, operands):
    a, b = operands
    expected = np.linalg.solve(a.numpy(), b.numpy())
    close(dev.solver.solve(a, b, out=b), expected)
    with pytest.raises(ca.LinAlgError):
        dev.solver.solve(dev.zeros(a.shape), b, out=b)
    close(b, expected)
    values = np.linalg.eigvalsh(a.numpy())
    w, v = dev.solver.eigh(a, out=(None, a))
    assert v is a
    close(w, values)


def test_a_submitted_failure_reaches_its_future(dev):
    a = dev.upload([np.eye(3), np.diag([1.0, 1, -1])])
    with pytest.raises(ca.LinAlgError) as caught:
        asyncio.run(dev.ask(dev.solver.cholesky, a))
    assert (caught.value.index, caught.value.batch) == (2, (1,))
    close(dev.submit(dev.solver.cholesky, a[0]).result(30), np.eye(3))


def test_it_is_ordered_with_other_actors(dev, rng):
    a = regular(rng, (6, 6), "float64")
    x = dev.upload(a)
    inverse = dev.solver.inv(x @ x, check=False)
    x.fill(0)
    close(inverse @ inverse, np.linalg.matrix_power(a, -4))


BAD = [
    (lambda s, a, b: s.solve(b, b), ca.LinAlgError, r"a square matrix, .* shape \(2, 4, 3\)"),
    (lambda s, a, b: s.qr(a[0, 0]), ca.LinAlgError, r"a matrix, .* shape \(4,\)"),
    (lambda s, a, b: s.solve(a, b[:, :3]), ValueError, "needs 4 rows in b"),
    (lambda s, a, b: s.solve(a, b[0, 0, 0]), ValueError, "needs 4 rows in b"),
    (lambda s, a, b: s.solve(a, b[0].broadcast_to((3, 4, 3))), ValueError, "broadcast"),
    (lambda s, a, b: s.solve(a, np.ones(4)), TypeError, "b must be a GpuBuffer"),
    (lambda s, a, b: s.solve(a, None), TypeError, "b must be a GpuBuffer"),
    (lambda s, a, b: s.lstsq(a, None), TypeError, "b must be a GpuBuffer"),
    (lambda s, a, b: s.inv(a.astype("float16")), TypeError, "a is float16: use astype"),
    (lambda s, a, b: s.inv(a, out=b), ValueError, "out has shape"),
    (lambda s, a, b: s.inv(a, out=a.astype(int)), TypeError, "cannot hold"),
    (lambda s, a, b: s.inv(a, out=a.broadcast_to(a.shape)), ValueError, "read-only"),
    (lambda s, a, b: s.qr(a, out=a), TypeError, "a tuple of 2 buffers"),
    (lambda s, a, b: s.qr(a, out=(a, a)), ValueError, "overlap"),
    (lambda s, a, b: s.qr(a, "economic"), ValueError, "mode must be one of"),
    (lambda s, a, b: s.svd(a, method="fast"), ValueError, "method must be one of"),
    (lambda s, a, b: s.eigh(a, "X"), ValueError, "UPLO must be one of"),
    (lambda s, a, b: s.eigh(a, a), TypeError, "as b="),
    (lambda s, a, b: s.eigh(a, b=b), ValueError, "must be 4 by 4"),
    (lambda s, a, b: s.eigh(a, b=a, type=4), ValueError, "type must be 1, 2 or 3"),
    (lambda s, a, b: s.solve_triangular(a, b, 3), ValueError, "trans must be"),
    (lambda s, a, b: s.lu_solve(a, b), TypeError, r"the pair \(lu, piv\)"),
    (lambda s, a, b: s.lu_solve((a, a[0]), b), TypeError, "piv is float64"),
    (lambda s, a, b: s.lu_solve((a, a.astype(int)), b), ValueError, "piv has shape"),
    (lambda s, a, b: s.lstsq(a, b, "small"), TypeError, "rcond must be"),
    (lambda s, a, b: s.lstsq(a, b, np.nan), ValueError, "rcond cannot be NaN"),
    (lambda s, a, b: s.inv(a[0, 0, 0].broadcast_to((46341,) * 2)), OverflowError, "2,147,483,647"),
    (lambda s, a, b: s.inv(a[0, 0, 0].broadcast_to((1 << 31, 1, 1))), OverflowError, "matrices"),
    (lambda s, a, b: s.svd(a[0, 0, 0].broadcast_to((50000, 1))), OverflowError, "a result"),
]


def test_bad_arguments(dev, operands):
    for call, error, message in BAD:
        with pytest.raises(error, match=message):
            call(dev.solver, *operands)
    operands[0].free()
    with pytest.raises(ca.GpuRefStale):
        dev.solver.solve(*operands)


@pytest.mark.skipif(BACKEND == "mock", reason="takes the mock a minute")
def test_a_stack_too_long_for_one_call(dev, rng):
    a = definite(rng, (70000, 3, 3), "float64")
    x = dev.upload(a)
    for name in ("inv", "cholesky", "eigvalsh", "svdvals"):
        close(getattr(dev.solver, name)(x), getattr(np.linalg, name)(a))
    close(dev.solver.qr(x).Q, np.linalg.qr(a).Q)
    close(dev.solver.solve_triangular(x, x), np.linalg.solve(np.triu(a), a))
    close(dev.solver.solve(x[0], x), np.linalg.solve(a[0], a))
    x[69000, 2] = 0
    with pytest.raises(ca.LinAlgError) as caught:
        dev.solver.inv(x)
    assert (caught.value.index, caught.value.batch) == (2, (69000,))


@pytest.mark.skipif(BACKEND == "mock", reason="takes the mock a minute")
def test_very_many_right_hand_sides(dev, rng):
    for batch in (), (2,):
        a, b = definite(rng, (*batch, 3, 3), "float32"), rng.random((3, 600_000), np.float32)
        left, right = dev.upload(a), dev.upload(b)
        close(dev.solver.solve(left, right), np.linalg.solve(a, b))
        close(dev.solver.solve_triangular(left, right), np.linalg.solve(np.triu(a), b))


@pytest.mark.skipif(BACKEND == "mock", reason="the mock's workspaces are small")
def test_the_workspace_of_many_eigenproblems_is_bounded(dev, rng):
    a = rng.random((3001, 33, 33))
    close(dev.solver.eigvalsh(dev.upload(a)), np.linalg.eigvalsh(a))
    assert dev.stats().cached_bytes < 1.1 * 2**30


@needs_in_process
def test_what_is_kept_for_shapes_is_bounded(dev, rng):
    a = dev.upload(rng.random((20, 15)))
    with testing.leak_check(dev):
        for m, n in np.ndindex(a.shape):
            dev.solver.qr(a[: m + 1, : n + 1], "raw")
    assert len(dev._port.backend.scheduler.supervisors[SolverActor].state.scripts) == 256


def test_a_script_is_replayed_at_other_addresses(dev, rng):
    a, b = regular(rng, (3, 2, 4, 4), "float64"), rng.random((3, 4))
    left, right = dev.upload(a)[:, ::-1], dev.upload(b)
    found = [dev.solver.solve(left[i], right[i]) for i in range(3)]
    for i, x in enumerate(found):
        close(x, np.linalg.solve(a[i, ::-1], b[i]))


@pytest.fixture
def mock():
    with ca.open_device(mock=ca.MockOptions(memory=4 << 20)) as dev:
        yield dev


def test_it_works_after_its_actor_dies(mock, rng):
    a = regular(rng, (2, 4, 4), "float32")
    with (
        testing.fail(mock, "cublasSgetrfBatched", RuntimeError("a bug")),
        pytest.raises(ca.GpuRuntimeError, match="the solver actor died"),
    ):
        mock.solver.inv(mock.upload(a))
    close(mock.solver.inv(mock.upload(a)), np.linalg.inv(wide(a)))
    assert mock.stats().actor_restarts == 1


def test_a_workspace_that_does_not_fit(mock):
    a = mock.upload(np.eye(400))
    with testing.leak_check(mock), pytest.raises(ca.OutOfMemory):
        mock.solver.inv(a)
    close(mock.solver.inv(a[:9, :9]), np.eye(9))


def test_unchecked_calls_do_not_wait(mock):
    a = mock.upload(2 * np.eye(3))
    mock.solver.cholesky(a)
    with testing.stall(mock, "cusolverDnDgetrf"):
        results = [mock.solver.inv(a, check=False), mock.solver.cholesky(a, check=False)]
    same(tuple(results), (np.eye(3) / 2, np.eye(3) * 2**0.5))


@needs_in_process
def test_a_library_without_batched_eigenproblems_loops(dev, rng, monkeypatch):
    a = rng.random((2, 33, 33))
    monkeypatch.setattr(dev.raw("cusolver"), "has", lambda symbol: False)
    close(dev.solver.eigvalsh(dev.upload(a)), np.linalg.eigvalsh(a))


def test_closing_leaves_nothing_in_the_mock(mock):
    machine = mock._port.backend.platform.machine
    mock.solver.inv(mock.upload([np.eye(2)] * 2))
    mock.close()
    assert [type(thing).__name__ for thing in machine.objects.values()] == ["Context"]


def test_the_ptx_matches_its_source(dev):
    image = read_image(kernel_file("generated/solver.ptx"))
    source = kernel_file("solver.cu").read_text(encoding="utf-8")
    assert hashlib.sha256(source.encode()).hexdigest() in image.ptx, "run kernels/generate.py"
    assert dev.supports("solver")
