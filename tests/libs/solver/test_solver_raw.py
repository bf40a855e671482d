"""cuSOLVER at the C level, where the mock must answer as the real library does."""

import contextlib

import numpy as np
import pytest
import scipy.linalg
from solver_support import close, definite
from support import needs_in_process

import cuda_accel as ca

pytestmark = needs_in_process


@contextlib.contextmanager
def cusolver(dev, *buffers):
    """The library and a handle, and a function that makes a 32-bit routine's workspace."""
    lib, work = dev.raw("cusolver"), dev.empty(1 << 22, np.float64)

    def workspace(name, *args):
        length = lib.ffi.new("int*")
        getattr(lib, f"cusolverDn{name}_bufferSize")(handle[0], *args, length)
        assert 0 <= length[0] <= work.size
        return work.ptr, length[0]

    with dev.external(writes=(*buffers, work)) as stream:
        handle = lib.ffi.new("cusolverDnHandle_t*")
        lib.cusolverDnCreate(handle)
        lib.cusolverDnSetStream(handle[0], stream.handle)
        try:
            yield lib, handle[0], workspace
        finally:
            lib.cusolverDnDestroy(handle[0])


def test_lu_is_column_major_with_pivots_and_info_from_one(dev, rng):
    host = np.asfortranarray(rng.random((5, 3)))
    host[:, 2] = 0
    a, pivots, info = dev.upload(host), dev.zeros(3, np.int32), dev.zeros((), np.int32)
    with cusolver(dev, a, pivots, info) as (lib, handle, workspace):
        work, _ = workspace("Dgetrf", 5, 3, a.ptr, 5)
        lib.cusolverDnDgetrf(handle, 5, 3, a.ptr, 5, work, pivots.ptr, info.ptr)
    lu, piv, status = scipy.linalg.lapack.dgetrf(host)
    close(a, lu)
    assert (pivots.numpy().tolist(), info.item()) == ((piv + 1).tolist(), status)


@pytest.mark.parametrize("uplo", [0, 1])
def test_cholesky_leaves_the_other_triangle(dev, rng, uplo):
    host = np.asfortranarray(definite(rng, (4, 4), "complex128"))
    a, info = dev.upload(host), dev.full((), 7, np.int32)
    with cusolver(dev, a, info) as (lib, handle, workspace):
        problem = uplo, 4, a.ptr, 4
        lib.cusolverDnZpotrf(handle, *problem, *workspace("Zpotrf", *problem), info.ptr)
    rest = np.tril(host, -1) if uplo else np.triu(host, 1)
    close(a, np.linalg.cholesky(host, upper=bool(uplo)) + rest)
    assert info.item() == 0


def test_an_indefinite_b_is_reported_beyond_n(dev):
    a, b = dev.upload(np.eye(3)), dev.upload(np.diag([1.0, -1, 1]))
    w, info = dev.zeros(3), dev.zeros((), np.int32)
    with cusolver(dev, a, b, w, info) as (lib, handle, workspace):
        problem = 1, 1, 0, 3, a.ptr, 3, b.ptr, 3, w.ptr
        lib.cusolverDnDsygvd(handle, *problem, *workspace("Dsygvd", *problem), info.ptr)
    assert info.item() == 3 + 2


def test_bad_shapes_are_refused(dev):
    a, info = dev.zeros(64), dev.zeros((), np.int32)
    with cusolver(dev, a, info) as (lib, handle, _):
        short_lda = handle, 0, 4, 1, a.ptr, 3, None, a.ptr, 4, info.ptr
        wide_q = handle, 2, 3, 2, a.ptr, 2, a.ptr, a.ptr, 64, info.ptr
        for function, args in ((lib.cusolverDnDgetrs, short_lda), (lib.cusolverDnDorgqr, wide_q)):
            with pytest.raises(ca.LibraryError, match="CUSOLVER_STATUS_INVALID_VALUE"):
                function(*args)


def test_the_mock_faults_on_a_matrix_out_of_bounds():
    with ca.open_device(mock=True) as dev:
        a, info = dev.zeros(15), dev.zeros((), np.int32)
        with (
            pytest.raises(ca.KernelFault, match="cusolverDnDpotrf: A: "),
            cusolver(dev, a, info) as (lib, handle, workspace),
        ):
            problem = 0, 4, a.ptr, 4
            lib.cusolverDnDpotrf(handle, *problem, *workspace("Dpotrf", *problem), info.ptr)
            dev.synchronize()
