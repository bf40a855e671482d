"""The owners of the driver's objects: context, streams, memory, modules and kernels."""
