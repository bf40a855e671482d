"""The C calls, and the plain data that describes them."""

from .state import Scalars, SparseActor

__all__ = ["Scalars", "SparseActor"]
