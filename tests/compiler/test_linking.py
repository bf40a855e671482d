"""Several sources or images in one module, and kernels that launch kernels."""

import contextlib
import os
import sys

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from support import arch_of, needs_linker, needs_nvcc, needs_nvrtc, nvcc

import cuda_accel as ca
from cuda_accel.compiler import compile_source, read_image
from cuda_accel.compiler.image import launches_kernels
from cuda_accel.raw import programs

pytestmark = [needs_nvrtc, needs_linker]

LIBRARY = """
__device__ int calls;
__constant__ float offset = 3;
static __device__ __noinline__ float own(float x) { return 2 * x; }
__device__ float curve(float x) { atomicAdd(&calls, 1); return own(x) + offset; }
"""
USER = """
struct Gain { char on; float by; };
extern __device__ float curve(float);
static __device__ __noinline__ float own(float x) { return x * x; }
__global__ void apply(float* x, Gain gain) {
    x[threadIdx.x] = gain.by * own(curve(x[threadIdx.x]));
}
"""
GAIN = np.dtype([("on", "i1"), ("by", "f4")], align=True)


def check(dev, rng, module):
    host = rng.random(37, np.float32)
    x = dev.upload(host)
    module["apply"](x, np.array((1, 0.5), GAIN)[()], grid=1, block=37)
    assert_allclose(x.numpy(), 0.5 * (2 * host + 3) ** 2, rtol=1e-6)
    with pytest.raises(TypeError, match="float32"):
        module["apply"](dev.zeros(1, np.int32), np.zeros((), GAIN)[()], grid=1, block=1)


def part(dev, source, output):
    # The mock's own NVRTC makes cubins that it can run, and no LTO-IR.
    nvrtc = ca.raw.load("nvrtc", "cuda" if output == "lto" else dev.backend)
    options = "-rdc=true"
    return compile_source(source, arch=arch_of(dev), output=output, options=options, nvrtc=nvrtc)


def test_sources_are_compiled_apart_and_linked(dev, rng):
    module = dev.compile([USER, LIBRARY])
    check(dev, rng, module)
    assert list(module) == ["apply"]
    assert module.get_global("calls", np.int32).item() == 37
    assert module.dtype("Gain") == GAIN
    check(dev, rng, dev.load_module(module.cubin))


@pytest.mark.parametrize(
    "kinds", [("ptx", "ptx"), ("cubin", "cubin"), ("lto", "lto"), ("ptx", "lto"), ("lto", "cubin")]
)
def test_images_are_linked(dev, rng, kinds):
    images = [part(dev, s, kind).image for s, kind in zip((USER, LIBRARY), kinds, strict=True)]
    if dev.backend == "mock" and kinds == ("ptx", "lto"):
        with pytest.raises(ca.NotSupported, match="external function '_Z5curvef'"):
            check(dev, rng, dev.load_module(images))
    else:
        check(dev, rng, dev.load_module(images))


@pytest.mark.parametrize("kinds", [("lto", "ptx"), ("cubin", "lto")], ids="-".join)
@pytest.mark.parametrize(
    ("again", "name"), [("int calls = 1;", "calls"), ("float curve(float) { return 1; }", "curve")]
)
def test_lto_ir_and_another_kind_may_not_both_define_a_symbol(dev, kinds, again, name):
    sources = LIBRARY + "__global__ void k(float* x) { *x = curve(*x); }", f"__device__ {again}"
    images = [part(dev, s, kind).image for s, kind in zip(sources, kinds, strict=True)]
    with pytest.raises(ca.CompileError, match=rf"(LTO-IR both define |Multiple def.*){name}"):
        dev.load_module(images)


