"""`@ca.jit` gives what the plain function gives, and records seldom."""

import collections
import dataclasses
import gc
import json
import math
import pickle
import random
import threading
import types
import weakref

import numpy as np
import pytest
from support import needs_in_process, needs_nvrtc

import cuda_accel as ca
from cuda_accel.driver.graph.recorder import Recorder
from cuda_accel.jitting import function as jitting
from kernels import saxpy_of

pytestmark = [needs_nvrtc, pytest.mark.filterwarnings("error::cuda_accel.JitWarning")]

SCALE, STEPS = 2.0, 0
Pair = collections.namedtuple("Pair", "first second")


@pytest.fixture
def draw(dev, rng):
    def draw(*shape):
        host = rng.standard_normal(shape or (5, 3), np.float32)
        return host, dev.upload(host)

    return draw


def close(found, expected):
    np.testing.assert_allclose(found.numpy(), expected, 1e-5, 1e-5)


def test_one_recording_serves_any_buffers_and_numbers_and_results_last(draw):
    def plain(x, w, rate, t, *, bias):
        return np.tanh(x @ w + bias) * (rate / (1 - 0.9**t)) - np.sqrt(rate), t + 1

    jitted, kept = ca.jit(plain), []
    for t in range(1, 5):
        (x, a), (w, b) = draw(), draw(3, 4)
        rate, bias = 0.1 * t, np.float32(t)
        kept.append((jitted(a, b, rate, t, bias=bias), plain(x, w, rate, t, bias=bias)))
    for found, expected in kept:
        close(found[0], expected[0])
        assert (found[0].dtype, found[1]) == (expected[0].dtype, expected[1])
    assert jitted.recordings == 1
    jitted(draw(2, 3)[1], b, 0.5, 1, bias=bias)
    assert jitted.recordings == 2


def test_numpys_takes_are_recorded_and_still_check_their_indices(dev, draw):
    def plain(x, i):
        return np.take(x, i[0], 1) + np.take_along_axis(x, i, 1)

    jitted, (x, a), i = ca.jit(plain), draw(2, 5), np.array([[4, -1, 0], [1, 2, 2]])
    close(jitted(a, dev.upload(i)), plain(x, i))
    with pytest.raises(IndexError):
        jitted(a, dev.upload(i + 1)).numpy()
    assert jitted.recordings == 1


def test_containers_go_in_and_come_out(draw):
    @dataclasses.dataclass(frozen=True)
    class Result:
        total: object
        name: str

    def plain(state, pair):
        state["w"] -= state["rates"][0] * pair.first
        state["last"] = [pair.first * pair.second, None]
        return {
            "same": state,
            "view": pair.first[1:],
            "new": (Pair(1, -pair.first), Result(state["w"].sum(), "a")),
        }

    jitted, (w, on_device) = ca.jit(plain), draw()
    state = {"w": on_device, "rates": [0.0], "last": [on_device + 1, None]}
    for rate in 0.5, 0.25, 2.0:
        (x, a), state["rates"][0], before = draw(), rate, state["last"]
        found = jitted(state, Pair(a, rate))
        w = w - rate * x
        assert found["same"] is state and state["w"] is on_device and state["last"] is not before
        assert state["rates"] == [rate] and type(state["rates"][0]) is float
        close(on_device, w), close(state["last"][0], x * rate), close(found["new"][0].second, -x)
        close(found["new"][1].total, w.sum())
        found["view"][...] = 0
        assert not a.numpy()[1:].any()
    assert jitted.recordings == 1


def test_methods_see_their_attributes_and_may_assign_them(draw):
    class Cell:
        decay = 0.5

        def __init__(self, w, h):
            self.w, self.h, self.older = w, h, h + 0

        def plain(self, x):
            self.older, self.h = self.h, np.tanh(x + self.h @ self.w) * self.decay * SCALE
            self.w *= 0.5
            return self.h - self.older

        @ca.jit
        def step(self, x):
            return self.plain(x)

    pairs = [[Cell(*each) for each in zip(draw(3, 3), draw(), strict=True)] for _ in range(2)]

    def check():
        for host, cell in pairs * 2:
            x, a = draw()
            close(cell.step(a), host.plain(x)), close(cell.h, host.h), close(cell.w, host.w)

    check()
    pairs[0][0].w, pairs[0][1].w = draw(3, 3)
    check()
    assert Cell.step.recordings == 1
    Cell.decay = 0.25
    check()
    with pytest.MonkeyPatch.context() as patch:
        patch.setitem(globals(), "SCALE", -1.0)
        check()
    assert Cell.step.recordings == 3


