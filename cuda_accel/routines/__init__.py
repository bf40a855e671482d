"""NumPy's functions on buffers. Importing this fills the table that buffers dispatch by."""

from ..core import overrides
from . import (
    calculus,
    creation,
    descriptions,
    diagonals,
    editing,
    fourier,
    histograms,
    indexing,
    joining,
    linalg,
    maths,
    nans,
    norms,
    padding,
    polynomials,
    printing,
    products,
    quantiles,
    ranges,
    reductions,
    sets,
    sorting,
    statistics,
    table,
    ufuncs,
    views,
)

__all__ = [
    "calculus", "creation", "descriptions", "diagonals", "editing", "fourier", "histograms",
    "indexing", "joining", "linalg", "maths", "nans", "norms", "padding", "polynomials", "printing",
    "products", "quantiles", "ranges", "reductions", "sets", "sorting", "statistics", "ufuncs",
    "views",
]  # fmt: skip

overrides.MAKERS.update(table.MAKERS)
overrides.ROUTINES.update(table.FUNCTIONS)
