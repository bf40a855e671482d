"""Describes a problem to cuBLASLt, and asks its heuristic for kernels.

cuBLASLt is column-major, so it is given D^T = B^T A^T: its A is our b, and its B our a.
"""

from __future__ import annotations

import contextlib
from typing import Any, NamedTuple

from ...core.dtypes import as_dtype
from ...core.errors import LibraryError
from ...raw.library import Library
from .._shared import CUDA_TYPES
from ..blas.precision import precision_of
from .problem import EPILOGUES, FP8, VECTOR_ALIGNMENT, Matrix, Problem

#: The operands whose addresses go in the descriptor, and the attribute of each.
_POINTERS = {
    "bias": "BIAS_POINTER",
    "aux": "EPILOGUE_AUX_POINTER",
    "scale_a": "B_SCALE_POINTER",
    "scale_b": "A_SCALE_POINTER",
    "scale_c": "C_SCALE_POINTER",
    "scale_d": "D_SCALE_POINTER",
    "amax": "AMAX_D_POINTER",
}
_REFUSALS = tuple(f"CUBLAS_STATUS_{x}" for x in ("NOT_SUPPORTED", "INVALID_VALUE", "ARCH_MISMATCH"))
_LEAST_WORKSPACE = 4096
# Splitting a sum no longer than this gains less than its second launch costs.
_SHORT_SUM = 512


class Algorithm(NamedTuple):
    #: The address of its `cublasLtMatmulAlgo_t`.
    address: int
    #: The bytes to give it: a power of two or the limit, so that the pool sees few sizes.
    workspace: int
    #: Keeps the address valid.
    memory: Any


