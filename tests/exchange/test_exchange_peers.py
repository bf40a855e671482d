"""Exchange with PyTorch, CuPy and JAX, each where it is installed beside a GPU."""

import gc
import os

import ml_dtypes
import numpy as np
import pytest
from support import BACKEND, needs_in_process

import cuda_accel as ca
from kernels import held, saxpy_of

pytestmark = [pytest.mark.skipif(BACKEND != "cuda", reason="needs a GPU"), needs_in_process]


@pytest.fixture
def torch():
    return pytest.importorskip("torch")


@pytest.fixture
def cupy():
    return pytest.importorskip("cupy")


@pytest.fixture
def jax():
    os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
    return pytest.importorskip("jax")


@pytest.mark.parametrize("dtype", ["?", "u1", "i8", "f2", "f4", "f8", "c8", "c16"])
def test_strided_views_go_both_ways(dev, torch, cupy, rng, dtype):
    host = rng.integers(0, 3, (5, 7)).astype(dtype)
    view, expected = dev.upload(host).T[1:, ::2], host.T[1:, ::2]
    for tensor in (torch.from_dlpack(view), torch.as_tensor(view, device="cuda")):
        assert tensor.data_ptr() == view.ptr == dev.from_dlpack(tensor).ptr
        np.testing.assert_array_equal(tensor.cpu().numpy(), expected)
        np.testing.assert_array_equal(dev.from_cuda_array_interface(tensor).numpy(), expected)
    for array in (cupy.from_dlpack(view), cupy.asarray(view)):
        assert array.data.ptr == view.ptr == dev.from_cuda_array_interface(array).ptr
        np.testing.assert_array_equal(array.get(), expected)
        np.testing.assert_array_equal(dev.from_dlpack(array[::-1]).numpy(), expected[::-1])
    assert dev.from_dlpack(torch.from_dlpack(dev.empty((0, 3), dtype))).shape == (0, 3)


@pytest.mark.parametrize("name", ["bfloat16", "float8_e4m3fn", "float8_e5m2"])
def test_narrow_floats_with_pytorch(dev, torch, rng, name):
    host = rng.normal(size=(3, 5)).astype(getattr(ml_dtypes, name))
    tensor = torch.from_dlpack(dev.upload(host))
    np.testing.assert_array_equal(tensor.float().cpu().numpy(), host.astype(np.float32))
    assert dev.from_dlpack(tensor).numpy().tobytes() == host.tobytes()


@pytest.mark.parametrize("side_stream", [False, True])
def test_pytorch_waits_for_us_and_we_for_it(dev, torch, rng, side_stream):
    host, saxpy = rng.random(300, np.float32), saxpy_of(dev)
    x, y = dev.upload(host), dev.zeros(300, np.float32)
    # Loading a kernel may wait for running ones.
    torch.ones(300, device="cuda").mul_(2)
    with torch.cuda.stream(torch.cuda.Stream() if side_stream else None):
        with held(dev, y):
            saxpy(2.0, x, y)
            tensor = torch.from_dlpack(y)
            tensor.mul_(2)
        torch.cuda._sleep(50_000_000)
        tensor.mul_(2)
        back = dev.from_dlpack(tensor) if side_stream else y
        np.testing.assert_array_equal(back.numpy(), 8 * host)


@pytest.mark.parametrize("take", ["from_dlpack", "from_cuda_array_interface"])
def test_cupy_on_a_stream_of_its_own(dev, cupy, torch, rng, take):
    host, saxpy = rng.random(300, np.float32), saxpy_of(dev)
    x, y = dev.upload(host), dev.zeros(300, np.float32)
    cupy.ones(300, np.float32).__imul__(2)
    with cupy.cuda.Stream(non_blocking=True) as stream:
        with held(dev, y):
            saxpy(2.0, x, y)
            array = cupy.from_dlpack(y)
            array *= 2
        with torch.cuda.stream(torch.cuda.ExternalStream(stream.ptr)):
            torch.cuda._sleep(50_000_000)
        array *= 2
        np.testing.assert_array_equal(getattr(dev, take)(array).numpy(), 8 * host)


def test_memory_outlives_its_owner_either_way(dev, torch, rng):
    host = rng.random(1000)
    tensor, buffer = torch.from_dlpack(dev.upload(host)), dev.from_dlpack(torch.tensor(host).cuda())
    gc.collect()
    dev.trim()
    others = dev.zeros(1000), torch.zeros(1000, dtype=torch.float64, device="cuda")
    np.testing.assert_array_equal(buffer.numpy(), host)
    dev.synchronize()
    np.testing.assert_array_equal(tensor.cpu().numpy(), host)
    before = torch.cuda.memory_allocated()
    del buffer
    dev.synchronize()
    assert torch.cuda.memory_allocated() < before
    del others


def test_our_kernel_runs_on_their_arrays_and_streams(dev, torch, cupy, rng):
    host, kernel = rng.random(300, np.float32), saxpy_of(dev).kernel
    with torch.cuda.stream(stream := torch.cuda.Stream()):
        x, y = torch.tensor(host).cuda(), torch.zeros(300, device="cuda")
        torch.cuda._sleep(50_000_000)
        x.mul_(2)
        kernel(2.0, x, y, 300, grid=2, block=256, stream=stream)
        np.testing.assert_array_equal(y.cpu().numpy(), 4 * host)
    with cupy.cuda.Stream(non_blocking=True) as stream:
        x, y = cupy.asarray(host) * 2, cupy.zeros(300, np.float32)
        kernel(2.0, x, y, 300, grid=2, block=256, stream=stream)
        np.testing.assert_array_equal(y.get(), 4 * host)


