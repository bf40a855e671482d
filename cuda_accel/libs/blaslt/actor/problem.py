"""A product as plain data, in row-major terms: all of it but the addresses and host scalars."""

from __future__ import annotations

from typing import NamedTuple

FP8 = ("float8_e4m3fn", "float8_e5m2")

#: No kernel gains from a larger alignment, and whole buffers have this one.
FULL_ALIGNMENT = 256
#: What fp8 matrices, the operands of an epilogue, and scalars on the device must be aligned to.
VECTOR_ALIGNMENT = 16
#: In memory an fp8 b has room for a multiple of this many columns: 16 bytes of a float32 result.
FP8_COLUMNS = 4

#: The device address of each operand: "a", "b", "c", "d", "bias", "aux", and `Problem.scalars`.
Addresses = dict[str, int]


class Epilogue(NamedTuple):
    #: Its name in `cublasLtEpilogue_t`, without the prefix.
    constant: str
    #: "relu", "gelu", "drelu", "dgelu" or "".
    activation: str = ""
    adds_bias: bool = False
    writes_aux: bool = False
    #: The matrix that it sums into a bias gradient: "a", "b", "d" or "".
    sums: str = ""

    @property
    def reads_aux(self) -> bool:
        return self.activation in ("drelu", "dgelu")

    @property
    def aux_is_mask(self) -> bool:
        return self.activation in ("relu", "drelu")


EPILOGUES = {
    "none": Epilogue("DEFAULT"),
    "bias": Epilogue("BIAS", adds_bias=True),
    "relu": Epilogue("RELU", "relu"),
    "relu_bias": Epilogue("RELU_BIAS", "relu", adds_bias=True),
    "relu_aux": Epilogue("RELU_AUX", "relu", writes_aux=True),
    "relu_aux_bias": Epilogue("RELU_AUX_BIAS", "relu", adds_bias=True, writes_aux=True),
    "gelu": Epilogue("GELU", "gelu"),
    "gelu_bias": Epilogue("GELU_BIAS", "gelu", adds_bias=True),
    "gelu_aux": Epilogue("GELU_AUX", "gelu", writes_aux=True),
    "gelu_aux_bias": Epilogue("GELU_AUX_BIAS", "gelu", adds_bias=True, writes_aux=True),
    "drelu": Epilogue("DRELU", "drelu"),
    "drelu_bgrad": Epilogue("DRELU_BGRAD", "drelu", sums="d"),
    "dgelu": Epilogue("DGELU", "dgelu"),
    "dgelu_bgrad": Epilogue("DGELU_BGRAD", "dgelu", sums="d"),
    # cuBLASLt computes the column-major D^T = B^T A^T, so its A is our b.
    "bgrad_a": Epilogue("BGRADB", sums="a"),
    "bgrad_b": Epilogue("BGRADA", sums="b"),
}


class Matrix(NamedTuple):
    """A stack of row-major matrices. Distances are in elements."""

    dtype: str
    #: The memory holds the transpose.
    transposed: bool
    #: From one row in memory to the next.
    ld: int
    #: From one matrix to the next.
    stride: int
    #: The address of each row is a multiple of this many bytes.
    alignment: int = FULL_ALIGNMENT


class Problem(NamedTuple):
    """d = epilogue(alpha * a @ b + beta * c), for `batch` products of (m, k) by (k, n)."""

    batch: int
    m: int
    n: int
    k: int
    a: Matrix
    b: Matrix
    d: Matrix
    c: Matrix | None = None
    #: The bias or its gradient, as matrices of one row.
    bias: Matrix | None = None
    #: GELU's input, or ReLU's mask as bytes.
    aux: Matrix | None = None
    epilogue: str = "none"
    #: Which of "alpha", "beta", "scale_a" to "scale_d" and "amax" are on the device.
    scalars: tuple[str, ...] = ()
    tf32: bool = False
    fast_accumulate: bool = False
    workspace_limit: int = 0

    @property
    def wide(self) -> str:
        """The dtype of the scalars and the arithmetic."""
        return "float64" if self.a.dtype == "float64" else "float32"


def round_up(number: int, multiple: int) -> int:
    return -(-number // multiple) * multiple
