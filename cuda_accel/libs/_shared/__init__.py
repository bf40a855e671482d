"""What the libraries have in common."""

from .actor import LibraryActor
from .arguments import Scalar, check_dtype, check_out, check_scalar, choice, integer, same_dtype
from .cache import PlanCache
from .dtypes import COMPLEX, CUDA_TYPES, HALF, REAL, name_of, promoted, widened
from .matrices import column_major
from .overlap import shares_memory
from .tuning import fastest, timed_event

__all__ = [
    "COMPLEX",
    "CUDA_TYPES",
    "HALF",
    "REAL",
    "LibraryActor",
    "PlanCache",
    "Scalar",
    "check_dtype",
    "check_out",
    "check_scalar",
    "choice",
    "column_major",
    "fastest",
    "integer",
    "name_of",
    "promoted",
    "same_dtype",
    "shares_memory",
    "timed_event",
    "widened",
]
