"""`dev.profile`: what it counts, where it puts the counts, and how it shows them."""

import gc
import html.parser
import tracemalloc

import numpy as np
import pytest
from support import ISOLATE, needs_linker, needs_nvcc, needs_nvrtc

import cuda_accel as ca
from kernels import PTX

SOURCE = """\
#define T threadIdx.x
__global__ void strided(const float* x, float* y, int step) {
    float v = x[(blockIdx.x * blockDim.x + T) * step];
    y[blockIdx.x * blockDim.x + T] = v;
    if (step < 0)
        y[0] = x[1];
}
template <int Pitch> __global__ void tiled(const float* x, float* y) {
    __shared__ float s[32][Pitch];
    s[threadIdx.y][T] = x[threadIdx.y * 32 + T];
    __syncthreads();
    float v = s[T][threadIdx.y];
    y[threadIdx.y * 32 + T] = v;
}
__global__ void parted(float* y, int width) {
    if (T / width % 2)
        y[T] = 1;
}
__global__ void chosen(const int* at, int* y) {
    int own[512] = {};
    own[at[T]] = 1;
    y[T] = own[T % 64];
}
__global__ void __launch_bounds__(1024) roomy(float* y) {
    extern __shared__ float s[];
    y[T] = s[T] = 1;
}"""
STRIDED_LOAD, NEVER, COLUMN_LOAD, BRANCH = 3, 6, 12, 16


@pytest.fixture(scope="module")
def device():
    with ca.open_device(mock=ca.MockOptions(gpu="sm_90"), isolate=ISOLATE, standby=False) as dev:
        yield dev


@pytest.fixture(scope="module")
def module(device):
    if not device.supports("compile"):
        pytest.skip("needs nvrtc")
    return device.compile(SOURCE, names=["tiled<32>", "tiled<33>"])


@pytest.fixture(scope="module")
def arrays(device):
    return device.ones(1 << 16, np.float32), device.zeros(1 << 16, np.float32)


def row(profile, line):
    (found,) = (each for each in profile.lines if each.line == line)
    return found


def saxpy(dev, n=100, reach=None):
    x, y = (dev.upload(np.ones(n, np.float32)) for _ in "xy")
    kernel = dev.load_module(PTX)["saxpy"]
    return lambda: kernel(np.float32(2), x, y, reach or n, grid=2, block=64)


@pytest.mark.parametrize(("step", "sectors"), [(0, 1), (1, 4), (2, 8), (3, 12), (8, 32), (99, 32)])
def test_sectors_are_counted_against_the_ideal(device, module, arrays, step, sectors):
    with device.profile() as p:
        module["strided"](*arrays, step, grid=3, block=64)
    load = row(p, STRIDED_LOAD)
    assert (load.sectors, load.ideal_sectors) == (6 * sectors, 6 * min(sectors, 4))
    assert (load.file, load.text) == ("<source>", SOURCE.splitlines()[STRIDED_LOAD - 1].strip())
    assert load.lanes == 32 * load.executed > 0
    assert p.totals.excess_sectors == load.excess_sectors == load.waste
    assert row(p, NEVER).executed == 0


def test_padding_ends_bank_conflicts(device, module, arrays):
    with device.profile() as p:
        for pitch in (32, 33):
            module[f"tiled<{pitch}>"](*arrays, grid=1, block=(32, 32))
    found = [(each.name, each.totals.bank_conflicts) for each in p.kernels]
    assert found == [("tiled<32>", 32 * 31), ("tiled<33>", 0)]
    assert (row(p, COLUMN_LOAD).bank_conflicts, row(p, COLUMN_LOAD).shared_passes) == (992, 1056)


@pytest.mark.parametrize(("width", "divergent"), [(1, 8), (32, 0), (48, 2), (128, 0)])
def test_only_a_branch_within_a_warp_is_divergent(device, module, arrays, width, divergent):
    with device.profile() as p:
        module["parted"](arrays[1], width, grid=2, block=128)
    assert row(p, BRANCH).divergent == p.totals.divergent == divergent


def test_an_indexed_array_is_local_traffic(device, module):
    at, y = device.upload(np.zeros(32, np.int32)), device.empty(32, np.int32)
    with device.profile() as p:
        module["chosen"](at, y, grid=1, block=32)
    filling, store, load = (each.local_sectors for each in p.lines if each.local_sectors)
    assert filling >= 512 * 4 and (store, load) == (4, 32)
    assert p.kernels[0].local_bytes == 2048


@pytest.mark.parametrize(
    ("block", "shared", "occupancy", "limit"),
    [
        (32, 128, 0.5, "blocks"),
        (768, 4096, 0.75, "threads"),
        (128, 100_000, 0.125, "shared memory"),
    ],
)
def test_occupancy_names_its_limit(device, module, arrays, block, shared, occupancy, limit):
    kernel = module["roomy"]
    with device.profile() as p:
        for _ in range(3):
            kernel(arrays[1], grid=1, block=block, shared=shared)
    (found,) = p.kernels
    assert (found.name, found.launches, found.block) == ("roomy", 3, block)
    assert (found.occupancy, found.limited_by, found.shared_bytes) == (occupancy, (limit,), shared)
    assert found.registers == kernel.registers
    assert found.blocks_per_multiprocessor == kernel.occupancy(block, shared)


