"""The C calls, and the plain data that describes them."""

from .callbacks import FftCallback
from .state import FftActor, Step

__all__ = ["FftActor", "FftCallback", "Step"]
