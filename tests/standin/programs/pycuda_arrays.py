"""It runs on a GPU too."""

import numpy as np
import pycuda.autoinit  # noqa: F401
from pycuda import curandom, gpuarray

x = curandom.rand(1500, np.float64)
np.testing.assert_allclose(gpuarray.sum(x).get(), x.get().sum())
print("right")
