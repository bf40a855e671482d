"""Libraries, linking, pointers and pools as other libraries use them, on the mock as on a GPU."""

import ctypes
import json
import re
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from driver_support import driver, fails
from support import HELPERS, output_of

from kernels import HEADER, PTX

NO_OPTIONS = (None, None, 0, None, None, 0)
CALLER = """.extern .func (.param .u32 r) seven();
.visible .entry call(.param .u64 y) { .reg .b32 %v; .reg .b64 %y; ld.param.u64 %y, [y];
    { .param .u32 r; call (r), seven, (); ld.param.u32 %v, [r]; } st.global.u32 [%y], %v; ret; }"""
CALLEE = ".visible .func (.param .u32 r) seven() { st.param.u32 [r], 7; ret; }"


@pytest.fixture
def cu():
    with driver() as cu:
        yield cu


@pytest.fixture
def library(cu):
    handle = cu.get(
        "cuLibraryLoadData", f"{PTX} .visible .global .u32 v = 3;".encode(), *NO_OPTIONS
    )
    yield handle
    cu.cuLibraryUnload(handle)


def test_a_librarys_kernel_launches_as_it_is_and_as_a_function(cu, library):
    kernel, y = cu.get("cuLibraryGetKernel", library, b"store"), cu.address("cuMemAlloc_v2", 16)
    function = cu.get("cuKernelGetFunction", kernel)
    assert function == cu.get(
        "cuModuleGetFunction", cu.get("cuLibraryGetModule", library), b"store"
    )
    for value, handle in enumerate((kernel, function), 1):
        cu.launch(handle, y, value, 0)
        assert cu.read(y) == [value]
    cu.cuMemFree_v2(y)


def test_what_a_library_has(cu, library):
    count = cu.get("cuLibraryGetKernelCount", library, ctype="unsigned")
    cu.cuLibraryEnumerateKernels(kernels := cu.ffi.new("CUkernel[]", count), count, library)
    names = {cu.ffi.string(cu.get("cuKernelGetName", k, ctype="char*")): k for k in kernels}
    assert count == len(names) == PTX.count(".entry")
    assert names[b"store"] == cu.get("cuLibraryGetKernel", library, b"store")
    assert cu.get("cuKernelGetLibrary", kernels[0]) == library
    place = cu.ffi.new("size_t[2]")
    cu.cuKernelGetParamInfo(names[b"store"], 2, place, place + 1)
    assert list(place) == [16, 8]
    assert cu.read(cu.address("cuLibraryGetGlobal", place, library, b"v")) == [3] and place[0] == 4
    with fails("INVALID_VALUE"):
        cu.cuKernelGetParamInfo(names[b"store"], 3, place, place + 1)
    with fails("NOT_FOUND"):
        cu.get("cuLibraryGetKernel", library, b"other")
    with fails("NOT_FOUND"):
        cu.address("cuLibraryGetGlobal", None, library, b"other")


def test_a_kernels_attribute_reaches_its_function(cu, library):
    kernel = cu.get("cuLibraryGetKernel", library, b"store")
    shared = cu.CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES
    cu.cuKernelSetAttribute(shared, 60_000, kernel, 0)
    function = cu.get("cuKernelGetFunction", kernel)
    assert cu.get("cuKernelGetAttribute", shared, kernel, 0, ctype="int") == 60_000
    assert cu.get("cuFuncGetAttribute", shared, function, ctype="int") == 60_000
    with fails("INVALID_VALUE"):
        cu.cuKernelSetAttribute(shared, 1 << 20, kernel, 0)


def test_a_kernel_is_not_a_function_nor_a_librarys_module_its_own(cu, library):
    kernel = cu.get("cuLibraryGetKernel", library, b"store")
    assert cu.get("cuOccupancyMaxActiveBlocksPerMultiprocessor", kernel, 128, 0, ctype="int") >= 8
    with fails("INVALID_HANDLE"):
        cu.get("cuFuncGetAttribute", 0, kernel, ctype="int")
    with fails("INVALID_HANDLE"):
        cu.get("cuKernelGetAttribute", 0, cu.get("cuKernelGetFunction", kernel), 0, ctype="int")
    with fails("NOT_PERMITTED"):
        cu.cuModuleUnload(cu.get("cuLibraryGetModule", library))


def test_a_bad_library_shows_at_its_first_use(cu):
    library = cu.get("cuLibraryLoadData", f"{HEADER}.entry k() {{ odd; }}".encode(), *NO_OPTIONS)
    with fails("INVALID_PTX"):
        cu.get("cuLibraryGetKernel", library, b"k")
    cu.cuLibraryUnload(library)


