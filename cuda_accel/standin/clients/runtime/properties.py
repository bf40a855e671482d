"""`cudaGetDeviceProperties`, from the driver's attributes."""

from __future__ import annotations

import ctypes
import re

from .calls import Calls

# In CUDA 13. CUDA 12's is longer, by members that are reserved.
_BYTES, _UUID_AT = 1008, 256
#: The members whose names are their attributes', in other letters.
_ALIKE = (
    "warpSize maxThreadsPerBlock textureAlignment texturePitchAlignment surfaceAlignment "
    "integrated canMapHostMemory concurrentKernels tccDriver asyncEngineCount unifiedAddressing "
    "streamPrioritiesSupported managedMemory hostNativeAtomicSupported pageableMemoryAccess "
    "concurrentManagedAccess computePreemptionSupported canUseHostPointerForRegisteredMem "
    "cooperativeLaunch hostRegisterSupported memoryPoolsSupported ipcEventSupported "
    "clusterLaunch hostNumaId l2CacheSize globalL1CacheSupported localL1CacheSupported "
    "pciBusID pciDeviceID pciDomainID"
)
_MEMBERS = {
    **{name: re.sub("(?<=[a-z0-9])(?=[A-Z])", "_", name).upper() for name in _ALIKE.split()},
    "major": "COMPUTE_CAPABILITY_MAJOR",
    "minor": "COMPUTE_CAPABILITY_MINOR",
    "multiProcessorCount": "MULTIPROCESSOR_COUNT",
    "regsPerBlock": "MAX_REGISTERS_PER_BLOCK",
    "regsPerMultiprocessor": "MAX_REGISTERS_PER_MULTIPROCESSOR",
    "maxThreadsPerMultiProcessor": "MAX_THREADS_PER_MULTIPROCESSOR",
    "maxBlocksPerMultiProcessor": "MAX_BLOCKS_PER_MULTIPROCESSOR",
    "sharedMemPerBlock": "MAX_SHARED_MEMORY_PER_BLOCK",
    "sharedMemPerBlockOptin": "MAX_SHARED_MEMORY_PER_BLOCK_OPTIN",
    "sharedMemPerMultiprocessor": "MAX_SHARED_MEMORY_PER_MULTIPROCESSOR",
    "reservedSharedMemPerBlock": "RESERVED_SHARED_MEMORY_PER_BLOCK",
    "totalConstMem": "TOTAL_CONSTANT_MEMORY",
    "memPitch": "MAX_PITCH",
    "memoryBusWidth": "GLOBAL_MEMORY_BUS_WIDTH",
    "maxThreadsDim": "MAX_BLOCK_DIM_ X Y Z",
    "maxGridSize": "MAX_GRID_DIM_ X Y Z",
    "maxTexture2DLinear": "MAXIMUM_TEXTURE2D_LINEAR_ WIDTH HEIGHT PITCH",
    "maxTexture2DGather": "MAXIMUM_TEXTURE2D_GATHER_ WIDTH HEIGHT",
    **{
        f"max{kind}{form}": f"MAXIMUM_{kind.upper()}{attributes}"
        for kind in ("Texture", "Surface")
        for form, attributes in {
            "1D": "1D_WIDTH",
            "2D": "2D_ WIDTH HEIGHT",
            "3D": "3D_ WIDTH HEIGHT DEPTH",
            "Cubemap": "CUBEMAP_WIDTH",
            "1DLayered": "1D_LAYERED_ WIDTH LAYERS",
            "2DLayered": "2D_LAYERED_ WIDTH HEIGHT LAYERS",
            "CubemapLayered": "CUBEMAP_LAYERED_ WIDTH LAYERS",
        }.items()
    },
}


class Properties(Calls):
    def cudaGetDeviceProperties(self, out: int, device: int) -> int:
        from cuda.bindings.runtime import cudaDeviceProp

        cu, name = self._cu, self._ffi.new("char[256]")
        if status := cu.cuDeviceGetName(name, len(name), device):
            return status

        def attribute(name: str) -> int:
            value = self._ffi.new("int*")
            cu.cuDeviceGetAttribute(value, cu.constants[f"CU_DEVICE_ATTRIBUTE_{name}"], device)
            return int(value[0])

        ctypes.memset(out, 0, _BYTES)
        properties = cudaDeviceProp(out)
        properties.name = bytes(self._ffi.buffer(name))
        properties.totalGlobalMem = self._stand_in.options.memory
        for member, source in _MEMBERS.items():
            start, *ends = source.split()
            setattr(properties, member, [attribute(start + e) for e in ends] or attribute(start))
        return cu.cuDeviceGetUuid_v2(out + _UUID_AT, device)
