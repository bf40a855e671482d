"""The mock of cuSOLVER. It computes with NumPy.

Workspaces, and whatever a routine may destroy, are filled with NaNs. The polar SVD perturbs a
matrix, as on a GPU. The sparse ordering is not METIS's.
"""

from __future__ import annotations

from .routines import DenseRoutines
from .sparse import SparseSolvers


class MockCusolver(
    DenseRoutines,
    SparseSolvers,
):
    library = "cusolver"