def test_a_library_from_a_file(cu, tmp_path):
    (path := tmp_path / "a.ptx").write_text(PTX)
    library = cu.get("cuLibraryLoadFromFile", bytes(path), *NO_OPTIONS)
    assert cu.get("cuLibraryGetKernel", library, b"saxpy")
    cu.cuLibraryUnload(library)


def link(cu, *texts, file=None):
    cu.cuLinkCreate_v2(0, None, None, state := cu.ffi.new("CUlinkState*"))
    try:
        for data in (f"{HEADER}{text}\0".encode() for text in texts):
            cu.cuLinkAddData_v2(state[0], cu.CU_JIT_INPUT_PTX, data, len(data), b"", 0, None, None)
        if file:
            cu.cuLinkAddFile_v2(state[0], cu.CU_JIT_INPUT_PTX, bytes(file), 0, None, None)
        cu.cuLinkComplete(state[0], image := cu.ffi.new("void**"), cu.ffi.new("size_t*"))
        return cu.get("cuModuleLoadData", image[0])
    finally:
        cu.cuLinkDestroy(state[0])


def test_the_drivers_linker(cu, tmp_path):
    (path := tmp_path / "a.ptx").write_text(HEADER + CALLEE)
    y = cu.address("cuMemAlloc_v2", 4)
    cu.launch(cu.get("cuModuleGetFunction", link(cu, CALLER, file=path), b"call"), y)
    assert cu.read(y) == [7]
    cu.cuMemFree_v2(y)
    with fails("FILE_NOT_FOUND"):
        link(cu, CALLER, file=tmp_path / "absent.ptx")


@pytest.mark.parametrize(
    ("texts", "status"),
    [
        ([CALLER], "(INVALID_SOURCE|UNKNOWN)"),
        ([CALLER, CALLEE, CALLEE], "(INVALID_SOURCE|UNKNOWN)"),
        ([".entry k() { odd; }"], "INVALID_PTX"),
    ],
)
def test_what_does_not_link(cu, texts, status):
    """Driver 580 has given both statuses."""
    with fails(status):
        link(cu, *texts)


def attributes(cu, address, *names):
    """7 stands for no answer."""
    values = cu.ffi.new("int64_t[]", [7] * len(names))
    codes = [getattr(cu, f"CU_POINTER_ATTRIBUTE_{name}") for name in names]
    cu.cuPointerGetAttributes(len(names), codes, [values + i for i in range(len(names))], address)
    return list(values)


@pytest.mark.parametrize("kind", ["device", "managed", "pinned", "registered", "pool"])
def test_a_pointers_attributes(cu, kind):
    host, context = np.empty(1000, np.uint8), cu.get("cuCtxGetCurrent")
    if kind == "registered":
        cu.cuMemHostRegister_v2(start := host.ctypes.data, 1000, 0)
    elif kind == "pinned":
        start = int(cu.ffi.cast("uintptr_t", cu.get("cuMemHostAlloc", 1000, 0, ctype="void*")))
    else:
        calls = {"device": ["_v2"], "managed": ["Managed", 1], "pool": ["Async", 0]}
        start = cu.address(f"cuMemAlloc{calls[kind][0]}", 1000, *calls[kind][1:])
    on_host, inside = kind in ("pinned", "registered"), start + 8
    expected = {
        "CONTEXT": context * (kind != "pool"),
        "MEMORY_TYPE": cu.CU_MEMORYTYPE_HOST if on_host else cu.CU_MEMORYTYPE_DEVICE,
        "DEVICE_POINTER": inside,
        "HOST_POINTER": inside * (on_host or kind == "managed"),
        "IS_MANAGED": kind == "managed",
        "SYNC_MEMOPS": kind == "managed",
        "DEVICE_ORDINAL": 0,
        "IS_LEGACY_CUDA_IPC_CAPABLE": kind == "device",
        "RANGE_START_ADDR": start,
        "RANGE_SIZE": 1000,
        "MAPPED": 1,
        "ACCESS_FLAGS": cu.CU_POINTER_ATTRIBUTE_ACCESS_FLAG_READWRITE,
        "MEMPOOL_HANDLE": cu.get("cuDeviceGetMemPool", 0) * (kind == "pool"),
    }
    assert dict(zip(expected, attributes(cu, inside, *expected), strict=True)) == expected
    assert attributes(cu, start, "BUFFER_ID") == attributes(cu, inside, "BUFFER_ID") != [0]
    if not expected["HOST_POINTER"]:
        with fails("INVALID_VALUE"):
            cu.get("cuPointerGetAttribute", cu.CU_POINTER_ATTRIBUTE_HOST_POINTER, inside)
    frees = {"pinned": cu.cuMemFreeHost, "registered": cu.cuMemHostUnregister}
    if on_host:
        with fails("INVALID_VALUE"):
            frees["registered" if kind == "pinned" else "pinned"](start)
    frees.get(kind, cu.cuMemFree_v2)(start)


