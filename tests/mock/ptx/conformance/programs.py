"""The whole CUDA C++ kernels in kernels/: their inputs, launches and tolerances."""

import hashlib
import lzma
import struct
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from .cases import Case, Check
from .operands import random_bits

SOURCES = Path(__file__).with_name("kernels")
RECORDED = Path(__file__).with_name("recorded")


@dataclass(frozen=True)
class Program:
    """`input` and `output` give a dtype and a count, as in "f4 100". Integers take any value, and
    floats lie within ±`scale`.

    The mock and the GPU must agree bit for bit, unless the kernel has approximate instructions:
    then within `tolerance`, relative to the result or to `floor`, whichever is larger.
    """

    name: str
    input: str
    output: str
    grid: int | tuple = 3
    block: int | tuple = 64
    by_value: tuple = ()
    scale: float = 1.0
    shared: int = 0
    cooperative: bool = False
    tolerance: float = 0.0
    floor: float = 0.0

    def data(self):
        dtype, count = self.input.split()
        bits = random_bits(self.name, int(count))
        if dtype.startswith("f"):
            return (bits.view(np.int64) * (self.scale / 2**63)).astype(dtype)
        return bits.astype(dtype)

    def differs(self, ours, recorded):
        allowed = self.tolerance * np.maximum(np.abs(recorded), self.floor)
        return ~(np.abs(ours - recorded) <= allowed)


def _ints(*values):
    return tuple(struct.pack("i", value) for value in values)


def _maths(name, functions, ulps=0, floor=0.0):
    for size in (4, 8):
        dtype = f"f{size}"
        tolerance = ulps * float(np.finfo(dtype).eps)
        sizes = f"{dtype} 192", f"{dtype} {192 * functions}"
        yield Program(f"{name}_f{8 * size}", *sizes, tolerance=tolerance, floor=floor)


_AFFINE = struct.pack("bd4h", 5, 0.375, 1, -2, 300, -4)

