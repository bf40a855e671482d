"""Small products, each bound once to a kernel by cuBLASLt.

cuBLAS chooses a kernel anew in every call, which for a small product takes longer than the launch.
Products of odd sizes share the choice that is made for one of their class. It depends on the sizes
alone, so a product gives the same bits whatever came before it.
"""

from __future__ import annotations

import functools
from typing import Any, NamedTuple

from ....core.errors import LibraryError
from ....raw.library import Library
from ..._shared.cache import PlanCache
from ..._shared.cublaslt import SHORT_SUM, LtDescriptors
from ..._shared.descriptors import address_of
from ..._shared.dtypes import CUDA_TYPES, HALF, REAL, SCALAR_CODES

#: What cuBLASLt's choice assumes of every address.
ALIGNMENT = 256

# Beyond this many multiplications the choosing hides behind the work.
MOST_WORK = 1 << 30
_MOST_PLANS, _MOST_CLASSES = 256, 1024
# Up to so many multiplications and elements, a kernel that suits less well loses less time than
# choosing another would take.
_MOST_SHARED_WORK, _MOST_SHARED_ELEMENTS = 1 << 28, 1 << 22
# A size up to this is not odd, since it fits in one tile.
_LITTLE = 32
# Up to this size a float32 product takes less time than its launch. The heuristic ignores that,
# and on Hopper picks a kernel that costs 3 µs more to launch than this plain one does.
_TINY = 128
_PLAIN_ALGORITHM, _FLOAT32 = 20, CUDA_TYPES["float32"]
_FOR_EACH_SHAPE = "cublasLtMatrixLayoutCreate", "cublasLtMatrixLayoutDestroy"
_HALVES = [CUDA_TYPES[name] for name in HALF]
_REALS = {CUDA_TYPES[name]: name for name in REAL}


class Product(NamedTuple):
    """C = op(A) op(B) in column-major terms: all of it but the addresses."""

    trans_a: int
    trans_b: int
    m: int
    n: int
    k: int
    lda: int
    ldb: int
    ldc: int
    type_code: int
    compute: int
    #: Whether alpha and beta are of double precision.
    double: bool

    @property
    def recurs(self) -> bool:
        """See `isolation.operations.pack`."""
        return True

    @property
    def steps(self) -> tuple[int, int]:
        """From one element to the next, in A's first row and in B's first column."""
        return 1 if self.trans_a else self.lda, self.ldb if self.trans_b else 1

    def as_inner_product(self) -> tuple[str, int, int, int] | None:
        """For two real vectors, their dtype, length and steps. See `tensor.merging.lowering`."""
        if self.m == self.n == 1 and (dtype := _REALS.get(self.type_code)):
            return dtype, self.k, *self.steps
        return None


class Kernels(NamedTuple):
    """The addresses of the chosen algorithms."""

    usual: int
    #: The one for a graph, where what a launch costs the host does not matter.
    fastest: int
    #: Hold the algorithms.
    choices: tuple[Any, Any]


#: The compute type, the dtype, both transpositions, and whether the sum may be split.
Settings = tuple[int, int, int, int, bool]
#: m, n, k and the leading dimensions.
Sizes = tuple[int, int, int, int, int, int]
#: The handles of the descriptors of the operation, A, B and C, and then the kernels.
Tuned = tuple[int, int, int, int, Kernels]


