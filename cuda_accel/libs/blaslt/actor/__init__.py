"""The C calls, and the plain data that describes them."""

from .state import BlasLtActor

__all__ = ["BlasLtActor"]
