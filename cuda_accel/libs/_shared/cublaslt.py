"""cuBLASLt's descriptors and its heuristic. Attributes go by their C names, less the prefixes."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from ...core.info import DeviceProperties
from ...core.layout import Shape
from .descriptors import Descriptors, address_of

#: Splitting a sum no longer than this gains less than its second launch costs.
SHORT_SUM = 512

_PREFIXES = {
    "MatmulDesc": "MATMUL_DESC", "MatrixLayout": "MATRIX_LAYOUT", "MatmulPreference": "MATMUL_PREF",
}  # fmt: skip
#: Any other attribute is a pointer, or has 32 bits.
_C_TYPES = {
    "FAST_ACCUM": "int8_t", "MAX_WORKSPACE_BYTES": "uint64_t", "STRIDED_BATCH_OFFSET": "int64_t",
    "BIAS_BATCH_STRIDE": "int64_t", "EPILOGUE_AUX_LD": "int64_t",
    "EPILOGUE_AUX_BATCH_STRIDE": "int64_t",
}  # fmt: skip


def advised_workspace(gpu: DeviceProperties) -> int:
    """NVIDIA's advice, in bytes, which is more from Hopper on."""
    return 32 << 20 if gpu.compute_capability >= (9, 0) else 4 << 20


class LtDescriptors(Descriptors):
    """cuBLASLt reads them during a call, and queued work does not."""

    def operation(self, compute: int, scalar_code: int, **attributes: int) -> int:
        return self._describe("MatmulDesc", (compute, scalar_code), attributes)

    def layout(self, code: int, shape: Shape, transposed: int, ld: int, **attributes: int) -> int:
        """A column-major operand, which has `shape` once it is transposed, if it is."""
        stored = shape[::-1] if transposed else shape
        return self._describe("MatrixLayout", (code, *stored, ld), attributes)

    def preference(self, workspace: int, may_split: bool, **attributes: int) -> int:
        # The other ways to split a sum keep its parts in the result's precision.
        schemes = self.lib.CUBLASLT_REDUCTION_SCHEME_COMPUTE_TYPE if may_split else 0
        always = {"MAX_WORKSPACE_BYTES": workspace, "REDUCTION_SCHEME_MASK": schemes}
        return self._describe("MatmulPreference", (), always | attributes)

    def heuristic(
        self, handle: int, operation: int, layouts: Sequence[int], preference: int, most: int
    ) -> tuple[Any, int]:
        """An array of results for A, B, C and D, best first, and how many there are."""
        lib, ffi = self.lib, self.lib.ffi
        results, found = ffi.new("cublasLtMatmulHeuristicResult_t[]", most), ffi.new("int*")
        lib.cublasLtMatmulAlgoGetHeuristic(
            handle, operation, *layouts, preference, most, results, found
        )
        return results, found[0]

    def algorithm(self, result: Any) -> int:
        """The address of a result's algorithm. It is valid for as long as the array is kept."""
        return address_of(self.lib.ffi, self.lib.ffi.addressof(result, "algo"))

    def _describe(self, kind: str, args: tuple[int, ...], attributes: dict[str, int]) -> int:
        lib, name = self.lib, f"cublasLt{kind}"
        descriptor = self.create(f"{name}Create", f"{name}Destroy", *args)
        for attribute, value in attributes.items():
            ctype = "uintptr_t" if attribute.endswith("_POINTER") else "int32_t"
            held = lib.ffi.new(f"{_C_TYPES.get(attribute, ctype)}[]", [value])
            code = getattr(lib, f"CUBLASLT_{_PREFIXES[kind]}_{attribute}")
            getattr(lib, f"{name}SetAttribute")(descriptor, code, held, lib.ffi.sizeof(held))
        return descriptor
