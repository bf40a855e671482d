"""Collecting findings, waiving a check on a line, and other schedules, through a device."""

import numpy as np
import pytest
from hypothesis import find, given, settings
from support import needs_nvrtc

import cuda_accel as ca
from cuda_accel import testing
from cuda_accel.testing.strategies import schedules

pytestmark = needs_nvrtc

THREE_BUGS = """__global__ void k(const int* x, int* y) { __shared__ int s[64], fresh[64];
    int t = threadIdx.x;
    s[t] = x[t + 1];
    y[t] = s[63 - t];
    if (!x[0]) fresh[t] = 0;
    y[64 + t] = fresh[x[t]];
    y[128 + t] = t;
}"""
TICKETS = """__global__ void k(int* next, int* y) {
    y[blockIdx.x * blockDim.x + threadIdx.x] = atomicAdd(next, 1); }"""


@pytest.fixture(params=[False, pytest.param(True, marks=pytest.mark.slow)], ids=["own", "worker"])
def opened(request):
    def opened(**options):
        return ca.open_device(mock=ca.MockOptions(**options), isolate=request.param, standby=False)

    return opened


@pytest.fixture(scope="module")
def mock():
    with ca.open_device(mock=ca.MockOptions(on_finding="collect")) as dev:
        yield dev


def places(findings):
    return [(finding.check, finding.line) for finding in findings]


def run(dev, source, **options):
    x, y = dev.ones(64, np.int32), dev.zeros(192, np.int32)
    dev.compile(source, **options)["k"](x, y, grid=1, block=64)
    return y


def waived(source, waivers):
    lines = enumerate(source.splitlines(), 1)
    return "\n".join(
        f"{text} // cuda_accel: ignore[{waivers[n]}]" if n in waivers else text for n, text in lines
    )


def test_one_run_collects_every_finding_once(opened):
    with opened(on_finding="collect") as dev:
        for _ in range(2):
            assert run(dev, THREE_BUGS).numpy()[128:].tolist() == list(range(64))
        found = dev.findings()
        assert places(found) == [("bounds", 3), ("races", 4), ("uninitialized", 6)]
        assert {(each.kernel, each.file) for each in found} == {("k", "<source>")}
        assert "out-of-bounds access in kernel 'k' at <source>:3" in found[0].message
        assert dev.findings(clear=True) == found and dev.findings() == []
        run(dev, THREE_BUGS)
        assert places(dev.findings()) == places(found)
    assert places(dev.findings()) == places(found)


def test_findings_outlast_a_crash_and_name_it(opened):
    with opened(on_finding="collect") as dev:
        with pytest.raises(ca.KernelFault, match="trap"):
            run(dev, THREE_BUGS.replace("y[128 + t] = t;", "__trap();")).numpy()
        assert places(dev.findings())[2:] == [("uninitialized", 6), ("fault", 7)]
        dev.restart()
        run(dev, THREE_BUGS)
        assert len(dev.findings()) == 7


def test_by_default_the_first_finding_is_a_fault(opened):
    with opened() as dev:
        with pytest.raises(ca.KernelFault, match="out-of-bounds"):
            run(dev, THREE_BUGS).numpy()
        assert places(dev.findings()) == [("bounds", 3)]


def test_an_unordered_use_by_two_streams_is_collected():
    with ca.open_device(mock=ca.MockOptions(on_finding="collect")) as dev:
        x, streams, cu = dev.zeros(4, np.uint8), [dev.stream(), dev.stream()], dev.raw("cuda")
        dev.synchronize()
        with dev.external():
            for stream in streams:
                cu.cuMemsetD8Async(x.ptr, 1, 4, stream.handle)
        [found] = dev.findings()
        assert (found.check, found.line) == ("streams", None) and "unordered use" in found.message


def test_bad_settings_are_refused(mock):
    with pytest.raises(ValueError, match="on_finding must be 'raise' or 'collect', not 'warn'"):
        ca.MockOptions(on_finding="warn")
    for seed, error in ((1.5, TypeError), (None, TypeError), (-1, ValueError)):
        with pytest.raises(error, match="seed must be"), testing.schedule(mock, seed):
            pass


