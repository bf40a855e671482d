"""What every backend shares. Nothing here knows CUDA."""
