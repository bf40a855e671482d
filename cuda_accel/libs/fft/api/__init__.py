"""What users call."""

from .fft import Fft
from .plan import FftPlan

__all__ = ["Fft", "FftPlan"]