NEIGHBOURS = """
extern "C" __global__ void k(float* y) {
    __shared__ float s[128];
    for (int i = 0; i < 4; i++)
        s[4 * threadIdx.x + i] = y[32 * i + threadIdx.x];
    __syncthreads();
    y[threadIdx.x] = s[threadIdx.x];
}"""


@needs_nvrtc
@pytest.mark.parametrize(
    "way",
    [
        "source",
        pytest.param("ptx", marks=pytest.mark.slow),
        pytest.param("linked", marks=[pytest.mark.slow, needs_linker]),
        pytest.param("nvcc", marks=[pytest.mark.slow, needs_nvcc]),
    ],
)
def test_stores_that_ptxas_joins_count_as_one(device, arrays, way):
    if way == "ptx":
        module = device.load_module(device.compile(NEIGHBOURS).ptx)
    elif way == "linked":
        module = device.compile(["__device__ int other() { return 1; }", NEIGHBOURS])
    else:
        module = device.compile(NEIGHBOURS, compiler="nvcc" if way == "nvcc" else None)
    assert module.ptx is None or module.ptx.count("st.shared.f32") == 4
    with device.profile() as p:
        module["k"](arrays[1], grid=1, block=32)
    assert (row(p, 5).shared_passes, row(p, 5).bank_conflicts) == (4, 0)
    assert row(p, 5).text.startswith("s[4 * threadIdx.x + i]")


def test_occupancy_is_that_of_the_posed_gpu():
    with ca.open_device(mock=ca.MockOptions(gpu="sm_86")) as dev, dev.profile() as p:
        saxpy(dev)()
    assert (p.kernels[0].occupancy, p.kernels[0].limited_by) == (16 * 64 / 1536, ("blocks",))
    assert "A10 (sm_86)" in str(p)


def test_raw_ptx_goes_by_its_own_lines(device):
    launch = saxpy(device)
    with device.profile() as p:
        launch()
    by_text = {each.text: each for each in p.lines}
    store, leave = by_text["st.global.f32 [%y], %v;"], by_text["@%done ret;"]
    assert (store.file, PTX.splitlines()[store.line - 1].strip()) == ("<ptx>", store.text)
    assert (store.executed, store.lanes, store.sectors) == (4, 100, 13)
    assert (leave.executed, leave.lanes, leave.divergent) == (4, 128, 1)


def test_a_graph_counts_when_it_is_launched(device):
    launch = saxpy(device)
    with device.profile() as recording, device.capture() as graph:
        launch()
    with device.profile() as p:
        graph.launch()
        graph.launch()
    graph.launch()
    assert (recording.kernels, recording.lines, recording.totals.executed) == ([], [], 0)
    assert str(recording).startswith("0 launches")
    assert (p.kernels[0].launches, p.totals.sectors) == (2, 2 * 3 * 13)


def test_profiles_nest(device):
    launch = saxpy(device)
    launch()
    with device.profile() as outer:
        launch()
        with device.profile() as inner:
            launch()
    assert outer.totals.sectors == 2 * inner.totals.sectors == 2 * 3 * 13


@needs_nvrtc
def test_generated_kernels_show_their_source(device, arrays):
    with device.profile() as p:
        arrays[0] + arrays[1]
    assert p.totals.sectors == p.totals.ideal_sectors == 3 * arrays[0].nbytes // 32
    assert all(each.text for each in p.lines)


@needs_nvrtc
def test_a_line_is_the_innermost_of_the_users(device, arrays, tmp_path):
    (tmp_path := tmp_path / "José").mkdir()
    (tmp_path / "fetch.cuh").write_text(
        "__device__ inline float fetch(const float* x) {\n    return x[2 * threadIdx.x];\n}\n"
    )
    (tmp_path / "main.cu").write_text(
        '#include "fetch.cuh"\n'
        "__global__ void k(const float* x, float* y) {\n"
        "    float v = fetch(x);\n"
        "    atomicAdd(y + 8 * threadIdx.x, v);\n"
        "    y[1024 + threadIdx.x] = sin(1e30 * v);\n"
        "}\n"
    )
    kernel = device.compile(tmp_path / "main.cu")["k"]
    with device.profile() as p:
        kernel(*arrays, grid=1, block=32)
    found = {(each.file, each.line): each for each in p.lines}
    header, main = str(tmp_path / "fetch.cuh"), str(tmp_path / "main.cu")
    assert {file for file, _ in found} == {header, main}
    assert (found[header, 2].sectors, found[header, 2].text) == (8, "return x[2 * threadIdx.x];")
    assert found[main, 4].sectors == 32
    # The maths library reduces a huge angle in a function that has no lines, with an array.
    assert found[main, 5].local_sectors == p.totals.local_sectors > 0


