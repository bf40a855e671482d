"""The standard's `linalg` extension."""

from __future__ import annotations

from ..core.buffer import GpuBuffer
from ..core.errors import LinAlgError
from ..routines import linalg as _numpys
from ..routines.diagonals import last_diagonal as diagonal
from ..routines.diagonals import last_trace as trace
from ..routines.linalg import (
    cholesky,
    det,
    eigh,
    eigvalsh,
    inv,
    matrix_power,
    matrix_rank,
    qr,
    slogdet,
    solve,
    svd,
    svdvals,
)
from ..routines.linalg import complex_eig as eig
from ..routines.linalg import complex_eigvals as eigvals
from ..routines.norms import matrix_norm, vector_norm
from ..routines.operands import Operand
from ..routines.products import cross_in_space as cross
from ..routines.products import matmul, tensordot, vecdot
from ..routines.products import outer_of_vectors as outer
from ..routines.views import matrix_transpose

__all__ = [
    "LinAlgError", "cholesky", "cross", "det", "diagonal", "eig", "eigh", "eigvals", "eigvalsh",
    "inv", "matmul", "matrix_norm", "matrix_power", "matrix_rank", "matrix_transpose", "outer",
    "pinv", "qr", "slogdet", "solve", "svd", "svdvals", "tensordot", "trace", "vecdot",
    "vector_norm",
]  # fmt: skip


def pinv(x: GpuBuffer, /, *, rtol: Operand | None = None) -> GpuBuffer:
    # NumPy's default is another.
    return _numpys.pinv(x, rtol=rtol)
