"""From CUDA C++, PTX or a binary to an image and its kernels' signatures. Needs no driver."""

from cuda_accel.compiler.build import compile_source
from cuda_accel.compiler.compiled import Compiled
from cuda_accel.compiler.declared import parse_signature
from cuda_accel.compiler.image import Image, read_image
from cuda_accel.compiler.ptx import cuda_version_for_ptx
from cuda_accel.compiler.source import Source, read_source

__all__ = [
    "Compiled",
    "Image",
    "Source",
    "compile_source",
    "cuda_version_for_ptx",
    "parse_signature",
    "read_image",
    "read_source",
]
