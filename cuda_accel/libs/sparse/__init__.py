"""The cuSPARSE actor."""

from .api import Sparse, SparseMatrix

__all__ = ["Sparse", "SparseMatrix"]