def test_waivers_make_a_kernel_pass(opened):
    with opened() as dev:
        y = run(dev, waived(THREE_BUGS, {3: "bounds", 4: "races, barriers", 6: "uninitialized"}))
        assert y.numpy()[-1] == 63


@pytest.mark.parametrize(
    ("waivers", "left"),
    [
        ({3: "races"}, ["bounds", "uninitialized"]),
        ({4: "races"}, ["bounds", "uninitialized"]),
        ({4: "bounds", 7: "races"}, ["bounds", "races", "uninitialized"]),
    ],
)
@pytest.mark.parametrize("options", [(), ("-G",), ("-arch=compute_90",)])
def test_a_waiver_covers_one_check_on_one_line(mock, waivers, left, options):
    run(mock, waived(THREE_BUGS, waivers), options=options)
    assert [finding.check for finding in mock.findings(clear=True)] == left


def test_a_finding_names_the_line_of_the_users_header(mock, tmp_path):
    (tmp_path / "put.cuh").write_text("__device__ inline void put(int* y) {\n *y = threadIdx.x;\n}")
    (tmp_path / "k.cu").write_text(
        '#include "put.cuh"\n__global__ void k(int* x, int* y) {\n put(y);\n atomicAdd(x - 1, 1); }'
    )
    run(mock, tmp_path / "k.cu")
    race, outside = map(str, mock.findings(clear=True))
    assert f"k.cu:3 (in {tmp_path / 'put.cuh'}:2), PTX" in race
    assert "k.cu:4, PTX" in outside


def test_a_finding_in_an_operator_names_no_file_of_the_users(mock):
    (mock.empty(4) + 1).numpy()
    assert [each.file for each in mock.findings(clear=True)] == ["<cuda_accel/tensor/map.cuh>"]


@pytest.mark.parametrize("inline", ["__forceinline__", "__noinline__"])
@pytest.mark.parametrize("where", ["header", "call", "nowhere"])
def test_a_waiver_in_a_header_or_on_a_call(mock, tmp_path, inline, where):
    (tmp_path := tmp_path / "José's 数据\\new").mkdir()
    header, call = ("// cuda_accel: ignore[races]" * (where == each) for each in ("header", "call"))
    (tmp_path / "put.cuh").write_text(
        f"__device__ {inline} void put(int* y) {{\n *y = threadIdx.x; {header}\n}}"
    )
    (tmp_path / "k.cu").write_text(
        f'#include "put.cuh"\n__global__ void k(int* x, int* y) {{\n put(y); {call}\n}}'
    )
    run(mock, tmp_path / "k.cu")
    found = [(each.file, each.line) for each in mock.findings(clear=True)]
    assert found == [(str(tmp_path / "k.cu"), 3)] * (where == "nowhere")


@pytest.mark.parametrize(("name", "words"), [("race", "unknown check 'race'"), ("", "no check")])
def test_a_misspelt_waiver_is_refused(mock, name, words):
    with pytest.raises(ca.CompileError, match=f"waiver at <source>:4 names .*{words}"):
        mock.compile(waived(THREE_BUGS, {4: name}))


IDIOMS = {
    "barriers": """__global__ void k(int* x, int* y) { __shared__ int s[32]; int t = threadIdx.x;
        if (t < 32) for (int i = 0; i < x[0]; i++) { s[t] = 2; __syncthreads(); __syncthreads(); }
        else for (int i = 0; i < x[1]; i++) { __syncthreads(); y[t] = s[t - 32]; __syncthreads(); }
    }""",
    "races": """__global__ void k(int* x, int* y) { int t = threadIdx.x, n = 63 + x[t];
        int a = y[min(n - 1, t)], b = y[min(n - 1, t + 64)]; asm volatile("" :: "r"(b));
        y[t] = a + 2; if (t + 64 < n) y[t + 64] = b + 2;
    }""",
}


