"""The launches whose counts are recorded."""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from . import patterns

RECORDED = Path(__file__).with_name("recorded.json")
KERNELS = Path(__file__).with_name("kernels.cu")
_OTHER_FILES = {
    "wmma": KERNELS.with_name("fragments.cu"),
    "unrolled": KERNELS.with_name("unrolled.cu"),
}


class Case(NamedTuple):
    kernel: str
    grid: int | tuple[int, int] = 3
    block: int | tuple[int, int] = 128
    n: int = 0
    shared: int = 0

    @property
    def source(self):
        if self.kernel in patterns.ACCESSES:
            return patterns.source(self.kernel)
        return _OTHER_FILES.get(self.kernel.partition("_")[0], KERNELS)

    def compile(self, dev):
        return dev.compile(self.source, options="-lineinfo")

    def launch(self, dev, module):
        if self.kernel in patterns.ACCESSES:
            at = patterns.PATTERNS
        else:
            at = np.random.RandomState(7).randint(1024, size=2048).astype(np.int32)
        x, y = (dev.upload(np.zeros(1 << 15, np.float32)) for _ in "xy")
        geometry = {"grid": self.grid, "block": self.block, "shared": self.shared}
        module[self.kernel](x, y, dev.upload(at), np.int32(self.n), **geometry)
        dev.synchronize()


_PLAIN = (
    "strided misaligned gathered widths broadcast structs shared_widths shared_gathered "
    "shared_neighbours atomics_global copy_async matrices_plain matrices_padded short_branch "
    "loops local_zeroed generic"
)
WHOLE = {
    **{name: Case(name) for name in _PLAIN.split()},
    **{
        f"transpose_{kind}": Case(f"transpose_{kind}", (3, 3), (32, 8), 96)
        for kind in ("naive", "tiled", "padded", "swizzled")
    },
    "copy": Case("copy", n=384),
    "copy_with_a_tail": Case("copy", n=333),
    "copy_by_partial_warps": Case("copy", 7, 50, 350),
    "copy_by_single_threads": Case("copy", 40, 1, 40),
    "rows_of_16": Case("rows", (2, 3), (16, 16), 35),
    "rows_of_5": Case("rows", (4, 3), (5, 9), 24),
    "shared_neighbours_unproved": Case("shared_neighbours_unproved", n=4),
    "product_tiled": Case("product_tiled", (3, 2), (16, 16), 48),
    "shared_dynamic": Case("shared_dynamic", shared=40_000),
    "reduce_interleaved": Case("reduce_interleaved", block=256),
    "reduce_strided": Case("reduce_strided", block=256),
    "atomics_shared": Case("atomics_shared", 2, 256, 3),
    "branches": Case("branches", n=9),
    "grid_stride": Case("grid_stride", n=2001),
    "local_array": Case("local_array", n=20),
    "unrolled": Case("unrolled", 1, n=3),
    "spills": Case("spills", 1, n=5),
}
PATTERNS = {name: Case(name, 1, 32) for name in patterns.ACCESSES}
WMMA = {
    f"wmma_{space}_{kind}_{pitch}": Case(f"wmma_{space}_{kind}", 1, 32, pitch)
    for space in ("global", "shared")
    for kind, pitch in (("rows", 16), ("rows", 24), ("columns", 64), ("halves", 32))
}
CASES = PATTERNS | WHOLE | WMMA