@pytest.mark.parametrize(
    ("use", "recorded"),
    [
        (lambda x, n: x * n + x**n, 1),
        (lambda x, n: x + 1 if n > 2 else x - n, 2),
        (lambda x, n: np.full_like(x, n / 2) + np.where(x > 0, n, -n), 1),
        (lambda x, n: ca.fuse(lambda a, b: a * (b + 1))(x, n) if isinstance(n, int) else x, 1),
        (lambda x, n: x[:n] * 2, 3),
        (lambda x, n: x * math.sqrt(n) + round(n / 2), 1),
        (lambda x, n: x * float(n), 3),
        (lambda x, n: x * np.asarray(n), 3),
        (lambda x, n: sum(x * k for k in range(n)), 3),
    ],
)
@pytest.mark.filterwarnings("ignore::cuda_accel.JitWarning")
def test_a_number_is_fixed_only_where_it_must_be(draw, use, recorded):
    jitted, (_, a) = ca.jit(use), draw()
    for n in 1, 2, 3:
        found, expected = jitted(a, n), use(a, n)
        close(found, expected.numpy())
        assert found.dtype == expected.dtype
    count = jitted.recordings
    for n in 3, 1, 2:
        close(jitted(a, n), use(a, n).numpy())
    assert jitted.recordings == count and count == recorded


