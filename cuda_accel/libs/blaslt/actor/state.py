"""Owns the cuBLASLt handle and the kernels chosen so far, and makes the C calls."""

from __future__ import annotations

import functools

from ....core.dtypes import as_dtype
from ....core.errors import NotSupported
from ....raw.versions import dotted
from ..._shared.actor import LibraryActor
from ..._shared.cache import PlanCache
from ..._shared.descriptors import address_of
from ..._shared.tuning import fastest
from .algorithms import Algorithm, LtMatmulPlan
from .composed import Composition
from .problem import EPILOGUES, FP8, VECTOR_ALIGNMENT, Addresses, Matrix, Problem

MOST_PLANS = 256
_CANDIDATES = 8


class BlasLtActor(LibraryActor):
    name = "blaslt"
    library = "cublasLt"
    lifecycle = ("cublasLtCreate", "", "cublasLtDestroy")

    def configure(self) -> None:
        self._plans = PlanCache[Problem, LtMatmulPlan](MOST_PLANS, LtMatmulPlan.close)
        ffi = self.lib.ffi
        # cuBLASLt reads these during a call: alpha and beta in each precision, and an address.
        slots = ffi.new("float[2]"), ffi.new("double[2]")
        self._scalars = [(pair, address_of(ffi, pair), address_of(ffi, pair + 1)) for pair in slots]
        self._pointer = ffi.new("uintptr_t*")
        self._pointer_address = address_of(ffi, self._pointer)
        self._set_attribute = self.lib.unchecked("cublasLtMatmulDescSetAttribute")
        self._matmul = self.lib.unchecked("cublasLtMatmul")

    def close(self) -> None:
        super().close()
        self._plans.close()

    def multiply(
        self, problem: Problem, at: Addresses, alpha: float, beta: float, autotune: bool
    ) -> None:
        """In one kernel if cuBLASLt has one, and otherwise in steps."""
        if not self._fuse(problem, at, alpha, beta, autotune):
            Composition(self, problem, at).run(alpha, beta, autotune)

    def multiply_again(
        self, problem: Problem, at: Addresses, alpha: float, beta: float, autotune: bool
    ) -> bool:
        """As `multiply`, if one kernel has already been chosen for it."""
        plan = self._plans.get(problem)
        if plan is None or plan.algorithm is None or (autotune and not plan.tuned):
            return False
        self._plans.move_to_end(problem)
        self.launch(plan, plan.algorithm, at, alpha, beta)
        return True

    def multiply_plain(self, problem: Problem, at: Addresses, autotune: bool) -> None:
        """a @ b alone, which nothing else can stand in for."""
        if not self._fuse(problem, at, 1.0, 0.0, autotune):
            gpu = self.session.properties
            raise NotSupported(
                f"cuBLASLt {dotted(self.lib.version)} has no kernel on {gpu.name} for "
                f"{problem.batch} of ({problem.m}, {problem.k}) {problem.a.dtype} by "
                f"({problem.k}, {problem.n}) {problem.b.dtype}: use astype to make them float32",
                library=self.library,
            )

    def _fuse(
        self, problem: Problem, at: Addresses, alpha: float, beta: float, autotune: bool
    ) -> bool:
        plan = self._plans.get(problem)
        if plan is None:
            if not _may_fuse(problem):
                return False
            self._plans.make_room()
            plan = self._plans[problem] = LtMatmulPlan(self.lib, self.handle, problem)
        self._plans.move_to_end(problem)
        if plan.algorithm is None:
            return False
        if autotune and not plan.tuned:
            plan.algorithm, plan.tuned = tune(self, plan, at, alpha, beta), True
        self.launch(plan, plan.algorithm, at, alpha, beta)
        return True

    def launch(
        self, plan: LtMatmulPlan, algorithm: Algorithm, at: Addresses, alpha: float, beta: float
    ) -> None:
        operation = plan.operation
        for name, attribute in plan.pointers:
            self._pointer[0] = at[name]
            if status := self._set_attribute(operation, attribute, self._pointer_address, 8):
                raise self.lib.error("cublasLtMatmulDescSetAttribute", status)
        pair, alpha_at, beta_at = self._scalars[plan.double]
        pair[0], pair[1] = alpha, beta
        if "alpha" in at:
            alpha_at, beta_at = at["alpha"], at["beta"]
        choice, size, _ = algorithm
        workspace = self.scratch(size) if size else None
        a, b, c, d = plan.layouts
        if status := self._matmul(
            self.handle, operation, alpha_at, at["b"], a, at["a"], b,
            beta_at, at.get("c", at["d"] if plan.d_serves_as_c else 0), c, at["d"], d,
            choice, workspace.ptr if workspace else 0, size, self.stream,
        ):  # fmt: skip
            raise self.lib.error("cublasLtMatmul", status)


def _may_fuse(p: Problem) -> bool:
    """False for what the heuristic must not be asked about."""
    if p.d.dtype in FP8 and "beta" in p.scalars and not p.c:
        # There is no C to point to, and cuBLASLt cannot know that beta is zero.
        return False
    if p.c and p.c.dtype == p.wide != p.d.dtype:
        # No kernel takes a C that is more precise than its result.
        return False
    if p.c and p.c.ld != p.d.ld and min(p.c.alignment, p.d.alignment) < VECTOR_ALIGNMENT:
        # A kernel chosen for one of the two could fault on the other.
        return False
    return bool(p.batch and p.m and p.n and p.k)


def tune(
    actor: BlasLtActor, plan: LtMatmulPlan, at: Addresses, alpha: float, beta: float
) -> Algorithm:
    """The trials read the call's inputs, and write to scratch memory."""
    actor.refuse_capture("autotuning", "make the same call once before the block")
    candidates = plan.candidates(_CANDIDATES)
    if len(candidates) == 1:
        return candidates[0]
    blocks = {name: actor.scratch(size) for name, size in _output_sizes(plan.problem).items()}
    at = at | {name: block.ptr for name, block in blocks.items()}
    ways = [functools.partial(actor.launch, plan, each, at, alpha, beta) for each in candidates]
    return candidates[fastest(actor, ways, back_to_back=True)]


def _output_sizes(p: Problem) -> dict[str, int]:
    def size(matrix: Matrix, rows: int, columns: int) -> int:
        elements = (p.batch - 1) * matrix.stride + (rows - 1) * matrix.ld + columns
        return elements * as_dtype(matrix.dtype).itemsize

    epilogue, sizes = EPILOGUES[p.epilogue], {"d": size(p.d, p.m, p.n)}
    if p.aux and epilogue.writes_aux:
        sizes["aux"] = size(p.aux, p.m, p.aux.ld)
    if p.bias and epilogue.sums:
        sizes["bias"] = size(p.bias, 1, p.bias.ld)
    if "amax" in p.scalars:
        sizes["amax"] = as_dtype(p.wide).itemsize
    return sizes
