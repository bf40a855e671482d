"""The runtime's pitched copies, arrays, textures and surfaces. Its structs are not the driver's."""

from __future__ import annotations

import ctypes
import struct
from typing import Any

from .calls import Calls

_INVALID_CHANNELS = 20
#: cudaChannelFormatDesc: the bits of four channels, and their kind.
_CHANNELS = struct.Struct("5i")
_FORMATS = {
    **{(0, bits): f"SIGNED_INT{bits}" for bits in (8, 16, 32)},
    **{(1, bits): f"UNSIGNED_INT{bits}" for bits in (8, 16, 32)},
    (2, 16): "HALF",
    (2, 32): "FLOAT",
}
#: Each end of cudaMemcpy3DParms: an array, a position, and a pointer with its pitch and sizes.
_END, _EXTENT = struct.Struct("8Q"), struct.Struct("3Q")
#: cudaResourceDesc: its type, an array or an address, channels, and up to three sizes.
_RESOURCE, _CHANNELS_AT = struct.Struct("iQ24x3Q"), 16
_TEXTURE = struct.Struct("6i4fiIi3f2i")


def _read(layout: struct.Struct, address: int) -> tuple[Any, ...]:
    return layout.unpack(ctypes.string_at(address, layout.size))


class Images(Calls):
    def _format(self, channels: int) -> tuple[int, int] | None:
        """The driver's format, and the number of channels."""
        *bits, kind = _read(_CHANNELS, channels)
        name = _FORMATS.get((kind, bits[0])) if set(bits) <= {0, bits[0]} else None
        return (self._cu.constants[f"CU_AD_FORMAT_{name}"], 4 - bits.count(0)) if name else None

    def _channels(self, array: int) -> tuple[int, ...]:
        found = self._ffi.new("CUDA_ARRAY3D_DESCRIPTOR*")
        self._cu.cuArray3DGetDescriptor_v2(found, array)
        for (kind, bits), name in _FORMATS.items():
            if found.Format == self._cu.constants[f"CU_AD_FORMAT_{name}"]:
                return (*(bits * (index < found.NumChannels) for index in range(4)), kind)
        return ()

    def cudaGetChannelDesc(self, out: int, array: int) -> int:
        if not (channels := self._channels(array)):
            return _INVALID_CHANNELS
        ctypes.memmove(out, _CHANNELS.pack(*channels), _CHANNELS.size)
        return 0

    def _array(self, out: int, channels: int, sizes: tuple[int, ...], flags: int) -> int:
        if not (form := self._format(channels)):
            return _INVALID_CHANNELS
        descriptor = self._ffi.new("CUDA_ARRAY3D_DESCRIPTOR*", (*sizes, *form, flags))
        return self._cu.cuArray3DCreate_v2(out, descriptor)

    def cudaMallocArray(self, out: int, channels: int, width: int, height: int, flags: int) -> int:
        return self._array(out, channels, (width, height, 0), flags)

    def cudaMalloc3DArray(self, out: int, channels: int, size: Any, flags: int) -> int:
        return self._array(out, channels, (size.width, size.height, size.depth), flags)

    def cudaMallocPitch(self, out: int, pitch: int, width: int, height: int) -> int:
        return self._cu.cuMemAllocPitch_v2(out, pitch, width, height, 4)

    def _copy(self, source: tuple[int, ...], target: tuple[int, ...], *size: int) -> Any:
        """Each end is as `_END`, with x in bytes."""
        members = dict(zip(("WidthInBytes", "Height", "Depth"), size, strict=True))
        for side, (array, x, y, z, address, pitch, _, rows) in (("src", source), ("dst", target)):
            kind = self._cu.constants[f"CU_MEMORYTYPE_{'ARRAY' if array else 'UNIFIED'}"]
            names = ("MemoryType", "Array", "XInBytes", "Y", "Z", "Device", "Pitch", "Height")
            values = kind, array, x, y, z, address, pitch, rows
            members |= {side + name: value for name, value in zip(names, values, strict=True)}
        return self._ffi.new("CUDA_MEMCPY3D*", members)

    def _copy_3d(self, parameters: int) -> Any:
        """Widths are in elements if there is an array."""
        ends = [_read(_END, parameters + at) for at in (0, _END.size)]
        items = [sum(self._channels(end[0])[:4]) // 8 if end[0] else 1 for end in ends]
        source, target = ((e[0], e[1] * n, *e[2:]) for e, n in zip(ends, items, strict=True))
        width, height, depth = _read(_EXTENT, parameters + 2 * _END.size)
        return self._copy(source, target, width * max(items), height, depth)

    def _run(self, copy: Any, stream: tuple[int, ...]) -> int:
        """The same function serves with a stream and without."""
        if stream:
            return self._cu.cuMemcpy3DAsync_v2(copy, *stream)
        return self._cu.cuMemcpy3D_v2(copy)

    def cudaMemcpy3D(self, parameters: int, *stream: int) -> int:
        return self._run(self._copy_3d(parameters), stream)

    def cudaMemcpy2D(
        self, target: int, to_pitch: int, source: int, pitch: int,
        width: int, height: int, kind: int, *stream: int,
    ) -> int:  # fmt: skip
        ends = _pitched(source, pitch), _pitched(target, to_pitch)
        return self._run(self._copy(*ends, width, height, 1), stream)

    def cudaMemcpy2DToArray(
        self, array: int, x: int, y: int, source: int, pitch: int,
        width: int, height: int, kind: int, *stream: int,
    ) -> int:  # fmt: skip
        ends = _pitched(source, pitch), (array, x, y, 0, 0, 0, 0, 0)
        return self._run(self._copy(*ends, width, height, 1), stream)

    def cudaMemcpy2DFromArray(
        self, target: int, pitch: int, array: int, x: int, y: int,
        width: int, height: int, kind: int, *stream: int,
    ) -> int:  # fmt: skip
        ends = (array, x, y, 0, 0, 0, 0, 0), _pitched(target, pitch)
        return self._run(self._copy(*ends, width, height, 1), stream)

    cudaMemcpy3DAsync, cudaMemcpy2DAsync = cudaMemcpy3D, cudaMemcpy2D
    cudaMemcpy2DToArrayAsync = cudaMemcpy2DToArray
    cudaMemcpy2DFromArrayAsync = cudaMemcpy2DFromArray

    def cudaGraphAddMemcpyNode(
        self, out: int, graph: int, after: int, count: int, copy: int
    ) -> int:
        return self._cu.cuGraphAddMemcpyNode(out, graph, after, count, self._copy_3d(copy), 0)

    def _resource(self, address: int) -> Any:
        kind, start, *sizes = _read(_RESOURCE, address)
        constants, members = self._cu.constants, {"array": [start]}
        if kind >= constants["CU_RESOURCE_TYPE_LINEAR"]:
            linear = [start, *(self._format(address + _CHANNELS_AT) or (0, 0))]
            flat = kind == constants["CU_RESOURCE_TYPE_LINEAR"]
            members = {"linear": linear + sizes[:1]} if flat else {"pitch2D": linear + sizes}
        return self._ffi.new("CUDA_RESOURCE_DESC*", {"resType": kind, "res": members})

    def cudaCreateSurfaceObject(self, out: int, resource: int) -> int:
        return self._cu.cuSurfObjectCreate(out, self._resource(resource))

    def cudaCreateTextureObject(self, out: int, resource: int, texture: int, view: int) -> int:
        given, constants = _read(_TEXTURE, texture), self._cu.constants
        flags = {
            "READ_AS_INTEGER": not given[4],
            "SRGB": given[5],
            "NORMALIZED_COORDINATES": given[10],
            "SEAMLESS_CUBEMAP": given[17],
        }
        members = {
            "addressMode": given[:3],
            "filterMode": given[3],
            "flags": sum(constants[f"CU_TRSF_{name}"] for name, on in flags.items() if on),
            "borderColor": given[6:10],
            "maxAnisotropy": given[11],
        }
        descriptor = self._ffi.new("CUDA_TEXTURE_DESC*", members)
        return self._cu.cuTexObjectCreate(out, self._resource(resource), descriptor, view)


def _pitched(address: int, pitch: int) -> tuple[int, ...]:
    return 0, 0, 0, 0, address, pitch, 0, 0
