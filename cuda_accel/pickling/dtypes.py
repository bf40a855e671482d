"""Dtypes as plain data, since NumPy's own pickles name its internals."""

from __future__ import annotations

from typing import Any

import numpy as np

from ..core.dtypes import DType
from ..core.errors import LibraryNotFound


def described(dtype: DType) -> Any:
    if dtype.subdtype:
        return {"item": described(dtype.subdtype[0]), "shape": dtype.shape}
    if dtype.names is not None:
        fields: Any = dtype.fields
        rows = [(name, described(fields[name][0]), *fields[name][1:]) for name in dtype.names]
        return {"fields": rows, "itemsize": dtype.itemsize, "aligned": dtype.isalignedstruct}
    package = dtype.type.__module__.partition(".")[0]
    if package == "ml_dtypes":
        return {"ml_dtypes": dtype.name}
    # Any other package's dtype pickles itself.
    return dtype.str if package == "numpy" else dtype


def dtype_of(description: Any) -> DType:
    match description:
        case {"item": item, "shape": shape}:
            return np.dtype((dtype_of(item), shape))
        case {"fields": rows, "itemsize": itemsize, "aligned": aligned}:
            columns: Any = {
                "names": [row[0] for row in rows],
                "formats": [dtype_of(row[1]) for row in rows],
                "offsets": [row[2] for row in rows],
                "titles": [row[3] if len(row) > 3 else None for row in rows],
                "itemsize": itemsize,
            }
            return np.dtype(columns, align=aligned)  # type: ignore[no-any-return]
        case {"ml_dtypes": name}:
            try:
                import ml_dtypes
            except ImportError:
                raise LibraryNotFound(f"{name} needs a package: pip install ml_dtypes") from None
            return np.dtype(getattr(ml_dtypes, name))  # type: ignore[no-any-return]
    return np.dtype(description)  # type: ignore[no-any-return]