def test_their_work_runs_on_our_stream(dev, torch, cupy, rng):
    host = rng.random(300, np.float32)
    buffer = dev.upload(host)
    tensor, array = torch.from_dlpack(buffer), cupy.from_dlpack(buffer)
    with dev.external(writes=buffer) as stream:
        with torch.cuda.stream(torch.cuda.ExternalStream(stream)):
            torch.cuda._sleep(50_000_000)
            tensor.mul_(2)
        with cupy.cuda.Stream.from_external(stream):
            array *= 2
    np.testing.assert_array_equal(buffer.numpy(), 4 * host)


def test_jax_both_ways_and_under_our_kernel(dev, jax, rng):
    host, saxpy = rng.random((20, 15), np.float32), saxpy_of(dev)
    x, y = dev.upload(host), dev.zeros(host.shape, np.float32)
    saxpy(2.0, x, y)
    array = jax.numpy.from_dlpack(y)
    assert array.unsafe_buffer_pointer() == y.ptr
    doubled = array * 2
    back = dev.from_dlpack(doubled)
    assert back.ptr == doubled.unsafe_buffer_pointer()
    np.testing.assert_array_equal(back.numpy(), 4 * host)
    total = dev.zeros(host.shape, np.float32)
    saxpy(0.5, doubled * 2, total)
    np.testing.assert_array_equal(total.numpy(), 4 * host)


def test_our_kernel_runs_on_jaxs_stream(dev, jax, rng):
    host, saxpy = rng.random(300, np.float32), saxpy_of(dev)
    stream = jax.devices()[0].get_stream_for_external_ready_events()
    x, y = jax.numpy.asarray(host) * 2, dev.zeros(300, np.float32)
    saxpy.kernel(2.0, x, y, 300, grid=2, block=256, stream=stream)
    np.testing.assert_array_equal(y.numpy(), 4 * host)
    with held(dev, y):
        saxpy.kernel(2.0, x, y, 300, grid=2, block=256, stream=stream)
        cu = dev.raw("cuda")
        assert cu.unchecked("cuStreamQuery")(stream) == cu.CUDA_ERROR_NOT_READY
    np.testing.assert_array_equal(jax.numpy.from_dlpack(y) * 2, 16 * host)


@pytest.mark.parametrize("take", ["argument", "import"])
def test_jax_work_in_flight_comes_first(dev, jax, rng, take):
    host, saxpy = rng.random(300, np.float32), saxpy_of(dev)
    square = jax.numpy.eye(4096)

    @jax.jit
    def slowly(factor, square):
        for _ in range(40):
            square = square @ square
        return factor * square[0, 0] * host

    for factor in (1.0, 2.0, 4.0):
        total, array = dev.zeros(300, np.float32), slowly(factor, square)
        saxpy(1.0, array if take == "argument" else dev.from_cuda_array_interface(array), total)
        np.testing.assert_array_equal(total.numpy(), factor * host)


def test_a_pytorch_argument_made_on_a_side_stream_is_waited_for(dev, torch, rng):
    host, kernel = rng.random(300, np.float32), saxpy_of(dev).kernel
    total = dev.zeros(300, np.float32)
    with torch.cuda.stream(torch.cuda.Stream()):
        x = torch.tensor(host).cuda().mul_(1)
        torch.cuda._sleep(50_000_000)
        x.mul_(2)
        kernel(1.0, x, total, 300, grid=2, block=256)
    np.testing.assert_array_equal(total.numpy(), 2 * host)


def test_pytorchs_side_stream_waits_for_a_kernel_on_its_tensor(dev, torch, rng):
    host, kernel = rng.random(300, np.float32), saxpy_of(dev).kernel
    x = dev.upload(host)
    with torch.cuda.stream(torch.cuda.Stream()):
        y = torch.zeros(300, device="cuda").mul_(2)
        with held(dev, x):
            kernel(1.0, x, y, 300, grid=2, block=256)
            y.mul_(2)
        np.testing.assert_array_equal(y.cpu().numpy(), 2 * host)


def test_a_lazily_conjugated_or_negated_tensor_is_refused(dev, torch, rng):
    host = rng.normal(size=5) + 1j * rng.normal(size=5)
    lazy = torch.tensor(host).cuda().conj()
    for tensor, expected in [(lazy, host.conj()), (lazy.imag, -host.imag)]:
        with pytest.raises(ValueError, match="resolve_conj"):
            dev.from_cuda_array_interface(tensor)
        resolved = dev.from_cuda_array_interface(tensor.resolve_conj().resolve_neg())
        np.testing.assert_array_equal(resolved.numpy(), expected)


def test_pytorchs_capture_survives_a_refused_launch(dev, torch):
    kernel, graph = saxpy_of(dev).kernel, torch.cuda.CUDAGraph()
    x = torch.ones(300, device="cuda").mul_(1)
    kernel(1.0, x, x, 300, grid=2, block=256)
    with torch.cuda.graph(graph):
        x.mul_(3)
        with pytest.raises(ca.CaptureError, match="another library is capturing"):
            kernel(1.0, x, x, 300, grid=2, block=256)
    graph.replay()
    kernel(1.0, x, x, 300, grid=2, block=256)
    assert x.tolist() == [12] * 300
