"""The cuSOLVER actor."""

from __future__ import annotations

from ...actors.port import Port
from .factors import Factors
from .least_squares import LeastSquares
from .spectra import Spectra
from .systems import Systems

__all__ = ["Solver"]


class Solver(Systems, Factors, Spectra, LeastSquares):
    """`dev.solver`: dense linear algebra, as `numpy.linalg` and `scipy.linalg` have it.

    Any thread may call it. A matrix may have any layout and leading batch axes, and is left
    unchanged. A call waits for its status, and raises `LinAlgError` for a matrix that is singular
    or indefinite, unless it gets `check=False`.
    """

    def __init__(self, port: Port) -> None:
        self._port = port
