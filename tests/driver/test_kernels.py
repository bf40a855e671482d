"""Launches of compiled kernels: arguments, geometry and options."""

import ml_dtypes
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from support import BACKEND, needs_in_process, needs_nvrtc

import cuda_accel as ca

pytestmark = needs_nvrtc

SOURCE = """
#include <cuda_bf16.h>
#include <cuda_fp16.h>

extern "C" __global__ void saxpy(float a, const float* x, float* y, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) y[i] += a * x[i];
}
template <class T> __global__ void put(T* out, T value) { *out = value; }
struct Ray { char tag; double length; int hops; };
__global__ void unpack(double* out, Ray ray, float3 v) {
    out[0] = ray.tag; out[1] = ray.length; out[2] = ray.hops; out[3] = v.x + 10 * v.y + 100 * v.z;
}
__global__ void sum4(const float4* in, float* out) { *out = in->x + in->y + in->z + in->w; }
__global__ void is_null(const void* p, int* out) { *out = p == nullptr; }
__global__ void shape(unsigned* out) {
    out[0] = gridDim.x; out[1] = gridDim.y; out[2] = gridDim.z;
    out[3] = blockDim.x; out[4] = blockDim.y; out[5] = blockDim.z;
}
__global__ void __launch_bounds__(64) reverse(float* data, int n) {
    extern __shared__ float tile[];
    for (int i = threadIdx.x; i < n; i += blockDim.x) tile[i] = data[i];
    __syncthreads();
    for (int i = threadIdx.x; i < n; i += blockDim.x) data[i] = tile[n - 1 - i];
}
__global__ void indirect(float** table) { table[0][threadIdx.x] += 1; }
"""
SCALARS = {
    "bool": (np.bool_, [True, False]),
    "signed char": (np.int8, [-128, 127]),
    "unsigned short": (np.uint16, [0, 65535]),
    "int": (np.int32, [-(2**31), 2**31 - 1, np.int64(5)]),
    "unsigned": (np.uint32, [2**32 - 1]),
    "long long": (np.int64, [-(2**63)]),
    "unsigned long long": (np.uint64, [2**64 - 1]),
    "float": (np.float32, [2.0, 2, np.float64(0.1), np.float16(3), float("inf")]),
    "double": (np.float64, [2.0, 2, 0.1, np.float32(0.5)]),
    "__half": (np.float16, [0.1, 2]),
    "__nv_bfloat16": (ml_dtypes.bfloat16, [0.1, ml_dtypes.bfloat16(7)]),
}
ONE = {"grid": 1, "block": 1}


@pytest.fixture
def module(dev):
    return dev.compile(SOURCE, names=[f"put<{ctype}>" for ctype in SCALARS])


@pytest.fixture
def saxpy(dev, module):
    """The kernel and its buffers, warmed up so that calls take the direct path."""
    kernel, x, y = module["saxpy"], dev.full(8, 1, np.float32), dev.zeros(8, np.float32)
    for _ in range(2):
        kernel(0.0, x, y, 8, grid=1, block=8)
    return kernel, x, y