class TunedProducts:
    def __init__(self, lib: Library, workspace_size: int) -> None:
        self.lib = lib
        self._workspace_size = workspace_size
        self._plans = PlanCache[Product, Tuned](_MOST_PLANS, self._destroy)
        self._classes = PlanCache[tuple[Settings, Sizes], Kernels | None](_MOST_CLASSES)
        self._shared: dict[Settings, tuple[int, int]] = {}
        self._owned = LtDescriptors(lib)
        self.handle = self._owned.create("cublasLtCreate", "cublasLtDestroy")
        # Where shapes keep changing, these calls are as frequent as products, so they are bare.
        self._describe, self._forget = map(lib.unchecked, _FOR_EACH_SHAPE)
        self._out = lib.ffi.new("uintptr_t*")
        self._out_at = address_of(lib.ffi, self._out)

    def find(self, product: Product) -> Tuned | None:
        """None if the product is large, or cuBLASLt has no kernel for it."""
        plans = self._plans
        if tuned := plans.get(product):
            return tuned
        trans_a, trans_b, m, n, k, lda, ldb, ldc, code, compute, _ = product
        if m * n * k > MOST_WORK or (m | n | k | lda | ldb | ldc) >> 31:
            return None
        sizes = m, n, k, lda, ldb, ldc
        settings, kind = (compute, code, trans_a, trans_b, k > SHORT_SUM), sizes
        odd = (m > _LITTLE and m & 15) or (n > _LITTLE and n & 15) or (k > _LITTLE and k & 15)
        if odd and m * n * k <= _MOST_SHARED_WORK and (m + n) * k + m * n <= _MOST_SHARED_ELEMENTS:
            m, n, k, lda, ldb, ldc = map(_TYPICAL[code in _HALVES], sizes)
            # That keeps their alignment, and makes them long enough.
            kind = m, n, k, lda + 16, ldb + 16, ldc + 16
        if not (kernels := self._classes.get((settings, kind)) or self._choose(settings, kind)):
            return None
        if len(plans) >= _MOST_PLANS:
            plans.evict()
        a, b, c = self._layouts(settings, sizes)
        tuned = plans[product] = self._shared[settings][0], a, b, c, kernels
        return tuned

    def close(self) -> None:
        self._plans.close()
        self._owned.close()

    def _destroy(self, tuned: Tuned) -> None:
        for layout in tuned[1:4]:
            self._forget(layout)

    def _layouts(self, settings: Settings, sizes: Sizes) -> list[int]:
        """New descriptors of A, B and C."""
        (_, code, trans_a, trans_b, _), (m, n, k, lda, ldb, ldc) = settings, sizes
        shapes = (k, m, lda) if trans_a else (m, k, lda), (n, k, ldb) if trans_b else (k, n, ldb)
        made: list[int] = []
        for rows, columns, ld in (*shapes, (m, n, ldc)):
            if status := self._describe(self._out_at, code, rows, columns, ld):
                for layout in made:
                    self._forget(layout)
                raise self.lib.error(_FOR_EACH_SHAPE[0], status)
            made.append(self._out[0])
        return made

    def _choose(self, settings: Settings, sizes: Sizes) -> Kernels | None:
        if (settings, sizes) in self._classes:
            return None
        operation, wishes = self._shared.get(settings) or self._settings(settings)
        lib, kernels = self.lib, None
        a, b, c = layouts = self._layouts(settings, sizes)
        try:
            choice, found = self._owned.heuristic(self.handle, operation, (a, b, c, c), wishes, 1)
            if found:
                plain = None
                if settings[:2] == (lib.CUBLAS_COMPUTE_32F_PEDANTIC, _FLOAT32):
                    plain = max(sizes[:3]) <= _TINY and self._plain(settings[0], operation, a, b, c)
                # A choice starts with its algorithm.
                usual, fastest = (address_of(lib.ffi, each) for each in (plain or choice, choice))
                kernels = Kernels(usual, fastest, (plain, choice))
        except LibraryError as error:
            if error.code != lib.CUBLAS_STATUS_NOT_SUPPORTED:
                raise
        finally:
            for layout in layouts:
                self._forget(layout)
        self._classes.add((settings, sizes), kernels)
        return kernels

    def _settings(self, key: Settings) -> tuple[int, int]:
        """The operation's descriptor and the preference, which products of many sizes share."""
        (compute, code, trans_a, trans_b, may_split), made = key, self._owned
        operation = made.operation(compute, SCALAR_CODES[code], TRANSA=trans_a, TRANSB=trans_b)
        self._shared[key] = operation, made.preference(self._workspace_size, may_split)
        return self._shared[key]

    def _plain(self, compute: int, operation: int, a: int, b: int, c: int) -> Any:
        """The kernel that is cheap to launch, if this library and device have it for these."""
        lib, algorithm = self.lib, self.lib.ffi.new("cublasLtMatmulAlgo_t*")
        checked = lib.ffi.new("cublasLtMatmulHeuristicResult_t*")
        settings = {
            lib.CUBLASLT_ALGO_CONFIG_TILE_ID: lib.CUBLASLT_MATMUL_TILE_64x64,
            lib.CUBLASLT_ALGO_CONFIG_STAGES_ID: lib.CUBLASLT_MATMUL_STAGES_8x5,
        }
        try:
            lib.cublasLtMatmulAlgoInit(
                self.handle, compute, *[_FLOAT32] * 5, _PLAIN_ALGORITHM, algorithm
            )
            for attribute, value in settings.items():
                setting = lib.ffi.new("uint32_t*", value)
                lib.cublasLtMatmulAlgoConfigSetAttribute(algorithm, attribute, setting, 4)
            lib.cublasLtMatmulAlgoCheck(self.handle, operation, a, b, c, c, algorithm, checked)
        except LibraryError:
            return None
        return None if checked.state or checked.workspaceSize else algorithm


def _typical(widest: int, n: int) -> int:
    """The middle of `n`'s octave, but as well aligned as `n`, up to a pack of `widest`."""
    if n <= 16:
        return n
    middle, lowest = 3 << n.bit_length() - 2, n & -n
    return middle if lowest >= widest else middle - (lowest if widest > 4 else 1)


#: For four bytes or more, and for halves, whose kernels differ by every step of alignment.
_TYPICAL = [functools.lru_cache(4096)(functools.partial(_typical, widest)) for widest in (4, 8)]
