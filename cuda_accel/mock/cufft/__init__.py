"""The mock of cuFFT. It computes with NumPy.

An inverse real transform always destroys its input, and destroying a plan before its work has run
is a fault.
"""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any

from ..lib import Declared, Ptr, Status
from ..machine import Machine
from ..objects import Work
from ..toolkit import Access, Fault, ToolkitLib
from .callbacks import Callback, check_linkable, read_callback
from .plans import TYPES, Geometry, Plan
from .transform import Execution

_VERSION = (12, 0, 0)
_BAD_PLAN = "CUFFT_INVALID_PLAN"


def _has_large_factor(length: int) -> bool:
    for factor in range(2, 128):
        while not length % factor:
            length //= factor
    return length > 1


class MockCufft(ToolkitLib):
    library = "cufft"
    not_initialized = _BAD_PLAN
    invalid_value = "CUFFT_INVALID_VALUE"
    not_supported = "CUFFT_NOT_SUPPORTED"
    execution_failed = "CUFFT_EXEC_FAILED"

    def __init__(self, machine: Machine, declared: Declared) -> None:
        super().__init__(machine, declared)
        for name, (source, target) in TYPES.items():
            execute = self._execute if source == target else self._execute_real
            setattr(self, f"cufftExec{name}", functools.partial(execute, name))

    def cufftGetVersion(self, out: Ptr) -> None:
        out[0] = self.constants["CUFFT_VERSION"]

    def cufftGetProperty(self, part: int, out: Ptr) -> None:
        self.enum("libraryPropertyType", part)
        out[0] = _VERSION[part]

    def cufftCreate(self, out: Ptr) -> None:
        self.require(out, "the handle's address is NULL")
        try:
            out[0] = self.new_handle(Plan)
        except Status as status:
            raise Status("CUFFT_INTERNAL_ERROR", status.why) from None

    def cufftDestroy(self, handle: int) -> None:
        plan = self.handle(handle, Plan)
        self.drop_handle(handle, Plan)
        plan.destroyed = True
        if plan.own_area:
            self.machine.release(plan.own_area)
        for callback in (plan.load, plan.store):
            if callback:
                callback.instance.release()

    def cufftSetAutoAllocation(self, handle: int, automatic: int) -> None:
        self.handle(handle, Plan).automatic = bool(automatic)

    def cufftSetStream(self, handle: int, stream: int) -> None:
        self.handle(handle, Plan).stream = stream

    def cufftSetWorkArea(self, handle: int, address: int) -> None:
        self.handle(handle, Plan).area = address

    def cufftGetSize(self, handle: int, size: Ptr) -> None:
        size[0] = self._made(handle)[1].work_size

    def cufftXtSetJITCallback(
        self, handle: int, symbol: Ptr, image: Ptr, size: int, kind: int, info: Ptr
    ) -> None:
        plan, name = self.handle(handle, Plan), self.enum("cufftXtCallbackType", kind)
        if name == "CUFFT_CB_UNDEFINED":
            raise Status("CUFFT_INVALID_TYPE")
        if plan.geometry:
            raise Status(_BAD_PLAN, "a callback must be set before the plan is made")
        self.require(symbol and image and size, "the name and the LTO-IR must be given")
        # As in cuFFT, what these point to is read only when the plan is made.
        plan.requests[name[: len("CUFFT_CB_LD")]] = name, symbol, image, size, info

    def cufftMakePlanMany64(
        self, handle: int, rank: int, n: Ptr, inembed: Ptr, istride: int, idist: int,
        onembed: Ptr, ostride: int, odist: int, kind: int, batch: int, size: Ptr,
    ) -> None:  # fmt: skip
        plan = self.handle(handle, Plan)
        if plan.geometry:
            raise Status(_BAD_PLAN, "a plan can be made only once")
        name = self.ffi.typeof("cufftType").elements.get(kind)
        if name is None:
            raise Status("CUFFT_INVALID_TYPE")
        self.require(1 <= rank <= 3, "the rank must be 1 to 3")
        if batch < 1 or min(n[0:rank]) < 1:
            raise Status("CUFFT_INVALID_SIZE", "the lengths and the batch must be positive")
        geometry = Geometry(name.removeprefix("CUFFT_"), tuple(n[0:rank]), batch)
        if inembed and onembed:
            geometry.embed(
                (tuple(inembed[0:rank]), istride, idist), (tuple(onembed[0:rank]), ostride, odist)
            )
        self._link(plan, geometry)
        if plan.automatic and geometry.work_size:
            try:
                plan.own_area = self.machine.allocate(
                    geometry.work_size, "device", plan.context.gpu
                )
            except Status:
                raise Status("CUFFT_ALLOC_FAILED") from None
            plan.area = plan.own_area.base
        plan.geometry = geometry
        size[0] = geometry.work_size

    cufftMakePlanMany = cufftMakePlanMany64

    def cufftMakePlan1d(self, handle: int, nx: int, kind: int, batch: int, size: Ptr) -> None:
        self.cufftMakePlanMany64(handle, 1, [nx], None, 1, 0, None, 1, 0, kind, batch, size)

    def cufftPlanMany(
        self, out: Ptr, rank: int, n: Ptr, inembed: Ptr, istride: int, idist: int,
        onembed: Ptr, ostride: int, odist: int, kind: int, batch: int,
    ) -> None:  # fmt: skip
        self.cufftCreate(out)
        sides = inembed, istride, idist, onembed, ostride, odist
        try:
            self.cufftMakePlanMany(out[0], rank, n, *sides, kind, batch, [0])
        except Status:
            self.cufftDestroy(out[0])
            raise

    def cufftPlan1d(self, out: Ptr, nx: int, kind: int, batch: int) -> None:
        self._plan_basic(out, [nx], kind, batch)

    def cufftPlan2d(self, out: Ptr, nx: int, ny: int, kind: int) -> None:
        self._plan_basic(out, [nx, ny], kind, 1)

    def cufftPlan3d(self, out: Ptr, nx: int, ny: int, nz: int, kind: int) -> None:
        self._plan_basic(out, [nx, ny, nz], kind, 1)

    def cufftXtExec(self, handle: int, source: int, target: int, direction: int) -> None:
        self._execute(self._made(handle)[1].kind, handle, source, target, direction)

    def _converter(self, ctype: Any, as_address: bool) -> Callable[[Any, list[Any]], Any]:
        """Points into `bytes`, as cffi does: a copy would be gone by the time a plan is made."""
        convert, ffi = super()._converter(ctype, as_address), self.ffi
        return lambda v, kept: convert(ffi.from_buffer(v) if isinstance(v, bytes) else v, kept)

    def _plan_basic(self, out: Ptr, lengths: list[int], kind: int, batch: int) -> None:
        self.cufftPlanMany(out, len(lengths), lengths, None, 1, 0, None, 1, 0, kind, batch)

    def _made(self, handle: int) -> tuple[Plan, Geometry]:
        plan = self.handle(handle, Plan)
        if plan.geometry is None:
            raise Status(_BAD_PLAN, "the plan has been created, but not made")
        return plan, plan.geometry

    def _link(self, plan: Plan, geometry: Geometry) -> None:
        elements = dict(zip(("CUFFT_CB_LD", "CUFFT_CB_ST"), TYPES[geometry.kind], strict=True))
        if any(map(_has_large_factor, geometry.lengths)):
            if plan.requests:
                raise Status(self.not_supported, "callbacks need prime factors of at most 127")
            self.machine.forbid_captures(plan.context, self.function, "CUFFT_INTERNAL_ERROR")
        ffi, parsed = self.ffi, {}
        for role, (kind, symbol, image, size, info) in plan.requests.items():
            name, text = ffi.string(symbol), bytes(ffi.buffer(image, size))
            data = int(ffi.cast("uintptr_t", info[0])) if info else 0
            parsed[role] = read_callback(elements[role], kind, name, text, data)
        check_linkable(list(parsed.values()))
        linked = {role: Callback(self.machine, each) for role, each in parsed.items()}
        plan.load, plan.store = linked.get("CUFFT_CB_LD"), linked.get("CUFFT_CB_ST")

    def _execute_real(self, kind: str, handle: int, source: int, target: int) -> None:
        self._execute(kind, handle, source, target, 0)

    def _execute(self, kind: str, handle: int, source: int, target: int, direction: int) -> None:
        plan, geometry = self._made(handle)
        if kind != geometry.kind:
            raise Status(_BAD_PLAN, f"the plan is {geometry.kind}, not {kind}")
        self.require(geometry.real or direction in (-1, 1), f"{direction} is not a direction")
        self.require(source and target, "the data's address is NULL")
        alignment = geometry.complex.stored.itemsize
        self.require(not (source | target) % alignment, f"data must be aligned to {alignment}")
        if geometry.work_size and not plan.area:
            raise Status("CUFFT_NO_WORKSPACE")
        execution = Execution(self.machine, plan, geometry, source, target, direction)
        if plan.load or plan.store:
            self._launch_interpreted(plan, execution)
        else:
            self.launch(plan, execution.run)

    def _launch_interpreted(self, plan: Plan, execution: Execution) -> None:
        """As `launch`, but as a kernel runs: on a thread of its own, outside the lock."""
        machine, name, stream = self.machine, self.function, self._stream(plan)
        machine.check_computes(plan.context.gpu, name)
        machine.retire_returned()

        def run(work: Work) -> None:
            try:
                execution.run(Access(machine, work), work)
            except Fault as fault:
                machine.engine.crash(fault.code, f"{name}: {fault.why}")

        with self._as_failure():
            machine.enqueue_work(stream, name, run, long=True)
