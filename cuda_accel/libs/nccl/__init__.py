"""Collectives between devices, through NCCL."""

from .api import Communicator, Nccl

__all__ = ["Communicator", "Nccl"]