@needs_nvrtc
def test_two_texts_keep_their_lines_apart(device, arrays):
    sources = [f"__global__ void k(float* y) {{ y[{n} * threadIdx.x] = 1; }}" for n in (1, 2)]
    with device.profile() as p:
        for source in (*sources, sources[0]):
            device.compile(source)["k"](arrays[1], grid=1, block=32)
    assert [(each.text, each.sectors) for each in p.lines] == [(sources[0], 8), (sources[1], 8)]
    assert [each.launches for each in p.kernels] == [2, 1]
    assert "<source>#2:1" in str(p)


def test_the_text_has_the_worst_line_first(device, module, arrays):
    with device.profile() as p:
        module["strided"](*arrays, 2, grid=1, block=32)
        module["tiled<32>"](*arrays, grid=1, block=(32, 32))
    shown = [line for line in str(p).splitlines() if "<source>:" in line]
    assert shown[0].endswith("float v = s[T][threadIdx.y];") and " 992 " in shown[0]
    assert f"<source>:{STRIDED_LOAD} " in shown[1]
    assert "Pad or swizzle" in str(p) and "splits" not in str(p)
    assert p.text(limit=1).count("<source>:") == 1
    assert f"with {len(shown) - 1} more lines" in p.text(limit=1)
    with pytest.raises(ValueError, match="not -1"):
        p.text(-1)


class Page(html.parser.HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.tags, self.attributes, self.text = set(), set(), ""
        self.feed(text)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.attributes.update(name for name, _ in attributes)

    def handle_data(self, data):
        self.text += data


@needs_nvrtc
def test_users_text_stays_text(device, arrays, tmp_path):
    comment = "// </td><script>alert(1)</script> &amp; $x$ é"
    path = tmp_path / "<img src=x onerror=alert(1)>.cu"
    source = f"template <class b> __global__ void k(b* y) {{ y[9 * threadIdx.x] = 1; }} {comment}"
    path.write_bytes(source.encode() + b"\x1b[2J\xe9")
    with device.profile() as p:
        device.compile(path, names="k<float>")["k<float>"](arrays[1], grid=1, block=32)
    p.save(tmp_path / "profile.html")
    saved = (tmp_path / "profile.html").read_text("utf-8")
    assert p._repr_html_() in saved and "rgba(230" in saved
    page = Page(p._repr_html_())
    assert page.tags == {"div", "style", "p", "b", "span", "table", "tr", "th", "td"}
    assert page.attributes == {"class", "style"}
    assert all(text in page.text for text in (comment + r"\x1b[2J", path.name, "k<float>"))
    assert str(p).replace("\n", "").isprintable()


def test_it_is_read_after_one_block(device):
    with device.profile() as p:
        assert (str(p), p._repr_html_()) == ("<Profile, not finished>", None)
        with pytest.raises(RuntimeError, match="after its `with"):
            _ = p.totals
    with pytest.raises(RuntimeError, match="one block"), p:
        pass
    with device.capture(), pytest.raises(ca.CaptureError, match=r"dev\.profile"), device.profile():
        pass


def test_only_the_mock_profiles(dev):
    if dev.backend == "mock":
        pytest.skip("needs a GPU")
    with pytest.raises(ca.NotSupported, match=r"mock=True.*dev\.bench"):
        dev.profile()


def test_a_fault_ends_the_block_and_keeps_the_counts(mock):
    with pytest.raises(ca.KernelFault, match="out-of-bounds"), mock.profile() as p:
        saxpy(mock, reach=101)()
    assert p.totals.sectors == 13


def test_it_lasts_through_a_restart(mock):
    with mock.profile() as p:
        with pytest.raises(ca.KernelFault):
            saxpy(mock, reach=101)()
            mock.synchronize()
        mock.restart()
        saxpy(mock)()
        mock.close()
    assert (p.kernels[0].launches, p.totals.sectors) == (2, 4 * 13)


def test_an_error_in_the_block_stops_the_counting(mock):
    with pytest.raises(KeyError), mock.profile() as p:
        raise KeyError
    saxpy(mock)()
    mock.synchronize()
    assert p.kernels == mock._port.backend.platform.machine.gpus[0].profilers == []


@pytest.mark.slow
def test_an_isolated_device_counts_in_its_worker_and_admits_a_loss():
    with ca.open_device(mock=True, isolate=True, standby=False) as dev:
        with dev.profile() as p:
            saxpy(dev)()
        assert p.totals.sectors == 3 * 13
        with pytest.raises(ca.KernelFault), dev.profile() as p:
            saxpy(dev, reach=101)()
        with pytest.raises(ca.Unrecoverable, match="lost with the device's worker"):
            _ = p.totals


@pytest.mark.slow
def test_memory_does_not_grow_with_launches(mock):
    launch, held = saxpy(mock), []
    with mock.profile():
        tracemalloc.start()
        for _ in range(3):
            for _ in range(200):
                launch()
            mock.synchronize()
            gc.collect()
            held.append(tracemalloc.get_traced_memory()[0])
        tracemalloc.stop()
    assert held[2] - held[1] < 200 * 32
