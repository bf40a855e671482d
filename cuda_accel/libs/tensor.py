"""`dev.tensor`: the generated kernels, and the contractions on cuBLAS or cuTENSOR."""

from __future__ import annotations

from ..tensor.scans import Scans
from ..tensor.selection import Selection
from .contraction import Contractions
from .cutensor.api import Forms, Routed


class Tensor(Selection, Routed, Scans, Contractions, Forms):
    """Functions with NumPy's names and meanings, on buffers of any strides."""
