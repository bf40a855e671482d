"""The contract of the C functions, which the mock and the real libraries both keep."""

import contextlib

import numpy as np
import pytest
import scipy.sparse as sp
from support import needs_in_process

import cuda_accel as ca

pytestmark = needs_in_process

ONE, ZERO = np.ones(1), np.zeros(1)
DENSE = np.array([[2.0, 0, 7], [1, 4, 0], [0, 3, 5]])


class Raw(contextlib.ExitStack):
    """A handle on the stream of `dev.external`, and descriptors that go with it."""

    def __init__(self, dev, *buffers):
        super().__init__()
        self.dev, self.lib = dev, dev.raw("cusparse")
        self.stream = self.enter_context(dev.external(writes=buffers))
        self.handle = self.new("cusparseCreate", "cusparseDestroy")
        self.lib.cusparseSetStream(self.handle, self.stream.handle)

    def new(self, create, destroy, *args, lib=None):
        lib, out = lib or self.lib, np.zeros(1, np.uint64)
        getattr(lib, create)(out.ctypes.data, *args)
        self.callback(getattr(lib, destroy), int(out[0]))
        return int(out[0])

    def csr(self, a):
        index, lib = self.lib.CUSPARSE_INDEX_32I, self.lib
        args = (a.indptr.ptr, a.indices.ptr, a.data.ptr, index, index, 0, lib.CUDA_R_64F)
        return self.new("cusparseCreateCsr", "cusparseDestroySpMat", *a.shape, a.nnz, *args)

    def vector(self, x):
        args = (len(x), x.ptr, self.lib.CUDA_R_64F)
        return self.new("cusparseCreateDnVec", "cusparseDestroyDnVec", *args)


def operands(dev, dense=DENSE):
    a = dev.sparse.upload(sp.csr_array(dense))
    buffers = dev.upload([1.0, 2, 3]), dev.full(3, np.nan), dev.empty(1 << 20, np.uint8)
    dev.synchronize()
    return a, *buffers


def spmv(raw, a, x, y, workspace):
    args = (
        raw.handle, 0, ONE.ctypes.data, raw.csr(a), raw.vector(x), ZERO.ctypes.data, raw.vector(y),
        raw.lib.CUDA_R_64F, 0,
    )  # fmt: skip
    raw.lib.cusparseSpMV_bufferSize(*args, raw.lib.ffi.new("size_t*"))
    raw.lib.cusparseSpMV(*args, workspace.ptr)


def test_spmv_checks_sizes_and_with_beta_zero_does_not_read_y(dev):
    a, x, y, workspace = operands(dev)
    with Raw(dev, y, workspace) as raw:
        spmv(raw, a, x, y, workspace)
        with pytest.raises(ca.LibraryError, match="INVALID_VALUE"):
            spmv(raw, a, x[:2], y, workspace)
    np.testing.assert_array_equal(y.numpy(), DENSE @ [1, 2, 3])


def test_spsv_takes_the_lower_triangle_by_default(dev):
    a, b, x, workspace = operands(dev)
    with Raw(dev, x, workspace) as raw:
        args = (
            raw.handle, 0, ONE.ctypes.data, raw.csr(a), raw.vector(b), raw.vector(x),
            raw.lib.CUDA_R_64F, 0, raw.new("cusparseSpSV_createDescr", "cusparseSpSV_destroyDescr"),
        )  # fmt: skip
        raw.lib.cusparseSpSV_bufferSize(*args, raw.lib.ffi.new("size_t*"))
        raw.lib.cusparseSpSV_analysis(*args, workspace.ptr)
        raw.lib.cusparseSpSV_solve(*args)
    np.testing.assert_allclose(x.numpy(), np.linalg.solve(np.tril(DENSE), [1, 2, 3]))


def test_cholesky_reads_the_lower_triangle_and_counts_pivots_from_one(dev):
    a, *_ = operands(dev, np.array([[4.0, 9, 9], [1, 4, 9], [1, 1, -1]]))
    lib = dev.raw("cusolver")
    sizes, position = lib.ffi.new("size_t[2]"), lib.ffi.new("int*")
    with Raw(dev) as raw:
        handle = raw.new("cusolverSpCreate", "cusolverSpDestroy", lib=lib)
        lib.cusolverSpSetStream(handle, raw.stream.handle)
        info = raw.new("cusolverSpCreateCsrcholInfo", "cusolverSpDestroyCsrcholInfo", lib=lib)
        head = (handle, 3, a.nnz, raw.new("cusparseCreateMatDescr", "cusparseDestroyMatDescr"))
        tail = (a.indptr.ptr, a.indices.ptr, info)
        lib.cusolverSpXcsrcholAnalysis(*head, *tail)
        lib.cusolverSpDcsrcholBufferInfo(*head, a.data.ptr, *tail, sizes, sizes + 1)
        workspace = dev.empty(sizes[1], np.uint8)
        raw.enter_context(dev.external(writes=[workspace]))
        lib.cusolverSpDcsrcholFactor(*head, a.data.ptr, *tail, workspace.ptr)
        lib.cusolverSpDcsrcholZeroPivot(handle, info, 0.0, position)
    assert position[0] == 3


def test_the_mock_faults_on_an_index_out_of_range():
    with ca.open_device(backend="mock") as dev:
        a, x, y, workspace = operands(dev)
        a._minor = dev.upload(np.int32([0, 3, 0, 1, 1, 2]))
        dev.synchronize()
        with pytest.raises(ca.KernelFault, match=r"outside \[0, 3\)"):
            with Raw(dev, y, workspace) as raw:
                spmv(raw, a, x, y, workspace)
            y.numpy()
