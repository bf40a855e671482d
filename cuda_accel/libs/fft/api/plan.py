"""Plans at cuFFT's own level: its layouts, its callbacks, and no normalisation."""

from __future__ import annotations

import math
from typing import Literal

from ....actors.port import Port
from ....core.buffer import GpuBuffer, overlap
from ....core.dtypes import DType
from ....core.layout import Shape, layout_of, packed
from ....core.memory import Block
from ....core.protocols import KernelOp
from ....driver.memory.arrays import Arrays
from ..._shared.arguments import choice
from ..actor import FftActor, Step, kernels
from ..actor.spec import FORWARD, INVERSE, KINDS, Side, Spec
from ..prepare.plans import extent

_DIRECTIONS = {"forward": FORWARD, "inverse": INVERSE}


class FftPlan:
    """A transform of one kind, size and layout, from `dev.fft.plan`.

    It is a description: cuFFT's own plan lives in the device's cache, and is made again after an
    eviction or a restart. So there is nothing to close, and any thread may use it.
    """

    def __init__(
        self, port: Port, spec: Spec, work_size: int, source: Side, direction: int | None,
        batched: bool,
    ) -> None:  # fmt: skip
        self._port = port
        self._spec = spec
        #: Where the input lies as given. `spec` has it as `staged`.
        self._source = source
        self._work_size = work_size
        self._direction = direction
        self._kind = kind = KINDS[spec.kind]
        shapes, sides = kind.shapes(spec.lengths), (source, spec.target)
        pairs = list(zip(sides, shapes, strict=True))
        self._extents = [extent(side, shape, spec.batch) for side, shape in pairs]
        self._packed = [side == Side.packed(shape) for side, shape in pairs]
        shape = (spec.batch,) * batched + shapes[1] if self._packed[1] else (self._extents[1],)
        self._result = packed(shape, kind.target)
        self._written = spec.batch * math.prod(shapes[1])
        self._mending: kernels.Launch | None = None
        if kind.to_real and not spec.load:
            self._spectra = packed((spec.batch, *shapes[0]), kind.source)
            axes = tuple(range(1, 1 + len(spec.lengths)))
            self._mending = kernels.hermitian(self._spectra, axes, spec.lengths[-1], 1.0)

    @property
    def shape(self) -> Shape:
        """The lengths of one transform. For a real one, they are those of the real side."""
        return self._spec.lengths

    @property
    def kind(self) -> str:
        """One of "R2C", "C2R", "C2C", "D2Z", "Z2D" and "Z2Z"."""
        return self._spec.kind

    @property
    def batch(self) -> int:
        """How many transforms one execution makes."""
        return self._spec.batch

    @property
    def work_size(self) -> int:
        """The bytes of work area that an execution needs."""
        return self._work_size

    def execute(
        self,
        x: GpuBuffer,
        out: GpuBuffer | None = None,
        direction: Literal["forward", "inverse"] | None = None,
        *,
        load_data: GpuBuffer | None = None,
        store_data: GpuBuffer | None = None,
    ) -> GpuBuffer:
        """Transform the memory of `x` into that of `out`, with no normalisation.

        Both are C-contiguous, of any shape. If they start at one address the transform is in place,
        and otherwise `x` is kept. `load_data` and `store_data` are the callbacks' `data` pointers.

        A new result has the transform's shape, after a batch axis if `batch` was given. If the
        layout is not packed, it has one axis, with zeros in the gaps. In place, real rows must be
        padded to `2 * (n // 2 + 1)` numbers, by `inembed` or `onembed`. A complex plan runs
        "forward" unless `direction` is "inverse".
        """
        port, spec, kind = self._port, self._spec, self._kind
        sign = self._sign(direction)
        source = port.read(x, "x")
        in_place = (
            out is not None and port.write(out, "out") is source and out._address == x._address
        )
        self._check(x, "x", kind.source, 0, in_place)
        if out is not None:
            self._check(out, "out", kind.target, 1, in_place)
            if out._address % kind.alignment:
                raise ValueError(
                    f"cuFFT needs out to start at a multiple of {kind.alignment} bytes"
                )
        if in_place:
            self._check_in_place()
        reads: list[Block] = []
        writes: list[Block] = []
        data = (
            self._pointer(load_data, "load", spec.load, reads, writes),
            self._pointer(store_data, "store", spec.store, reads, writes),
        )

        arrays = port.parts[Arrays]
        if out is None:
            out = port.empty(self._result)
            if self._written < out.size:
                arrays.repeat(out, bytes(out.itemsize), FftActor)
        if self._mending:
            x = self._hermitian(x, self._mending, in_place)
            writes.append(x._block())
        elif not in_place and (kind.to_real or overlap(x, out) or x._address % kind.alignment):
            x = arrays.converted(x, x.dtype, "C", FftActor)
            writes.append(x._block())
        target = out._block()
        whole = self._written * out.itemsize == target.nbytes and not spec.store
        args = (out._address, x._address, spec, sign)
        op = KernelOp(f"fft plan {spec.kind}", FftActor, FftActor.transform, args)
        if spec.load or spec.store:
            op.run, op.args = FftActor.transform_with, (*args, *data)
        # What it may write beside `out` it may also read.
        op.reads, op.writes, op.replaces = (x._block(), *reads, *writes), (target, *writes), whole
        port.run(op)
        return out

    def __repr__(self) -> str:
        return f"<FftPlan {self.kind}, shape {self.shape}, batch {self.batch}>"

    def _hermitian(self, x: GpuBuffer, launch: kernels.Launch, in_place: bool) -> GpuBuffer:
        """The part of `x` that a real signal could have, packed, for cuFFT to destroy.

        NumPy ignores the rest, whereas it makes cuFFT's result undefined.
        """
        port, spectra = self._port, self._spectra
        if not self._packed[0] or x._address % self._kind.alignment:
            strides = tuple(step * x.itemsize for step in self._source.strides())
            view = x._view(layout_of(spectra.shape, strides, x.dtype, False))
            mended = x = port.parts[Arrays].converted(view, x.dtype, "C", FftActor)
        else:
            mended = x if in_place else port.empty(spectra)
        steps = (Step(kernels.across, 0, 1, (launch,)),)
        args, reads, writes = (steps, (mended._address, x._address)), x._block(), mended._block()
        name = f"fft plan {self.kind}"
        port.run(
            KernelOp(name, FftActor, FftActor.perform, args, (reads,), (writes,), mended is not x)
        )
        return mended

    def _sign(self, direction: str | None) -> int:
        if direction is None:
            return self._direction or FORWARD
        sign = choice(direction, "direction", _DIRECTIONS)
        if self._direction not in (None, sign):
            raise ValueError(f"{self!r} cannot run in the {direction} direction")
        return sign

    def _check(self, buffer: GpuBuffer, name: str, dtype: DType, side: int, in_place: bool) -> None:
        if buffer.dtype != dtype:
            raise TypeError(f"{self!r} needs {name} to be {dtype}, not {buffer.dtype}")
        if not buffer.c_contiguous:
            raise ValueError(f"{name} must be C-contiguous: the plan's own strides say how it lies")
        needed, exactly = self._extents[side], self._packed[side] and not in_place
        if buffer.size < needed or (exactly and buffer.size > needed):
            raise ValueError(
                f"{self!r} needs {name} to have {'' if exactly else 'at least '}{needed} elements, "
                f"but its shape is {buffer.shape}"
            )

    def _check_in_place(self) -> None:
        spec, kind = self._spec, self._kind
        before, after = (
            [step * dtype.itemsize for step in side.strides()[spec.batch == 1 :]]
            for side, dtype in ((self._source, kind.source), (spec.target, kind.target))
        )
        if not kind.real and before != after:
            raise ValueError("in place, the input and the output must have the same layout")
        if kind.real and (
            before[:-1] != after[:-1] or self._source.stride * spec.target.stride > 1
        ):
            raise ValueError(
                "in place, the real rows must be padded to the size of the complex ones, "
                f"{2 * (spec.lengths[-1] // 2 + 1)} numbers, and both strides must be 1: "
                f"pass {'inembed' if kind.from_real else 'onembed'}"
            )

    def _pointer(
        self,
        data: GpuBuffer | None,
        role: str,
        callback: bytes,
        reads: list[Block],
        writes: list[Block],
    ) -> int:
        if data is None:
            return 0
        block = self._port.read(data, f"{role}_data")
        if not callback:
            raise ValueError(f"{role}_data was given, but the plan has no {role} callback")
        if not data.c_contiguous:
            raise ValueError(f"{role}_data must be C-contiguous: pass its copy()")
        (reads if data.readonly else writes).append(block)
        return data._address
