"""The cuFFT actor."""

from .actor import FftCallback
from .api import Fft, FftPlan

__all__ = ["Fft", "FftCallback", "FftPlan"]