class Bound:
    """A problem's descriptors. cuBLASLt reads them during a call, and queued work does not."""

    def __init__(self, lib: Library, handle: int, problem: Problem) -> None:
        self.problem = problem
        #: None if cuBLASLt has no kernel for the problem.
        self.algorithm: Algorithm | None = None
        self.tuned = False
        self.double = problem.wide == "float64"
        self.d_serves_as_c = problem.d.dtype not in FP8
        #: Each address to set before a call: the operand's name, and the attribute.
        self.pointers: list[tuple[str, int]] = []
        self._lib, self._handle = lib, handle
        self._owned = contextlib.ExitStack()
        try:
            self.operation = self._describe_operation()
            self.layouts = self._describe_matrices()
            self.algorithm = next(iter(self.candidates(1)), None)
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        self._owned.close()

    def candidates(self, most: int) -> list[Algorithm]:
        """The heuristic's choices, best first."""
        lib, ffi, limit = self._lib, self._lib.ffi, self.problem.workspace_limit
        results, found = ffi.new("cublasLtMatmulHeuristicResult_t[]", most), ffi.new("int*")
        with contextlib.ExitStack() as owner:
            preference = self._describe_preference(owner)
            try:
                lib.cublasLtMatmulAlgoGetHeuristic(
                    self._handle, self.operation, *self.layouts, preference, most, results, found
                )
            except LibraryError as error:
                if error.name not in _REFUSALS:
                    raise
                return []
        return [
            Algorithm(
                int(ffi.cast("uintptr_t", ffi.addressof(result, "algo"))),
                min(_size_class(result.workspaceSize), limit),
                results,
            )
            for result in results[0 : found[0]]
        ]

    def _describe_operation(self) -> int:
        lib, p, epilogue = self._lib, self.problem, EPILOGUES[self.problem.epilogue]
        compute = lib.CUBLAS_COMPUTE_32F
        if p.a.dtype not in FP8:
            precision = precision_of(as_dtype(p.a.dtype))
            compute = precision.compute_tf32 if p.tf32 else precision.compute
        operation = self._create(self._owned, "MatmulDesc", compute, CUDA_TYPES[p.wide])

        def put(attribute: str, ctype: str, value: int) -> None:
            self._set("MatmulDesc", operation, f"MATMUL_DESC_{attribute}", ctype, value)

        put("TRANSA", "int32_t", p.b.transposed)
        put("TRANSB", "int32_t", p.a.transposed)
        put("EPILOGUE", "uint32_t", getattr(lib, f"CUBLASLT_EPILOGUE_{epilogue.constant}"))
        if "alpha" in p.scalars:
            put("POINTER_MODE", "int32_t", lib.CUBLASLT_POINTER_MODE_DEVICE)
        if p.fast_accumulate and p.a.dtype in FP8:
            put("FAST_ACCUM", "int8_t", 1)
        if p.bias:
            put("BIAS_BATCH_STRIDE", "int64_t", p.bias.stride)
            if p.a.dtype in FP8:
                put("BIAS_DATA_TYPE", "int32_t", CUDA_TYPES[p.bias.dtype])
        if p.aux:
            # A mask's distances are in bits.
            unit = 8 if epilogue.aux_is_mask else 1
            put("EPILOGUE_AUX_LD", "int64_t", p.aux.ld * unit)
            put("EPILOGUE_AUX_BATCH_STRIDE", "int64_t", p.aux.stride * unit)
            if p.a.dtype in FP8 and not epilogue.aux_is_mask:
                put("EPILOGUE_AUX_DATA_TYPE", "int32_t", CUDA_TYPES[p.aux.dtype])
        for name, attribute in _POINTERS.items():
            if name in p.scalars or getattr(p, name, None):
                # The heuristic looks only at whether it is set, and at its alignment.
                put(attribute, "uintptr_t", VECTOR_ALIGNMENT)
                self.pointers.append((name, getattr(lib, f"CUBLASLT_MATMUL_DESC_{attribute}")))
        return operation

    def _matrices(self) -> tuple[Matrix, Matrix, Matrix, Matrix]:
        """cuBLASLt's A, B, C and D. It wants a C even where beta is zero, and none in fp8."""
        p = self.problem
        if p.c or p.d.dtype not in FP8:
            return p.b, p.a, p.c or p.d, p.d
        sides = [side.dtype for side in (p.bias, p.aux) if side and side.dtype != "uint8"]
        return p.b, p.a, p.d._replace(dtype=(*sides, "bfloat16")[0]), p.d

    def _describe_matrices(self) -> list[int]:
        p, layouts = self.problem, []
        shapes = (p.n, p.k), (p.k, p.m), (p.n, p.m), (p.n, p.m)
        for matrix, shape in zip(self._matrices(), shapes, strict=True):
            rows, columns = shape[::-1] if matrix.transposed else shape
            code = CUDA_TYPES[matrix.dtype]
            layout = self._create(self._owned, "MatrixLayout", code, rows, columns, matrix.ld)
            if p.batch > 1:
                self._set("MatrixLayout", layout, "MATRIX_LAYOUT_BATCH_COUNT", "int32_t", p.batch)
                stride = "MATRIX_LAYOUT_STRIDED_BATCH_OFFSET"
                self._set("MatrixLayout", layout, stride, "int64_t", matrix.stride)
            layouts.append(layout)
        return layouts

    def _describe_preference(self, owner: contextlib.ExitStack) -> int:
        preference = self._create(owner, "MatmulPreference")

        def put(attribute: str, ctype: str, value: int) -> None:
            self._set("MatmulPreference", preference, f"MATMUL_PREF_{attribute}", ctype, value)

        put("MAX_WORKSPACE_BYTES", "uint64_t", self.problem.workspace_limit)
        # The other ways to split a sum keep its parts in the result's precision.
        scheme = self._lib.CUBLASLT_REDUCTION_SCHEME_COMPUTE_TYPE
        may_split = self.problem.k > _SHORT_SUM or EPILOGUES[self.problem.epilogue].sums
        put("REDUCTION_SCHEME_MASK", "uint32_t", scheme if may_split else 0)
        a, b, c, d = (matrix.alignment for matrix in self._matrices())
        # A kernel walks C and D alike, so it must suit the worse of them.
        for letter, alignment in zip("ABCD", (a, b, min(c, d), min(c, d)), strict=True):
            put(f"MIN_ALIGNMENT_{letter}_BYTES", "uint32_t", alignment)
        return preference

    def _create(self, owner: contextlib.ExitStack, kind: str, *args: int) -> int:
        out = self._lib.ffi.new("uintptr_t*")
        getattr(self._lib, f"cublasLt{kind}Create")(out, *args)
        owner.callback(getattr(self._lib, f"cublasLt{kind}Destroy"), out[0])
        return int(out[0])

    def _set(self, kind: str, descriptor: int, attribute: str, ctype: str, value: int) -> None:
        lib = self._lib
        held, code = lib.ffi.new(f"{ctype}[]", [value]), getattr(lib, f"CUBLASLT_{attribute}")
        getattr(lib, f"cublasLt{kind}SetAttribute")(descriptor, code, held, lib.ffi.sizeof(held))


def _size_class(nbytes: int) -> int:
    return nbytes and max(1 << (nbytes - 1).bit_length(), _LEAST_WORKSPACE)
