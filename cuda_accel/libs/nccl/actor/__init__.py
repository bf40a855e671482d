"""The C calls, and the plain data that describes them."""

from .operations import NcclActor

__all__ = ["NcclActor"]
