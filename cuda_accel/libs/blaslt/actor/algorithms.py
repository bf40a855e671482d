"""Describes a problem to cuBLASLt, and asks its heuristic for kernels.

cuBLASLt is column-major, so it is given D^T = B^T A^T: its A is our b, and its B our a.
"""

from __future__ import annotations

from typing import Any, NamedTuple

from ....core.dtypes import as_dtype
from ....core.errors import LibraryError
from ....raw.library import Library
from ..._shared.cublaslt import SHORT_SUM, LtDescriptors
from ..._shared.dtypes import CUDA_TYPES, precision_of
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


class Algorithm(NamedTuple):
    #: The address of its `cublasLtMatmulAlgo_t`.
    address: int
    #: The bytes to give it: a power of two or the limit, so that the pool sees few sizes.
    workspace: int
    #: Keeps the address valid.
    memory: Any


class LtMatmulPlan:
    """A problem's descriptors, and its kernel."""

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
        with LtDescriptors(lib) as self._owned:
            self.operation = self._describe_operation()
            self.layouts = self._describe_matrices()
            self.algorithm = next(iter(self.candidates(1)), None)
            self._owned.keep()

    def close(self) -> None:
        self._owned.close()

    def candidates(self, most: int) -> list[Algorithm]:
        """The heuristic's choices, best first."""
        p = self.problem
        a, b, c, d = (matrix.alignment for matrix in self._matrices())
        # A kernel walks C and D alike, so it must suit the worse of them.
        least = zip("ABCD", (a, b, min(c, d), min(c, d)), strict=True)
        alignments = {f"MIN_ALIGNMENT_{letter}_BYTES": nbytes for letter, nbytes in least}
        may_split = p.k > SHORT_SUM or bool(EPILOGUES[p.epilogue].sums)
        with LtDescriptors(self._lib) as made:
            preference = made.preference(p.workspace_limit, may_split, **alignments)
            try:
                results, found = made.heuristic(
                    self._handle, self.operation, self.layouts, preference, most
                )
            except LibraryError as error:
                if error.name not in _REFUSALS:
                    raise
                return []
        limit = p.workspace_limit
        return [
            Algorithm(made.algorithm(each), min(_size_class(each.workspaceSize), limit), results)
            for each in results[0:found]
        ]

    def _describe_operation(self) -> int:
        lib, p, epilogue = self._lib, self.problem, EPILOGUES[self.problem.epilogue]
        compute = lib.CUBLAS_COMPUTE_32F
        if p.a.dtype not in FP8:
            precision = precision_of(as_dtype(p.a.dtype))
            compute = precision.compute_tf32 if p.tf32 else precision.compute
        code = getattr(lib, f"CUBLASLT_EPILOGUE_{epilogue.constant}")
        given = {"TRANSA": p.b.transposed, "TRANSB": p.a.transposed, "EPILOGUE": code}
        if "alpha" in p.scalars:
            given["POINTER_MODE"] = lib.CUBLASLT_POINTER_MODE_DEVICE
        if p.fast_accumulate and p.a.dtype in FP8:
            given["FAST_ACCUM"] = 1
        if p.bias:
            given["BIAS_BATCH_STRIDE"] = p.bias.stride
            if p.a.dtype in FP8:
                given["BIAS_DATA_TYPE"] = CUDA_TYPES[p.bias.dtype]
        if p.aux:
            # A mask's distances are in bits.
            unit = 8 if epilogue.aux_is_mask else 1
            given["EPILOGUE_AUX_LD"] = p.aux.ld * unit
            given["EPILOGUE_AUX_BATCH_STRIDE"] = p.aux.stride * unit
            if p.a.dtype in FP8 and not epilogue.aux_is_mask:
                given["EPILOGUE_AUX_DATA_TYPE"] = CUDA_TYPES[p.aux.dtype]
        for name, attribute in _POINTERS.items():
            if name in p.scalars or getattr(p, name, None):
                # The heuristic looks only at whether it is set, and at its alignment.
                given[attribute] = VECTOR_ALIGNMENT
                self.pointers.append((name, getattr(lib, f"CUBLASLT_MATMUL_DESC_{attribute}")))
        return self._owned.operation(compute, CUDA_TYPES[p.wide], **given)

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
        for (dtype, transposed, ld, stride, _), shape in zip(self._matrices(), shapes, strict=True):
            batch = {"BATCH_COUNT": p.batch, "STRIDED_BATCH_OFFSET": stride} if p.batch > 1 else {}
            layouts.append(self._owned.layout(CUDA_TYPES[dtype], shape, transposed, ld, **batch))
        return layouts


def _size_class(nbytes: int) -> int:
    return nbytes and max(1 << (nbytes - 1).bit_length(), _LEAST_WORKSPACE)
