"""Owns a cuRAND generator, and launches the kernels that shape its bits.

Each operation says where in which sequence it starts, so nothing is lost with this actor.
"""

from __future__ import annotations

import struct
from typing import TYPE_CHECKING, NamedTuple

from ...driver.copies import shipped_kernel
from ...driver.launcher import GEOMETRY, Launcher
from ..common import ScratchActor
from .kinds import PHILOX, Sequence

if TYPE_CHECKING:
    from ...driver.lanes import Lane
    from ...driver.session import Session

#: `Draw` in kernels/rng.cu. The 48 bytes are `PARAMETERS`.
_DRAW = struct.Struct("<3Q48sQ2I")
_DRAW_BYTES = _DRAW.size
#: A draw's count, its two scalars, its two arrays, and its law's place in `LAWS`.
PARAMETERS = struct.Struct("<Q8s8s3Q")
#: Each law's general kernel, and whether it has a faster one of its own name.
LAWS = {
    "uniform": ("direct", True), "normal": ("direct", True), "lognormal": ("direct", True),
    "exponential": ("direct", True), "cauchy": ("direct", False), "integers": ("direct", True),
    **dict.fromkeys(("gamma", "beta", "poisson", "discrete"), ("searching", False)),
}  # fmt: skip
_TAKE = struct.Struct("<8Q")

_THREADS = 256
_MOST_BLOCKS = 1 << 13
#: What Philox makes at once.
BLOCK_BYTES = 16
_PHILOX = PHILOX.code
# A jump makes cuRAND set up all its states again, which costs more than dropping this many.
_SHORT_GAP = 1 << 12
_DROPPED_AT_ONCE = 1 << 22


class Work(NamedTuple):
    """A draw, but for its address and its place in the sequence."""

    #: In kernels/rng.cu.
    kernel: str
    size: int
    #: The bytes in each value.
    width: int
    parameters: bytes
    #: A faster kernel, if there is one, which needs Philox; and its geometry.
    in_blocks: tuple[str, bytes] | None
    #: Whether the values are the generator's own bits.
    raw: bool = False


def geometry(threads: int) -> bytes:
    return GEOMETRY.pack(min(-(-threads // _THREADS), _MOST_BLOCKS), 1, 1, _THREADS, 1, 1, 0)


class RngActor(ScratchActor):
    name = "rng"

    def __init__(self, session: Session, lane: Lane) -> None:
        super().__init__(session, lane)
        self.lib = session.platform.load("curand")
        self._handle = 0
        #: Where the handle is. None while that is changing, in case Ctrl-C interrupts it.
        self._place: tuple[Sequence, int] | None = None
        self._functions: dict[str, int] = {}
        self._draw_launcher = Launcher(self.cu, _DRAW.size)
        self._draw_launcher.config.hStream = self.stream
        self._draw_table = self._draw_launcher.table((_DRAW.size,))

    def close(self) -> None:
        handle, self._handle = self._handle, 0
        if handle:
            self.lib.curandDestroyGenerator(handle)

    def draw(self, work: Work, out: int, sequence: Sequence, offset: int) -> None:
        kernel, count, width, parameters, in_blocks, raw = work
        kind, seed, dimensions = sequence
        if kind.quasi:
            first, numbers, source_width = offset * dimensions, count, kind.width
            seed *= kind.seeded
            raw = raw and dimensions == 1 and width == kind.width and not seed
        else:
            first, numbers, source_width = offset * 4 // width, count * width // 4, width
            dimensions = 0
        if raw and not out % BLOCK_BYTES:
            self._generate(out, numbers, sequence, offset)
        elif kind.code == _PHILOX:
            launch = in_blocks or (kernel, geometry(count))
            self._shape(launch, _DRAW.pack(out, seed, first, parameters, 0, 0, 0))
        else:
            scratch = self.scratch(numbers * kind.width)
            self._generate(scratch.ptr, numbers, sequence, offset)
            draw = _DRAW.pack(out, seed, first, parameters, scratch.ptr, source_width, dimensions)
            self._shape((kernel, geometry(count)), draw)

    def take(self, out: int, items: int, picks: int, count: int, *sizes: int) -> None:
        function, arguments = self._load("take"), _TAKE.pack(out, items, picks, count, *sizes)
        self.launcher.launch(function, self.stream, geometry(count), (8,) * 8, arguments)

    def _shape(self, launch: tuple[str, bytes], draw: bytes) -> None:
        launcher = self._draw_launcher
        name, launcher.geometry[:] = launch
        launcher.parameters[:_DRAW_BYTES] = draw
        function = self._functions.get(name) or self._load(name)
        if status := launcher.call(launcher.config_address, function, self._draw_table, 0):
            raise self.cu.error("cuLaunchKernelEx", status)

    def _load(self, name: str) -> int:
        function = self._functions[name] = shipped_kernel(self, "rng", name)
        return function

    def _generate(self, address: int, numbers: int, sequence: Sequence, offset: int) -> None:
        place, self._place = self._place, None
        if place != (sequence, offset):
            self._seek(place, sequence, offset)
        symbol = "curandGenerate" if sequence.kind.width == 4 else "curandGenerateLongLong"
        if status := self.lib.unchecked(symbol)(self._handle, address, numbers):
            raise self.lib.error(symbol, status)
        self._place = sequence, offset + numbers // sequence.dimensions

    def _seek(self, place: tuple[Sequence, int] | None, sequence: Sequence, offset: int) -> None:
        kind, lib = sequence.kind, self.lib
        gap = offset - place[1] if place and place[0] == sequence else -1
        if gap > 0 and not kind.quasi and (gap <= _SHORT_GAP or not kind.jumps):
            self._drop(gap)
            return
        if not (place and place[0].kind == kind and kind.jumps):
            self._create(kind.code)
        if kind.quasi:
            lib.curandSetQuasiRandomGeneratorDimensions(self._handle, sequence.dimensions)
        else:
            lib.curandSetPseudoRandomGeneratorSeed(self._handle, sequence.seed)
        if kind.jumps:
            lib.curandSetGeneratorOffset(self._handle, offset)
        else:
            self._drop(offset)

    def _create(self, code: int) -> None:
        if self._handle:
            self.session.lanes.mark(self.lane).wait()
            self.close()
        out = self.lib.ffi.new("curandGenerator_t*")
        self.lib.curandCreateGenerator(out, code)
        self._handle = out[0]
        self.lib.curandSetStream(self._handle, self.stream)

    def _drop(self, numbers: int) -> None:
        scratch = self.scratch(4 * min(numbers, _DROPPED_AT_ONCE))
        for left in range(numbers, 0, -_DROPPED_AT_ONCE):
            self.lib.curandGenerate(self._handle, scratch.ptr, min(left, _DROPPED_AT_ONCE))
