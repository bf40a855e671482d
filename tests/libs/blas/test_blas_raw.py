"""cuBLAS at the C level, where the mock must answer as the real library does."""

import contextlib

import numpy as np
import pytest
from blas_support import assert_close, random, wide
from support import needs_in_process

import cuda_accel as ca

pytestmark = needs_in_process


@contextlib.contextmanager
def cublas(dev, *buffers):
    lib = dev.raw("cublas")
    with dev.external(writes=buffers) as stream:
        handle = lib.ffi.new("cublasHandle_t*")
        lib.cublasCreate_v2(handle)
        lib.cublasSetStream_v2(handle[0], stream.handle)
        try:
            yield lib, handle[0]
        finally:
            lib.cublasDestroy_v2(handle[0])


def status(function, *args):
    try:
        function(*args)
    except ca.LibraryError as error:
        return error.name.removeprefix("CUBLAS_STATUS_")
    return "SUCCESS"


def floats(lib, *values):
    return [lib.ffi.new("float*", value) for value in values]


def test_versions_and_modes(dev):
    with cublas(dev) as (lib, handle):
        out = lib.ffi.new("int*")
        lib.cublasGetVersion_v2(handle, out)
        assert out[0] // 10000 == lib.version[0] >= 12
        name = lib.cublasGetStatusName(lib.CUBLAS_STATUS_INVALID_VALUE)
        assert lib.ffi.string(name) == b"CUBLAS_STATUS_INVALID_VALUE"
        for mode, ctype, value in (
            ("PointerMode_v2", "cublasPointerMode_t*", lib.CUBLAS_POINTER_MODE_DEVICE),
            ("MathMode", "cublasMath_t*", lib.CUBLAS_TF32_TENSOR_OP_MATH),
        ):
            get, put, out = (
                *(getattr(lib, f"cublas{v}et{mode}") for v in "GS"),
                lib.ffi.new(ctype),
            )
            get(handle, out)
            assert out[0] == 0
            put(handle, value)
            get(handle, out)
            assert out[0] == value


def test_results_on_the_host_and_the_device(dev):
    x, indices = dev.upload(np.float32([1, -7, 3])), dev.full(2, -1, np.int32)
    with cublas(dev, x, indices) as (lib, handle):
        (total,) = floats(lib, -1)
        lib.cublasSdot_v2(handle, 3, x.ptr, 1, x.ptr, -1, total)
        assert total[0] == 55
        lib.cublasSasum_v2(handle, 3, x.ptr, 0, total)
        assert total[0] == 0
        lib.cublasSetPointerMode_v2(handle, lib.CUBLAS_POINTER_MODE_DEVICE)
        lib.cublasIsamax_v2(handle, 3, x.ptr, 1, indices.ptr)
    assert indices.numpy().tolist() == [2, -1]


def test_the_32_bit_and_ex_forms_of_gemm(dev, rng):
    a, b = random(rng, (2, 3, 4), "float16"), random(rng, (2, 4, 5), "float16")
    halves = dev.upload(a), dev.upload(b)
    x, y = (half.astype("float32") for half in halves)
    out = dev.empty((4, 2, 3, 5), "float32")
    tables = dev.upload([[matrix.ptr for matrix in stack] for stack in (y, x, out[3])])
    with cublas(dev, *halves, x, y, out, tables) as (lib, handle):
        one, zero = floats(lib, 1, 0)
        start, f16, f32 = (handle, 0, 0, 5, 3, 4, one), lib.CUDA_R_16F, lib.CUDA_R_32F
        for i in range(2):
            lib.cublasSgemm_v2(*start, y[i].ptr, 5, x[i].ptr, 4, zero, out[0, i].ptr, 5)
            inputs = (halves[1][i].ptr, f16, 5, halves[0][i].ptr, f16, 4)
            lib.cublasSgemmEx(*start, *inputs, zero, out[1, i].ptr, f32, 5)
        lib.cublasSgemmStridedBatched(
            *start, y.ptr, 5, 20, x.ptr, 4, 12, zero, out[2].ptr, 5, 15, 2
        )
        lib.cublasSgemmBatched(
            *start, tables[0].ptr, 5, tables[1].ptr, 4, zero, tables[2].ptr, 5, 2
        )
    assert_close(out, np.broadcast_to(wide(a) @ b, out.shape))


