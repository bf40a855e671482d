"""cuBLASLt's descriptors: bags of attributes, whose values are checked only when they are used."""

from __future__ import annotations

from typing import ClassVar, TypeVar

from ...core.errors import NotSupported
from ..cublas.gemm import Gemm
from ..lib import Ptr

POINTERS = ("BIAS", "EPILOGUE_AUX", "A_SCALE", "B_SCALE", "C_SCALE", "D_SCALE", "AMAX_D")


class Descriptor(dict[str, int]):
    #: The enum of its attributes, and their prefix.
    enum: ClassVar[str]
    prefix: ClassVar[str]
    #: The attributes that the mock models: each one's C type and default.
    modelled: ClassVar[dict[str, tuple[str, int]]]

    @classmethod
    def new(cls, **values: int) -> Descriptor:
        return cls({name: default for name, (_, default) in cls.modelled.items()} | values)


class Operation(Descriptor):
    enum = "cublasLtMatmulDescAttributes_t"
    prefix = "CUBLASLT_MATMUL_DESC_"
    modelled: ClassVar = {
        **dict.fromkeys(("COMPUTE_TYPE", "SCALE_TYPE", "POINTER_MODE"), ("int32_t", 0)),
        **dict.fromkeys(("TRANSA", "TRANSB"), ("int32_t", 0)),
        **dict.fromkeys(("BIAS_DATA_TYPE", "EPILOGUE_AUX_DATA_TYPE"), ("int32_t", -1)),
        **dict.fromkeys(("BIAS_BATCH_STRIDE", "EPILOGUE_AUX_BATCH_STRIDE"), ("int64_t", 0)),
        **{f"{name}_POINTER": ("uintptr_t", 0) for name in POINTERS},
        "EPILOGUE": ("uint32_t", 1),
        "EPILOGUE_AUX_LD": ("int64_t", 0),
        "FAST_ACCUM": ("int8_t", 0),
    }


class MatrixLayout(Descriptor):
    enum = "cublasLtMatrixLayoutAttribute_t"
    prefix = "CUBLASLT_MATRIX_LAYOUT_"
    modelled: ClassVar = {
        "TYPE": ("uint32_t", 0),
        "ROWS": ("uint64_t", 0),
        "COLS": ("uint64_t", 0),
        "LD": ("int64_t", 0),
        "BATCH_COUNT": ("int32_t", 1),
        "STRIDED_BATCH_OFFSET": ("int64_t", 0),
    }


class Preference(Descriptor):
    enum = "cublasLtMatmulPreferenceAttributes_t"
    prefix = "CUBLASLT_MATMUL_PREF_"
    modelled: ClassVar = {
        "MAX_WORKSPACE_BYTES": ("uint64_t", 0),
        "REDUCTION_SCHEME_MASK": ("uint32_t", 7),
        **{f"MIN_ALIGNMENT_{letter}_BYTES": ("uint32_t", 256) for letter in "ABCD"},
    }


D = TypeVar("D", bound=Descriptor)


class Descriptors(Gemm):
    def described(self, handle: int, kind: type[D]) -> D:
        return self.machine.get(handle, kind, self.invalid_value)

    def cublasLtMatmulDescCreate(self, out: Ptr, compute: int, scalar_type: int) -> None:
        out[0] = self.machine.add(Operation.new(COMPUTE_TYPE=compute, SCALE_TYPE=scalar_type))

    def cublasLtMatrixLayoutCreate(
        self, out: Ptr, data_type: int, rows: int, columns: int, ld: int
    ) -> None:
        out[0] = self.machine.add(MatrixLayout.new(TYPE=data_type, ROWS=rows, COLS=columns, LD=ld))

    def cublasLtMatmulPreferenceCreate(self, out: Ptr) -> None:
        out[0] = self.machine.add(Preference.new())

    def cublasLtMatmulDescDestroy(self, handle: int) -> None:
        self._destroy(handle, Operation)

    def cublasLtMatrixLayoutDestroy(self, handle: int) -> None:
        self._destroy(handle, MatrixLayout)

    def cublasLtMatmulPreferenceDestroy(self, handle: int) -> None:
        self._destroy(handle, Preference)

    def cublasLtMatmulDescSetAttribute(self, handle: int, which: int, at: int, size: int) -> None:
        self._set(self.described(handle, Operation), which, at, size)

    def cublasLtMatrixLayoutSetAttribute(self, handle: int, which: int, at: int, size: int) -> None:
        self._set(self.described(handle, MatrixLayout), which, at, size)

    def cublasLtMatmulPreferenceSetAttribute(
        self, handle: int, which: int, at: int, size: int
    ) -> None:
        self._set(self.described(handle, Preference), which, at, size)

    def _destroy(self, handle: int, kind: type[Descriptor]) -> None:
        self.described(handle, kind)
        del self.machine.objects[handle]

    def _set(self, descriptor: Descriptor, attribute: int, address: int, size: int) -> None:
        constant = self.enum(descriptor.enum, attribute)
        name = constant.removeprefix(descriptor.prefix)
        if name not in descriptor:
            raise NotSupported(f"the mock does not model {constant}", function=self.function)
        ctype, _ = descriptor.modelled[name]
        self.require(address and size == self.ffi.sizeof(ctype), f"{constant} is a {ctype}")
        descriptor[name] = self.ffi.cast(f"{ctype}*", address)[0]