def test_lto_ir_keeps_its_static_and_inline_functions_apart(dev):
    common = "inline __device__ __noinline__ int twice(int x) { return 2 * x; }"
    ours = "__device__ __noinline__ int own(int x) { return twice(x) + %d; }"
    kernel = "__global__ void %s(int* y) { *y = own(*y); }"
    sources = f"{common} static {ours % 1} {kernel % 'a'}", common + ours % 5 + kernel % "b"
    module = dev.load_module(
        [part(dev, s, k).image for s, k in zip(sources, ("lto", "ptx"), strict=True)]
    )
    y = dev.ones(1, np.int32)
    module["a"](y, grid=1, block=1), module["b"](y, grid=1, block=1)
    assert y.item() == 11


def test_lto_ir_alone(dev):
    module = dev.load_module(part(dev, "__global__ void k(int* y) { *y = 4; }", "lto").image)
    module["k"](y := dev.zeros(1, np.int32), grid=1, block=1)
    assert y.item() == 4


@pytest.mark.slow
@needs_nvcc
def test_a_part_with_host_code(dev, rng):
    check(dev, rng, dev.compile([USER + "int main() { apply<<<1, 1>>>(0, {}); }", LIBRARY]))


def test_what_parts_share_and_keep_apart(dev):
    common = """
    template <int N> __device__ __noinline__ int times(int x) { return N * x; }
    extern __shared__ int room[];
    static __device__ int mine = %d;
    __device__ int first(int), second(int);
    """
    one = "__device__ int first(int x) { return times<3>(x) + mine + room[0]; }"
    two = """
    __device__ int second(int x) { return times<3>(x) - mine; }
    __device__ int (*table[])(int) = {first, second};
    template <class T> __global__ void k(T* y) {
        if (!threadIdx.x) room[0] = 1000;
        __syncthreads();
        y[threadIdx.x] = table[threadIdx.x](5);
    }"""
    module = dev.compile([common % 100 + one, common % 7 + two], names="k<short>")
    module["k<short>"](y := dev.zeros(2, np.int16), grid=1, block=2, shared=4)
    assert y.numpy().tolist() == [1115, 8]


def test_what_cannot_be_linked(dev):
    with pytest.raises(ca.CompileError, match=r"(?is)cannot link.*undefined.*curve"):
        dev.compile(USER, options="-rdc=true")
    for again, name in [("int calls = 1;", "calls"), ("float curve(float) { return 1; }", "curve")]:
        sources = [USER, LIBRARY, f"__device__ {again}"]
        with pytest.raises(ca.CompileError, match=f"part 2 and part 3 both define {name}"):
            dev.compile(sources)
        with pytest.raises(ca.CompileError, match=f"part 2 and part 3 both define {name}"):
            dev.load_module([part(dev, source, "cubin").image for source in sources])
    with pytest.raises(ca.CompileError, match="none of the sources has gone<1>"):
        dev.compile([USER, LIBRARY], names="gone<1>")
    with pytest.raises(ca.CompileError, match="cannot link"):
        dev.load_module([part(dev, USER, "ptx").image, ".version 8.0\nnonsense"])
    with pytest.raises(ValueError, match="empty"):
        dev.compile([])
    assert dev.health() == "ready"


FAMILY = """
#include <cuda_runtime.h>
__global__ void add(int* x, int by) { atomicAdd(&x[blockIdx.x * blockDim.x + threadIdx.x], by); }
__global__ void times(int* x, int by) { x[threadIdx.x] *= by; }
__global__ void parent(int* x, int n) {
    for (int i = 0; i < n; i++) x[i] += 1;
    times<<<1, n, 0, cudaStreamTailLaunch>>>(x, 3);
    add<<<n / 2, 2>>>(x, 10);
    times<<<1, n>>>(x, 2);
}
__global__ void halve(int* x, int n) {
    if (n == 1) *x += 100;
    else halve<<<1, 1>>>(x, n / 2), halve<<<1, 1>>>(x + n / 2, n - n / 2);
}
__global__ void too_wide(int* x) { times<<<1, 2000>>>(x, 1); }
__global__ void at_once(int* x, int n) {
    cudaStream_t stream;
    cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
    times<<<1, n, 0, stream>>>(x, threadIdx.x + 2);
    cudaStreamDestroy(stream);
}
"""


