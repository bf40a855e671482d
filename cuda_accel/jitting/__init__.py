"""`@ca.jit`: a function's calls, recorded once, fused, and replayed on any buffers and numbers."""

from .function import jit

__all__ = ["jit"]
