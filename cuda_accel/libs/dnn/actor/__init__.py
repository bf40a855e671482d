"""The C calls, and the plain data that describes them."""

from .state import DnnActor

__all__ = ["DnnActor"]
