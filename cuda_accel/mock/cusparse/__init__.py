"""The mock of cuSPARSE. It computes with NumPy.

Indices that are out of range, unsorted or repeated are a fault.
"""

from __future__ import annotations

from functools import partial

from ..lib import Declared
from ..machine import Machine
from .conversions import Conversions
from .matrices import LETTERS
from .products import Products
from .solvers import Solvers


class MockCusparse(Conversions, Products, Solvers):
    library = "cusparse"

    def __init__(self, machine: Machine, declared: Declared) -> None:
        super().__init__(machine, declared)
        for letter, element in LETTERS.items():
            setattr(self, f"cusparse{letter}csrilu02_bufferSize", self.ilu_size)
            setattr(self, f"cusparse{letter}csrilu02_analysis", self.ilu_analysis)
            setattr(self, f"cusparse{letter}csrilu02", partial(self.ilu, element))
