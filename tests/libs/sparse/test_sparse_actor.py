"""cuSPARSE as an actor: mailboxes, restarts, its memory, and the example."""

import gc
import hashlib

import numpy as np
import pytest
import scipy.sparse as sp
from sparse_support import SHAPE, assert_buffer, dense_of, laplacian, put, thin
from support import BACKEND, ROOT, needs_in_process, output_of

import cuda_accel as ca
from cuda_accel.libs.sparse.actor import state as actor
from cuda_accel.raw.resources import kernel_file
from cuda_accel.testing import call_log, fail, leak_check, stall

# Each call, given `dev.sparse`, a positive definite matrix of 9 rows, and a dense one of 9 by 9.
CALLS = {
    "upload": lambda s, a, x: (s.upload, laplacian(3)),
    "upload as ell": lambda s, a, x: (s.upload, laplacian(3), "ell", 3),
    "from_dense": lambda s, a, x: (s.from_dense, x, "coo"),
    "to_dense": lambda s, a, x: (a.to_dense, x[::-1]),
    "to_scipy": lambda s, a, x: (a.to_scipy,),
    "asformat": lambda s, a, x: (a.asformat, "csc"),
    "spmv": lambda s, a, x: (s.matmul, a, x[:, 1]),
    "spmm": lambda s, a, x: (s.matmul, x, a),
    "spgemm": lambda s, a, x: (s.matmul, a, a),
    "sddmm": lambda s, a, x: (s.sddmm, a, x, x),
    "triangular": lambda s, a, x: (s.solve_triangular, a, x),
    "lu": lambda s, a, x: (s.solve, a, x[0]),
    "cholesky": lambda s, a, x: (s.solve, a, x[0], "cholesky"),
    "qr": lambda s, a, x: (s.solve, a, x[0], "qr"),
}


def prepared(dev, name):
    x = dev.upload(np.random.default_rng(1).random((9, 9)))
    return CALLS[name](dev.sparse, dev.sparse.upload(laplacian(3)), x)


def outcome(result):
    if isinstance(result, ca.SparseMatrix):
        return dense_of(result)
    return result.toarray() if sp.issparse(result) else result.numpy()


@pytest.mark.parametrize("name", CALLS)
def test_submitting_does_what_calling_does(dev, name):
    function, *args = prepared(dev, name)
    expected = outcome(function(*args))
    found = outcome(dev.submit(*prepared(dev, name)).result(30))
    np.testing.assert_allclose(found, expected, rtol=1e-13)


def test_a_submitted_solve_reports_through_its_future(dev):
    future = dev.submit(dev.sparse.solve, put(dev, np.diag([1.0, 0, 3])), dev.zeros(3))
    with pytest.raises(ca.LinAlgError) as caught:
        future.result(30)
    assert caught.value.index == 1


def test_calls_through_the_mailbox_keep_their_order(rng):
    dense, x = thin(rng), rng.random(SHAPE[1])
    with ca.open_device(backend=BACKEND, dispatch="worker") as dev:
        a = put(dev, dense, "csc")
        dev.submit(dev.blas.scal, 3, a.data)
        assert_buffer(a.asformat("csr") @ dev.upload(x), 3 * dense @ x)


def test_closing_destroys_every_descriptor():
    dev = ca.open_device(backend="mock")
    machine = dev._port.backend.platform.machine
    for name in CALLS:
        function, *args = prepared(dev, name)
        function(*args)
    dev.close()
    assert not [kind for kind in map(type, machine.objects.values()) if "sparse" in kind.__module__]
    assert not machine.allocations


@needs_in_process
def test_plans_are_bounded_in_count_and_bytes(dev, rng, monkeypatch):
    def multiply(sizes):
        for n in sizes:
            a, x = dev.sparse.upload(sp.eye_array(n, n + 1, k=1)), rng.random(n + 1)
            assert_buffer(a @ dev.upload(x), x[1:])
        return dev._port.backend.scheduler.supervisors[actor.SparseActor].state.plans

    plans = multiply(range(1, 200))
    assert (len(plans), plans.most_bytes) == (actor.MOST_PLANS, actor.MOST_PLAN_BYTES)
    monkeypatch.setattr(plans, "most_bytes", 1000)
    multiply([7])
    gc.collect()
    assert dev.stats().allocated_bytes <= 1000


def test_a_repeated_product_plans_once_and_never_waits(mock, rng):
    a, x = put(mock, thin(rng)), mock.zeros(SHAPE[1])
    with call_log(mock) as log, stall(mock, "cusparseSpMV"):
        for _ in range(3):
            a @ x
    assert (log.count("cusparseSpMV_preprocess"), log.count("cusparseSpMV")) == (1, 3)


def test_memory_that_a_conversion_drops_is_not_reused_too_soon(mock, rng):
    dense, x = thin(rng), rng.random(SHAPE[1])
    a, xs = put(mock, dense, "bsr 3x2"), mock.upload(x)
    nnz = a.nnz
    with stall(mock, "cusparseSpMV"):
        y = a @ xs
        del a, xs
        others = [mock.full(nnz, np.nan) for _ in range(3)]
    assert_buffer(y, dense @ x)
    assert np.isnan(others[0].numpy()).all()


@pytest.mark.parametrize(
    ("name", "function"),
    [
        ("spmv", "cusparseSpMV"),
        ("spgemm", "cusparseSpGEMM_compute"),
        ("qr", "cusolverSpDcsrqrBufferInfo"),
    ],
)
def test_a_failed_call_leaks_nothing_and_a_dead_actor_restarts(mock, name, function):
    call, *args = prepared(mock, name)
    expected = outcome(call(*args))
    status = "CUSOLVER" if name == "qr" else "CUSPARSE"
    failure = fail(mock, function, f"{status}_STATUS_ALLOC_FAILED")
    with leak_check(mock), failure, pytest.raises(ca.OutOfMemory):
        call(*args)
    with fail(mock, function, RuntimeError("bug")), pytest.raises(ca.GpuRuntimeError, match="died"):
        call(*args)
    np.testing.assert_array_equal(outcome(call(*args)), expected)


def test_blocks_are_multiplied_by_a_cusparse_that_is_too_old_for_them(mock, rng, monkeypatch):
    monkeypatch.setattr("cuda_accel.mock.cusparse.base._VERSION", {
        "MAJOR_VERSION": 12, "MINOR_VERSION": 1, "PATCH_LEVEL": 0,
    })  # fmt: skip
    dense, x = thin(rng), rng.random(SHAPE[1])
    with call_log(mock) as log:
        assert_buffer(put(mock, dense, "bsr") @ mock.upload(x), dense @ x)
    assert not log.count("cusparseCreateBsr")


def test_matrices_belong_to_one_generation_of_one_device(dev, mock):
    a = put(mock, np.eye(2))
    with pytest.raises(ValueError, match="another device"):
        dev.sparse.matmul(a, dev.zeros(2))
    mock.restart()
    with pytest.raises(ca.GpuRefStale, match="restarted"):
        a @ mock.zeros(2)
    assert dev.supports("sparse")


def test_the_ptx_matches_its_source():
    digest = hashlib.sha256(kernel_file("sparse.cu").read_text(encoding="utf-8").encode())
    assert digest.hexdigest() in kernel_file("generated/sparse.ptx").read_text(encoding="utf-8")


@pytest.mark.slow
@needs_in_process
def test_the_example():
    example = ROOT / "examples" / "conjugate_gradients.py"
    source = "import runpy, sys; sys.argv.pop(0); runpy.run_path(sys.argv[0], run_name='__main__')"
    assert "216 rows" in output_of(source, example, "--side", 6)
