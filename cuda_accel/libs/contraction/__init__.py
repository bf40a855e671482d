"""Contractions, which the cuBLAS, cuTENSOR and tensor actors run."""

from .api import Contractions

__all__ = ["Contractions"]
