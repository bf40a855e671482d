"""`dev.blaslt`: matrix products with an epilogue."""

from __future__ import annotations

import functools
from collections.abc import Mapping
from typing import Any, Literal, overload

from numpy.typing import DTypeLike

from ...actors.port import Port
from ...core.buffer import GpuBuffer
from ...core.dtypes import as_dtype
from ...core.info import has_bfloat16
from .._shared.arguments import Scalar, choice, integer
from .._shared.cublaslt import advised_workspace
from .actor.problem import EPILOGUES
from .prepare.call import multiply, place_scalars
from .prepare.shapes import Request

_Plain = Literal["none", "bias", "relu", "relu_bias", "gelu", "gelu_bias", "drelu", "dgelu"]
_Paired = Literal[
    "relu_aux", "relu_aux_bias", "gelu_aux", "gelu_aux_bias", "drelu_bgrad", "dgelu_bgrad",
    "bgrad_a", "bgrad_b",
]  # fmt: skip

_NAMES = {name: name for name in EPILOGUES}
#: The epilogue without a bias, and with one.
_ACTIVATIONS = {"relu": ("relu", "relu_bias"), "gelu": ("gelu", "gelu_bias")}
_NO_ACTIVATION = "none", "bias"

_FIRST_WITH_FP8 = 8, 9

# Quicker than making one.
_cached_request = functools.lru_cache(maxsize=256)(Request)


class BlasLt:
    """`dev.blaslt`: matrix products with a bias, an activation or a gradient in the same kernel.

    Any thread may call it. Arguments are checked before anything is queued, and only autotuning
    waits for the device. GELU is the tanh approximation: PyTorch's `gelu(x, approximate="tanh")`.
    """

    def __init__(self, port: Port) -> None:
        self._port = port
        gpu = port.backend.properties
        self._has_fp8 = gpu.compute_capability >= _FIRST_WITH_FP8
        self._has_bfloat16 = has_bfloat16(gpu)
        self._workspace_size = min(advised_workspace(gpu), gpu.total_memory // 256)

    @property
    def workspace_size(self) -> int:
        """The most bytes of workspace that a kernel may ask for. Setting it affects later calls.

        The default is 32 MiB from compute capability 9.0 and 4 MiB before, but at most 1/256 of the
        device. It may be 0.
        """
        return self._workspace_size

    @workspace_size.setter
    def workspace_size(self, nbytes: int) -> None:
        self._workspace_size = integer(nbytes, "workspace_size")

    def linear(
        self,
        x: GpuBuffer,
        weight: GpuBuffer,
        bias: GpuBuffer | None = None,
        activation: str | None = None,
        *,
        out: GpuBuffer | None = None,
        dtype: DTypeLike | None = None,
        scales: Mapping[str, Scalar] | None = None,
        tf32: bool = False,
        autotune: bool = False,
    ) -> GpuBuffer:
        """`activation(x @ weight.T + bias)`, as `torch.nn.functional.linear`.

        `activation` is None, "relu" or "gelu", which is the tanh approximation and not PyTorch's
        default. The keywords are those of `matmul`, with x as a and weight as b.
        """
        operands = {"a": x, "b": weight}
        if bias is not None:
            operands["bias"] = bias
        if out is not None:
            operands["d"] = out
        pair = (
            _NO_ACTIVATION if activation is None else choice(activation, "activation", _ACTIVATIONS)
        )
        request = self._request("linear", pair[bias is not None], dtype, tf32, False)
        numbers = 1.0, 0.0
        if scales is not None:
            numbers = place_scalars(self._port, "linear", operands, 1.0, None, scales)
        return multiply(self._port, request, operands, *numbers, autotune)[0]

    @overload
    def matmul(
        self, a: GpuBuffer, b: GpuBuffer, out: GpuBuffer | None = None, *,
        epilogue: _Plain | None = None, **keywords: Any,
    ) -> GpuBuffer: ...  # fmt: skip

    @overload
    def matmul(
        self, a: GpuBuffer, b: GpuBuffer, out: GpuBuffer | None = None, *,
        epilogue: _Paired, **keywords: Any,
    ) -> tuple[GpuBuffer, GpuBuffer]: ...  # fmt: skip

    def matmul(  # type: ignore[misc]
        self,
        a: GpuBuffer,
        b: GpuBuffer,
        out: GpuBuffer | None = None,
        *,
        c: GpuBuffer | None = None,
        alpha: Scalar = 1.0,
        beta: Scalar | None = None,
        epilogue: str | None = None,
        bias: GpuBuffer | None = None,
        aux: GpuBuffer | None = None,
        scales: Mapping[str, Scalar] | None = None,
        amax: GpuBuffer | None = None,
        dtype: DTypeLike | None = None,
        tf32: bool = False,
        fast_accumulate: bool = False,
        autotune: bool = False,
    ) -> GpuBuffer | tuple[GpuBuffer, GpuBuffer]:
        """`epilogue(alpha * a @ b + beta * c)`, with NumPy's rules for `@`.

        An epilogue with "aux" in its name also returns what "drelu" or "dgelu" takes as `aux`, and
        one with "bgrad" a bias gradient. `scales` has factors for "a", "b", "c" and the result,
        "d". `amax` receives the result's largest magnitude, before its scale. `autotune` times
        cuBLASLt's candidates, once for each problem.

        - `c` broadcasts, and `beta` defaults to 1. To accumulate, pass one buffer as `c` and `out`.
        - `bias` has shape (n,) or (..., 1, n). It and GELU's `aux` take the result's dtype. For an
          fp8 result that is bfloat16, or float16 if every `bias`, `aux` and `c` given is.
        - GELU's `aux` is its input. ReLU's is uint8 of shape (..., m, ceil(n / 8)), with a bit,
          lowest first, set where the input is positive or zero. A NaN's bit is undefined.
        - An fp8 input beside a wider one takes the wider dtype. `fast_accumulate` lets fp8 kernels
          keep their running sums at the tensor cores' precision.
        - Autotuning may pick another kernel in each run, which changes the last bits.
        - Operands are copied as for `dev.blas.matmul`, or if no single stride covers their batch.
          So are `out` and `c` without contiguous rows, and the other buffers unless aligned to 16
          bytes.
        """
        operands = {"a": a, "b": b}
        for name, buffer in (("c", c), ("d", out), ("bias", bias), ("aux", aux), ("amax", amax)):
            if buffer is not None:
                operands[name] = buffer
        if epilogue is None:
            epilogue = _NO_ACTIVATION[bias is not None]
        name = choice(epilogue, "epilogue", _NAMES)
        request = self._request("matmul", name, dtype, tf32, fast_accumulate)
        numbers = place_scalars(self._port, "matmul", operands, alpha, beta, scales)
        result, extra = multiply(self._port, request, operands, *numbers, autotune)
        return result if extra is None else (result, extra)

    def _request(
        self, function: str, epilogue: str, dtype: DTypeLike | None, tf32: bool, fast: bool
    ) -> Request:
        wanted = None if dtype is None else as_dtype(dtype)
        gpu = self._workspace_size, self._has_fp8, self._has_bfloat16
        return _cached_request(function, epilogue, wanted, tf32, fast, *gpu)
