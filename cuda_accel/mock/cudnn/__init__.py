"""The mock of cuDNN. It computes with NumPy.

Like the real library, it offers TF32 kernels first and fuses only some graphs.
"""

# Importing these registers their operations.
from . import attention, convolution, norms, pointwise  # noqa: F401
from .backend import Backend
from .legacy import Legacy


class MockCudnn(Backend, Legacy):
    library = "cudnn"
