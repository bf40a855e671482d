"""The dense routines under their names in C."""

from __future__ import annotations

from functools import partial

from ..lib import Declared
from ..machine import Machine
from .dense import C64, C128, F32, F64, REAL, GesvdjInfo, Params, SyevjInfo
from .factors import Factors
from .spectra import Spectra

_LETTERS = {F32: "S", F64: "D", C64: "C", C128: "Z"}


class DenseRoutines(Factors, Spectra):
    def __init__(self, machine: Machine, declared: Declared) -> None:
        super().__init__(machine, declared)
        for kind in (Params, GesvdjInfo, SyevjInfo):
            setattr(self, f"cusolverDnCreate{kind.__name__}", partial(self.create_options, kind))
            setattr(self, f"cusolverDnDestroy{kind.__name__}", partial(self.destroy_options, kind))
        self.export_generic("cusolverDnXpotrf", self.xpotrf)
        self.export_generic("cusolverDnXgeqrf", self.xgeqrf)
        self.export_generic("cusolverDnXsyevd", self.xsyevd)
        self.export_generic("cusolverDnXsyevBatched", self.xsyev_batched, batched=True)
        self.export_generic("cusolverDnXgeev", self.xgeev)
        self.export_generic("cusolverDnXgesvd", self.xgesvd)
        self.export_generic("cusolverDnXgesvdp", self.xgesvdp)
        for t, letter in _LETTERS.items():
            x = f"cusolverDn{letter}"
            unitary, hermitian = ("or", "sy") if t == REAL[t] else ("un", "he")
            setattr(self, f"{x}getrf_bufferSize", partial(self.getrf_size, t))
            setattr(self, f"{x}getrf", partial(self.getrf, t))
            setattr(self, f"{x}getrs", partial(self.getrs, t))
            setattr(self, f"{x}potrfBatched", partial(self.potrf_batched, t))
            setattr(self, f"{x}gesvd_bufferSize", self.gesvd_size)
            setattr(self, f"{x}gesvd", partial(self.gesvd, t))
            self.export_typed(f"{x}geqrf", partial(self.geqrf, t))
            setattr(self, f"{x}geqrf_bufferSize", partial(self.geqrf_size, t))
            self.export_typed(f"{x}potrf", partial(self.potrf, t))
            self.export_typed(f"{x}{unitary}gqr", partial(self.orgqr, t))
            self.export_typed(f"{x}{hermitian}gvd", partial(self.sygvd, t))
            self.export_typed(
                f"{x}{hermitian}evjBatched", partial(self.syevj_batched, t), "options", "count"
            )
            self.export_typed(f"{x}gesvdj", partial(self.gesvdj, t), "options")
            self.export_typed(
                f"{x}gesvdjBatched", partial(self.gesvdj_batched, t), "options", "count"
            )
