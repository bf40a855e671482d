"""Functions whose results depend on the order or the truth of elements, and indexing by arrays."""

from .counting import Counting
from .sets import Sets
from .subscripts import Subscripts


class Selection(Sets, Counting, Subscripts):
    """They take any strides, and give new buffers in C order."""
