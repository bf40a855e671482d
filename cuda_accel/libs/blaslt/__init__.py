"""The cuBLASLt actor."""

from .api import BlasLt

__all__ = ["BlasLt"]
