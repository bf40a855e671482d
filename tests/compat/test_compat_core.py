"""cuda4py's devices, contexts and memory, and how they end."""

import gc
import itertools
import pickle
import threading

import numpy as np
import pytest
from compat_support import code_of, ctx, fetch  # noqa: F401
from support import BACKEND, ctrl_c_in, needs_nvrtc, output_of, run_script

import cuda_accel as ca
import cuda_accel.compat.cuda4py as cu
from cuda_accel.compat.cuda4py._py import MemPtr

# ruff: noqa: F811

KINDS = [cu.MemAlloc, cu.MemAllocManaged, cu.MemHostAlloc]


def exists(address):
    driver = ca.raw.load("cuda", BACKEND)
    try:
        driver.cuMemGetAddressRange_v2(None, driver.ffi.new("size_t*"), address)
    except ca.LibraryError:
        return False
    return True


def test_the_constants_are_the_drivers(ctx):
    driver = ca.raw.load("cuda", BACKEND)
    names = [name for name in cu.__all__ if name.startswith(("CU_", "CUDA_"))]
    assert len(names) == 70
    assert {n: getattr(cu, n) for n in names} == {n: getattr(driver, n) for n in names}


def test_errors_carry_their_code(ctx):
    assert cu.CU.get_error_name_from_code(cu.CUDA_ERROR_NOT_FOUND) == "CUDA_ERROR_NOT_FOUND"
    assert cu.CU.get_error_description(-7) == "UNKNOWN (-7)"
    error = pickle.loads(pickle.dumps(cu.CU.error("cuFoo", 500)))
    assert isinstance(error, RuntimeError)
    assert (error.code, str(error)) == (500, "cuFoo() failed with error CUDA_ERROR_NOT_FOUND (500)")
    assert code_of(ctx.mem_alloc, 1 << 50) == cu.CUDA_ERROR_OUT_OF_MEMORY


def test_devices(ctx):
    devices = cu.Devices()
    first = devices[0]
    assert [int(device) for device in devices] == list(range(len(devices)))
    assert devices.devices[0] is first
    assert cu.Device(first.pci_bus_id).handle == cu.Device("0").handle == 0
    assert code_of(cu.Device, len(devices)) == cu.CUDA_ERROR_INVALID_DEVICE
    assert code_of(cu.Device, "nowhere") == cu.CUDA_ERROR_INVALID_VALUE
    major, minor = first.compute_capability
    assert devices.dump_devices().splitlines()[0] == (
        f"\t0: {first.name} ({first.total_mem // 2**20} Mb, compute_{major}{minor}, "
        f"pci {first.pci_bus_id})"
    )
    names = [name for name, member in vars(cu.Device).items() if isinstance(member, property)]
    values = {name: getattr(first, name) for name in names}
    assert len(values) == 33
    assert (values["warp_size"], values["max_block_dims"]) == (32, (1024, 1024, 64))
    assert values["unified_addressing"] is True
    assert min(values[n] for n in ("clock_rate", "memory_clock_rate", "l2_cache_size")) > 0


@pytest.mark.skipif(BACKEND != "mock", reason="needs several devices")
def test_the_environment_chooses_among_devices(ctx, monkeypatch):
    monkeypatch.setenv("CUDA_DEVICE", "3")
    assert int(cu.Devices().create_some_context().device) == 3
    for choice, error in (("third", ValueError), ("99", IndexError)):
        monkeypatch.setenv("CUDA_DEVICE", choice)
        with pytest.raises(error, match=choice):
            cu.Devices().create_some_context()


def test_contexts_stack(ctx):
    count = cu.Context.context_count
    other = cu.Context(0, cu.CU_CTX_SCHED_BLOCKING_SYNC)
    assert (cu.Context.get_current(), cu.Context.context_count) == (other.handle, count + 1)
    with ctx as entered:
        assert entered is ctx
        assert cu.Context.get_current() == int(ctx)
    assert cu.Context.pop_current() == other.handle
    other.set_current()
    assert cu.Context.get_current() == other.handle
    ctx.set_current()
    other.push_current()
    del other
    assert (cu.Context.get_current(), cu.Context.context_count) == (ctx.handle, count)


def test_a_borrowed_context_is_not_destroyed(ctx):
    borrowed = cu.Context(None, handle=ctx.handle)
    assert borrowed.mem_alloc(8).context is borrowed
    del borrowed
    assert fetch(ctx.mem_alloc(np.int32(5)), (), np.int32) == 5


def test_memory_keeps_its_context(ctx):
    count, data = cu.Context.context_count, np.arange(5)
    memory = cu.Device(0).create_context().mem_alloc(data)
    assert cu.Context.context_count == count + 1
    np.testing.assert_array_equal(fetch(memory, data), data)
    del memory
    assert (cu.Context.context_count, cu.Context.get_current()) == (count, ctx.handle)