def test_repeated_launches_with_changing_arguments(dev, module, rng):
    hosts = [rng.random(1000, np.float32) for _ in range(3)]
    buffers = [dev.upload(host) for host in hosts]
    for _ in range(30):
        i, j = rng.choice(3, 2, replace=False)
        a, start, block = rng.random() - 0.5, int(rng.integers(500)), int(rng.integers(1, 300))
        n = 1000 - start
        module["saxpy"](a, buffers[i][:n], buffers[j][start:], n, grid=-(-n // block), block=block)
        hosts[j][start:] += np.float32(a) * hosts[i][:n]
    for buffer, host in zip(buffers, hosts, strict=True):
        assert_allclose(buffer.numpy(), host, atol=1e-5)


@pytest.mark.parametrize("ctype", SCALARS)
def test_numbers_take_the_declared_type(dev, module, ctype):
    dtype, values = SCALARS[ctype]
    out = dev.zeros(1, dtype)
    for value in values:
        # The second launch takes the direct path.
        module[f"put<{ctype}>"](out, 0, **ONE)
        module[f"put<{ctype}>"](out, value, **ONE)
        assert out.numpy()[0] == dtype(value)
        module[f"put<{ctype}>"](out, value, **ONE)
        assert out.numpy()[0] == dtype(value)


@pytest.mark.parametrize(
    ("ctype", "value", "error"),
    [
        ("int", 2**40, OverflowError),
        ("int", 2**31, OverflowError),
        ("int", 1.5, TypeError),
        ("int", 2.0, TypeError),
        ("int", np.float32(2), TypeError),
        ("unsigned", -1, OverflowError),
        ("bool", 2, OverflowError),
        ("float", 1e39, OverflowError),
        ("float", 1j, TypeError),
        ("float", "1", TypeError),
        ("double", None, TypeError),
        ("double", 10**400, OverflowError),
        ("__half", 1e6, OverflowError),
    ],
)
def test_wrong_numbers_are_refused(dev, module, ctype, value, error):
    kernel, out = module[f"put<{ctype}>"], dev.zeros(1, SCALARS[ctype][0])
    kernel(out, 1, **ONE)
    with pytest.raises(error, match=r"argument 2 \(args\[1\], .* value\)"):
        kernel(out, value, **ONE)
    assert out.item() == 1


@pytest.mark.parametrize(
    ("make", "error", "words"),
    [
        (lambda dev, y: np.zeros(8, np.float32), TypeError, "host array"),
        (lambda dev, y: y.ptr, TypeError, "Pointer"),
        (lambda dev, y: y.view(np.int32), TypeError, "float32, not of int32"),
        (lambda dev, y: y[::2], ValueError, "C-contiguous"),
        (lambda dev, y: y[::-1], ValueError, "C-contiguous"),
        (lambda dev, y: y.reshape(2, 4).T, ValueError, r"its \.T"),
        (lambda dev, y: y.broadcast_to(8), ValueError, "read-only"),
        (lambda dev, y: ca.open_device(backend=BACKEND).zeros(8, "f4"), ValueError, "another dev"),
    ],
)
def test_wrong_pointers_are_refused(dev, saxpy, make, error, words):
    kernel, x, y = saxpy
    with pytest.raises(error, match=rf"saxpy: argument 3 .*float\* y.*{words}"):
        kernel(1.0, x, make(dev, y), 4, grid=1, block=8)
    assert_array_equal(y.numpy(), 0)


def test_wrong_counts_and_stale_buffers_are_refused(saxpy):
    kernel, x, y = saxpy
    for args in [(), (1.0, x, y), (1.0, x, y, 8, 9)]:
        with pytest.raises(TypeError, match=f"takes 4 arguments, not {len(args)}"):
            kernel(*args, **ONE)
    with pytest.raises(TypeError, match="argument 1"):
        kernel(x[0], x, y, 8, **ONE)
    with pytest.raises(TypeError, match="'blocks'"):
        kernel(1.0, x, y, 8, blocks=2, **ONE)
    with pytest.raises(TypeError, match=r"saxpy.*'grid' and 'block'"):
        kernel(1.0, x, y, 8)
    x.free()
    with pytest.raises(ca.GpuRefStale):
        kernel(1.0, x, y, 8, **ONE)


@pytest.mark.parametrize(
    ("options", "error"),
    [
        ({"grid": -1}, ValueError),
        ({"grid": 2**31}, ValueError),
        ({"grid": (1, 65536)}, ValueError),
        ({"grid": (1, 1, 1, 1)}, ValueError),
        ({"grid": 1.0}, TypeError),
        ({"block": 0}, ValueError),
        ({"block": 1025}, ValueError),
        ({"block": (32, 33)}, ValueError),
        ({"shared": -1}, ValueError),
        ({"shared": 1 << 20}, ValueError),
        ({"stream": "default"}, TypeError),
    ],
)
def test_wrong_geometry_is_refused(saxpy, options, error):
    kernel, x, y = saxpy
    with pytest.raises(error, match=next(iter(options))):
        kernel(1.0, x, y, 8, **{"grid": 1, "block": 8, **options})


def test_geometry(dev, module):
    out, grid = dev.zeros(6, np.uint32), [2, 3]
    module["shape"](out, grid=(4, 3, 2), block=(2, 5), shared=16)
    assert out.numpy().tolist() == [4, 3, 2, 2, 5, 1]
    for _ in range(3):
        grid[0] += 1
        module["shape"](out, grid=grid, block=np.int64(7))
    module["shape"](out, grid=(0, 5), block=1)
    assert out.numpy().tolist() == [5, 3, 1, 7, 1, 1]


def test_structs_and_vectors_by_value(dev, module):
    fields = [("tag", "i1"), ("length", "f8"), ("hops", "i4")]
    ray, out = np.array((3, 0.5, -7), np.dtype(fields, align=True))[()], dev.zeros(4)
    module["unpack"](out, ray, (1, 2, 3), **ONE)
    assert out.numpy().tolist() == [3, 0.5, -7, 321]
    with pytest.raises(ValueError, match=r"24 bytes, not 13.*align=True"):
        module["unpack"](out, np.zeros((), fields)[()], (1, 2, 3), **ONE)
    with pytest.raises(ValueError, match="3 numbers, not 2"):
        module["unpack"](out, ray, (1, 2), **ONE)


def test_pointer_kinds(dev, module):
    data, out, flag = dev.upload(np.arange(9, dtype="f4")), dev.zeros(1, "f4"), dev.zeros(1, "i4")
    for _ in range(2):
        module["sum4"](data[4:].broadcast_to(5), out, **ONE)
    with pytest.raises(ValueError, match="aligned to 16"):
        module["sum4"](data[1:], out, **ONE)
    assert out.item() == 4 + 5 + 6 + 7
    for pointer, null in [(None, 1), (data, 0), (dev.zeros(2, "c16"), 0), (ca.Pointer(8), 0)]:
        module["is_null"](pointer, flag, **ONE)
        assert flag.item() == null


def test_uses_orders_memory_reached_indirectly(dev, module):
    data = dev.full(32, 1, np.float32)
    module["indirect"](dev.upload(np.uint64([data.ptr])), grid=1, block=32, uses=[data])
    assert_array_equal(data.numpy(), 2)


def test_shared_memory_above_48_kb(dev, module, rng):
    host, kernel = rng.random(15_000, np.float32), module["reverse"]
    data = dev.upload(host)
    for _ in range(3):
        kernel(data, host.size, grid=1, block=64, shared=host.nbytes)
    assert_array_equal(data.numpy(), host[::-1])
    assert 0 < kernel.occupancy(64, shared=host.nbytes) < kernel.occupancy(64)
    assert kernel.max_threads_per_block == kernel.suggest_block() == 64
    with pytest.raises(ValueError, match="at most 64"):
        kernel(data, 1, grid=1, block=65)


def test_globals_and_constants(dev):
    module = dev.compile("""
        __constant__ float scale[3];
        namespace app { __device__ int calls = 5; }
        __global__ void apply(float* out) { out[threadIdx.x] = scale[threadIdx.x]; }
        __global__ void count() { atomicAdd(&app::calls, 1); }
    """)
    out, calls = dev.zeros(3, np.float32), module.get_global("app::calls", np.int32, shape=())
    for values in ([1, 2, 3], [4, 5, 6]):
        module.get_global("scale", np.float32).copy_from(values)
        module["apply"](out, grid=1, block=3)
        module["count"](grid=2, block=10)
        assert_array_equal(out.numpy(), values)
    with pytest.raises(ValueError, match="12 bytes"):
        module.get_global("scale", np.float64)
    with pytest.raises(KeyError, match=r"no variable 'scales'.*scale"):
        module.get_global("scales", np.float32)
    del module
    dev.synchronize()
    assert calls.item() == 45


@pytest.mark.slow
def test_cooperative_launch(dev):
    kernel = dev.compile("""
        #include <cooperative_groups.h>
        __global__ void rotate(int* data, int* out) {
            auto grid = cooperative_groups::this_grid();
            data[grid.thread_rank()] = grid.thread_rank();
            grid.sync();
            out[grid.thread_rank()] = data[(grid.thread_rank() + 70) % grid.size()];
        }
    """)["rotate"]
    data, out = dev.empty(256, np.int32), dev.empty(256, np.int32)
    kernel(data, out, grid=4, block=64, cooperative=True)
    assert_array_equal(out.numpy(), np.roll(np.arange(256), -70))
    most = kernel.occupancy(64) * dev.properties.multiprocessors
    with pytest.raises(ValueError, match=f"{most} blocks"):
        kernel(data, out, grid=most + 1, block=64, cooperative=True)


def test_cluster_launch(dev):
    if not dev.supports("cluster_launch"):
        pytest.skip("needs compute capability 9.0")
    module = dev.compile("""
        __global__ void ranks(int* out) { out[blockIdx.x] = __clusterRelativeBlockRank(); }
        __global__ void __cluster_dims__(2) pairs(int* out) {
            out[blockIdx.x] = __clusterRelativeBlockRank();
        }
    """)
    out = dev.empty(8, np.int32)
    module["ranks"](out, grid=8, block=1, cluster=4)
    assert_array_equal(out.numpy(), np.arange(8) % 4)
    module["pairs"](out, grid=8, block=1)
    assert_array_equal(out.numpy(), np.arange(8) % 2)
    for name, options in [("ranks", {"grid": 6, "cluster": 4}), ("pairs", {"grid": 3})]:
        with pytest.raises(ValueError, match="multiple of cluster"):
            module[name](out, block=1, **options)


def test_a_module_lists_its_kernels(module):
    assert {"saxpy", "put<int>", "unpack"} <= set(module)
    assert "saxpy" in module
    assert "nothing" not in module
    assert ".entry saxpy" in module.ptx
    assert repr(module["saxpy"]) == "<Kernel saxpy(float a, const float* x, float* y, int n)>"
    with pytest.raises(KeyError, match="names="):
        module["put<char>"]


def test_compiling_a_file_and_its_errors(dev, tmp_path):
    (tmp_path / "value.h").write_text("#define VALUE (BASE + 1)\n")
    path = tmp_path / "main.cu"
    path.write_text('#include "value.h"\n__global__ void k(int* out) { *out = VALUE; }\n')
    out = dev.zeros(1, np.int32)
    dev.submit(dev.compile, path, options=["-DBASE=4"]).result()["k"](out, **ONE)
    assert out.item() == 5
    with pytest.raises(ca.CompileError, match=r"main\.cu\(2\)") as raised:
        dev.compile(path)
    assert "BASE" in raised.value.log


@needs_nvrtc
@needs_in_process
@pytest.mark.parametrize("wait", ["device", "download", "stream", "event"])
def test_what_a_kernel_prints_is_shown_by_the_next_wait(dev, capfd, wait):
    kernel = dev.compile('__global__ void say(int* n) { printf("n is %d\\n", ++*n); }')["say"]
    n, stream = dev.zeros(1, np.int32), dev.stream()
    waits = {
        "device": dev.synchronize,
        "download": n.numpy,
        "stream": stream.synchronize,
        "event": lambda: stream.record().synchronize(),
    }
    for count in range(1, 5):
        kernel(n, grid=1, block=1, stream=stream if wait == "stream" or wait == "event" else None)
        waits[wait]()
        assert capfd.readouterr().out == f"n is {count}\n"
