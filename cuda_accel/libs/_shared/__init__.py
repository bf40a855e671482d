"""What the libraries have in common."""

from .actor import LibraryActor
from .arguments import Scalar, check_dtype, check_out, check_scalar, choice, integer, same_dtype
from .cache import PlanCache
from .descriptors import Descriptors, address_of
from .dtypes import COMPLEX, CUDA_TYPES, HALF, REAL, name_of, promoted, type_code, widened
from .matrices import column_major
from .overlap import shares_memory
from .tuning import fastest

__all__ = [
    "COMPLEX",
    "CUDA_TYPES",
    "HALF",
    "REAL",
    "Descriptors",
    "LibraryActor",
    "PlanCache",
    "Scalar",
    "address_of",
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
    "type_code",
    "widened",
]
