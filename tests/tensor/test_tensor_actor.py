"""Generated kernels among the other actors: order, futures, graphs, caches and huge sizes."""

import re
import threading

import numpy as np
import pytest
from support import needs_in_process, needs_nvrtc
from tensor_support import assert_same, random

import cuda_accel as ca
from cuda_accel.tensor import execute, modules, schedule
from cuda_accel.tensor.planning import Formula

pytestmark = needs_nvrtc

axpy = ca.fuse(lambda alpha, x, y: alpha * x + y)


def test_calls_are_ordered_with_other_actors(dev, rng):
    host = random(rng, (8, 8), "f8") / 8
    x, expected = dev.upload(host), host.copy()
    for _ in range(6):
        x += x @ x
        x *= 0.5
        x.T[0].copy_from(x.sum(1) * 0.5)
        expected = (expected + expected @ expected) * 0.5
        expected[:, 0] = expected.sum(1) * 0.5
    assert_same(x, expected, atol=1e-12)


def test_calls_can_be_submitted(dev, rng):
    host = random(rng, 50, "f4")
    x = dev.upload(host)
    for _ in range(3):
        x * 2.0
    doubled = dev.submit(dev.tensor.multiply, x, 2.0)
    dev.submit(dev.tensor.evaluate, axpy, 2.0, x, x, out=x)
    largest = dev.submit(x.max)
    x *= 2.0
    assert_same(doubled.result(), host * 2)
    assert_same(largest.result(), (host * 3).max())
    assert_same(x, host * 3 * 2)


def test_threads_share_a_buffer(dev):
    x = dev.zeros(10, "i4")

    def count():
        for _ in range(25):
            np.add(x, 1, out=x)

    threads = [threading.Thread(target=count) for _ in range(4)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert_same(x, np.full(10, 100, "i4"))


def test_calls_can_be_captured(dev, rng):
    x = dev.zeros(40_000, "i4")
    for _ in range(3):
        x + x
    with dev.capture() as graph:
        total = (x + x).sum()
    for _ in range(2):
        host = random(rng, 40_000, "i4")
        x.copy_from(host)
        graph.launch()
        assert total.item() == 2 * host.sum()


def test_calls_work_after_a_restart():
    with ca.open_device(backend="mock") as dev:
        for _ in range(2):
            x = dev.full(3, 2, "i4")
            for _ in range(3):
                x += x
            assert x.numpy().tolist() == [16] * 3
            dev.restart()
            with pytest.raises(ca.GpuRefStale):
                x += x


@needs_in_process
def test_sizes_and_numbers_compile_nothing_new(dev, monkeypatch):
    sources, load = [], modules._load
    monkeypatch.setattr(modules, "_load", lambda *args: sources.append(args[1]) or load(*args))
    for shape in (1, 7, (3, 5), 1000, (2, 3, 4)):
        assert (dev.full(shape, 1, "i4") * np.prod(shape).item()).numpy().max() == np.prod(shape)
    assert len(sources) == 1


@needs_in_process
def test_old_modules_are_unloaded_unless_a_graph_holds_them(dev, monkeypatch):
    monkeypatch.setattr(modules, "MOST_MODULES", 1)
    monkeypatch.setattr(execute, "_MOST_READY", 1)
    x = dev.upload(np.int64([3, -4]))
    with dev.capture() as graph:
        negated = -x
    counts = []
    for function in (np.absolute, np.invert, np.positive, np.absolute):
        function(x.broadcast_to((1, 2)), out=(dev.empty((1, 2), "i8"),))
        dev.tensor._replays.clear()
        dev.synchronize()
        counts.append(dev._port.backend.resources.count)
    assert len(set(counts)) == 1
    graph.launch()
    assert negated.numpy().tolist() == [-3, 4]


@needs_in_process
@pytest.mark.parametrize("shape", [(2**33 + 1,), (2**32 // 1001 + 9, 1001), (2**21 + 7, 1001)])
def test_the_last_block_of_a_huge_grid_finds_its_elements(dev, monkeypatch, shape):
    """The mock cannot run billions of threads, so this runs the last block alone."""
    row = np.arange(shape[-1] if len(shape) > 1 else 1).astype("i1")
    x, tail = dev.upload(row).broadcast_to(shape), dev.zeros(2048, "i1")
    task = Formula("invert", np.invert).plan((x._layout,), None).steps[0].task
    variant, (launch,), _, _ = schedule.schedule(task, aligned=False)
    blocks, size = launch.grid[0], x.size
    source = execute.generate(task.program, variant)
    source = re.sub(r"blockIdx\.x", f"(blockIdx.x + {blocks - 1}u)", source)
    monkeypatch.setattr(execute, "generate", lambda *_: source)
    one = schedule.Schedule(variant, (launch._replace(grid=(1, 1, 1)),), ())
    monkeypatch.setattr(execute, "schedule", lambda *_, **__: one)
    addresses = x.ptr, tail.ptr + tail.size - size
    uses = (x._block(),), (tail._block(),)
    dev._port.run(
        ca.KernelOp("last", modules.TensorActor, execute.run, (task, addresses, ()), *uses)
    )
    done = np.arange((blocks - 1) * 256 * variant.unroll, size)
    expected = np.zeros(2048, "i1")
    expected[done - size] = ~row[done % len(row)]
    assert_same(tail, expected)


@needs_in_process
def test_reductions_with_64_bit_counts(dev, rng, monkeypatch):
    monkeypatch.setattr(schedule, "WIDE", 0)
    host = random(rng, (3, 5, 7, 9), "i4")
    assert_same(dev.upload(host).sum((1, 3)), host.sum((1, 3)))


@pytest.mark.huge
def test_more_than_2_to_the_32_elements(dev):
    rows, columns = 2**32 // 1001 + 9, 1001
    size, row = rows * columns, (np.arange(columns) % 7).astype("i1")
    x = dev.zeros((rows, columns), "i1")
    x += dev.upload(row)
    flat = x.reshape(-1)
    flat += 1
    flat[: size // 16 * 16] += 1
    flat[size // 16 * 16 :] += 1
    flat[-3] = 100
    expected = np.tile(row + 2, (2, 1))
    expected[-1, -3] = 100
    assert_same(x[-2:], expected)
    by_column = expected[0].astype("i8") * (rows - 1) + expected[1]
    assert_same(x.sum(0), by_column)
    assert flat.sum().item() == x.sum(1).sum().item() == by_column.sum()
    assert flat.argmax().item() == flat[: size - 1].argmax().item() == size - 3
    assert x.T.argmax().item() == (columns - 2) * rows - 1
    assert x[:, 1:].sum().item() == by_column[1:].sum()
