"""The GPUs that the mock can pose as.

The figures are those of the CUDA programming guide's table of compute capabilities, and of
`cuda_occupancy.h`.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from .assembler import Usage

#: Fewer than any of these GPUs has, so that a grid that fills the device is quick to interpret.
MULTIPROCESSORS = 8
#: In a multiprocessor, and the most for one block.
REGISTERS = 65536
LARGEST_BLOCK = 1024
PORTABLE_CLUSTER = 8
#: The shared memory that a block can have without opting in to more.
PORTABLE_SHARED = 48 << 10


@dataclass(frozen=True)
class Model:
    """What differs between compute capabilities."""

    #: As in `sm_90`.
    capability: int
    #: A product that has this compute capability.
    product: str
    threads_per_multiprocessor: int
    blocks_per_multiprocessor: int
    #: The sizes, in KiB, that a multiprocessor's shared memory can be given.
    carveouts: tuple[int, ...]
    #: The most blocks in a cluster, for a kernel that allows more than is portable.
    largest_cluster: int = 0
    #: The named barriers that a multiprocessor's blocks share, where those can run out.
    barriers_per_multiprocessor: int | None = None

    @property
    def shared_per_multiprocessor(self) -> int:
        return self.carveouts[-1] << 10

    @property
    def reserved_shared(self) -> int:
        """The shared memory that the system takes in each block."""
        return 1 << 10 if self.capability >= 80 else 0

    @property
    def shared_per_block(self) -> int:
        """The most that a kernel can opt in to."""
        return self.shared_per_multiprocessor - self.reserved_shared

    @property
    def largest_static_shared(self) -> int:
        """An H100's driver allows this for any `.target`, though ptxas does only for sm_90a."""
        return self.shared_per_block if self.capability >= 90 else PORTABLE_SHARED

    def shared_blocks(self, shared: int, carveout: int) -> int:
        """How many blocks a multiprocessor has shared memory for. `carveout` is a percentage."""
        unit = 128 if self.capability >= 80 else 256
        taken = -(-(shared + self.reserved_shared) // unit) * unit
        wanted = max(self.shared_per_multiprocessor * carveout // 100, taken)
        given = next((size << 10 for size in self.carveouts if size << 10 >= wanted), 0)
        return given // taken if taken else self.blocks_per_multiprocessor

    def block_limits(
        self, threads: int, shared: int, carveout: int, usage: Usage | None
    ) -> dict[str, int]:
        """How many blocks a multiprocessor has room for, by each thing that can run out."""
        warps = -(-threads // 32)
        limits = {
            "threads": self.threads_per_multiprocessor // 32 // warps,
            "blocks": self.blocks_per_multiprocessor,
        }
        if usage:
            limits["registers"] = warps_with(usage.registers) // warps
        if shared or carveout < 100:
            limits["shared memory"] = self.shared_blocks(shared, carveout)
        if usage and usage.barriers and self.barriers_per_multiprocessor:
            limits["barriers"] = self.barriers_per_multiprocessor // usage.barriers
        return limits


def warps_with(registers: int) -> int:
    """How many warps a multiprocessor has registers for, and so the most that a block can have.

    A warp takes them eight to a thread at a time, from one of the four quarters of the file.
    """
    return REGISTERS // 4 // (-(-max(registers, 1) // 8) * 8 * 32) * 4


_SMALL = (0, 8, 16, 32, 64, 100)
_LARGE = (*_SMALL, 132, 164, 196, 228)

MODELS = {
    f"sm_{model.capability}": model
    for model in (
        Model(75, "T4", 1024, 16, (32, 64)),
        Model(80, "A100", 2048, 32, (*_SMALL, 132, 164)),
        Model(86, "A10", 1536, 16, _SMALL),
        Model(89, "L4", 1536, 24, _SMALL),
        Model(90, "H100", 2048, 32, _LARGE, 16, 64),
        Model(100, "B200", 2048, 32, _LARGE, 16, 64),
        Model(120, "RTX 5090", 1536, 24, _SMALL, 8, 24),
    )
}
