"""cuda4py's cuBLAS, cuFFT and cuRAND."""

import itertools

import numpy as np
import pytest
from compat_support import code_of, ctx, fetch  # noqa: F401
from support import BACKEND

import cuda_accel as ca
import cuda_accel.compat.cuda4py as cu
from cuda_accel.compat.cuda4py import blas, cudnn, cufft, curand

# ruff: noqa: F811

TOLERANCE = {np.float16: 2e-2, np.float32: 2e-5, np.float64: 1e-12}


@pytest.mark.parametrize(
    ("module", "name", "gone"),
    [
        (blas, "cublas", ("CUBLAS_DATA_",)),
        (cufft, "cufft", ()),
        (curand, "curand", ()),
        (cudnn, "cudnn", ("CUDNN_STATUS_", "_NO_WORKSPACE", "_PREFER_", "_SPECIFY_")),
    ],
)
def test_constants_that_are_passed_on_have_kept_their_values(ctx, module, name, gone):
    library = ca.raw.load(name, BACKEND)
    names = [n for n in module.__all__ if "_" in n and not any(part in n for part in gone)]
    assert len(names) > 10
    assert {n: getattr(module, n) for n in names} == {n: getattr(library, n) for n in names}


@pytest.mark.parametrize("kind", [blas.CUBLAS, cufft.CUFFT, curand.CURAND, cudnn.CUDNN])
def test_a_library_keeps_its_context(ctx, kind):
    count = cu.Context.context_count
    library = kind(cu.Context(None, handle=ctx.handle))
    assert (int(library), library.context.handle) == (library.handle, ctx.handle)
    assert cu.Context.context_count == count + 1
    del library
    assert cu.Context.context_count == count


@pytest.mark.parametrize("dtype", TOLERANCE)
@pytest.mark.parametrize("on_device", [False, True])
def test_gemm(ctx, rng, dtype, on_device):
    handle, gemm, (m, n, k) = blas.CUBLAS(ctx), blas.CUBLAS.gemm(np.dtype(dtype)), (5, 7, 9)
    a, b, c = (rng.uniform(-1, 1, shape).astype(dtype) for shape in ((m, k), (k, n), (m, n)))
    scalars = [np.array([value], np.promote_types(dtype, np.float32)) for value in (1.5, -2)]
    if on_device:
        handle.set_pointer_mode()
        scalars = [ctx.mem_alloc(scalar) for scalar in scalars]
    alpha, beta = scalars
    for op_a, op_b in itertools.product((blas.CUBLAS_OP_N, blas.CUBLAS_OP_T), repeat=2):
        # Column-major X is row-major X.T.
        left, right = (ctx.mem_alloc((x if op else x.T).copy()) for x, op in ((a, op_a), (b, op_b)))
        out = ctx.mem_alloc(c.T.copy())
        assert gemm(handle, op_a, op_b, m, n, k, alpha, left, right, beta, out) is None
        expected = 1.5 * a.astype(float) @ b - 2.0 * c
        np.testing.assert_allclose(fetch(out, (n, m), dtype).T, expected, atol=TOLERANCE[dtype])


def test_gemm_with_strides_and_mixed_types(ctx, rng):
    a, b = rng.random((4, 6)).astype(np.float16), rng.random((3, 5)).astype(np.float16)
    expected, handle = np.zeros((3, 7), np.float32), blas.CUBLAS(ctx)
    left, right, out = map(ctx.mem_alloc, (a, b, expected))
    problem = 0, 0, 2, 3, 4, np.float32(1), left, int(right), np.float32(0), out
    handle.sgemm_ex(*problem, 6, 5, 7, dtypeC=blas.CUBLAS_DATA_FLOAT)
    expected[:, :2] = b[:, :4].astype(float) @ a[:, :2]
    np.testing.assert_allclose(fetch(out, expected), expected, rtol=1e-5)
    assert code_of(handle.sgemm, *problem, strideA=1) == blas.CUBLAS_STATUS_INVALID_VALUE
    with pytest.raises(ValueError, match="int32"):
        blas.CUBLAS.gemm(np.dtype(np.int32))


@pytest.mark.parametrize("shape", [(64,), (6, 10), (3, 4, 7)])
@pytest.mark.parametrize("double", [False, True])
def test_real_transforms_with_a_work_area(ctx, rng, shape, double):
    x = rng.random((2, *shape)).astype(np.float64 if double else np.float32)
    expected = np.fft.rfftn(x, axes=range(1, x.ndim))
    buffers = [ctx.mem_alloc(x), ctx.mem_alloc(expected.nbytes), ctx.mem_alloc(x.nbytes)]
    for step, name in enumerate(("D2Z", "Z2D") if double else ("R2C", "C2R")):
        plan = cufft.CUFFT(ctx)
        assert (plan.auto_allocation, plan.workarea) == (True, None)
        plan.auto_allocation = 0
        size = plan.make_plan_many(shape, 2, getattr(cufft, f"CUFFT_{name}"))
        plan.workarea = area = ctx.mem_alloc(size)
        assert (plan.auto_allocation, plan.workarea, plan.size) == (False, area, size)
        assert plan.execute == getattr(plan, f"exec_{name.lower()}")
        plan.execute(*buffers[step : step + 2])
        result = fetch(buffers[step + 1], expected.shape, expected.dtype)
        np.testing.assert_allclose(result, expected, atol=10 * TOLERANCE[x.dtype.type])
        expected = x * x[0].size


