"""cuBLAS and its kin for CuPy: the mock's, since NVIDIA's cannot start without its runtime."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from ..mock.libraries import LIBRARIES
from ..mock.toolkit import ToolkitLib
from ..raw import discovery, loader, wheels
from ..raw.declarations import declarations
from .callbacks import address_of
from .elf import Forwarder

if TYPE_CHECKING:
    from .process import StandIn

_NAMES = ("cublasLt", "cublas", "cufft", "curand", "cusparse", "cusolver")


def load_toolkit(stand_in: StandIn) -> None:
    """Those that PyTorch, say, has not loaded already."""
    for name in _NAMES:
        if not loader.already_loaded(soname := wheels.soname(name, discovery.cuda_major())):
            stand_in.libraries.append(_load(stand_in, name, soname))


def _load(stand_in: StandIn, name: str, soname: str) -> Forwarder:
    declared = declarations(name)
    mock = LIBRARIES[name](stand_in.machine, declared)
    assert isinstance(mock, ToolkitLib)
    exports, refusal = mock.exports(), declared.constants[mock.not_supported]
    # What is imported later may link to functions that we do not declare.
    real = discovery.installed_file(name)
    library = Forwarder(stand_in.folder / soname, list(declared.prototypes), real)
    discovery.stand_ins.add(soname)

    def callback(symbol: str) -> int:
        prototype = declared.prototypes[symbol] if hasattr(mock, symbol) else "int(*)(void)"
        function = stand_in.driver.entry(exports, symbol, refusal)

        def call(*arguments: Any) -> int:
            stand_in.contexts.start()
            if (status := function(*arguments)) == refusal and hasattr(mock, symbol):
                stand_in.reports.say_once(
                    f"{symbol}: {mock.explanation(status) or 'not supported'}"
                )
            return status

        return address_of(declared.ffi, prototype, call)

    library.open(callback)
    return library
