"""The mock of cuSOLVER. It computes with NumPy."""

from __future__ import annotations

from .routines import DenseRoutines


class MockCusolver(
    DenseRoutines,
):
    library = "cusolver"
