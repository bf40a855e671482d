"""The mock of cuSOLVER. It computes with NumPy."""

from __future__ import annotations

from .base import CusolverLib


class MockCusolver(
    CusolverLib,
):
    library = "cusolver"
