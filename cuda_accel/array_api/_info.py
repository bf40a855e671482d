"""The inspection API."""

from __future__ import annotations

from typing import Any

from ..core.dtypes import DType
from ..core.layout import MAX_RANK
from ..default import default_device
from ..device import Device
from . import _dtypes


class __array_namespace_info__:
    """Every device has the same dtypes."""

    def capabilities(self) -> dict[str, Any]:
        return {"boolean indexing": True, "data-dependent shapes": True, "max dimensions": MAX_RANK}

    def default_device(self) -> Device:
        return default_device()

    def devices(self) -> tuple[Device, ...]:
        """Only the default. Any other that has been opened may be given as `device=` too."""
        return (default_device(),)

    def default_dtypes(self, *, device: Device | None = None) -> dict[str, DType]:
        return {
            "real floating": _dtypes.float64,
            "complex floating": _dtypes.complex128,
            "integral": _dtypes.int64,
            "indexing": _dtypes.int64,
        }

    def dtypes(self, *, device: Device | None = None, kind: Any = None) -> dict[str, DType]:
        wanted = (each for each in _dtypes.STANDARD if kind is None or _dtypes.isdtype(each, kind))
        return {each.name: each for each in wanted}