def test_statuses(dev):
    buffer = dev.zeros(1024, "float32")
    with cublas(dev, buffer) as (lib, h):
        (one,), unit = floats(lib, 1), lib.ffi.new("cuComplex*", [1, 0])
        a, b, c = (buffer[i:].ptr for i in (0, 256, 512))
        f16, f32, f64 = lib.CUDA_R_16F, lib.CUDA_R_32F, lib.CUDA_R_64F

        def gemm(handle=h, op=0, m=3, lda=3, ldc=3, alpha=one):
            return status(
                lib.cublasSgemm_v2, handle, op, 0, m, 5, 4, alpha, a, lda, b, 4, one, c, ldc
            )

        def gemm_ex(a_type, b_type, c_type):
            operands = (a, a_type, 3, b, b_type, 4, one, c, c_type, 3)
            compute = lib.CUBLAS_COMPUTE_32F
            return status(lib.cublasGemmEx, h, 0, 0, 3, 5, 4, one, *operands, compute, -1)

        expected = {
            "SUCCESS": [
                gemm(),
                gemm(m=0),
                gemm_ex(f16, f16, f32),
                status(lib.cublasSaxpy_v2, h, -1, one, a, 1, b, 1),
                status(lib.cublasSsyrk_v2, h, 0, 2, 3, 4, one, a, 4, one, c, 3),
            ],
            "NOT_INITIALIZED": [gemm(handle=0)],
            "INVALID_VALUE": [
                gemm(m=-1),
                gemm(lda=2),
                gemm(op=1),
                gemm(op=7),
                gemm(ldc=2),
                gemm(m=0, lda=0),
                gemm(alpha=None),
                status(lib.cublasSgemv_v2, h, 0, 3, 4, one, a, 2, b, 1, one, c, 1),
                status(lib.cublasSgeam, h, 1, 0, 3, 3, one, c, 3, one, b, 3, c, 3),
                status(lib.cublasStrsm_v2, h, 1, 0, 0, 0, 3, 5, one, a, 3, c, 3),
                status(lib.cublasSsyrk_v2, h, 5, 0, 3, 4, one, a, 3, one, c, 3),
            ],
            "NOT_SUPPORTED": [
                gemm_ex(f16, f32, f32),
                gemm_ex(f32, f32, f16),
                status(lib.cublasAxpyEx, h, 3, unit, f32, a, f32, 1, b, f64, 1, f32),
            ],
        }
    wrong = [
        (name, i, s) for name, found in expected.items() for i, s in enumerate(found) if s != name
    ]
    assert not wrong, str(wrong)


@pytest.mark.parametrize(
    ("offset", "n", "freed", "message"),
    [
        (0, 9, False, "cublasSscal_v2: x: the 36 bytes .* not inside the 32-byte"),
        (0, 8, True, "which was freed"),
        (2, 4, False, "not aligned to 4 bytes"),
    ],
)
def test_on_the_mock_a_bad_operand_faults_as_a_kernel_would(mock, offset, n, freed, message):
    x = mock.zeros(8, "float32")
    address = x.ptr + offset
    if freed:
        x.free()
    mock.synchronize()
    with pytest.raises(ca.KernelFault, match=message), cublas(mock) as (lib, handle):
        call = (lib.cublasSscal_v2, handle, n, *floats(lib, 2), address, 1)
        statuses = [status(*call), status(*call)]
        mock.synchronize()
    assert statuses == ["SUCCESS", "EXECUTION_FAILED"]


def test_the_mock_refuses_what_would_crash_the_process(mock):
    x = mock.zeros(8, "float32")
    with cublas(mock, x) as (lib, handle):
        with pytest.raises(ca.LibraryError, match=r"alpha, 0x\w+, is not a host address"):
            lib.cublasSscal_v2(handle, 8, x.ptr, x.ptr, 1)
        with pytest.raises(ca.NotSupported, match="cublasSspr_v2"):
            lib.cublasSspr_v2(handle, 0, 2, x.ptr, x.ptr, 1, x.ptr)
        with ca.open_device(backend="mock") as other, pytest.raises(ca.LibraryError, match="INIT"):
            other.raw("cublas").cublasSetStream_v2(handle, 0)


def test_the_mock_refuses_what_the_manual_forbids_and_cublas_lets_pass(mock):
    x = mock.zeros(8, "float32")
    with cublas(mock, x) as (lib, handle):
        (one,), at = floats(lib, 1), x.ptr
        gemv = status(lib.cublasSgemv_v2, handle, 0, 1, 1, one, at, 1, at, 0, one, at + 4, 1)
        assert gemv == status(lib.cublasSetWorkspace_v2, handle, at + 4, 16) == "INVALID_VALUE"
        assert status(lib.cublasSetMathMode, handle, 9) == "INVALID_VALUE"


def test_the_mock_needs_the_handles_context(mock):
    lib, x = mock.raw("cublas"), mock.zeros(8, "float32")
    handle = lib.ffi.new("cublasHandle_t*")
    assert status(lib.cublasCreate_v2, handle) == "NOT_INITIALIZED"
    with mock.external():
        lib.cublasCreate_v2(handle)
    assert status(lib.cublasSscal_v2, handle[0], 8, *floats(lib, 2), x.ptr, 1) == "EXECUTION_FAILED"
