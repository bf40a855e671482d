"""The cuSOLVER actor."""

from .api import Solver

__all__ = ["Solver"]