@pytest.mark.parametrize("check", IDIOMS)
@pytest.mark.parametrize("line", [2, 3])
def test_an_undefined_idiom_that_works_needs_one_waiver(mock, check, line):
    run(mock, IDIOMS[check])
    assert {finding.check for finding in mock.findings(clear=True)} == {check}
    y = run(mock, waived(IDIOMS[check], {line: check}))
    assert mock.findings(clear=True) == [] and (y.numpy()[32:64] == 2).all()


SCRIBBLE = 'extern "C" __global__ void k(const int* x, int* y) { ((int*)x)[threadIdx.x] = 7; }'


def test_a_write_through_const_is_found(opened):
    with opened() as dev:
        kernel = dev.compile(SCRIBBLE)["k"]
        for _ in range(2):
            with pytest.raises(ca.KernelFault, match="write to const memory"):
                kernel(dev.ones(1, np.int32), dev.ones(1, np.int32), grid=1, block=1)
                dev.synchronize()
            dev.restart()


def test_const_memory_may_be_written_by_another_way(mock):
    x = mock.zeros(4, np.int32)
    module = mock.compile("""
        __global__ void in_place(const int* x, int* y) { y[threadIdx.x] = x[threadIdx.x] + 1; }
        __global__ void by_table(const int* x, int** y) { (*y)[threadIdx.x] = x[threadIdx.x] + 1; }
    """)
    module["in_place"](x, x, grid=1, block=4)
    module["by_table"](x, mock.upload([x.ptr], np.uint64), grid=1, block=4)
    assert x.numpy().tolist() == [2] * 4 and mock.findings() == []
    mock.compile(SCRIBBLE)["k"].with_signature("int* x, int* y")(x, None, grid=1, block=4)
    assert x.numpy().tolist() == [7] * 4 and mock.findings() == []


def tickets(dev, kernel, grid=4, block=64):
    y = dev.empty(grid * block, np.int32)
    kernel(dev.zeros(1, np.int32), y, grid=grid, block=block)
    return tuple(y.numpy().tolist())


def test_a_seed_gives_another_order_and_the_same_one_again(opened):
    with opened() as dev:
        kernel, orders = dev.compile(TICKETS)["k"], []
        for seed in (0, 1, 2, 3, 0):
            with testing.schedule(dev, seed):
                orders.append(tickets(dev, kernel))
        assert orders[0] == orders[-1] and len(set(orders)) >= 3
        assert {tuple(sorted(order)) for order in orders} == {tickets(dev, kernel)}


def test_a_graph_takes_the_schedule_of_its_launch(mock):
    kernel, y, count = mock.compile(TICKETS)["k"], mock.empty(256, np.int32), mock.empty(1, "i4")
    with mock.capture() as graph:
        count.fill(0)
        kernel(count, y, grid=4, block=64)
    for seed in range(3):
        with testing.schedule(mock, seed):
            graph.launch()
            assert tuple(y.numpy().tolist()) == tickets(mock, kernel)


@pytest.mark.parametrize(("grid", "block"), [(2, 1), (1, 64), (1, 2)])
def test_hypothesis_finds_a_result_that_depends_on_order(mock, grid, block):
    kernel = mock.compile(TICKETS)["k"]

    def first_is_late(seed):
        with testing.schedule(mock, seed):
            return tickets(mock, kernel, grid, block)[0] > 0

    assert first_is_late(find(schedules(), first_is_late, settings=settings(derandomize=True)))


@given(seed=schedules())
@settings(max_examples=10)
def test_the_librarys_kernels_give_one_result_under_any_schedule(mock, seed):
    values = np.arange(5000, dtype=np.int32) % 37
    with testing.schedule(mock, seed):
        x = mock.upload(values)
        assert x.sum().item() == values.sum()
        np.testing.assert_array_equal(mock.tensor.cumsum(x).numpy(), values.cumsum())
    assert mock.findings() == []


def test_a_fault_names_its_schedule():
    fault = pytest.raises(ca.KernelFault, match="under schedule 41")
    with ca.open_device(mock=True) as dev, fault, testing.schedule(dev, 41):
        run(dev, THREE_BUGS)


