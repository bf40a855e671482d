"""The CUDA backend, in layers: `session`, `control`, `memory`, `launch` and `graph`."""
