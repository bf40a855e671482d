"""The C calls, and the plain data that describes them."""

from .state import ANY_ALGORITHM, Argument, BlasActor
from .tuned import Product

__all__ = ["ANY_ALGORITHM", "Argument", "BlasActor", "Product"]
