"""Libraries, linking, pointers and pools as other libraries use them, on the mock as on a GPU."""

import ctypes
from concurrent.futures import ThreadPoolExecutor

import pytest
from driver_support import driver, fails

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
    cu.cuMemFree_v2(address)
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
