"""The cuBLAS actor."""

from __future__ import annotations

from ...actors.port import Port
from .atomr import AtomrSpellings
from .matmul import Matmul
from .matrices import MatrixRoutines
from .vectors import VectorRoutines

__all__ = ["Blas"]


class Blas(Matmul, VectorRoutines, MatrixRoutines, AtomrSpellings):
    """`dev.blas`: NumPy's `matmul`, and BLAS's own routines, which are column-major and in place.

    Any thread may call it. Arguments are checked before anything is queued, and no call waits for
    the device. A scalar is a number or a 0-d buffer.
    """

    def __init__(self, port: Port) -> None:
        self._port = port