def test_a_number_that_does_not_fit_raises_as_in_the_plain_function(dev):
    jitted, x = ca.jit(lambda x, n: x + 100 // n), dev.zeros(3, np.int8)
    assert jitted(x, 1).numpy().tolist() == [100] * 3
    with pytest.raises(ZeroDivisionError):
        jitted(x, 0)
    with pytest.raises(OverflowError):
        ca.jit(lambda x, n: x + n)(x, 300)
    assert jitted(x, -2).numpy().tolist() == [-50] * 3


def test_a_users_kernel_takes_new_buffers_and_numbers(dev, draw):
    saxpy = saxpy_of(dev).kernel

    def plain(a, x, y):
        out = y * 1
        saxpy(2 * a, x, out, x.size, grid=1, block=32, cooperative=True)
        return out

    jitted = ca.jit(plain)
    for a, start in (1.0, 0), (-0.5, 1), (3.0, 4):
        (x, on_x), (y, on_y) = draw(20), draw(9)
        close(jitted(a, on_x[start : start + 9], on_y), 2 * a * x[start : start + 9] + y)
    # One for each alignment, since the kernel's arguments are checked for that.
    assert jitted.recordings == 2


HALO = """__global__ void halo(%s float* x, float* y) {
    const int i = threadIdx.x;
    y[i] = x[i - 1] + x[i + 1];
}"""


@pytest.mark.parametrize("const", ["const", ""])
@pytest.mark.parametrize("library", [False, True])
def test_a_users_kernel_reads_around_its_argument(dev, draw, const, library):
    halo = dev.compile(HALO % const)["halo"]

    @ca.jit
    def jitted(x):
        y = np.empty_like(x)
        halo(x, y, grid=1, block=len(x))
        return y + np.cumsum(x) if library else y

    (rows, on_rows), kept = draw(4, 7), [draw(7) for _ in range(3)]
    for u, on_u in [*kept, *zip(rows, on_rows, strict=True)]:
        close(jitted(on_u[1:-1]), u[:-2] + u[2:] + library * np.cumsum(u[1:-1]))
    assert jitted.recordings == 4


@pytest.mark.parametrize("first_apart", [False, True])
def test_a_users_kernel_reads_the_edge_that_a_library_wrote(dev, first_apart):
    halo = dev.compile(HALO % "const")["halo"]

    @ca.jit
    def jitted(edge, inner, source):
        np.cumsum(source, out=edge)
        y = np.empty_like(inner)
        halo(inner, y, grid=1, block=4)
        return y

    source, fields = dev.full(2, 5, np.float32), [dev.ones(8, np.float32) for _ in range(5)]
    if first_apart:
        assert jitted(fields[0][:2], fields[1][2:6], source).tolist() == [2, 2, 2, 2]
    for u in fields[2:]:
        assert jitted(u[:2], u[2:6], source).tolist() == [11, 2, 2, 2]
    assert jitted.recordings == 1 + first_apart


def test_a_kernel_that_follows_a_pointer_sees_the_writes_to_an_argument(dev):
    module = dev.compile("""
        __global__ void add(float* x) { x[threadIdx.x] += 1; }
        __global__ void get(float** table, float* y) { y[threadIdx.x] = table[0][threadIdx.x]; }""")
    table = dev.zeros(1, np.uint64)

    @ca.jit
    def jitted(x):
        y = np.empty_like(x)
        module["add"](x, grid=1, block=4)
        module["get"](table, y, grid=1, block=4)
        return y

    for row in dev.zeros((3, 5), np.float32)[:, :4]:
        table[0] = row.ptr
        assert jitted(row).tolist() == [1] * 4


def test_a_misaligned_buffer_is_refused_as_by_the_kernel_itself(dev):
    kernel = dev.compile("__global__ void k(float4* x) { x->w = 1; }")["k"]
    jitted, x = ca.jit(lambda x: kernel(x, grid=1, block=1)), dev.zeros(8, np.float32)
    jitted(x[:4])
    with pytest.raises(ValueError, match="align"):
        jitted(x[1:5])
    assert x.tolist() == [0, 0, 0, 1, 0, 0, 0, 0]


def test_a_buffer_whose_address_is_taken_is_recorded_for_itself(dev, draw):
    source = "__global__ void first(float* const* table) { **table = 7; }"
    first = dev.compile(source)["first"]
    jitted = ca.jit(lambda x: first(dev.upload(np.uint64([x.ptr])), grid=1, block=1))
    a, b = dev.zeros(2, np.float32), dev.zeros(2, np.float32)
    for each in a, b, a:
        a[...] = b[...] = 0
        jitted(each)
        assert (float(each[0]), float((a + b).sum())) == (7, 7)
    assert jitted.recordings == 2


def test_each_call_draws_what_the_plain_function_would(dev, draw):
    def plain(x):
        return x + dev.rng.normal(size=x.shape), dev.dnn.dropout(x, 0.5)

    jitted, (_, a), results = ca.jit(plain), draw(), []
    for function in plain, jitted:
        dev.rng.seed(5)
        results.append([part.numpy() for _ in range(3) for part in function(a)])
    np.testing.assert_array_equal(*results)
    assert jitted.recordings == 1


def test_large_weights_are_used_where_they_are(dev, draw):
    jitted, (x, a) = ca.jit(lambda x, w: x @ w), draw(2, 700)
    weights = [draw(700, 400) for _ in range(3)]
    dev.trim()
    for index in 0, 1, 2, 0, 1:
        w, b = weights[index]
        np.testing.assert_allclose(jitted(a, b).numpy(), x @ w, atol=1e-3)
    recording = jitted._recordings[2][0]()
    assert jitted.recordings == 1 and recording.replay.nbytes < w.nbytes


@pytest.mark.parametrize("read", [bool, float, lambda x: x.numpy(), lambda x: x.item()])
def test_reading_the_device_names_the_line_and_the_cure(draw, read):
    state = types.SimpleNamespace(last=draw()[1])

    @ca.jit
    def branching(x, n):
        x += n
        state.last = x * 2
        return read(x.sum() > 0)

    (x, a), last = draw(), state.last
    with pytest.raises(ca.CaptureError, match=r"test_jit\.py:\d+: .* jitted function.*np\.where"):
        branching(a, 1.0)
    assert state.last is last
    close(a, x)


def test_what_cannot_be_replayed_runs_plain_and_says_why(draw):
    (x, a), source = draw(), random.Random(0)
    state = types.SimpleNamespace(rate=0.0)

    def grows(x, items, n):
        items.append(n)
        return x * 1

    with pytest.warns(ca.JitWarning, match="reads a Random"):
        jitted = ca.jit(lambda x: x * source.random())
        assert len({float(jitted(a)[0, 0]) for _ in range(3)}) == 3
    with pytest.warns(ca.JitWarning, match="the size or the keys"):
        jitted = ca.jit(grows)
        for k in range(3):
            close(jitted(a, items := [], k), x)
            assert items == [k] and type(items[0]) is int
    with pytest.warns(ca.JitWarning, match="keeps changing"):
        jitted = ca.jit(lambda x: x * float(state.rate))
        for state.rate in range(12):
            close(jitted(a), x * state.rate)


def test_state_that_a_first_call_sets_up_is_no_obstacle(draw):
    class Average:
        def plain(self, x):
            if self.mean is None:
                self.mean = np.zeros_like(x)
            self.mean += 0.5 * (x - self.mean)

        mean = None

    jitted, host, average = ca.jit(Average.plain), Average(), Average()
    for _ in range(5):
        x, a = draw()
        host.plain(x), jitted(average, a)
    close(average.mean, host.mean)
    assert jitted.recordings == 1


def test_inside_a_capture_a_jitted_or_a_fused_function_it_is_part_of_that(dev, draw):
    inner, (x, a) = ca.jit(lambda x: x * 2 + 1), draw()
    close(inner(a), 2 * x + 1)
    close(ca.jit(lambda x: inner(inner(x)))(a), 4 * x + 3)
    close(ca.fuse(lambda x: inner(x) - 1)(a), 2 * x)
    with dev.capture() as graph:
        y = inner(a)
    a += 1
    graph.launch()
    close(y, 2 * x + 3)


def test_a_graph_inside_it_keeps_its_own_buffers(dev, draw):
    (x, a), (z, b) = draw(), draw()
    with dev.capture() as graph:
        a += 1

    @ca.jit
    def after(x):
        graph.launch()
        return x * 2

    close(after(a), 2 * (x + 1)), close(after(b), 2 * z), close(a, x + 2)


def test_a_scalar_is_not_an_array(dev):
    def plain(t):
        t += 1
        return t

    jitted, array = ca.jit(plain), dev.zeros(())
    scalar = array.sum()
    assert (float(jitted(scalar)), float(jitted(scalar)), float(scalar)) == (1, 1, 0)
    assert jitted(array) is array and float(jitted(array)) == 2


@needs_in_process
def test_it_holds_no_dropped_object_and_its_memory_goes_with_it(dev):
    def allocated():
        gc.collect()
        dev.trim()
        return dev.stats().allocated_bytes

    before, model = allocated(), types.ModuleType("model")
    jitted = ca.jit(lambda model, x, kernel: (x @ model.w).sum(0) + 1)
    model.w, x, kernel = dev.ones((300, 200)), dev.ones((2, 300)), saxpy_of(dev).kernel
    refs = [weakref.ref(each) for each in (model, model.w, x, jitted(model, x, None))]
    del model, x
    (recording,) = dev._port.parts[jitting._Kept]._all
    assert recording.replay.nbytes == 2 * 200 * 8
    del recording
    assert allocated() > before
    assert not any(ref() for ref in refs)
    jitted(types.SimpleNamespace(w=dev.ones((3, 2))), dev.ones((2, 3)), kernel)
    assert len(dev._port.parts[jitting._Kept]._all) == 2
    del kernel
    gc.collect()
    assert len(dev._port.parts[jitting._Kept]._all) == 1
    del jitted
    assert allocated() == before


def test_its_cache_is_bounded_in_count_and_bytes(dev, monkeypatch):
    monkeypatch.setattr(jitting, "_MOST_OF_A_FUNCTION", 3)
    jitted, kept = ca.jit(lambda x: (x @ x) + 1), dev._port.parts[jitting._Kept]
    for n in range(2, 8):
        assert (jitted(dev.ones((n, n))).numpy() == n + 1).all()
    assert len(jitted._recordings[1]) <= 4 and sum(bool(r()) for r in jitted._recordings[1]) == 3
    monkeypatch.setattr(kept, "_limit", 1400)
    for n in 9, 10:
        jitted(dev.ones((n, n)))
    assert [each.replay.nbytes for each in kept._all] == [800]


def test_it_follows_devices_restarts_and_freed_buffers(mock):
    jitted, x = ca.jit(lambda x: x * 3), mock.ones(3)
    with ca.open_device(mock=True) as other:
        assert [jitted(a).device for a in (x, other.ones(3), x)] == [mock, other, mock]
    gone = weakref.ref(other)
    del other
    gc.collect()
    assert gone() is None
    mock.restart()
    with pytest.raises(ca.GpuRefStale):
        jitted(x)
    x = mock.ones(3)
    assert jitted(x).numpy().tolist() == [3, 3, 3]
    x.free()
    with pytest.raises(ca.GpuRefStale, match="freed"):
        jitted(x)


def test_threads_share_a_recording(dev):
    jitted, found = ca.jit(lambda x, n: (x @ x) * n), {}

    def work(n):
        found[n] = [jitted(dev.full((2, 2), float(k)), n) for k in range(6)]

    threads = [threading.Thread(target=work, args=(n,)) for n in range(3)]
    [thread.start() for thread in threads], [thread.join() for thread in threads]
    for n in range(3):
        assert [float(each[0, 0]) for each in found[n]] == [2 * k * k * n for k in range(6)]


@ca.jit
def doubled(x):
    """Twice `x`."""
    return 2 * x


def test_it_passes_for_its_function():
    assert (doubled.__name__, doubled.__doc__) == ("doubled", "Twice `x`.")
    assert pickle.loads(pickle.dumps(doubled)) is doubled
    assert repr(pickle.loads(pickle.dumps(ca.jit(abs)))) == "<jitted function abs>"
    with pytest.raises(TypeError, match="takes a function"):
        ca.jit(3)


def test_ctrl_c_while_it_records_leaves_all_as_it_was(draw):
    state, (x, a) = types.SimpleNamespace(t=0, log=[], table={}), draw()

    @ca.jit
    def step(x, stop):
        state.t += 1
        x += state.t
        state.log.append(x * 2)
        if stop:
            state.last = state.table["y"] = x * 3
            raise KeyboardInterrupt

    for t in range(1, 4):
        step(a, False)
        with pytest.raises(KeyboardInterrupt):
            step(a, True)
        assert (type(state.t), state.t, len(state.log), state.table) == (int, t, t, {})
        assert not hasattr(state, "last")
        close(a, x := x + t)


def test_reading_the_device_is_refused_at_every_call(draw):
    jitted, (_, a) = ca.jit(lambda x: bool(x.sum() > 0)), draw()
    for _ in range(5):
        with pytest.raises(ca.CaptureError):
            jitted(a)


def test_another_threads_assignment_is_neither_repeated_nor_lost(draw, monkeypatch):
    state, (x, a) = types.SimpleNamespace(rate=1.0), draw()
    jitted, announce = ca.jit(lambda x: x * state.rate), Recorder.announce

    def interrupted(*args):
        monkeypatch.undo()
        (thread := threading.Thread(target=setattr, args=(state, "rate", 2.0))).start()
        thread.join()
        announce(*args)

    monkeypatch.setattr(Recorder, "announce", interrupted)
    close(jitted(a), 2 * x)
    for state.rate in 1.0, 1.0, 3.0:
        rate = state.rate
        close(jitted(a), rate * x)
        assert state.rate is rate


def test_other_threads_see_nothing_of_a_recording(draw, monkeypatch):
    class Model:
        calls = 0

        @ca.jit
        def step(self, x):
            global STEPS
            STEPS, Model.calls, self.t = STEPS + 1, Model.calls + 1, self.t + 1
            self.w = self.w - x * np.float32(math.sqrt(self.t * STEPS))
            self.log.append(self.w.sum())

    def look():
        numbers = json.dumps([STEPS, Model.calls, model.t, len(model.log)])
        seen.append((numbers, model.w.numpy(), type(np), type(math.sqrt)))
        model.log.append("theirs")

    def interrupted(*args):
        if threading.current_thread() is threading.main_thread():
            (thread := threading.Thread(target=look)).start()
            thread.join()
        announce(*args)

    model, (x, a), announce = Model(), draw(), Recorder.announce
    model.t, model.log, (w, model.w) = 0, [], draw()
    monkeypatch.setitem(globals(), "STEPS", 0)
    monkeypatch.setattr(Recorder, "announce", interrupted)
    for t in range(2):
        seen, length = [], len(model.log)
        model.step(a)
        assert seen and model.step.recordings == t + 1
        for k, (numbers, found, *kinds) in enumerate(seen):
            assert json.loads(numbers) == [t, t, t, length + k]
            assert kinds == [types.ModuleType, types.BuiltinFunctionType]
            np.testing.assert_allclose(found, w, 1e-5, 1e-6)
        close(model.w, w := w - x * (t + 1))
        assert model.log[length:-1] == ["theirs"] * len(seen)
        close(model.log[-1], w.sum())


def test_a_recording_leaves_no_cycle_that_holds_a_buffer(draw):
    class Node:
        __slots__ = ("parent", "w")

        def scaled(self, x):
            return x * self.parent.w * shared

    node, (x, a), (w, b), (s, shared) = Node(), draw(), draw(), draw()
    node.parent, node.w, jitted = node, b, ca.jit(Node.scaled)
    gone = [weakref.ref(each._allocation.block) for each in (a, b, shared)]
    gc.disable()
    try:
        close(jitted(node, a), x * w * s)
        a.device.synchronize()
        a = b = shared = node.w = None
        assert [each() for each in gone] == [None] * 3
    finally:
        gc.enable()


def test_threads_that_record_at_once_leave_no_stand_in_behind(dev):
    state, found = types.SimpleNamespace(rate=1.0), []
    functions = [ca.jit(lambda x: x * np.float32(math.sqrt(state.rate))) for _ in range(3)]
    for function in functions:
        function(dev.ones(1))
    state.rate = 4.0

    def work(function):
        found.extend(function(dev.ones(n)).numpy().tolist() == [2] * n for n in range(1, 6))

    threads = [threading.Thread(target=work, args=(function,)) for function in functions]
    [thread.start() for thread in threads], [thread.join() for thread in threads]
    assert found == [True] * 15
    assert (type(state.rate), type(np), type(math)) == (float, types.ModuleType, types.ModuleType)
