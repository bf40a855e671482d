"""The result of a compilation."""

from __future__ import annotations

from dataclasses import dataclass, field

from cuda_accel.compiler.includes import Includes
from cuda_accel.core.signature import Signature


@dataclass(frozen=True)
class Compiled:
    """Plain data, so that it can be cached and sent to another process."""

    image: bytes = field(repr=False)
    """A cubin, LTO-IR, or PTX without a final NUL."""
    ptx: str = field(repr=False)
    log: str
    """The compiler's warnings."""
    kernels: dict[str, Signature]
    """The parameters of each kernel, by its symbol in the image."""
    symbols: dict[str, str]
    """The symbol in the image for every name that a user may write."""
    includes: Includes | None = field(default=None, compare=False, repr=False)
    """The headers that went into it. The cache does not store these."""
