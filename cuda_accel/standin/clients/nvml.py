"""NVML, as far as counting devices, which cuda.core does with it. It has no other function."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from ..callbacks import address_of
from ..elf import Forwarder

if TYPE_CHECKING:
    from ..process import StandIn


def load(module: Any, stand_in: StandIn) -> None:
    ffi, machine = stand_in.driver.ffi, stand_in.machine

    def count(out: Any) -> int:
        out[0] = len(machine.gpus)
        return 0

    functions: dict[str, Any] = {
        "nvmlDeviceGetCount_v2": count,
        "nvmlSystemGetCudaDriverVersion": stand_in.driver.cuDriverGetVersion,
        "nvmlSystemGetCudaDriverVersion_v2": stand_in.driver.cuDriverGetVersion,
        **dict.fromkeys(("nvmlInit_v2", "nvmlInitWithFlags", "nvmlShutdown"), lambda _: 0),
    }
    library = Forwarder(stand_in.folder / "libnvidia-ml.so.1", list(functions))
    library.open(lambda name: address_of(ffi, "int(*)(int*)", functions[name]))
    stand_in.libraries.append(library)
