"""Small products, each bound once to a kernel by cuBLASLt.

cuBLAS chooses a kernel anew in every call, which for a small product takes longer than the launch.
"""

from __future__ import annotations

from typing import Any, NamedTuple

from ....core.errors import LibraryError
from ....raw.library import Library
from ..._shared.cache import PlanCache
from ..._shared.cublaslt import SHORT_SUM, LtDescriptors
from ..._shared.descriptors import address_of
from ..._shared.dtypes import CUDA_TYPES, SCALAR_CODES

#: What cuBLASLt's choice assumes of every address.
ALIGNMENT = 256

# Beyond this many multiplications the choosing hides behind the work.
MOST_WORK = 1 << 30
_MOST_PLANS = 256
# Up to this size a float32 product takes less time than its launch. The heuristic ignores that,
# and on Hopper picks a kernel that costs 3 µs more to launch than this plain one does.
_TINY = 128
_PLAIN_ALGORITHM = 20
_FOR_EACH_SHAPE = (
    "cublasLtMatrixLayoutCreate", "cublasLtMatrixLayoutDestroy", "cublasLtMatmulAlgoGetHeuristic",
)  # fmt: skip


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


class Tuned(NamedTuple):
    """The handles of the descriptors, and the address of the chosen algorithm."""

    operation: int
    a: int
    b: int
    c: int
    algorithm: int
    #: The one for a graph, where what a launch costs the host does not matter.
    fastest: int
    #: Hold the algorithms.
    choices: tuple[Any, Any]


class TunedProducts:
    def __init__(self, lib: Library, workspace_size: int) -> None:
        self.lib = lib
        self._workspace_size = workspace_size
        self._plans = PlanCache[Product, Tuned | None](_MOST_PLANS, self._destroy)
        self._shared: dict[tuple[int, ...], tuple[int, int]] = {}
        self._owned = LtDescriptors(lib)
        self.handle = self._owned.create("cublasLtCreate", "cublasLtDestroy")
        # Where shapes keep changing, these calls are as frequent as products, so they are bare.
        self._describe, self._forget, self._heuristic = map(lib.unchecked, _FOR_EACH_SHAPE)
        self._out = lib.ffi.new("uintptr_t*")
        self._out_at = address_of(lib.ffi, self._out)
        self._choice = lib.ffi.typeof("cublasLtMatmulHeuristicResult_t*")

    def find(self, product: Product) -> Tuned | None:
        """None if the product is large, or cuBLASLt has no kernel for it."""
        try:
            return self._plans[product]
        except KeyError:
            if product.m * product.n * product.k > MOST_WORK or max(product) >> 31:
                return None
        if len(self._plans) >= _MOST_PLANS:
            self._plans.evict()
        layouts: list[int] = []
        tuned = None
        try:
            tuned = self._plans[product] = self._choose(product, layouts)
        finally:
            for layout in () if tuned else layouts:
                self._forget(layout)
        return tuned

    def close(self) -> None:
        self._plans.close()
        self._owned.close()

    def _destroy(self, tuned: Tuned | None) -> None:
        for layout in tuned[1:4] if tuned else ():
            self._forget(layout)

    def _choose(self, p: Product, layouts: list[int]) -> Tuned | None:
        """Adds the descriptors that it makes to `layouts`."""
        lib, ffi, out = self.lib, self.lib.ffi, self._out
        trans_a, trans_b, m, n, k, lda, ldb, ldc, code, compute, _ = p
        key = compute, code, trans_a, trans_b, k > SHORT_SUM
        operation, wishes = self._shared.get(key) or self._settings(key)
        shapes = (k, m, lda) if trans_a else (m, k, lda), (n, k, ldb) if trans_b else (k, n, ldb)
        for shape in (*shapes, (m, n, ldc)):
            if status := self._describe(self._out_at, code, *shape):
                raise lib.error(_FOR_EACH_SHAPE[0], status)
            layouts.append(out[0])
        a, b, c = layouts
        choice, out[0] = ffi.new(self._choice), 0
        # A choice starts with its algorithm.
        usual = fastest = int(ffi.cast("uintptr_t", choice))
        problem = self.handle, operation, a, b, c, c, wishes
        status = self._heuristic(*problem, 1, fastest, self._out_at)
        if status and status != lib.CUBLAS_STATUS_NOT_SUPPORTED:
            raise lib.error(_FOR_EACH_SHAPE[2], status)
        if status or not out[0]:
            return None
        tiny = max(m, n, k) <= _TINY and compute == lib.CUBLAS_COMPUTE_32F_PEDANTIC
        if plain := tiny and self._plain(p, operation, a, b, c):
            usual = int(ffi.cast("uintptr_t", plain))
        return Tuned(operation, a, b, c, usual, fastest, (plain, choice))

    def _settings(self, key: tuple[int, int, int, int, bool]) -> tuple[int, int]:
        """The operation's descriptor and the preference, which products of many sizes share."""
        (compute, code, trans_a, trans_b, may_split), made = key, self._owned
        operation = made.operation(compute, SCALAR_CODES[code], TRANSA=trans_a, TRANSB=trans_b)
        self._shared[key] = operation, made.preference(self._workspace_size, may_split)
        return self._shared[key]

    def _plain(self, p: Product, operation: int, a: int, b: int, c: int) -> Any:
        """The kernel that is cheap to launch, if this library and device have it for `p`."""
        lib, real = self.lib, CUDA_TYPES["float32"]
        if p.type_code != real:
            return None
        choice = lib.ffi.new("cublasLtMatmulHeuristicResult_t*")
        checked = lib.ffi.new("cublasLtMatmulHeuristicResult_t*")
        algorithm = lib.ffi.addressof(choice, "algo")
        settings = {
            lib.CUBLASLT_ALGO_CONFIG_TILE_ID: lib.CUBLASLT_MATMUL_TILE_64x64,
            lib.CUBLASLT_ALGO_CONFIG_STAGES_ID: lib.CUBLASLT_MATMUL_STAGES_8x5,
        }
        try:
            lib.cublasLtMatmulAlgoInit(
                self.handle, p.compute, *[real] * 5, _PLAIN_ALGORITHM, algorithm
            )
            for attribute, value in settings.items():
                setting = lib.ffi.new("uint32_t*", value)
                lib.cublasLtMatmulAlgoConfigSetAttribute(algorithm, attribute, setting, 4)
            lib.cublasLtMatmulAlgoCheck(self.handle, operation, a, b, c, c, algorithm, checked)
        except LibraryError:
            return None
        return None if checked.state or checked.workspaceSize else choice