def test_an_address_that_the_driver_does_not_know(cu):
    address = (host := np.empty(8)).ctypes.data
    names = "MEMORY_TYPE", "DEVICE_POINTER", "HOST_POINTER", "RANGE_SIZE", "DEVICE_ORDINAL"
    assert attributes(cu, address, *names) == [0, 0, host.ctypes.data, 7, 2**32 - 2]
    with fails("INVALID_VALUE"):
        cu.get("cuPointerGetAttribute", cu.CU_POINTER_ATTRIBUTE_MEMORY_TYPE, address)


def pool_at(cu, place, kind):
    location = cu.ffi.new("CUmemLocation*", [getattr(cu, f"CU_MEM_LOCATION_TYPE_{place}"), 0])
    return cu.get("cuMemGetMemPool", location, getattr(cu, f"CU_MEM_ALLOCATION_TYPE_{kind}"))


@pytest.mark.parametrize(
    ("place", "kind"), [("HOST", "PINNED"), ("HOST_NUMA", "PINNED"), ("DEVICE", "MANAGED")]
)
def test_a_pool_that_the_host_reaches(cu, place, kind):
    address = cu.address("cuMemAllocFromPoolAsync", 16, pool_at(cu, place, kind), 0)
    cu.cuCtxSynchronize()
    ctypes.c_uint32.from_address(address).value = 6
    assert cu.read(address) == [6]
    # Kernels reach a pool on the host only after cuMemPoolSetAccess.
    assert attributes(cu, address, "DEVICE_POINTER") == [address * (kind == "MANAGED")]
    cu.cuMemFreeAsync(address, 0)


def test_a_devices_default_pool_and_another_in_its_place(cu):
    default = cu.get("cuDeviceGetDefaultMemPool", 0)
    assert default == cu.get("cuDeviceGetMemPool", 0) == pool_at(cu, "DEVICE", "PINNED")
    with fails("INVALID_VALUE"):
        cu.cuMemPoolDestroy(default)
    properties = cu.ffi.new("CUmemPoolProps*", {"allocType": cu.CU_MEM_ALLOCATION_TYPE_PINNED})
    properties.location.type, properties.maxSize = cu.CU_MEM_LOCATION_TYPE_DEVICE, 32 << 20
    pool = cu.get("cuMemPoolCreate", properties)

    def used(when):
        attribute = getattr(cu, f"CU_MEMPOOL_ATTR_USED_MEM_{when}")
        cu.cuCtxSynchronize()
        cu.cuMemPoolGetAttribute(pool, attribute, out := cu.ffi.new("uint64_t*"))
        return out[0]

    cu.cuDeviceSetMemPool(0, pool)
    address = cu.address("cuMemAllocAsync", 1024, 0)
    assert used("CURRENT") == 1024
    with fails("OUT_OF_MEMORY"):
        cu.address("cuMemAllocAsync", 1 << 30, 0)
    cu.cuMemFreeAsync(address, 0)
    assert (used("CURRENT"), used("HIGH")) == (0, 1024)
    cu.cuMemPoolDestroy(pool)
    assert cu.get("cuDeviceGetMemPool", 0) == default


def test_advice_holds_for_whole_pages(cu):
    address = cu.address("cuMemAllocManaged", 1 << 17, cu.CU_MEM_ATTACH_GLOBAL)
    gpu = cu.ffi.new("CUmemLocation*", [cu.CU_MEM_LOCATION_TYPE_DEVICE, 0])[0]

    def answers(name):
        out, attribute = cu.ffi.new("int[2]"), getattr(cu, f"CU_MEM_RANGE_ATTRIBUTE_{name}")
        for index, size in enumerate((16, 1 << 17)):
            cu.cuMemRangeGetAttribute(out + index, 4, attribute, address, size)
        return list(out)

    for name in ("READ_MOSTLY", "PREFERRED_LOCATION", "ACCESSED_BY"):
        cu.cuMemAdvise_v2(address, 8, getattr(cu, f"CU_MEM_ADVISE_SET_{name}"), gpu)
        assert answers(name) == ([1, 0] if name == "READ_MOSTLY" else [0, -2])
    cu.cuMemPrefetchAsync_v2(address, 1 << 17, gpu, 0, 0)
    cu.cuCtxSynchronize()
    assert answers("LAST_PREFETCH_LOCATION") == [0, 0]
    cu.cuMemFree_v2(address)


