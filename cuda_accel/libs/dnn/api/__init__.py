"""What users call."""

from .dnn import Dnn

__all__ = ["Dnn"]
