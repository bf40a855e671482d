"""cuRAND's generators, and a place in one's sequence."""

from __future__ import annotations

from typing import NamedTuple


class Kind(NamedTuple):
    name: str
    #: Its `curandRngType`.
    code: int
    #: The bytes in one of its numbers.
    width: int = 4
    quasi: bool = False
    #: Whether the seed changes its numbers.
    seeded: bool = True
    #: Whether cuRAND can jump to an offset. If not, the numbers before it are drawn and dropped.
    jumps: bool = True

    @property
    def length(self) -> int:
        """How far offsets go."""
        return 1 << (8 * self.width if self.quasi else 64)


PHILOX = Kind("philox4_32_10", 161)
_KINDS = (
    PHILOX,
    Kind("xorwow", 101),
    Kind("mrg32k3a", 121),
    Kind("mtgp32", 141, jumps=False),
    Kind("mt19937", 142, jumps=False),
    Kind("sobol32", 201, quasi=True, seeded=False),
    Kind("scrambled_sobol32", 202, quasi=True),
    Kind("sobol64", 203, 8, quasi=True, seeded=False),
    Kind("scrambled_sobol64", 204, 8, quasi=True),
)
KINDS = {kind.name: kind for kind in _KINDS}
KINDS |= {"philox": PHILOX, "pseudo_default": KINDS["xorwow"], "quasi_default": KINDS["sobol32"]}

MOST_DIMENSIONS = 20_000
#: Numbers in one call. cuRAND takes a size_t, but given 2**32 it reports success and stops short.
MOST_AT_ONCE = 1 << 30


class Sequence(NamedTuple):
    """All that decides which numbers there are. Offsets count its numbers, or its points."""

    kind: Kind
    seed: int
    dimensions: int