@pytest.mark.parametrize(("kind", "dtype"), [("C2C", np.complex64), ("Z2Z", np.complex128)])
def test_complex_transforms_of_columns(ctx, rng, kind, dtype):
    x = (rng.random((12, 3)) + 1j * rng.random((12, 3))).astype(dtype)
    plan, source, target = cufft.CUFFT(ctx), ctx.mem_alloc(x), ctx.mem_alloc(x.nbytes)
    plan.make_plan_many((12,), 3, getattr(cufft, f"CUFFT_{kind}"), (12,), 3, 1, (12,), 1, 12)
    for direction, expected in (
        (cufft.CUFFT_FORWARD, np.fft.fft(x.T)),
        (cufft.CUFFT_INVERSE, np.fft.ifft(x.T) * 12),
    ):
        plan.execute(source, target, direction)
        np.testing.assert_allclose(fetch(target, (3, 12), dtype), expected, atol=1e-5)


def test_bad_plans(ctx):
    plan = cufft.CUFFT(ctx)
    assert plan.version > 10000
    with pytest.raises(ValueError, match="make_plan_many"):
        plan.execute(0, 0)
    with pytest.raises(ValueError, match="as many"):
        plan.make_plan_many((4, 4), 1, cufft.CUFFT_C2C, inembed=(4,))
    assert code_of(plan.make_plan_many, (0,), 1, cufft.CUFFT_C2C) == cufft.CUFFT_INVALID_SIZE


@pytest.mark.parametrize(
    ("method", "dtype", "keywords", "mean", "deviation"),
    [
        ("generate32", np.uint32, {}, 2**31, 2**32 / 12**0.5),
        ("generate_uniform", np.float32, {}, 0.5, 12**-0.5),
        ("generate_uniform_double", np.float64, {}, 0.5, 12**-0.5),
        ("generate_normal", np.float32, {}, 0, 1),
        ("generate_normal_double", np.float64, {"mean": np.float32(2.5), "stddev": 3}, 2.5, 3),
        ("generate_log_normal", np.float32, {"stddev": 0.25}, 1.0317, 0.2620),
        ("generate_log_normal_double", np.float64, {"mean": 1, "stddev": 0.25}, 2.8046, 0.7122),
        ("generate_poisson", np.uint32, {"lam": 9}, 9, 3),
    ],
)
def test_distributions_on_the_device_and_the_host(ctx, method, dtype, keywords, mean, deviation):
    host, memory = np.zeros(8192, dtype), ctx.mem_alloc(np.zeros(8192, dtype))
    for context, target in ((ctx, memory), (None, host)):
        generator = curand.CURAND(context)
        generator.seed = 77
        getattr(generator, method)(target, **keywords)
        assert generator.context is context
    for values in (host, fetch(memory, host)):
        assert abs(values.mean() - mean) < 0.05 * deviation
        assert values.std() == pytest.approx(deviation, rel=0.05)


def test_seeds_offsets_and_counts(ctx):
    def draw(seed, offset, count, address=lambda memory: memory):
        generator, memory = curand.CURAND(ctx), ctx.mem_alloc(np.zeros(16, np.uint32))
        assert (generator.seed, generator.offset, generator.ordering) == (0, 0, 0)
        generator.seed, generator.offset = seed, offset
        generator.ordering = curand.CURAND_ORDERING_PSEUDO_DEFAULT
        assert (generator.seed, generator.offset, generator.ordering) == (seed, offset, 101)
        generator.generate32(address(memory), count)
        return fetch(memory, 16, np.uint32).tolist()

    whole = draw(2**63 + 5, 0, None)
    assert whole == draw(2**63 + 5, 0, 1000) != draw(6, 0, None)
    assert draw(2**63 + 5, 3, 4, int) == whole[3:7] + [0] * 12


def test_quasi_random_generators(ctx):
    generator = curand.CURAND(ctx, curand.CURAND_RNG_QUASI_SOBOL64)
    memory = ctx.mem_alloc(64)
    assert (generator.rng_type, generator.dimensions) == (203, 0)
    assert generator.version > 10000
    generator.dimensions = 2
    generator.generate64(memory)
    assert (fetch(memory, 8, np.uint64) >> 62).tolist() == [0, 2, 3, 1, 0, 2, 1, 3]
    assert code_of(setattr, generator, "seed", 1) == curand.CURAND_STATUS_TYPE_ERROR
    assert (generator.seed, generator.dimensions) == (0, 2)
    assert code_of(generator.generate64, memory, 3) == curand.CURAND_STATUS_LENGTH_NOT_MULTIPLE
    assert code_of(curand.CURAND(ctx).generate64, memory) == curand.CURAND_STATUS_TYPE_ERROR
    assert code_of(curand.CURAND, ctx, 7) == curand.CURAND_STATUS_TYPE_ERROR
