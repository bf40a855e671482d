"""The cuRAND actor."""

from .generator import RngGenerator

__all__ = ["RngGenerator"]
