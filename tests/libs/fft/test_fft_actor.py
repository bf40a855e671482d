"""cuFFT as an actor: mailboxes, the plan cache, its memory, and failures."""

import asyncio
import concurrent.futures

import numpy as np
import pytest
from blas_support import random
from fft_support import assert_close, problem
from support import BACKEND, ROOT, needs_nvrtc, output_of

import cuda_accel as ca
from cuda_accel import testing
from cuda_accel.compiler import compile_source
from cuda_accel.mock import cufft

STORE = ca.FftCallback(
    "__device__ void put(void* out, size_t i, float2 z, void*, void*) { ((float2*)out)[i] = z; }",
    "put",
)


def test_submit_and_ask(dev, rng):
    host = random(rng, (2, 3, 4, 5), "float32")
    spectrum = dev.empty((2, 3, 4, 3), "complex64")
    dev.submit(dev.fft.rfftn, dev.upload(host), out=spectrum)
    back = asyncio.run(dev.ask(dev.fft.irfftn, spectrum, host.shape, range(4)))
    assert_close(back, host)
    assert dev.submit(dev.fft.cache_info).result(30).plans >= 3


def test_threads_share_the_plans_and_the_work_area(dev):
    def round_trips(n):
        host = random(np.random.default_rng(n), (3, n), "float64")
        for _ in range(5):
            assert_close(dev.fft.irfft(dev.fft.rfft(dev.upload(host)), n), host)

    with concurrent.futures.ThreadPoolExecutor(4) as pool:
        list(pool.map(round_trips, [30, 127, 127, 4099]))


def test_the_cache_keeps_the_plans_used_last(dev, rng):
    dev.fft.clear_cache()
    host, expected = problem(rng, "C2C", (12,), (200,))
    x, start = dev.upload(host), dev.fft.cache_info()
    plan, results = dev.fft.plan(12, batch=200), []
    for batch in range(1, 200):
        results.append(dev.fft.fft(x[:batch]))
        dev.fft.ifft(x[0])
    info = dev.fft.cache_info()
    assert (start.plans, info.plans, info.built - start.built) == (0, info.max_plans, 200)
    assert_close(plan.execute(x), expected)
    assert dev.fft.cache_info().built == info.built + 1
    for result in results[::20]:
        assert_close(result, expected[: len(result)])


def test_the_cache_is_bounded_in_bytes():
    with ca.open_device(mock=ca.MockOptions(memory=16 << 20)) as dev:
        for n in range(4001, 4031):
            dev.fft.fft(dev.zeros(n, "complex128"))
            info = dev.fft.cache_info()
            assert 0 < info.nbytes <= info.max_bytes == 1 << 20
        assert info.plans < 10


def test_plans_share_one_work_area_and_only_borrow_it(mock):
    x = mock.zeros(120, "complex64")
    mock.fft.fft(x, out=x)
    with testing.call_log(mock) as calls:
        for n in (120, 100, 60, 120):
            mock.fft.fft(x[:n], out=x[:n])
    areas = [call.args[1] for call in calls if call.function == "cufftSetWorkArea"]
    assert (len(areas), len(set(areas))) == (2, 1)
    assert mock.stats().allocated_bytes == x.nbytes
    # One block, of that size's class.
    assert 0 <= mock.stats().cached_bytes - mock.fft.cache_info().work_bytes < 512


def test_a_repeated_transform_is_one_call(mock):
    x = mock.zeros((4, 6, 8), "complex64")
    for view, axes in ((x, (0,)), (x.T, (0, 1)), (x[:, ::2, 1:], (1, 2))):
        mock.fft.fftn(view, axes=axes)
        with testing.call_log(mock) as calls:
            mock.fft.fftn(view, axes=axes)
        assert [name for name in calls.names() if "fft" in name or "Launch" in name] == [
            "cufftExecC2C"
        ]


def test_a_real_transform_into_fortran_order_needs_no_copy(mock, rng):
    host = random(rng, (6, 8), "float32")
    x, out = mock.upload(host), mock.empty((6, 5), "complex64", "F")
    with testing.call_log(mock) as calls:
        mock.fft.rfft2(x, out=out)
    assert not calls.count("cuLaunchKernelEx")
    assert_close(out, np.fft.rfft2(host))


def test_a_plan_is_not_destroyed_before_it_has_run(mock, rng):
    host, expected = problem(rng, "C2C", (12,))
    x = mock.upload(host)
    with testing.stall(mock, "cufftExecC2C") as stall:
        result = mock.fft.fft(x)
        clearing = mock.submit(mock.fft.clear_cache)
        with pytest.raises(TimeoutError):
            clearing.result(0.1)
        assert any(isinstance(thing, cufft.Plan) for thing in machine_of(mock).objects.values())
        stall.release()
    assert_close(result, expected)


