"""Tools for testing code that uses cuda_accel."""
