"""Functions whose results depend on the order or the truth of elements, and indexing by arrays."""

from .counting import Counting
from .sets import Sets
from .updates import Updates


class Selection(Sets, Counting, Updates):
    """They take any strides, and give new buffers in C order."""
