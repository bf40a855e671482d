"""The mock of cuSOLVER. It computes with NumPy."""

from __future__ import annotations

from .routines import DenseRoutines
from .sparse import SparseSolvers


class MockCusolver(
    DenseRoutines,
    SparseSolvers,
):
    library = "cusolver"
