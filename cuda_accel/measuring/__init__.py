"""Timing, profiling and tuning kernels."""
