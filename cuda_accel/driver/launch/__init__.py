"""Users' modules and kernels, from the arguments' checks to the launch."""
