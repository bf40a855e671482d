"""What the libraries have in common."""

from .actor import LibraryActor
from .arguments import Scalar, check_dtype, check_out, check_scalar, choice, integer, same_dtype
from .cache import PlanCache
from .descriptors import Descriptors, address_of
from .dtypes import (
    CLASSIC,
    COMPLEX,
    CONSTANTS,
    CUDA_TYPES,
    EXTENDED,
    HALF,
    REAL,
    SCALAR_CODES,
    Precision,
    name_of,
    precision_of,
    promoted,
    scalar_bytes,
    type_code,
    widened,
)
from .matrices import column_major, product_shape, with_axis
from .overlap import shares_memory
from .tuning import fastest

__all__ = [
    "CLASSIC",
    "COMPLEX",
    "CONSTANTS",
    "CUDA_TYPES",
    "EXTENDED",
    "HALF",
    "REAL",
    "SCALAR_CODES",
    "Descriptors",
    "LibraryActor",
    "PlanCache",
    "Precision",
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
    "precision_of",
    "product_shape",
    "promoted",
    "same_dtype",
    "scalar_bytes",
    "shares_memory",
    "type_code",
    "widened",
    "with_axis",
]
