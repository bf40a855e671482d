"""The cuDNN actor: the layers of neural networks, forward and backward."""

from .api import Dnn

__all__ = ["Dnn"]
