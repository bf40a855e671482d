"""The mock of cuBLAS. It computes with NumPy."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

from ..lib import Declared
from ..machine import Machine
from .base import C64, C128, F16, F32, F64, REAL
from .gemm import Gemm
from .lapack import Lapack
from .vectors import Vectors

_LETTERS = {F32: "S", F64: "D", C64: "C", C128: "Z"}


class MockCublas(Vectors, Gemm, Lapack):
    library = "cublas"

    def __init__(self, machine: Machine, declared: Declared) -> None:
        super().__init__(machine, declared)
        for name, routine in self._routines():
            setattr(self, f"cublas{name}", routine)
            setattr(self, f"cublas{name}_64", routine)

    def _routines(self) -> Iterator[tuple[str, Callable[..., None]]]:
        """Each routine under its name in C, with what that name says already filled in."""
        yield "AxpyEx", self.axpy_ex
        yield "ScalEx", self.scal_ex
        yield "DotEx", partial(self.dot_ex, np.dot)
        yield "DotcEx", partial(self.dot_ex, np.vdot)
        yield "Nrm2Ex", self.nrm2_ex
        yield "SgemmEx", self.sgemm_ex
        yield "GemmEx", self.gemm_ex
        yield "GemmBatchedEx", self.gemm_batched_ex
        yield "GemmStridedBatchedEx", self.gemm_strided_ex
        yield "Hgemm", partial(self.gemm, F16)
        yield "HgemmBatched", partial(self.gemm_batched, F16)
        yield "HgemmStridedBatched", partial(self.gemm_strided, F16)
        for t, x in _LETTERS.items():
            real = REAL[t]
            norm = x if t == real else _LETTERS[real] + x.lower()
            yield f"{x}axpy_v2", partial(self.axpy, t)
            yield f"{x}scal_v2", partial(self.scal, t, t)
            yield f"{x}copy_v2", partial(self.copy, t)
            yield f"{x}swap_v2", partial(self.swap, t)
            yield f"{x}rot_v2", partial(self.rot, t, t)
            yield f"{norm}nrm2_v2", partial(self.nrm2, t)
            yield f"{norm}asum_v2", partial(self.asum, t)
            yield f"I{x.lower()}amax_v2", partial(self.search, t, np.argmax)
            yield f"I{x.lower()}amin_v2", partial(self.search, t, np.argmin)
            yield f"{x}gemv_v2", partial(self.gemv, t)
            yield f"{x}gemm_v2", partial(self.gemm, t)
            yield f"{x}gemmBatched", partial(self.gemm_batched, t)
            yield f"{x}gemmStridedBatched", partial(self.gemm_strided, t)
            yield f"{x}geam", partial(self.geam, t)
            yield f"{x}syrk_v2", partial(self.rank_k, t, False)
            yield f"{x}trsm_v2", partial(self.trsm, t)
            yield f"{x}trsmBatched", partial(self.trsm_batched, t)
            yield f"{x}getrfBatched", partial(self.getrf_batched, t)
            yield f"{x}getrsBatched", partial(self.getrs_batched, t)
            yield f"{x}getriBatched", partial(self.getri_batched, t)
            if t == real:
                yield f"{x}dot_v2", partial(self.dot, t, np.dot)
                yield f"{x}ger_v2", partial(self.ger, t, False)
            else:
                yield f"{x}{_LETTERS[real].lower()}scal_v2", partial(self.scal, t, real)
                yield f"{x}{_LETTERS[real].lower()}rot_v2", partial(self.rot, t, real)
                yield f"{x}dotu_v2", partial(self.dot, t, np.dot)
                yield f"{x}dotc_v2", partial(self.dot, t, np.vdot)
                yield f"{x}geru_v2", partial(self.ger, t, False)
                yield f"{x}gerc_v2", partial(self.ger, t, True)
                yield f"{x}herk_v2", partial(self.rank_k, t, True)
