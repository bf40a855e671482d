"""The dtypes that shaders compute with, and the WGSL functions of them in kernels/webgpu/."""

from __future__ import annotations

import functools
import re
from typing import NamedTuple

from ..raw.resources import kernel_file
from .gpu import unsupported

#: Each file, and the types that its `T` stands for.
_FILES = {
    "numbers": ("i32", "u32", "f32"),
    "integers": ("i32", "u32"),
    "long": ("s64", "w64"),
    "floats": ("",),
    "angles": ("",),
    "others": ("",),
    "products": ("f32", "c64"),
}
_ALIASES = "alias c64 = vec2f; alias s64 = vec2u; alias w64 = vec2u;"


class Scalar(NamedTuple):
    #: The WGSL type that holds a value, and that ends the names of its functions.
    type: str
    size: int
    #: Templates that turn stored bits into a value, and back.
    decoder: str
    encoder: str

    def decoded(self, raw: str) -> str:
        return self.decoder.format(raw)

    def encoded(self, value: str) -> str:
        return self.encoder.format(value)

    def narrowed(self, value: str) -> str:
        """A narrow integer is computed in 32 bits, and must wrap after each step."""
        return self.decoded(self.encoded(value)) if self.size < 4 else value


SCALARS = {
    "bool": Scalar("bool", 1, "({} != 0u)", "u32({})"),
    "int8": Scalar("i32", 1, "(i32({} << 24u) >> 24u)", "(u32({}) & 0xffu)"),
    "int16": Scalar("i32", 2, "(i32({} << 16u) >> 16u)", "(u32({}) & 0xffffu)"),
    "int32": Scalar("i32", 4, "i32({})", "u32({})"),
    "int64": Scalar("s64", 8, "{}", "{}"),
    "uint8": Scalar("u32", 1, "{}", "({} & 0xffu)"),
    "uint16": Scalar("u32", 2, "{}", "({} & 0xffffu)"),
    "uint32": Scalar("u32", 4, "{}", "{}"),
    "uint64": Scalar("w64", 8, "{}", "{}"),
    "float32": Scalar("f32", 4, "bitcast<f32>({})", "bitcast<u32>({})"),
    "complex64": Scalar("c64", 8, "bitcast<vec2f>({})", "bitcast<vec2u>({})"),
}
#: By target type. Every type has the functions `to_bool`, `to_f32` and `to_bits`.
_CASTS = {
    "bool": "to_bool_{}({})",
    "f32": "to_f32_{}({})",
    "c64": "c64(to_f32_{}({}), 0.0)",
    "i32": "i32(to_bits_{}({}).x)",
    "u32": "to_bits_{}({}).x",
    "s64": "to_bits_{}({})",
    "w64": "to_bits_{}({})",
}


def scalar(dtype: str) -> Scalar:
    if dtype not in SCALARS:
        raise unsupported(
            f"computing in {dtype}",
            "use float32 or complex64. As in NumPy, int32 gives float64 when it is divided, "
            "averaged or mixed with floats, so convert it first with astype(np.float32)",
        )
    return SCALARS[dtype]


def cast(value: str, source: Scalar, target: Scalar) -> str:
    if source.type != target.type:
        value = _CASTS[target.type].format(source.type, value)
    return target.narrowed(value)


def function(name: str, dtype: str) -> str:
    """The WGSL name of one of NumPy's functions, for arguments of `dtype`."""
    found = f"{name}_{scalar(dtype).type}"
    if found not in _library():
        raise unsupported(f"{name} of {dtype}")
    return found


def definitions(code: str) -> str:
    """The functions that `code` calls, directly or not. A driver compiles all that it is given."""
    library, needed, unread = _library(), {}, [code]
    while unread:
        for name in re.findall(r"(\w+)\(", unread.pop()):
            if name in library and name not in needed:
                needed[name] = library[name]
                unread.append(library[name])
    return "\n".join([_ALIASES, *needed.values()])


@functools.cache
def _library() -> dict[str, str]:
    found = {}
    for file, types in _FILES.items():
        text = re.sub(r"//.*", "", kernel_file(f"webgpu/{file}.wgsl").read_text("utf-8"))
        for each in types:
            for definition in re.split(r"(?m)^fn ", re.sub(r"(?<![^\W_])T\b", each, text))[1:]:
                found[definition.partition("(")[0]] = f"fn {definition}"
    return found
