"""Nsight Compute's counts for some kernels, recorded on a GPU, beside those of `dev.profile`."""
