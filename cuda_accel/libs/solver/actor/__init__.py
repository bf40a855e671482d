"""The C calls, and the plain data that describes them."""

from .state import SolverActor

__all__ = ["SolverActor"]
