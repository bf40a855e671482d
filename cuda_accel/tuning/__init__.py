"""`ca.tune`: finds a kernel's fastest right variant, and outlives the others."""

from .results import Trial, Tuning
from .search import tune

__all__ = ["Trial", "Tuning", "tune"]