def test_destructors_may_run_in_any_order(ctx):
    """As they do for a reference cycle."""
    for order in itertools.permutations(range(3)):
        borrowed = cu.Context(None, handle=ctx.handle)
        things = [borrowed, borrowed.mem_alloc(64), borrowed.mem_alloc(32)]
        addresses = [things[1].handle, things[2].handle]
        for index in order:
            assert borrowed.handle == ctx.handle
            things[index].__del__()
        assert borrowed.handle is None
        assert not any(map(exists, addresses))


def test_a_cycle_is_collected(ctx):
    count = cu.Context.context_count
    context = cu.Device(0).create_context()
    context.cycle = [context, *(kind(context, 64) for kind in KINDS)]
    with pytest.raises(cu.CUDARuntimeError):
        context.mem_alloc(1 << 50)
    del context
    gc.collect()
    assert (cu.Context.context_count, cu.Context.get_current()) == (count, ctx.handle)


def dropped_on_a_strange_thread(ctx):
    held = [ctx.mem_alloc(64)]
    address = held[0].handle
    thread = threading.Thread(target=held.clear)
    thread.start()
    thread.join()
    return address


def test_memory_dropped_on_a_strange_thread_is_freed_by_the_next_call(ctx):
    address = dropped_on_a_strange_thread(ctx)
    assert exists(address)
    ctx.synchronize()
    assert not exists(address)


def test_memory_is_still_freed_after_ctrl_c(ctx):
    address = dropped_on_a_strange_thread(ctx)
    with ctrl_c_in("drain", "c_return"):
        ctx.synchronize()
    assert exists(address)
    thread = threading.Thread(target=cu.Context.get_current)
    thread.start()
    thread.join()
    assert not exists(address)


def test_another_thread_enters_the_context(ctx, rng):
    data, seen = rng.random(9), []

    def work():
        seen.append(cu.Context.get_current())
        with ctx:
            seen.append(fetch(ctx.mem_alloc(data), data))

    thread = threading.Thread(target=work)
    thread.start()
    thread.join()
    assert seen[0] == 0
    np.testing.assert_array_equal(seen[1], data)


@pytest.mark.parametrize("kind", KINDS)
def test_copies(ctx, rng, kind):
    data = rng.integers(0, 1 << 30, 40, np.uint32)
    memory, other = kind(ctx, data), ctx.mem_alloc(data[::-1].copy())
    assert (memory.size, memory.context, int(memory)) == (160, ctx, memory.handle)
    expected = data.copy()
    memory.to_device(data[:3], 8)
    memory.to_device_async(data.ctypes.data, 24, 4)
    memory.memset32_async(7, 10, 5)
    memory.from_device_async(other, 80, 12)
    memory.from_device_async(int(other) + 4, 120)
    memory.memset32_async(0xFFFFFFFF, 38)
    expected[2:5], expected[6], expected[10:15] = data[:3], data[0], 7
    expected[20:23], expected[30:], expected[38:] = data[:-4:-1], data[-2:-12:-1], 0xFFFFFFFF
    ctx.synchronize()
    np.testing.assert_array_equal(fetch(memory, data), expected)
    part = cu.get_ffi().new("uint32_t[2]")
    memory.to_host(part, 36, 8)
    assert list(part) == list(expected[9:11])


@pytest.mark.parametrize("kind", KINDS)
def test_zero_bytes_can_be_allocated(ctx, kind):
    for nothing in (0, np.empty(0)):
        memory = kind(ctx, nothing)
        assert (memory.size, bool(memory.handle)) == (0, True)


def test_host_memory(ctx):
    memory = ctx.mem_host_alloc(np.arange(6, dtype=np.int32))
    assert memory.flags == cu.CU_MEMHOSTALLOC_PORTABLE | cu.CU_MEMHOSTALLOC_DEVICEMAP
    assert memory.device_pointer == memory.handle
    view = np.frombuffer(memory.buffer, np.int32)
    ctx.mem_alloc(np.full(6, 9, np.int32)).to_host(memory)
    del memory
    assert view.tolist() == [9] * 6


def test_a_pointer_into_other_memory(ctx):
    whole = ctx.mem_alloc(np.zeros(6, np.int32))
    MemPtr(ctx, int(whole) + 8, whole, 12).memset32_async(1)
    assert fetch(whole, 6, np.int32).tolist() == [0, 0, 1, 1, 1, 0]


