"""What the dense and the sparse halves of cuSOLVER share."""

from __future__ import annotations

from ..lib import Ptr
from ..toolkit import ToolkitLib

_VERSION = {"MAJOR_VERSION": 12, "MINOR_VERSION": 0, "PATCH_LEVEL": 4}


class CusolverLib(ToolkitLib):
    not_initialized = "CUSOLVER_STATUS_NOT_INITIALIZED"
    invalid_value = "CUSOLVER_STATUS_INVALID_VALUE"
    not_supported = "CUSOLVER_STATUS_NOT_SUPPORTED"
    execution_failed = "CUSOLVER_STATUS_EXECUTION_FAILED"

    def cusolverGetProperty(self, which: int, out: Ptr) -> None:
        out[0] = _VERSION[self.enum("libraryPropertyType", which)]

    def cusolverGetVersion(self, out: Ptr) -> None:
        major, minor, patch = _VERSION.values()
        out[0] = major * 1000 + minor * 100 + patch
