"""The cuSPARSE actor."""

from __future__ import annotations

from ...actors.port import Port
from .matmul import Matmul
from .matrix import SparseMatrix
from .solve import Solve
from .storage import Storage

__all__ = ["Sparse", "SparseMatrix"]


class Sparse(Storage, Matmul, Solve):
    """`dev.sparse`: sparse matrices, their products, and their linear systems, as in SciPy.

    Any thread may call it. Arguments are checked before anything is queued. A call waits for the
    device only if it must learn a result's size, or whether a matrix is singular.
    """

    def __init__(self, port: Port) -> None:
        self._port = port