def test_a_free_needs_no_context_and_an_allocation_does(cu):
    address = cu.address("cuMemAlloc_v2", 4)
    with ThreadPoolExecutor(1) as thread:
        thread.submit(cu.cuMemFree_v2, address).result()
        with fails("INVALID_CONTEXT"):
            thread.submit(cu.address, "cuMemAlloc_v2", 4).result()
    with fails("INVALID_VALUE"):
        cu.cuMemFree_v2(address)


@pytest.mark.slow
def test_a_primary_context_is_reset():
    script = """
        import sys; sys.path.insert(0, sys.argv[1])
        from driver_support import *
        cu = Driver(ca.raw.load("cuda", BACKEND))
        cu.cuInit(0)
        cu.cuCtxSetCurrent(context := cu.get("cuDevicePrimaryCtxRetain", 0))
        own, pooled = cu.address("cuMemAlloc_v2", 16), cu.address("cuMemAllocAsync", 16, 0)
        pinned = cu.get("cuMemHostAlloc", 8, 0, ctype="void*")
        library = cu.get("cuLibraryLoadData", PTX.encode(), None, None, 0, None, None, 0)
        cu.launch(kernel := cu.get("cuLibraryGetKernel", library, b"store"), own, 1, 0)
        cu.cuCtxSetLimit(cu.CU_LIMIT_STACK_SIZE, 4096)

        cu.cuDevicePrimaryCtxReset_v2(0)
        cu.cuDevicePrimaryCtxGetState(0, cu.ffi.new("unsigned*"), active := cu.ffi.new("int*"))
        cu.cuCtxSetCurrent(context)
        assert (active[0], cu.get("cuCtxGetDevice", ctype="int")) == (0, 0)
        with fails("CONTEXT_IS_DESTROYED"):
            cu.address("cuMemAlloc_v2", 16)

        assert cu.get("cuDevicePrimaryCtxRetain", 0) == context
        for free, address in ((cu.cuMemFree_v2, own), (cu.cuMemFreeHost, pinned)):
            with fails("INVALID_VALUE"):
                free(address)
        cu.launch(kernel, pooled, 2, 0)
        print(cu.read(pooled), cu.get("cuCtxGetLimit", cu.CU_LIMIT_STACK_SIZE, ctype="size_t"))
    """
    assert output_of(script, HELPERS) == "[2] 1024\n"


#: What differs between products or computers.
OWN = r"CLOCK|PCI_|BUS_WIDTH|L2_|POLICY_WINDOW|ECC|_COUNT|NUMA_ID"


def test_every_attribute_of_a_device(cu):
    """The mock's are an H200's, or 0 for what it lacks."""
    recorded = json.loads(Path(__file__).with_name("h200_attributes.json").read_text())
    codes = {name: getattr(cu, f"CU_DEVICE_ATTRIBUTE_{name}") for name in recorded}
    assert sorted(codes.values()) == list(range(1, cu.CU_DEVICE_ATTRIBUTE_MAX))
    found = {n: cu.get("cuDeviceGetAttribute", code, 0, ctype="int") for n, code in codes.items()}
    if found["COMPUTE_CAPABILITY_MAJOR"] == 9:
        unlike = [name for name, value in found.items() if value not in (0, recorded[name])]
        assert not [name for name in unlike if not re.search(OWN, name)]
    for unknown in (0, 9999):
        with fails("INVALID_VALUE"):
            cu.get("cuDeviceGetAttribute", unknown, 0, ctype="int")


def test_a_tensor_map_gets_another_address_wherever_it_lies(cu):
    """cuda.core keeps it in a Python object."""
    if cu.get(
        "cuDeviceGetAttribute", cu.CU_DEVICE_ATTRIBUTE_TENSOR_MAP_ACCESS_SUPPORTED, 0, ctype="int"
    ):
        room, data = np.zeros(512, np.uint8), cu.address("cuMemAlloc_v2", 1024)
        start = -room.ctypes.data % 128
        made, moved = room[start:][:128], room[start + 144 :][:128]
        layout = [64], [0], [64], [1], 0, 0, 0, 0
        cu.cuTensorMapEncodeTiled(made, 0, 1, data, *layout)
        moved[:] = made
        cu.cuTensorMapReplaceAddress(moved, data + 512)
        cu.cuTensorMapEncodeTiled(made, 0, 1, data + 512, *layout)
        assert moved.tobytes() == made.tobytes()
        cu.cuMemFree_v2(data)
