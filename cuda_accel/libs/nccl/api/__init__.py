"""What users call."""

from .communicator import Communicator
from .joining import Nccl

__all__ = ["Communicator", "Nccl"]
