"""The mock of NVTX. No profiler listens, so its calls show only in the call log."""

from __future__ import annotations

from .lib import MockLib, Ptr

# NVTX_NO_PUSH_POP_TRACKING, which the library gives when no tool is attached.
_NOT_TRACKED = -2


class MockNvtx(MockLib):
    library = "nvtx"

    def nvtxRangePushA(self, message: Ptr) -> int:
        return _NOT_TRACKED

    def nvtxRangePop(self) -> int:
        return _NOT_TRACKED

    def nvtxMarkA(self, message: Ptr) -> None:
        pass