def test_bad_copies_are_refused(ctx):
    memory, host = ctx.mem_alloc(64), np.zeros(8, np.int32)
    with pytest.raises(ValueError, match="no size"):
        memory.to_device(host.ctypes.data)
    with pytest.raises(ValueError, match="ends after 32"):
        memory.to_host(host, size=64)
    with pytest.raises(ValueError, match="ends after 4"):
        memory.to_host(host[::-1])
    with pytest.raises(ValueError, match="ends after 32"):
        memory.memcpy_3d_async((0, 0, 0), (0, 0, 1), (8, 2, 2), dst=host)
    with pytest.raises(TypeError, match="ndarray"):
        memory.from_device_async(host)
    assert code_of(memory.to_device, np.zeros(1 << 22, np.uint8)) == cu.CUDA_ERROR_INVALID_VALUE
    assert code_of(ctx.mem_alloc_managed, 8, 0) == cu.CUDA_ERROR_INVALID_VALUE


@pytest.mark.parametrize("ends", ["device to device", "host to device", "device to host"])
def test_3d_copies(ctx, rng, ends):
    source, target = rng.random((5, 6, 7), np.float32), rng.random((4, 8, 5), np.float32)
    expected = target.copy()
    expected[1:4, 3:7, 2:4] = source[2:5, 1:5, 3:5]
    where = (12, 1, 2), (8, 3, 1), (8, 4, 3), 28, 6, 20, 8
    on_device = ctx.mem_alloc(target)
    if ends == "device to host":
        ctx.mem_alloc(source).memcpy_3d_async(*where, dst=target)
    else:
        src = source if ends == "host to device" else ctx.mem_alloc(source)
        on_device.memcpy_3d_async(*where, src=src)
        on_device.to_host(target)
    ctx.synchronize()
    np.testing.assert_array_equal(target, expected)


def test_a_3d_copy_is_packed_by_default(ctx, rng):
    data = rng.random((2, 3, 4))
    memory = ctx.mem_alloc(data.nbytes)
    memory.memcpy_3d_async((0, 0, 0), (0, 0, 0), (32, 3, 2), src=data)
    np.testing.assert_array_equal(fetch(memory, data), data)
    short = (0, 0, 0), (0, 0, 0), (32, 3, 2), 16
    assert code_of(memory.memcpy_3d_async, *short, src=data) == cu.CUDA_ERROR_INVALID_VALUE


def test_the_ffi_has_the_drivers_layout(ctx):
    ours, theirs = cu.get_ffi(), ca.raw.load("cuda", BACKEND).ffi
    layouts = [
        (
            ffi.sizeof("CUDA_MEMCPY3D"),
            [(n, f.offset) for n, f in ffi.typeof("CUDA_MEMCPY3D").fields],
        )
        for ffi in (ours, theirs)
    ]
    assert layouts[0] == layouts[1]
    current = ours.new("CUcontext *")
    assert (cu._cffi.lib.cuCtxGetCurrent(current), current[0]) == (0, ctx.handle)


def test_pointers_are_extracted(ctx):
    array, memory = np.zeros(3), ctx.mem_alloc(16)
    assert cu.CU.extract_ptr_and_size(array, None) == (array.ctypes.data, 24)
    assert cu.CU.extract_ptr_and_size(memory, None) == (memory.handle, 16)
    assert cu.CU.extract_ptr_and_size(cu.get_ffi().cast("void*", 64), 2) == (64, 2)
    assert cu.CU.extract_ptr(None) == 0
    with pytest.raises(TypeError, match="NumPy array"):
        cu.CU.extract_ptr(1.0)


@pytest.mark.slow
@needs_nvrtc
def test_an_installed_program_runs_unchanged_and_exits_cleanly():
    output = output_of("""
        import cuda_accel.compat.cuda4py
        cuda_accel.compat.cuda4py.install()

        import cuda4py as cu, cuda4py.blas as blas, cuda4py.cudnn, cuda4py.cufft
        from cuda4py import curand
        from cuda4py._py import MemPtr
        assert cu is cuda_accel.compat.cuda4py and cuda4py.cudnn.CUDNN_STATUS_NOT_SUPPORTED == 9
        ctx = cu.Devices()[0].create_context()
        alive = blas.CUBLAS(ctx), curand.CURAND(ctx), ctx.mem_alloc(8)
        print(cu.CU.ERRORS[1], flush=True)
        module = ctx.create_module(source='extern "C" __global__ void f() { printf("hello"); }')
        hello = module.get_func("f")
        hello((1, 1, 1))
    """)
    assert output == "CUDA_ERROR_INVALID_VALUE | CUBLAS_STATUS_NOT_INITIALIZED\nhello"


@pytest.mark.slow
def test_install_refuses_to_mix_with_the_real_package():
    done = run_script("""
        import sys, types, cuda_accel.compat.cuda4py as cu
        sys.modules["cuda4py"] = types.ModuleType("cuda4py")
        cu.install()
    """)
    assert "call install() before" in done.stderr
