"""The mock of cuBLASLt: plain column-major products in place, with no epilogue and no batch."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import TypeVar

from ...core.errors import NotSupported
from ..lib import Ptr, Status
from .base import BlasHandle
from .gemm import Gemm, Types

T = TypeVar("T")

# What the heuristic assumes of every address, unless told otherwise.
_ALIGNMENT = 256


@dataclass(eq=False)
class Operation:
    compute: int
    scalar_type: int
    attributes: dict[str, int] = field(default_factory=lambda: {"TRANSA": 0, "TRANSB": 0})


@dataclass(eq=False)
class Preference:
    attributes: dict[str, int] = field(
        default_factory=lambda: {"MAX_WORKSPACE_BYTES": 0, "REDUCTION_SCHEME_MASK": 7}
    )


@dataclass(frozen=True)
class MatrixLayout:
    data_type: int
    rows: int
    columns: int
    ld: int

    def shape(self, op: int) -> tuple[int, int]:
        return (self.columns, self.rows) if op else (self.rows, self.columns)


class MockCublasLt(Gemm):
    library = "cublasLt"

    cublasLtCreate = Gemm.cublasCreate_v2
    cublasLtDestroy = Gemm.cublasDestroy_v2
    cublasLtGetProperty = Gemm.cublasGetProperty
    cublasLtGetStatusName = Gemm.cublasGetStatusName
    cublasLtGetStatusString = Gemm.cublasGetStatusString

    def cublasLtMatmulDescCreate(self, out: Ptr, compute: int, scalar_type: int) -> None:
        out[0] = self.machine.add(Operation(compute, scalar_type))

    def cublasLtMatmulPreferenceCreate(self, out: Ptr) -> None:
        out[0] = self.machine.add(Preference())

    def cublasLtMatrixLayoutCreate(
        self, out: Ptr, data_type: int, rows: int, columns: int, ld: int
    ) -> None:
        out[0] = self.machine.add(MatrixLayout(data_type, rows, columns, ld))

    def cublasLtMatmulDescDestroy(self, handle: int) -> None:
        self._destroy(handle, Operation)

    def cublasLtMatmulPreferenceDestroy(self, handle: int) -> None:
        self._destroy(handle, Preference)

    def cublasLtMatrixLayoutDestroy(self, handle: int) -> None:
        self._destroy(handle, MatrixLayout)

    def cublasLtMatmulDescSetAttribute(
        self, handle: int, attribute: int, value: Ptr, size: int
    ) -> None:
        name = self.enum("cublasLtMatmulDescAttributes_t", attribute)
        self._set(self._get(handle, Operation).attributes, name, value, size)

    def cublasLtMatmulPreferenceSetAttribute(
        self, handle: int, attribute: int, value: Ptr, size: int
    ) -> None:
        name = self.enum("cublasLtMatmulPreferenceAttributes_t", attribute)
        self._set(self._get(handle, Preference).attributes, name, value, size)

    def cublasLtMatmulAlgoGetHeuristic(
        self, handle: int, operation: int, a: int, b: int, c: int, d: int, preference: int,
        wanted: int, choices: Ptr, found: Ptr,
    ) -> None:  # fmt: skip
        self.state(handle)
        self._get(preference, Preference)
        self._problem(operation, a, b, c, d)
        self.require(wanted > 0, f"{wanted} algorithms were requested")
        choices[0].state, choices[0].workspaceSize, found[0] = 0, 0, 1

    def cublasLtMatmul(
        self, handle: int, operation: int, alpha: int, a: int, a_layout: int, b: int, b_layout: int,
        beta: int, c: int, c_layout: int, d: int, d_layout: int,
        algorithm: int, workspace: int, workspace_size: int, stream: int,
    ) -> None:  # fmt: skip
        types, sizes, (lda, ldb, ldc) = self._problem(
            operation, a_layout, b_layout, c_layout, d_layout
        )
        if c != d:
            raise NotSupported("the mock does not model a D apart from C", function=self.function)
        if algorithm and (a | b | c) % _ALIGNMENT:
            raise Status(self.not_supported, "the algorithm was chosen for aligned operands")
        state = BlasHandle(self.state(handle).context, stream)
        self.multiply(
            types, self.strided(1, 0, 0, 0), state, *sizes, alpha, a, lda, b, ldb, beta, c, ldc
        )

    def _problem(
        self, operation: int, *layouts: int
    ) -> tuple[Types, tuple[int, int, int, int, int], tuple[int, int, int]]:
        """The types; the two operations with m, n and k; and the leading dimensions."""
        described = self._get(operation, Operation)
        a, b, c, d = (self._get(layout, MatrixLayout) for layout in layouts)
        op_a, op_b = described.attributes["TRANSA"], described.attributes["TRANSB"]
        (m, k), (inner, n) = a.shape(op_a), b.shape(op_b)
        self.require(k == inner and c.shape(0) == (m, n) and c == d, "the layouts do not agree")
        types = self.types(a.data_type, b.data_type, c.data_type, described.compute)
        if types.scalars != self.element(described.scalar_type):
            raise Status(self.not_supported, f"the scale type must be {types.scalars.name}")
        return types, (op_a, op_b, m, n, k), (a.ld, b.ld, c.ld)

    def _get(self, handle: int, kind: type[T]) -> T:
        return self.machine.get(handle, kind, self.invalid_value)

    def _destroy(self, handle: int, kind: type) -> None:
        self._get(handle, kind)
        del self.machine.objects[handle]

    def _set(self, attributes: dict[str, int], constant: str, value: Ptr, size: int) -> None:
        name = constant.split("_", 3)[3]
        if name not in attributes:
            raise NotSupported(f"the mock does not model {constant}", function=self.function)
        ctype = "uint64_t" if name.endswith("_BYTES") else "uint32_t"
        self.require(value and size == self.ffi.sizeof(ctype), f"{constant} is a {ctype}")
        attributes[name] = self.ffi.cast(f"{ctype}*", value)[0]