def test_kernels_launch_kernels(dev, rng):
    module, host = dev.compile(FAMILY), rng.integers(0, 99, 6, np.int32)
    assert sorted(module) == ["add", "at_once", "halve", "parent", "times", "too_wide"]
    x = dev.upload(host)
    module["parent"](x, 6, grid=1, block=1)
    assert_array_equal(x.numpy(), (host + 11) * 6)
    module["halve"](x, 5, grid=1, block=1)
    module["at_once"](x, 6, grid=1, block=1)
    assert_array_equal(x.numpy(), 2 * ((host + 11) * 6 + 100 * (np.arange(6) < 5)))


def test_the_mock_reports_a_child_that_cannot_start(mock):
    with pytest.raises(ca.GpuRuntimeError, match=r"the launch at .*:15,.* fails"):
        mock.compile(FAMILY)["too_wide"](mock.zeros(1, np.int32), grid=1, block=1)
        mock.synchronize()


SIBLINGS = """
#include <cuda_runtime.h>
__global__ void bump(%s* x, int step) { x[threadIdx.x * step] += 1; }
__global__ void again(%s* x) { bump<<<1, 4>>>(x, 2); }
__global__ void parent(%s* x) { %s }
"""
APART, LAST = "<<<1, 4, 0, cudaStreamFireAndForget>>>", "<<<1, 1, 0, cudaStreamTailLaunch>>>"


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        (f"bump{APART}(x, 2); bump{APART}(x + 1, 2);", [1] * 8),
        ("again<<<1, 1>>>(x); bump<<<1, 4>>>(x, 1);", [2, 1, 2, 1, 1, 0, 1, 0]),
        (f"bump{LAST}(x, 1); bump{APART}(x, 1);", [2, 1, 1, 1] + [0] * 4),
        ("x[0] = 5; bump<<<1, 4>>>(x, 2); x[1] = 7;", [6, 7, 1, 0, 1, 0, 1, 0]),
        (f"bump{LAST}(x, 1); x[0] = 5;", [6] + [0] * 7),
    ],
    ids=["interleaved", "one stream", "tail", "parent beside", "parent before tail"],
)  # fmt: skip
def test_children_that_do_not_race(dev, body, expected):
    x = dev.zeros(8, np.int16)
    dev.compile(SIBLINGS % (*["short"] * 3, body))["parent"](x, grid=1, block=1)
    assert x.numpy().tolist() == expected


@pytest.mark.parametrize(
    ("body", "blocks", "why"),
    [
        (f"bump{APART}(x, 2); bump{APART}(x, 1);", 1, "different streams"),
        (f"again<<<1, 1>>>(x); bump{APART}(x + 6, 1);", 1, "different streams"),
        ("bump<<<1, 4>>>(x, 1);", 2, "different streams"),
        ("bump<<<1, 4>>>(x, 1); x[9] = x[3];", 1, "cudaStreamTailLaunch"),
        ("again<<<1, 1>>>(x); x[2] = 5;", 1, "cudaStreamTailLaunch"),
    ],
)
def test_the_mock_reports_children_that_race(mock, body, blocks, why):
    kernel = mock.compile(SIBLINGS % (*["int"] * 3, body))["parent"]
    with pytest.raises(ca.KernelFault, match=rf"data race in kernel 'bump' at <source>:3.*{why}"):
        kernel(mock.zeros(10, np.int32), grid=blocks, block=1)
        mock.synchronize()


def test_each_created_stream_is_another(mock):
    with pytest.raises(ca.KernelFault, match="different streams"):
        mock.compile(FAMILY)["at_once"](mock.ones(4, np.int32), 4, grid=1, block=2)
        mock.synchronize()


