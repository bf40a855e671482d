"""What users call."""

from .blas import Blas

__all__ = ["Blas"]