def machine_of(dev):
    return dev._port.backend.platform.machine


def test_no_room_for_the_work_area():
    with ca.open_device(mock=ca.MockOptions(memory=1 << 20)) as dev:
        x = dev.full(100_000, 1, "complex64")
        with pytest.raises(ca.OutOfMemory):
            dev.fft.fft(x, out=x)
        assert_close(dev.fft.fft(x[:3]), np.array([3, 0, 0]))


def test_a_plan_that_finds_no_memory_evicts_the_others(mock):
    x = mock.full(6, 1, "complex64")
    mock.fft.fft(x[:2])
    with testing.fail(mock, "cufftMakePlanMany64", "CUFFT_ALLOC_FAILED"):
        assert_close(mock.fft.fft(x[:3]), np.array([3, 0, 0]))
    assert mock.fft.cache_info().plans == 1


def test_plans_outlive_the_actor_and_closing_leaves_nothing(rng):
    host, expected = problem(rng, "C2R", (12,))
    with ca.open_device(mock=True) as dev:
        machine, plan, x = machine_of(dev), dev.fft.plan(12, "C2R"), dev.upload(host)
        with (
            testing.fail(dev, "cufftMakePlanMany64", "CUFFT_INVALID_SIZE"),
            pytest.raises(ca.LibraryError, match=r"lengths \(7,\)"),
        ):
            dev.fft.fft(x)
        with (
            testing.fail(dev, "cufftExecC2R", RuntimeError("boom")),
            pytest.raises(ca.GpuRuntimeError, match="fft actor died"),
        ):
            plan.execute(x)
        assert_close(plan.execute(x), expected)
    assert not machine.allocations
    assert not any(isinstance(thing, cufft.Plan) for thing in machine.objects.values())


def test_nothing_leaks(dev):
    with testing.leak_check(dev):
        dev.fft.irfft2(dev.fft.rfft2(dev.zeros((6, 10)), (7, 9)))


def test_a_refusing_mock_computes_nothing():
    with ca.open_device(mock="refuse") as dev, pytest.raises(ca.Unrecoverable, match="mock mode"):
        dev.fft.fft(dev.zeros(4, "complex64"))


def test_a_missing_library_spares_the_other_actors(mock, monkeypatch):
    platform = mock._port.backend.platform
    present = platform._open

    def without_cufft(name):
        if name in ("cufft", "nvrtc"):
            raise ca.LibraryNotFound(f"{name} was not found")
        return present(name)

    x = mock.full(4, 1.0)
    with monkeypatch.context() as patch:
        patch.setattr(platform, "_open", without_cufft)
        assert not mock.supports("fft")
        with pytest.raises(ca.LibraryNotFound, match="cufft"):
            mock.fft.fft(x)
        assert (x @ x).item() == 4
    assert mock.supports("fft")
    monkeypatch.setattr(platform, "_open", without_cufft)
    assert_close(mock.fft.irfft(mock.fft.rfft(x)), np.ones(4))


@needs_nvrtc
def test_cuda_12_has_another_name_for_callbacks(monkeypatch):
    monkeypatch.setattr(cufft, "_VERSION", (11, 2, 6))
    with ca.open_device(mock=True) as dev:
        lib, symbol = dev.raw("cufft"), "__cufftXtSetJITCallback_12_7"
        setattr(lib._handle, symbol, None)
        with pytest.raises(ca.NotSupported, match=r"need cuFFT 11\.3.* is 11\.2\.6"):
            dev.fft.plan(4, store=STORE)
        setattr(lib._handle, symbol, lib._handle.cufftXtSetJITCallback)
        lib._handle.cufftXtSetJITCallback = None
        result = dev.fft.plan(4, store=STORE).execute(dev.full(4, 1, "complex64"))
        assert_close(result, np.array([4, 0, 0, 0]))


@needs_nvrtc
def test_the_real_compiler_gives_lto_ir():
    nvrtc = ca.raw.load("nvrtc", "cuda")
    source = "__device__ int one() { return 1; }"
    image = compile_source(source, arch="sm_80", output="lto", nvrtc=nvrtc).image
    assert image.startswith(b"\xed\x43\x4e\x7f")


@pytest.mark.slow
@needs_nvrtc
def test_the_poisson_example():
    example = ROOT / "examples" / "poisson.py"
    script = "import runpy, sys\nsys.argv.pop(0)\nrunpy.run_path(sys.argv[0], run_name='__main__')"
    lines = output_of(script, example, 48, 75).splitlines()
    assert lines[0].endswith(f"({BACKEND})")
    assert [float(line.split()[-1]) < 1e-12 for line in lines[1:]] == [True, True]
