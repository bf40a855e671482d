"""A buffer whose address the user has taken is ordered with the launches that could find it."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from support import needs_in_process, needs_nvrtc

import cuda_accel as ca
from cuda_accel import testing
from kernels import held, launcher

pytestmark = needs_nvrtc

SOURCE = """
struct Box { float* data; };
__device__ void twice(float* x) { x[threadIdx.x] *= 2; }
extern "C" __global__ void table(float* const* rows) { twice(rows[0]); }
extern "C" __global__ void integer(unsigned long long address) { twice((float*)address); }
extern "C" __global__ void boxed(Box box) { twice(box.data); }
extern "C" __global__ void plain(float* x) { twice(x); }
extern "C" __global__ void sized(void* x, size_t n) { if (n) twice((float*)x); }
"""
STORED = """
__device__ float* stored;
extern "C" __global__ void k() { stored[threadIdx.x] *= 2; }
"""
SIZE = {"grid": 1, "block": 32}


def _variable(dev, module, x):
    module = dev.compile(STORED)
    module.get_global("stored", np.uint64).fill(x.ptr)
    return (module["k"],)


WAYS = {
    "table": lambda dev, module, x: (module["table"], dev.upload([x.ptr], np.uint64)),
    "integer": lambda dev, module, x: (module["integer"], x.ptr),
    "struct": lambda dev, module, x: (module["boxed"], np.array((x.ptr,), module.dtype("Box"))),
    "Pointer": lambda dev, module, x: (module["plain"], ca.Pointer(x.ptr)),
    "variable": _variable,
}


@pytest.mark.parametrize("how", ["plain", "submitted", "graph"])
@pytest.mark.parametrize("way", WAYS.values(), ids=WAYS)
def test_reads_and_writes_through_an_address_are_ordered(dev, rng, way, how):
    host, x = rng.random(32, np.float32), dev.zeros(32, np.float32)
    kernel, *args = way(dev, dev.compile(SOURCE), x)
    launch = launcher(dev, how, kernel, *args, **SIZE)
    source, stream = dev.upload(host), dev.stream()
    launch(), x.copy()
    with held(dev, source, stream=stream):
        x.copy_from(source)
        for _ in range(3):
            launch()
        result = x.copy()
    assert_array_equal(result.numpy(), 8 * host)


def test_a_graph_follows_a_table_that_changes_after_its_capture(dev, rng):
    table, kernel = dev.zeros(1, np.uint64), dev.compile(SOURCE)["table"]
    with dev.capture() as graph:
        kernel(table, **SIZE)
    host = rng.random(32, np.float32)
    source, x = dev.upload(host), dev.zeros(32, np.float32)
    table.fill(x.ptr), x.copy()
    with held(dev, source):
        x.copy_from(source)
        graph.launch()
    assert_array_equal(x.numpy(), 2 * host)


def test_uses_and_plain_signatures_keep_other_work_independent(dev):
    module, x, busy = dev.compile(SOURCE), dev.ones(32, np.float32), dev.zeros(1)
    table, stream = dev.upload([x.ptr], np.uint64), dev.stream()
    module["plain"](x, **SIZE), module["table"](table, **SIZE), module["sized"](x, 32, **SIZE)
    assert busy.ptr
    dev.synchronize()
    with held(dev, busy, stream=stream):
        module["table"](table, **SIZE, uses=x)
        module["plain"](x, **SIZE)
        module["sized"](x, 32, **SIZE)
        assert dev.submit(x.numpy).result(20)[0] == 64


def test_an_element_keeps_its_value_through_such_a_write(dev):
    x, kernel = dev.ones(32, np.float32), dev.compile(SOURCE)["integer"]
    for _ in range(3):
        kernel(x.ptr, **SIZE)
    before = x[0]
    kernel(x.ptr, **SIZE)
    assert (before.item(), x[0].item()) == (8, 16)


def test_a_failed_launch_spoils_no_bystander_and_none_is_kept_alive():
    with ca.open_device(backend="mock") as dev:
        kernel = dev.compile(SOURCE)["integer"]
        with testing.leak_check(dev):
            x = dev.ones(32, np.float32)
            with testing.fail(dev, "cuLaunchKernelEx", "CUDA_ERROR_INVALID_VALUE"):
                assert dev.submit(kernel, x.ptr, **SIZE).exception()
            assert (x.numpy() == 1).all()
            del x


@needs_in_process
@pytest.mark.parametrize("known_by", ["writes", "ptr in the block", "ptr before it"])
def test_raw_work_is_in_order_with_calls_in_and_around_its_block(dev, known_by):
    x, cu, history = dev.zeros(64, np.uint8), dev.raw("cuda"), []
    address = x.ptr if known_by != "ptr in the block" else None
    x.copy(), x.fill(0)
    with held(dev, x):
        x.fill(1)
        history.append(x.copy())
        with dev.external(writes=[x] * (known_by == "writes")) as stream:
            for value in (2, 3, 4):
                cu.cuMemsetD8Async(address or x.ptr, value, 64, stream)
                history.append(x.copy())
            cu.cuMemsetD8Async(address or x.ptr, 5, 64, stream)
        history.append(x.copy())
    assert [set(each.numpy()) for each in history] == [{1}, {2}, {3}, {4}, {5}]
