"""A restart gives variables back what the host wrote, and never hides that it lost the rest."""

import numpy as np
import pytest
from support import BACKEND, needs_nvrtc

import cuda_accel as ca
from cuda_accel import testing
from cuda_accel.compiler import compile_source, read_image, read_source
from cuda_accel.compiler.effects import changed_by

pytestmark = needs_nvrtc

SOURCE = """
__constant__ float scale = 1;
__device__ int table[2][3] = {{1, 2, 3}, {4, 5, 6}};
__device__ int counter;
extern "C" __global__ void look(float* out) {
    out[threadIdx.x] = scale * table[threadIdx.x / 3][threadIdx.x % 3];
}
extern "C" __global__ void count() { atomicAdd(&counter, 1); }
extern "C" __global__ void poke(int* where) { *where = 9; }
"""
ONE = {"grid": 1, "block": 1}


@pytest.fixture(params=["here", pytest.param("isolated", marks=pytest.mark.slow)])
def dev(request):
    isolate = request.param == "isolated"
    with ca.open_device(backend=BACKEND if isolate else "mock", isolate=isolate) as device:
        yield device


@pytest.fixture
def module(dev):
    return dev.compile(SOURCE)


def looked(dev, module):
    out = dev.zeros(6, np.float32)
    module["look"](out, grid=1, block=6)
    return out.numpy().reshape(2, 3)


def test_what_the_host_wrote_comes_back_however_it_was_written(dev, module):
    scale, table = module.get_global("scale", np.float32), module.get_global("table", "i4", (2, 3))
    host, row = np.arange(1, 7).reshape(2, 3), np.int32([7, 8])
    scale.fill(3)
    dev.submit(scale.copy_from, [21])
    table[:, ::-2] = host[:, ::-2] = row
    table[1, :2] = host[1, :2] = -1
    row[:] = 0
    for _ in range(2):
        for _ in range(3):
            np.testing.assert_array_equal(looked(dev, module), 21 * host)
        dev.restart()
    np.testing.assert_array_equal(module.get_global("table", np.int32).numpy(), host.ravel())


def test_what_a_kernel_changed_makes_the_module_stale_until_it_is_set(dev, module):
    module.get_global("scale", np.float32).fill(2)
    for _ in range(2):
        for _ in range(3):
            module["count"](**ONE)
        dev.restart()
        dev.restart()
        counter = module.get_global("counter", np.int32)
        for use in (lambda: looked(dev, module), lambda: module["count"](**ONE), counter.numpy):
            with pytest.raises(ca.GpuRefStale, match="computed into counter is lost"):
                use()
        counter.fill(40)
        module["count"](**ONE)
        assert (counter.item(), looked(dev, module)[0, 0]) == (41, 2)


def test_setting_it_before_the_restart_counts_too(dev, module):
    module["count"](**ONE)
    module.get_global("counter", np.int32).fill(5)
    dev.restart()
    assert module.get_global("counter", np.int32).item() == 5


WRITERS = {
    "copy": lambda dev, module, table: table.copy_from(dev.ones(6, np.int32)),
    "arithmetic": lambda dev, module, table: table.__iadd__(1),
    "argument": lambda dev, module, table: module["poke"](table, **ONE),
}


@pytest.mark.parametrize("write", WRITERS.values(), ids=WRITERS)
def test_so_does_any_other_write_on_the_device(dev, module, write):
    write(dev, module, module.get_global("table", np.int32))
    dev.restart()
    table = module.get_global("table", np.int32)
    table[:5] = 0
    with pytest.raises(ca.GpuRefStale, match="table"):
        looked(dev, module)
    table.copy_from(dev.full(6, 4, np.int32))
    assert (looked(dev, module) == 4).all()


@pytest.mark.parametrize("launched", [False, True])
def test_a_graph_counts_when_it_is_launched(dev, module, launched):
    scale = module.get_global("scale", np.float32)
    with dev.capture() as graph:
        scale.fill(10)
        module["count"](**ONE)
    if launched:
        graph.launch()
    dev.restart()
    if launched:
        with pytest.raises(ca.GpuRefStale, match="into counter is"):
            looked(dev, module)
        module.get_global("counter", np.int32).fill(0)
    assert looked(dev, module)[0, 0] == (10 if launched else 1)


