"""The cuBLAS actor."""

from .api import Blas

__all__ = ["Blas"]
