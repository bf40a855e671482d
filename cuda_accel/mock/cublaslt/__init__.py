"""The mock of cuBLASLt: its heuristic, and `cublasLtMatmul` with every epilogue.

It takes column-major layouts, adds fp8 products in full float32, and ignores fast accumulation. Its
float64 GELU is exact, where a GPU's has about 10 digits.
"""

from __future__ import annotations

import math
from dataclasses import replace

from ...core.errors import NotSupported
from ..cublas.base import I8, BlasHandle
from ..cublas.gemm import Gemm
from ..lib import Ptr
from ..toolkit import Access, Array, vector
from .descriptors import Preference
from .product import compute
from .support import ALIGNMENT, Problem, Support

# A sum this long is offered split in parts, which takes a workspace.
_LONG_SUM = 4096
_SPLITS = 2, 4


class MockCublasLt(Support):
    """An algorithm's data is its workspace's size, and the alignments that it was chosen for."""

    library = "cublasLt"

    cublasLtCreate = Gemm.cublasCreate_v2
    cublasLtDestroy = Gemm.cublasDestroy_v2
    cublasLtGetProperty = Gemm.cublasGetProperty
    cublasLtGetStatusName = Gemm.cublasGetStatusName
    cublasLtGetStatusString = Gemm.cublasGetStatusString

    def cublasLtMatmulAlgoGetHeuristic(
        self, handle: int, operation: int, a: int, b: int, c: int, d: int, preference: int,
        wanted: int, choices: Ptr, found: Ptr,
    ) -> None:  # fmt: skip
        self.state(handle)
        wishes = self.described(preference, Preference)
        self.require(wanted > 0, f"{wanted} algorithms were requested")
        found[0] = 0
        problem = self.problem(handle, operation, a, b, c, d)
        alignments = [wishes[f"MIN_ALIGNMENT_{letter}_BYTES"] or 1 for letter in "ABCD"]
        self._need(not problem.is_fp8 or min(alignments) >= ALIGNMENT, "fp8 must be aligned")
        sizes = _workspaces(problem, may_split=bool(wishes["REDUCTION_SCHEME_MASK"]))
        sizes = [size for size in sizes if size <= wishes["MAX_WORKSPACE_BYTES"]][:wanted]
        self._need(sizes, "every kernel needs a larger workspace")
        for choice, size in zip(choices[0 : len(sizes)], sizes, strict=True):
            choice.algo.data, choice.workspaceSize, choice.state = [size, *alignments], size, 0
        found[0] = len(sizes)

    def cublasLtMatmulAlgoInit(
        self, handle: int, compute_type: int, scale: int, a: int, b: int, c: int, d: int,
        number: int, algorithm: Ptr,
    ) -> None:  # fmt: skip
        """Whatever its number and tile, it needs no workspace and no alignment."""
        self.state(handle)
        algorithm.data = [0, 1, 1, 1, 1]

    def cublasLtMatmulAlgoConfigSetAttribute(
        self, algorithm: Ptr, attribute: int, value: Ptr, size: int
    ) -> None:
        name = self.enum("cublasLtMatmulAlgoConfigAttributes_t", attribute)
        if not name.endswith(("_TILE_ID", "_STAGES_ID")):
            raise NotSupported(f"the mock does not model {name}")
        self.require(size == 4, f"{name} has 4 bytes, not {size}")

    def cublasLtMatmulAlgoCheck(
        self, handle: int, operation: int, a: int, b: int, c: int, d: int,
        algorithm: Ptr, result: Ptr,
    ) -> None:  # fmt: skip
        self.problem(handle, operation, a, b, c, d)
        result.workspaceSize, result.state = algorithm.data[0], 0

    def cublasLtMatmul(
        self, handle: int, operation: int, alpha: int, a: int, a_layout: int, b: int, b_layout: int,
        beta: int, c: int, c_layout: int, d: int, d_layout: int,
        algorithm: Ptr, workspace: int, workspace_size: int, stream: int,
    ) -> None:  # fmt: skip
        context = self.state(handle).context
        problem = self.problem(handle, operation, a_layout, b_layout, c_layout, d_layout)
        op, addresses = problem.operation, (a, b, c, d)
        if algorithm:
            needed, *alignments = algorithm.data[0:5]
        else:
            needed, alignments = min(_workspaces(problem)), [ALIGNMENT if problem.is_fp8 else 1] * 4
        aligned = not any(at % n for at, n in zip(addresses, alignments, strict=True))
        self._need(aligned, "the algorithm was chosen for better aligned matrices")
        scales = [op[f"{letter}_SCALE_POINTER"] for letter in "ABCD"]
        self._need(not any(at % ALIGNMENT for at in scales), "a scale is not aligned to 16 bytes")
        self._need(workspace_size >= needed, f"the algorithm needs {needed} bytes of workspace")
        self.require(not workspace % 256, "the workspace is not aligned to 256 bytes")
        matrices = tuple(
            replace(matrix, address=at)
            for matrix, at in zip(problem.matrices, addresses, strict=True)
        )
        alike = replace(matrices[2], name="D") == matrices[3]
        self.require(c != d or alike, "in place, C and D need the same layout")
        self._check_leading_dimensions(*matrices[2:])
        state = BlasHandle(context, stream, op["POINTER_MODE"])
        p = self.scalar(state, "alpha", alpha, problem.scalars)
        q = self.scalar(state, "beta", beta, problem.scalars)

        def run(memory: Access) -> None:
            memory.store(vector("the workspace", workspace, I8, needed), -1)
            compute(memory, replace(problem, matrices=matrices), p(memory), q(memory))

        if 0 not in matrices[3].shape:
            self.launch(state, run)

    def _check_leading_dimensions(self, c: Array, d: Array) -> None:
        """The real library accepts these, but is not known to be safe on them."""
        steps = [x.strides[2] * x.element.stored.itemsize for x in (c, d)]
        if c.strides[2] != d.strides[2] and math.gcd(c.address, d.address, *steps) % ALIGNMENT:
            why = "the mock does not model misaligned C and D with different leading dimensions"
            raise NotSupported(why, function=self.function)


def _workspaces(problem: Problem, may_split: bool = False) -> list[int]:
    """The workspace of each kernel on offer. There are always two, so there is a choice to make."""
    a, _, _, d = problem.matrices
    count, m, n = d.shape
    column = count * m * problem.scalars.stored.itemsize
    least = column if "BGRAD" in problem.epilogue else 0
    splits = _SPLITS if may_split and a.shape[2] >= _LONG_SUM else ()
    return [*(least + parts * column * n for parts in splits), least, least]
