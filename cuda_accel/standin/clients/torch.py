"""PyTorch, for a program that uses Triton. Tensors on "cuda" are CPU tensors.

Their storages are marked, so that they copy, and tell their device, as they would on a GPU.
PyTorch's own code sees only the CPU, since its GPU backend cannot start.
"""

from __future__ import annotations

import contextlib
import functools
import sys
import traceback
import types
import weakref
from collections.abc import Callable, Iterable, Iterator
from typing import TYPE_CHECKING, Any

from ...mock.gpus import MULTIPROCESSORS, REGISTERS

if TYPE_CHECKING:
    from ..process import StandIn

_MARK = "_cuda_accel_on_gpu"
_ON_THE_WAY = ("torch.overrides", __name__)

#: The storages whose addresses the program has taken, which any kernel may therefore reach.
addressed: weakref.WeakSet[Any] = weakref.WeakSet()
_wanted = _serving = False


def serve_triton(stand_in: StandIn, asked: bool = False) -> None:
    """PyTorch imports Triton for itself too, which changes nothing."""
    global _wanted
    callers = (frame.f_globals.get("__name__", "") for frame, _ in traceback.walk_stack(None))
    _wanted = _wanted or asked or not any(name.startswith("torch.") for name in callers)
    adapt(sys.modules.get("torch"), stand_in)


def adapt(torch: Any, stand_in: StandIn) -> None:
    global _serving
    if _wanted and not _serving and hasattr(torch, "compiler") and stand_in.machine.gpus:
        _serving = True
        _answer_queries(torch, stand_in)
        _mode_class(torch)().__enter__()


def _caller() -> str:
    frame = sys._getframe(1)
    while frame.f_back and frame.f_globals.get("__name__") in _ON_THE_WAY:
        frame = frame.f_back
    return str(frame.f_globals.get("__name__")).partition(".")[0]


def _answer_queries(torch: Any, stand_in: StandIn) -> None:
    model = stand_in.machine.gpus[0].model
    properties = types.SimpleNamespace(
        name=f"cuda_accel mock GPU ({model.product})",
        major=model.capability // 10,
        minor=model.capability % 10,
        total_memory=stand_in.options.memory,
        multi_processor_count=MULTIPROCESSORS,
        max_threads_per_multi_processor=model.threads_per_multiprocessor,
        regs_per_multiprocessor=REGISTERS,
        shared_memory_per_block_optin=model.shared_per_block,
        shared_memory_per_multiprocessor=model.shared_per_multiprocessor,
        warp_size=32,
    )
    answers = {
        "is_available": True,
        "is_bf16_supported": model.capability >= 80,
        "mem_get_info": (properties.total_memory,) * 2,
        "device_count": 1,
        "current_device": 0,
        "current_stream": types.SimpleNamespace(cuda_stream=0, synchronize=lambda: None),
        "get_device_capability": (properties.major, properties.minor),
        "get_device_name": properties.name,
        "get_device_properties": properties,
        # A launch on tensors has ended when it returns.
        "synchronize": None,
        "set_device": None,
    }
    for name, answer in answers.items():
        setattr(torch.cuda, name, _answering(getattr(torch.cuda, name), answer))
    # It makes a device current for a block.
    torch.cuda._exchange_device = lambda device: -1
    torch.cuda._maybe_exchange_device = lambda device: -1


def _answering(function: Callable[..., Any], answer: Any) -> Callable[..., Any]:
    @functools.wraps(function)
    def query(*arguments: Any, **options: Any) -> Any:
        return function(*arguments, **options) if _caller() == "torch" else answer

    return query


def _mode_class(torch: Any) -> Any:
    tensor_class, cpu = torch.Tensor, torch.device("cpu")
    gpu = torch.device("cuda", 0)
    getters = {
        tensor_class.device.__get__: gpu,
        tensor_class.is_cuda.__get__: True,
        tensor_class.is_cpu.__get__: False,
        tensor_class.get_device: 0,
    }

    def storages(values: Iterable[Any]) -> Iterator[Any]:
        for value in values:
            if isinstance(value, tensor_class):
                # Sparse and wrapped tensors have none.
                with contextlib.suppress(RuntimeError):
                    yield value.untyped_storage()
            elif isinstance(value, tuple | list):
                yield from storages(value)

    def on_gpu(*values: Any) -> bool:
        return any(hasattr(storage, _MARK) for storage in storages(values))

    def names_gpu(device: Any) -> bool:
        return isinstance(device, int) or torch.device(device).type == "cuda"

    def move(function: Any, tensor: Any, *arguments: Any, **options: Any) -> tuple[Any, bool]:
        """A move to the other side copies."""
        there = on_gpu(tensor)
        if function is not tensor_class.to:
            wanted = function is tensor_class.cuda
            return tensor.to(cpu, copy=wanted != there), wanted
        if arguments and isinstance(arguments[0], tensor_class):
            wanted = on_gpu(arguments[0])
        else:
            if arguments and isinstance(arguments[0], str | int | torch.device):
                wanted = names_gpu(arguments[0])
                arguments = (cpu if wanted else arguments[0], *arguments[1:])
            elif options.get("device") is not None:
                wanted = names_gpu(options["device"])
                options["device"] = cpu if wanted else options["device"]
            else:
                wanted = there
        moved = tensor.to(*arguments, **options)
        return moved.clone() if moved is tensor and wanted != there else moved, wanted

    class OnTheMock(torch.overrides.TorchFunctionMode):  # type: ignore[misc]
        def __torch_function__(
            self, function: Any, kinds: Any, arguments: Any = (), options: Any = None
        ) -> Any:
            options = options or {}
            if torch.compiler.is_compiling():
                return function(*arguments, **options)
            if function in getters and on_gpu(arguments[0]) and _caller() != "torch":
                return getters[function]
            if function in (tensor_class.to, tensor_class.cuda, tensor_class.cpu):
                result, wanted = move(function, *arguments, **options)
            elif options.get("device") is not None:
                wanted = names_gpu(options["device"])
                result = function(*arguments, **options | {"device": cpu} if wanted else options)
                if function in (torch.as_tensor, torch.asarray) and result.is_cpu:
                    # It may share its memory with an array of NumPy's.
                    result, _ = move(tensor_class.cuda if wanted else tensor_class.cpu, result)
            else:
                result = function(*arguments, **options)
                if function is tensor_class.data_ptr and _caller() not in ("torch", "triton"):
                    addressed.update(filter(lambda it: hasattr(it, _MARK), storages(arguments)))
                wanted = on_gpu(*arguments, *options.values())
            if not wanted:
                return result
            given = list(storages((*arguments, *options.values())))
            for storage in storages([result]):
                if storage not in given:
                    setattr(storage, _MARK, True)
            return result

    return OnTheMock