EFFECTS = {
    "out[0] = a[i] + b[i];": "",
    "a[i] = b[i];": "a",
    "(i ? a : b)[i] += 1;": "ab",
    "for (int* p = b + i; p < b + 64; p += i) *p = a[*p];": "b",
    "*(int**)out = a;": "a",
    "clear(b + i); out[0] = a[i];": "b",
    "*to_c = 1;": "",
    'printf("%d", a[i]);': "",
    "memcpy(a, b + i, 64);": "a",
}


@pytest.mark.parametrize("options", [(), ("-lineinfo",)])
@pytest.mark.parametrize("body", EFFECTS)
def test_which_variables_a_kernel_may_change(body, options):
    source = f"""
        __device__ int a[64], b[64], c;
        __device__ int* to_c = &c;
        __device__ __noinline__ void clear(int* p) {{ *p = 0; }}
        extern "C" __global__ void other(int* out) {{ *out = a[*out] + b[*out] + *to_c; }}
        extern "C" __global__ void k(int* out, int i) {{ {body} }}
    """
    nvrtc = ca.raw.load("nvrtc", "cuda")
    ptx = compile_source(read_source(source), arch="sm_90", nvrtc=nvrtc, options=options).ptx
    # The address of `c` is in memory, where any kernel could find it.
    assert changed_by(ptx) == {"other": {"c"}, "k": {"c", *EFFECTS[body]}}


def test_a_cubin_tells_constants_from_what_a_kernel_could_write():
    nvrtc = ca.raw.load("nvrtc", "cuda")
    source = read_source(SOURCE + 'extern "C" __global__ void say() { printf("hello"); }')
    cubin = compile_source(source, arch="sm_90", nvrtc=nvrtc).image
    assert set(read_image(cubin).writable) == {"table", "counter"}


def test_an_address_is_not_restored(dev):
    module = dev.compile("""
        struct Row { long long length; float* data; };
        __constant__ Row row;
        __constant__ double plain;
        extern "C" __global__ void k(float* out) { *out = plain * row.data[row.length - 1]; }
    """)

    def set_up():
        data = dev.full(4, 5, np.float32)
        row = np.array((4, data.ptr), module.dtype("Row"))
        module.get_global("row", row.dtype).copy_from(row)
        return data

    module.get_global("plain", np.float64).fill(0.4)
    data = set_up()
    dev.restart()
    out = dev.zeros(1, np.float32)
    with pytest.raises(ca.GpuRefStale, match="into row is lost"):
        module["k"](out, **ONE)
    data = set_up()
    module["k"](out, **ONE)
    assert (out.item(), data.size) == (2, 4)


def test_a_write_to_one_variable_loses_no_other(dev, module):
    scale, counter = module.get_global("scale", np.float32), module.get_global("counter", np.int32)
    scale.fill(3)
    counter += 1
    dev.restart()
    module.get_global("counter", np.int32).fill(0)
    assert looked(dev, module)[0, 0] == 3


def test_a_cancelled_write_is_not_restored():
    with ca.open_device(backend="mock") as dev:
        module, other = dev.compile(SOURCE), dev.zeros(1, np.float32)
        with testing.stall(dev, "cuLaunchKernelEx") as stalled:
            module["look"](other, **ONE)
            download = dev.submit(other.numpy)
            assert stalled.reached.wait(10)
            dev.submit(other.fill, 0)
            assert dev.submit(module.get_global("scale", np.float32).fill, 99).cancel()
        download.result()
        dev.restart()
        with pytest.raises(ca.GpuRefStale, match="scale"):
            looked(dev, module)


@pytest.mark.parametrize("options", ["", "-G"])
def test_a_const_table_is_never_lost(dev, options):
    source = """
        __device__ const int steps[] = {1, 4, 9, 16};
        __device__ __noinline__ int place(const int* p, int v) {
            const int* q = p;
            while (*q < v) ++q;
            return q - p;
        }
        extern "C" __global__ void k(int* out, int v) { *out = place(steps, v); }
    """
    kernel = dev.compile(source, options=options)["k"]
    for _ in range(2):
        kernel(out := dev.zeros(1, np.int32), 5, **ONE)
        assert out.item() == 2
        dev.restart()