PROGRAMS = {
    "arrays": [
        Program("saxpy", "f4 2000", "f4 1000", by_value=(struct.pack("f", 1.7), *_ints(1000))),
        Program("vector_swizzle", "f4 768", "f4 768"),
        Program("grey_pixels", "u1 768", "u1 192"),
        Program("index_3d", "i4 720", "i4 720", (2, 3, 4), (5, 3, 2)),
        Program("tiled_transpose", "i4 945", "i4 945", (3, 2), (16, 16), _ints(21, 45)),
        Program("tiled_matmul", "f4 2120", "f4 660", (3, 2), (16, 16), _ints(20, 33, 40)),
        Program("laplace_stencil", "f8 703", "f8 703", (3, 3), (16, 8), _ints(19, 37)),
        Program("constant_filter", "i2 196", "i4 192", by_value=_ints(5)),
        Program("initialised_globals", "u4 192", "i4 192"),
        Program("struct_parameter", "i4 192", "f8 192", by_value=(_AFFINE,)),
        Program("local_sort", "i4 2304", "i4 2304"),
        Program("divide_64", "i8 384", "i8 960"),
        Program("multiply_128", "u8 576", "u8 384"),
        Program("crc32_rows", "u1 1728", "u4 192"),
        Program("integer_intrinsics", "u4 384", "u4 3072"),
    ],
    "control": [
        Program("collatz", "u1 192", "i4 192"),
        Program("binary_search", "u4 192", "i4 192"),
        Program("mandelbrot", "f8 384", "i4 192"),
        Program("switch_machine", "u1 1536", "u4 192"),
        Program("recursion", "u1 192", "i4 192"),
        Program("recursive_frames", "u1 192", "i4 192"),
        Program("function_pointers", "u4 192", "u4 192"),
        Program("virtual_calls", "u1 192", "i4 192"),
        Program("struct_calls", "i2 576", "i8 192"),
        Program("generic_pointers", "u1 192", "i4 192"),
    ],
    "sharing": [
        Program("tree_reduce", "i4 640", "i8 5", 5, 128, shared=1024),
        Program("shuffle_scan", "u4 192", "u4 192"),
        Program("ballot_compact", "i4 192", "i4 192"),
        Program("match_groups", "u1 192", "i4 192"),
        Program("warp_softmax", "f4 192", "f4 192", scale=4, tolerance=1e-6),
        Program("bitonic_sort", "i4 384", "i4 384", 3, 128),
        Program("barrier_votes", "u1 1920", "i4 20", 20, 96),
        Program("named_barrier", "i4 96", "i4 96", 3, 96),
        Program("histogram", "u1 3000", "u4 64", by_value=_ints(3000)),
        Program("contended_atomics", "i4 192", "i4 7"),
        Program("unique_tickets", "i4 1", "i4 193"),
        Program("compare_and_swap", "u4 192", "u8 4"),
        Program("spin_lock", "u1 120", "i4 2", 3, 40),
        Program("last_block_sums", "u1 448", "u4 9", 7),
    ],
    "groups": [
        Program("tile_reduce", "i4 192", "i4 192"),
        Program("tile_scan", "u8 192", "u8 192"),
        Program("partition_ranks", "u1 192", "i4 192"),
        Program("grid_sync", "u4 320", "u4 320", 5, cooperative=True),
    ],
    "clusters": [
        Program("cluster_indices", "i4 36", "i4 324", (4, 9), 9),
        Program("cluster_rotate", "u4 768", "u4 768", 12),
        Program("cluster_histogram", "u1 384", "u4 384", 6),
        Program("cluster_window", "u4 384", "u4 384", 6),
        Program("remote_arrival", "u4 384", "u4 384", 6),
        Program("barrier_phases", "u4 192", "u4 192"),
        Program("copies_arrive", "u4 384", "u4 192"),
    ],
    "cub": [
        Program("cub_reduce", "f8 288", "f8 3", 3, 96),
        Program("cub_scan", "u4 768", "u4 768"),
        Program("cub_radix_sort", "f4 576", "f4 576"),
        Program("cub_histogram", "u1 768", "u4 768"),
    ],
    "narrow": [
        Program("half_arithmetic", "f4 384", "f4 1536", scale=8),
        Program("bfloat_arithmetic", "f4 384", "f4 1536", scale=8),
        Program("half_maths", "f4 192", "f4 1536", scale=8, tolerance=2**-10),
        Program("half_pairs", "f4 384", "f4 384", scale=4),
        Program("half_atomics", "u1 192", "f2 6"),
        Program("fp8_round_trip", "f4 192", "f4 384", scale=400),
    ],
    "maths": [
        *_maths("trigonometry", 11, ulps=4),
        *_maths("exponentials", 18, ulps=4),
        *_maths("special", 15, ulps=16, floor=2**-4),
        *_maths("rounding", 16),
        Program("fast_intrinsics", "f4 192", "f4 1536", tolerance=2e-6, floor=1),
        Program("interval_arithmetic", "f8 384", "f8 1536"),
    ],
}


def source_stamp(module):
    """The first line of a module's stored PTX, which ties it to its source."""
    text = "".join((SOURCES / name).read_text() for name in ("common.cuh", f"{module}.cu"))
    return f"// source {hashlib.sha256(text.encode()).hexdigest()}\n"


def ptx_path(module):
    return RECORDED / f"{module}.ptx.xz"


def stored_ptx(module):
    return lzma.decompress(ptx_path(module).read_bytes()).decode()


def _three(size):
    return (*np.atleast_1d(size).tolist(), 1, 1)[:3]


def _case(program, ptx):
    dtype, count = program.output.split()
    size, differs = int(count) * np.dtype(dtype).itemsize, program.tolerance and program.differs
    return Case(
        name=program.name,
        ptx=ptx,
        entry=program.name,
        input=program.data().tobytes(),
        checks=(Check(program.name, 0, size, np.dtype(dtype), differs or None),),
        grid=_three(program.grid),
        block=_three(program.block),
        shared=program.shared,
        cooperative=program.cooperative,
        by_value=program.by_value,
    )


def cases():
    for module, programs in PROGRAMS.items():
        ptx = stored_ptx(module)
        yield from (_case(program, ptx) for program in programs)
