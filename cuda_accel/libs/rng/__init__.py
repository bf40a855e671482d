"""The cuRAND actor."""

from .api import RngGenerator

__all__ = ["RngGenerator"]