@pytest.mark.parametrize("reloaded", [False, True])
def test_a_graph_refuses_kernels_that_launch_kernels(dev, reloaded):
    module, x = dev.compile(FAMILY), dev.zeros(3, np.int32)
    kernel = (dev.load_module(module.cubin) if reloaded else module)["halve"]
    for _ in range(3):
        kernel(x, 3, grid=1, block=1)
    with pytest.raises(ca.CaptureError, match="launches kernels"), dev.capture():
        kernel(x, 3, grid=1, block=1)
    assert x.numpy().tolist() == [300] * 3


@pytest.mark.slow
@needs_nvcc
@pytest.mark.parametrize("way", ["plain", "compressed", "compressed, with no cramjam"])
def test_a_fatbin_that_nvcc_linked_shows_whether_it_launches(dev, tmp_path, monkeypatch, way):
    if way == "compressed":
        pytest.importorskip("cramjam")
    elif way != "plain":
        if dev.backend == "mock":
            pytest.skip("only a real driver loads it")
        monkeypatch.setitem(sys.modules, "cramjam", None)
    packing = "-compress=false" if way == "plain" else "-compress-all"
    common = f"-arch={arch_of(dev)}", "-rdc=true", "-fatbin"
    libraries = f"-L{os.path.dirname(programs.device_runtime())}", f"-Xfatbin={packing}"
    for launches, source in ((True, FAMILY), (False, FAMILY.split("__global__ void parent")[0])):
        (tmp_path / "k.cu").write_text(source)
        nvcc(*common, "k.cu", "-o", "k.fatbin", cwd=tmp_path)
        nvcc(*common, *libraries, "-dlink", "k.fatbin", "-o", "all.fatbin", cwd=tmp_path)
        if dev.backend == "mock":
            assert launches_kernels(read_image(tmp_path / "all.fatbin")) == launches
            continue
        kernel, x = dev.load_module(tmp_path / "all.fatbin")["times"], dev.ones(3, np.int32)
        refusal = pytest.raises(ca.CaptureError, match="launches kernels")
        with refusal if launches else contextlib.nullcontext(), dev.capture():
            kernel(x, 3, grid=1, block=3)


def test_a_parent_allocates_for_its_child(dev):
    source = """#include <cuda_runtime.h>
    __global__ void child(int* from, int* y) {
        *y = *from + *cudaGetErrorString(cudaGetLastError());
        cudaFree(from);
    }
    __global__ void parent(int* y) {
        int* p;
        cudaMalloc(&p, 4);
        *p = 1000;
        child<<<1, 1>>>(p, y);
    }"""
    dev.compile(source)["parent"](y := dev.zeros(1, np.int32), grid=1, block=1)
    assert y.item() == 1000 + ord("n")


COPIES = """
#include <cuda_runtime.h>
__global__ void twice(short* x) { x[threadIdx.x] *= 2; }
__global__ void parent(short* x, short* y, int n, int value) {
    twice<<<1, n>>>(x);
    cudaMemcpyAsync(y + 1, x, n * sizeof(short), cudaMemcpyDeviceToDevice);
    cudaMemsetAsync(x + 1, value, 6);
    cudaMemsetAsync(x, 5, 0);
    twice<<<1, n>>>(y);
}
"""


def test_a_parent_copies_and_fills_in_order_with_its_children(dev, rng):
    host = rng.integers(0, 999, 151, np.int16)
    x, y = dev.upload(host), dev.zeros(153, np.int16)
    module = dev.compile(COPIES)
    module["parent"](x, y, 151, 0, grid=1, block=1)
    assert_array_equal(x.numpy(), [2 * host[0], 0, 0, 0, *2 * host[4:]])
    assert_array_equal(y.numpy(), [0, *4 * host[:-1], 2 * host[-1], 0])
    assert sorted(module) == ["parent", "twice"]


def test_the_mock_reports_a_fill_whose_value_a_gpu_drops(mock):
    x, y = mock.zeros(8, np.int16), mock.zeros(9, np.int16)
    with pytest.raises(ca.KernelFault, match="writes zeros whatever it is given"):
        mock.compile(COPIES)["parent"](x, y, 8, 7, grid=1, block=1)
        mock.synchronize()
