"""A module loaded into an address space."""

from __future__ import annotations

import numpy as np

from ..memory import AddressSpace, Kind, Region
from .constants import encode
from .grid import Grid
from .interface import Footprint, Launch, Settings
from .program import Program
from .syntax import TYPES, Function, Immediate, Symbol, Variable


class Instance:
    """A program with its own copy of the module's variables.

    The caller serialises everything that touches `space`, launches included.
    """

    def __init__(self, program: Program, space: AddressSpace) -> None:
        self.program = program
        self.space = space
        self._regions: dict[Variable, Region] = {}
        for variable in program.variables:
            kind: Kind = "const" if variable.space == "const" else "global"
            self._regions[variable] = self.allocate_zeroed(
                variable.size, "managed" if variable.managed else kind, variable.name
            )
        for variable, region in self._regions.items():
            for offset, value in variable.initial:
                raw = self._bytes(value, variable.type)
                region.data[offset : offset + len(raw)] = np.frombuffer(raw, np.uint8)
        self.variables = {variable.name: region for variable, region in self._regions.items()}

    def allocate_zeroed(self, size: int, kind: Kind, name: str) -> Region:
        region = self.space.allocate(size, kind, name)
        region.data.fill(0)
        region.written = None
        return region

    def _bytes(self, value: Immediate | Symbol, type_: str) -> bytes:
        if isinstance(value, Immediate):
            encoded = encode(value, type_, TYPES[type_])
            assert encoded is not None, "the parser has checked the value"
            return encoded.tobytes()
        raw = ((self.address_of(value.target) + value.offset) % (1 << 64)).to_bytes(8, "little")
        return raw if value.byte is None else raw[value.byte : value.byte + 1]

    def address_of(self, target: Variable | Function) -> int:
        if isinstance(target, Function):
            return self.program.function_addresses[target]
        return self._regions[self.program.definitions.get(target, target)].base

    def release(self) -> None:
        """Free the variables."""
        for region in self._regions.values():
            if not region.freed:
                self.space.release(region)

    def launch(self, name: str, launch: Launch, settings: Settings) -> Footprint:
        """Run a kernel to its end on this thread.

        Raises `Fault` if it crashes, fails a check or is cancelled, and `NotSupported`, before
        anything runs, if it can reach an instruction that is not modelled.
        """
        kernel = self.program.entry(name)
        if len(launch.params) < kernel.info.param_bytes:
            raise ValueError(
                f"kernel '{name}' takes {kernel.info.param_bytes} bytes of parameters, "
                f"not {len(launch.params)}"
            )
        if settings.counting is None:
            return Grid(self, kernel, launch, settings).run()
        with settings.counting(name, launch) as tally:
            return Grid(self, kernel, launch, settings, tally).run()
