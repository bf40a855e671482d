"""Modules and their variables."""

from __future__ import annotations

from dataclasses import dataclass, field

from ...core.errors import NotSupported
from .. import ptx
from ..gpus import Model
from ..images import built_in, has_no_code_for, image_at
from ..lib import Ptr, Status
from ..loading import read_built, read_raw
from ..objects import Context
from ..ptx.sanitizer.notes import with_notes, with_notes_of_files
from ..resources import Resources
from .devices import DriverPart

_INVALID = "CUDA_ERROR_INVALID_VALUE"


@dataclass(eq=False)
class Module:
    context: Context
    text: str
    program: ptx.Program
    instance: ptx.Instance
    model: Model
    resources: Resources
    #: The compute capability that its machine code is for.
    binary_version: int
    functions: dict[str, int] = field(default_factory=dict)


class Modules(DriverPart):
    def cuModuleLoadData(self, out: Ptr, image: int) -> None:
        context = self.machine.context()
        out[0] = self.load(context, self.image(image))

    def image(self, address: int) -> bytes:
        if not address:
            raise Status(_INVALID, "the image is NULL")
        return image_at(address)

    def load(self, context: Context, data: bytes) -> int:
        sources, self.machine.thread.sources = self.machine.thread.sources, {}
        model = context.gpu.model
        try:
            if has_no_code_for(data, model.capability):
                raise Status("CUDA_ERROR_NO_BINARY_FOR_GPU", f"nothing for sm_{model.capability}")
            found = built_in(data, model.capability)
        except ValueError as error:
            raise Status("CUDA_ERROR_INVALID_IMAGE", str(error)) from None
        if found is None:
            raise NotSupported(
                "the mock cannot run machine code that was built elsewhere: give it CUDA C++, PTX, "
                "LTO-IR, or a fatbin that holds PTX"
            )
        text, cubin = found
        noted = with_notes_of_files(with_notes(text, sources) if sources else text)
        try:
            if cubin:
                program = read_built(noted, model)
            else:
                program = read_raw(noted, model, self.machine.cuda_version, self.machine.nvrtc)
        except ptx.PtxError as error:
            raise Status("CUDA_ERROR_INVALID_PTX", str(error)) from None
        if program.variable_bytes > context.gpu.options.memory - context.gpu.used:
            why = f"the module's variables take {program.variable_bytes} bytes"
            raise Status("CUDA_ERROR_OUT_OF_MEMORY", why)
        if context.gpu.coverage:
            context.gpu.coverage.loaded(program)
        instance = ptx.Instance(program, self.machine.space)
        version = program.target.capability if cubin else model.capability
        resources = Resources(program, text, cubin, version, self.machine.nvrtc)
        module = Module(context, text, program, instance, model, resources, version)
        return self.machine.add(module)

    def cuModuleLoadDataEx(self, out: Ptr, image: int, count: int, keys: Ptr, values: Ptr) -> None:
        options = {keys[index]: values[index] for index in range(count)}
        try:
            self.cuModuleLoadData(out, image)
        except Status as status:
            if log := options.get(self.constants["CU_JIT_ERROR_LOG_BUFFER"]):
                size = options.get(self.constants["CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES"], 0)
                self.write_text(log, int(self.ffi.cast("size_t", size)), status.why)
            raise

    def cuModuleLoad(self, out: Ptr, path: Ptr) -> None:
        context = self.machine.context()
        out[0] = self.load(context, self.file(path))

    def file(self, path: Ptr) -> bytes:
        try:
            with open(self.ffi.string(path), "rb") as file:
                return file.read()
        except OSError as error:
            raise Status("CUDA_ERROR_FILE_NOT_FOUND", str(error)) from None

    def cuModuleUnload(self, handle: int) -> None:
        self.machine.synchronize(self.machine.get(handle, Module).context)
        module = self.machine.objects.pop(handle)
        for function in module.functions.values():
            del self.machine.objects[function]
        for region in module.instance.variables.values():
            self.machine.forget(region)
        module.instance.release()

    def cuModuleGetGlobal_v2(self, address: Ptr, size: Ptr, handle: int, name: Ptr) -> None:
        symbol = self.ffi.string(name).decode("latin-1")
        region = self.machine.get(handle, Module).instance.variables.get(symbol)
        if region is None:
            raise Status("CUDA_ERROR_NOT_FOUND", f"the module has no variable {symbol!r}")
        for out, value in ((address, region.base), (size, region.size)):
            if out:
                out[0] = value
