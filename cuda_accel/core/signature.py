"""What a kernel takes: one `Parameter` for each argument, as plain data."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

Kind = Literal["scalar", "pointer", "struct", "bits"]


@dataclass(frozen=True)
class Parameter:
    """One parameter of a kernel.

    `kind` is one of:

    - "scalar": a C arithmetic type, enum, bool, half, bfloat16, fp8 or complex number;
    - "pointer";
    - "struct": passed by value, vectors such as `float4` and `dim3` included;
    - "bits": from raw PTX, where only the width is known. It takes an integer of either sign and,
      if 8 bytes wide, a pointer. Without a `dtype` (PTX's `.b32`) it may be a float as well.
    """

    kind: Kind
    size: int
    """Bytes of the parameter itself."""
    dtype: str | None = None
    """NumPy's name for the scalar, the pointer's element or the vector's component.

    None where any dtype will do: a struct, or a pointer to void, bytes, a struct or a pointer.
    """
    ctype: str = ""
    """The type as C spells it, for messages."""
    name: str | None = None
    const: bool = False
    """Whether the pointee is const."""
    lanes: int = 1
    """Components of a vector, or of the vector pointed to: 4 for `float4` and `float4*`."""
    align: int = 1
    """The alignment that the pointee needs, where known."""


Signature = tuple[Parameter, ...]
