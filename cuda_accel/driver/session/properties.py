"""Starting the driver, and asking it about devices."""

from __future__ import annotations

import copy

from ...core.errors import LibraryError, NotSupported
from ...core.info import DeviceProperties
from ...raw.library import Library
from ...raw.platform import Platform

_ADVICE = {
    "CUDA_ERROR_NO_DEVICE": "No GPU is visible: check nvidia-smi and CUDA_VISIBLE_DEVICES",
    "CUDA_ERROR_NOT_INITIALIZED": "A process forked after using CUDA cannot use it: use spawn",
}


def start(platform: Platform) -> Library:
    """The initialised driver."""
    if platform.fault:
        raise copy.copy(platform.fault)
    cu = platform.load("cuda")
    try:
        cu.cuInit(0)
    except LibraryError as error:
        advice = _ADVICE.get(error.name or "", "Run `cuda-accel doctor` for details")
        error.args = (f"{error}. {advice}",)
        raise
    platform.started = True
    if cu.version < (12, 0):
        found = "{}.{}".format(*cu.version)
        raise NotSupported(f"the driver at {cu.path} supports CUDA {found}; 12.0 is needed")
    return cu


def device_count(cu: Library) -> int:
    out = cu.ffi.new("int*")
    cu.cuDeviceGetCount(out)
    return int(out[0])


def attribute(cu: Library, device_id: int, name: str) -> int:
    out = cu.ffi.new("int*")
    cu.cuDeviceGetAttribute(out, getattr(cu, f"CU_DEVICE_ATTRIBUTE_{name}"), device_id)
    return int(out[0])


def describe(cu: Library, device_id: int) -> DeviceProperties:
    count = device_count(cu)
    if not 0 <= device_id < count:
        raise ValueError(f"there is no device {device_id}: the ids are 0 to {count - 1}")

    def get(name: str) -> int:
        return attribute(cu, device_id, name)

    ffi = cu.ffi
    name, bus, memory = ffi.new("char[256]"), ffi.new("char[32]"), ffi.new("size_t*")
    cu.cuDeviceGetName(name, len(name), device_id)
    cu.cuDeviceGetPCIBusId(bus, len(bus), device_id)
    cu.cuDeviceTotalMem_v2(memory, device_id)
    major, minor = cu.version
    return DeviceProperties(
        device_id=device_id,
        name=ffi.string(name).decode(errors="replace"),
        compute_capability=(get("COMPUTE_CAPABILITY_MAJOR"), get("COMPUTE_CAPABILITY_MINOR")),
        driver_version=(major, minor),
        pci_bus_id=ffi.string(bus).decode(),
        total_memory=memory[0],
        l2_cache_size=get("L2_CACHE_SIZE"),
        multiprocessors=get("MULTIPROCESSOR_COUNT"),
        warp_size=get("WARP_SIZE"),
        max_threads_per_block=get("MAX_THREADS_PER_BLOCK"),
        max_block_dims=(get("MAX_BLOCK_DIM_X"), get("MAX_BLOCK_DIM_Y"), get("MAX_BLOCK_DIM_Z")),
        max_grid_dims=(get("MAX_GRID_DIM_X"), get("MAX_GRID_DIM_Y"), get("MAX_GRID_DIM_Z")),
        max_shared_memory_per_block=get("MAX_SHARED_MEMORY_PER_BLOCK_OPTIN"),
        cooperative_launch=bool(get("COOPERATIVE_LAUNCH")),
        cluster_launch=bool(get("CLUSTER_LAUNCH")),
        managed_memory=bool(get("MANAGED_MEMORY")),
    )