@pytest.mark.parametrize(
    "move",
    [
        lambda x: x.T.copy().T,
        lambda x: x.astype(np.int64).astype(np.int32),
        lambda x: np.concatenate([x, x])[:64],
        np.tril,
    ],
)
def test_the_librarys_copies_carry_what_was_never_written(mock, move):
    x = mock.empty((64, 64), np.int32)
    x[:, 1:].fill(1)
    moved = move(x)
    assert moved[63, 1:].sum().item() == 63 and mock.findings() == []
    moved[63].sum()
    assert [finding.check for finding in mock.findings(clear=True)] == ["uninitialized"]


def test_a_waiver_for_a_whole_file(mock):
    run(mock, f"// cuda_accel: ignore_file[races, bounds]\n{THREE_BUGS}")
    assert places(mock.findings(clear=True)) == [("uninitialized", 7)]


def test_the_stream_check_says_when_it_has_forgotten():
    with ca.open_device(mock=True) as dev:
        x, busy, other, cu = dev.zeros(600, np.uint8), dev.stream(), dev.stream(), dev.raw("cuda")
        dev.synchronize()
        with dev.external():
            for offset in range(600):
                cu.cuMemsetD8Async(x.ptr + offset, 1, 1, busy.handle)
            with pytest.warns(ca.IncompleteCheckWarning, match="stream check may have missed"):
                cu.cuMemsetD8Async(x.ptr, 1, 1, other.handle)
        assert places(dev.findings()) == [("incomplete", None)]


def test_a_schedule_does_not_raise_again_a_fault_that_was_caught(opened):
    with opened() as dev, testing.schedule(dev, 1), pytest.raises(ca.KernelFault):
        run(dev, THREE_BUGS).numpy()


def test_a_fault_outside_any_kernel_is_no_clean_run():
    with ca.open_device(mock=True) as dev:
        with (
            testing.fail(dev, "cuMemcpyDtoDAsync_v2", "CUDA_ERROR_ILLEGAL_ADDRESS"),
            pytest.raises(ca.KernelFault),
        ):
            dev.zeros(4).copy()
        with pytest.raises(ca.KernelFault):
            dev.findings()


def test_findings_that_nothing_asked_for_are_logged_at_the_end(caplog):
    for asks in (True, False):
        with ca.open_device(mock=ca.MockOptions(on_finding="collect")) as dev:
            run(dev, THREE_BUGS)
            assert not asks or dev.findings()
        assert caplog.text.count("nothing has called dev.findings()") == 3 * (not asks)


@pytest.mark.slow
def test_a_waiver_stays_with_its_own_source_when_linked(mock):
    other = "\n\n\n__device__ int f() { return 1; } // cuda_accel: ignore[races]"
    run(mock, [waived(THREE_BUGS, {6: "uninitialized"}), other])
    assert places(mock.findings(clear=True)) == [("bounds", 3), ("races", 4)]


@pytest.mark.slow
def test_a_waiver_in_text_that_nvcc_compiles(mock):
    try:
        run(mock, waived(THREE_BUGS, {4: "races"}), compiler="nvcc")
    except ca.LibraryNotFound:
        pytest.skip("needs nvcc")
    assert places(mock.findings(clear=True)) == [("bounds", 3), ("uninitialized", 6)]


@pytest.mark.parametrize(
    ("rest", "found"),
    [
        ('sizeof("// cuda_accel: ignore[races]");', ["races"]),
        ('sizeof("a\\"b") + \'"\'; // a " and cuda_accel: ignore[races]', []),
    ],
)
def test_a_string_is_no_waiver(rest, found):
    with ca.open_device(mock=ca.MockOptions(on_finding="collect")) as dev:
        source = f"__global__ void k(int* y) {{\n*y = threadIdx.x + {rest}\n}}"
        dev.compile(source)["k"](dev.zeros(1, np.int32), grid=1, block=64)
        assert [each.check for each in dev.findings()] == found
