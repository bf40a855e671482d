"""What users call."""

from .matrix import SparseMatrix
from .sparse import Sparse

__all__ = ["Sparse", "SparseMatrix"]
