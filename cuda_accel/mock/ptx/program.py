"""A parsed and decoded module, shared by every instance of it."""

from __future__ import annotations

import functools
import math
import zlib
from collections.abc import Iterable

from ...core.errors import NotSupported
from . import ops
from .declarations import OPAQUE_TYPES
from .decoder import Op
from .flow import Flow
from .interface import Dim3, KernelInfo, PtxError
from .legality import is_covered, objections
from .parser import parse_module
from .sanitizer.notes import Notes, is_vendors
from .sanitizer.propagation import Rule
from .sanitizer.roles import Dataflow, Root, writes_unseen
from .segments import FUNCTION_WINDOW, PRIVATE_GAP, SHARED_LIMIT
from .specials import RESERVED_SHARED
from .syntax import Function, Immediate, Instruction, Module, Symbol, Variable, round_up, short_name

_LARGEST_CONSTANTS = 64 << 10
_PTX = "<ptx>"
_SWIZZLE_PERIOD = 1024


def parse(text: str) -> Program:
    """Parse and check a module. Raises `PtxError` if it is malformed."""
    program = Program(parse_module(text))
    if error := program.misfit or program.objection:
        raise PtxError(*error)
    return program


def _pack(variables: Iterable[Variable]) -> tuple[dict[Variable, int], int]:
    """Each variable's offset when they are laid end to end, and the total size."""
    offsets, end = {}, 0
    for variable in variables:
        offsets[variable] = round_up(end, variable.align)
        end = offsets[variable] + variable.size
    return offsets, end


def _dim3(values: tuple[int, ...] | None) -> Dim3 | None:
    if values is None:
        return None
    x, y, z = (*values, 1, 1)[:3]
    return x, y, z


def _is_partial_barrier(instruction: Instruction) -> bool:
    if instruction.opcode not in ("bar", "barrier"):
        return False
    modifiers, operands = instruction.modifiers, instruction.operands
    if "warp" in modifiers:
        return operands not in ((Immediate(-1),), (Immediate(0xFFFFFFFF),))
    return "cluster" in modifiers or len(operands) > (3 if "red" in modifiers else 1)


class Code:
    """A function's decoded instructions, and the addresses of its private variables."""

    #: Both are worked out on its first call.
    flow: Flow
    dataflow: Dataflow

    def __init__(self, function: Function) -> None:
        self.function = function
        self.rules: dict[Op, Rule] = {}
        self.ops = ops.decode_function(function)
        self.symbols = list(dict.fromkeys(symbol for op in self.ops for symbol in op.symbols))
        self.callees = {op.callee for op in self.ops if op.callee is not None}
        self.calls_indirectly = any(
            op.instruction.opcode == "call" and op.callee is None for op in self.ops
        )
        self.observes = any(op.observes for op in self.ops)
        self.local_bytes = _pack(v for v in function.private if v.space == "local")[1]
        self.private_bytes = sum(variable.size for variable in function.private)
        #: Gaps lie between the variables, so that an overrun of one does not land in the next.
        self.offsets: dict[Variable, int] = {}
        self.extent = 0
        for variable in function.private:
            self.offsets[variable] = self.extent
            self.extent += round_up(variable.size, PRIVATE_GAP) + PRIVATE_GAP


class Kernel:
    """An entry, with all that it can reach."""

    def __init__(self, program: Program, function: Function) -> None:
        self.function = function
        self._code = program.codes[function]
        symbols = program.used_by(function)
        self.codes = [program.codes[s] for s in symbols if s in program.codes]
        self.refusal = program.first_unmodelled(self.codes)
        shared = [s for s in symbols if isinstance(s, Variable) and s.space == "shared"]
        shared.sort(key=lambda variable: variable.line)
        self.static_shared = [variable for variable in shared if not variable.external]
        self.dynamic_shared = [variable for variable in shared if variable.external]
        self.params, param_bytes = _pack(p for p in function.params if isinstance(p, Variable))
        static = _pack(v for v in self.static_shared if v is not RESERVED_SHARED)[1]
        most = function.directives.get("maxntid")
        self.info = KernelInfo(
            name=function.name,
            params=tuple((offset, variable.size) for variable, offset in self.params.items()),
            param_bytes=param_bytes,
            static_shared=round_up(static, program.dynamic_alignment),
            local_bytes=sum(code.local_bytes for code in self.codes),
            max_threads=math.prod(most) if most else None,
            required_block=_dim3(function.directives.get("reqntid")),
            required_cluster=_dim3(function.directives.get("reqnctapercluster")),
        )
        if param_bytes > (limit := program.target.largest_params):
            message = f"has {param_bytes} bytes of parameters; the limit is {limit}"
            raise PtxError(function.line, f"'{function.name}' {message}")
        self.private_bytes = sum(code.private_bytes for code in self.codes)
        self.recursive = any(
            code.calls_indirectly or code.function in program.called_by(code.callees)
            for code in self.codes
        )
        #: Its instructions that take part in synchronisation, or may.
        self._strong = [
            op for code in self.codes for op in code.ops if op.role.semantics not in ("weak", "nc")
        ]
        self.contends = any(op.observes and op.swaps for op in self._strong)
        self.polls = any(op.observes and op.space for op in self._strong)
        #: Whether some threads of a warp, a block or the grid can be put in order without the rest.
        self.meets_in_parts = self.polls or any(
            _is_partial_barrier(op.instruction) for code in self.codes for op in code.ops
        )
        self.fences = any(not op.space for op in self._strong)
        self.uses_async_proxy = any(op.async_proxy for code in self.codes for op in code.ops)
        #: The scopes of its hand-overs, if it can make any.
        releases = self.uses_async_proxy or any(op.role.releases for op in self._strong)
        self.scopes = {op.role.scope for op in self._strong if releases}
        #: Shared addresses, with gaps like the private ones. Dynamic memory comes last. They have
        #: the alignment that they would on a GPU, which swizzles and bulk copies depend on.
        gap = min(1 << 16, 1 << (SHARED_LIMIT // 4 // (len(shared) + 1)).bit_length() - 1)
        if any(op.instruction.opcode == "wgmma" for code in self.codes for op in code.ops):
            gap = _SWIZZLE_PERIOD  # Its descriptors reach only a little beyond all shared memory.
        offsets, end = _pack(self.static_shared)
        self.shared_addresses: dict[Variable, int] = {
            variable: (offset & -16) + gap * i
            for i, (variable, offset) in enumerate(offsets.items(), 1)
        }
        self.dynamic_address = round_up(end, max(program.dynamic_alignment, 16))
        self.dynamic_address += gap * (len(offsets) + 1)
        self.shared_addresses |= dict.fromkeys(self.dynamic_shared, self.dynamic_address)

    @functools.cached_property
    def written(self) -> set[frozenset[Root]]:
        """What the addresses of its writes to global memory may come from. Ask once it runs."""
        if any(writes_unseen(op, code.function.kernel) for code in self.codes for op in code.ops):
            return {frozenset([None])}
        return self._code.dataflow.written()

    def sources(self, store: Op) -> set[Root]:
        """The memory that the value of one of its stores, which has run, depends on."""
        return next(code for code in self.codes if store in code.ops).dataflow.sources(store)


class Program:
    """A module. `kernels` describes its entries."""

    def __init__(self, module: Module) -> None:
        self.module = module
        self.target = module.target
        self.files = module.files
        self.variables = [v for v in module.variables if v.space != "shared" and not v.external]
        #: How much device memory an instance takes.
        self.variable_bytes = sum(variable.size for variable in self.variables)
        constants = [variable for variable in self.variables if variable.space == "const"]
        if (size := _pack(constants)[1]) > _LARGEST_CONSTANTS:
            message = f"{size} bytes of constants; the limit is {_LARGEST_CONSTANTS}"
            raise PtxError(constants[-1].line, message)
        dynamic = [v for v in module.variables if v.space == "shared" and v.external]
        #: Every kernel's static shared memory is padded for the module's dynamic arrays.
        self.dynamic_alignment = max((max(v.align, 16) for v in dynamic), default=1)
        self._defined = {variable.name: variable for variable in self.variables}
        functions = module.functions.values()
        self.codes = {f: Code(f) for f in functions if f.body is not None}
        self.function_addresses = {f: FUNCTION_WINDOW + 16 * i for i, f in enumerate(functions)}
        self.functions_at = {address: f for f, address in self.function_addresses.items()}
        self.definitions = {
            variable: self._defined[variable.name]
            for variable in module.variables
            if variable.external and variable.name in self._defined
        }
        self._address_taken = self._find_addresses_taken()
        self.entries = {f.name: Kernel(self, f) for f in self.codes if f.kernel}
        self.kernels = {name: kernel.info for name, kernel in self.entries.items()}
        self.notes = Notes(module.text, module.files)

    @functools.cached_property
    def misfit(self) -> tuple[int, str] | None:
        """The line of the first instruction that has no form that is known, and why."""
        found = (op for code in self.codes.values() for op in code.ops if op.error)
        return next(((op.instruction.line, op.error) for op in found), None)

    @functools.cached_property
    def objection(self) -> tuple[int, str] | None:
        """The line of the first other thing that ptxas is expected to refuse, and why."""
        return next(objections(self.module), None)

    @functools.cached_property
    def covered(self) -> bool:
        """Whether ptxas can be expected to take it, if there is no objection."""
        unmodelled = any(op.unmodelled for code in self.codes.values() for op in code.ops)
        return is_covered(self.module) and not unmodelled

    @functools.cached_property
    def digest(self) -> int:
        return zlib.crc32(self.module.text.encode(errors="replace"))

    def _find_addresses_taken(self) -> list[Function]:
        """The functions that an indirect call might reach."""
        symbols = [symbol for code in self.codes.values() for symbol in code.symbols]
        for variable in self.variables:
            for _, value in variable.initial:
                if isinstance(value, Symbol):
                    self._check_defined(value.target, variable.line)
                    symbols.append(value.target)
        for code in self.codes.values():
            for op in code.ops:
                for symbol in op.symbols:
                    self._check_defined(symbol, op.instruction.line)
        return [s for s in dict.fromkeys(symbols) if isinstance(s, Function) and not s.kernel]

    def _check_defined(self, symbol: Variable | Function, line: int) -> None:
        if isinstance(symbol, Function) or not symbol.external or symbol.space == "shared":
            return
        if symbol not in self.definitions:
            raise PtxError(line, f"the external variable '{symbol.name}' is not defined")

    def called_by(self, roots: Iterable[Function]) -> list[Function]:
        """`roots` and every function that they can call."""
        found = sorted(roots, key=self.function_addresses.__getitem__)
        seen = set(found)
        for function in found:
            if code := self.codes.get(function):
                callees = code.callees.union(self._address_taken if code.calls_indirectly else ())
                found += sorted(callees - seen, key=self.function_addresses.__getitem__)
                seen |= callees
        return found

    def used_by(self, kernel: Function) -> list[Variable | Function]:
        functions = self.called_by([kernel])
        symbols = (s for f in functions if f in self.codes for s in self.codes[f].symbols)
        return [*functions, *dict.fromkeys(s for s in symbols if isinstance(s, Variable))]

    def first_unmodelled(self, codes: list[Code]) -> str:
        for code in codes:
            for op in code.ops:
                opaque = [
                    f"the .{symbol.type} '{symbol.name}'"
                    for symbol in op.symbols
                    if isinstance(symbol, Variable) and symbol.type in OPAQUE_TYPES
                ]
                if what := op.unmodelled or next(iter(opaque), ""):
                    return f"{what} ({self.place(op.instruction)})"
        return ""

    def entry(self, name: str) -> Kernel:
        """The kernel called `name`. Raises `NotSupported` if it can reach what is not modelled."""
        kernel = self.entries[name]
        if kernel.refusal:
            raise NotSupported(
                f"kernel '{name}' uses {kernel.refusal}, which the mock does not model: "
                "run it on a GPU"
            )
        return kernel

    def flow(self, code: Code) -> Flow:
        """The function's blocks, worked out on its first call."""
        if "flow" not in vars(code):
            flow = Flow(code.ops, code.function.kernel, self._observes)
            code.dataflow = Dataflow(code.ops, flow, code.function)
            code.dataflow.assign_roles()
            self.notes.waive(code.ops, code.function.kernel)
            code.flow = flow
        return code.flow

    def _observes(self, op: Op) -> bool:
        if op.instruction.opcode != "call":
            return op.observes
        callees = self.called_by([op.callee] if op.callee else self._address_taken)
        return any(self.codes[f].observes for f in callees if f in self.codes)

    def position(self, instruction: Instruction) -> tuple[str, int]:
        """Its file and line, which without line information are those of the PTX."""
        source = instruction.source
        if source is None or source.file not in self.files:
            return _PTX, instruction.line
        return short_name(self.files[source.file]), source.line

    def place(self, instruction: Instruction) -> str:
        file, line = self.position(instruction)
        where = "" if file is _PTX else f"{file}:{line}{self._in_header(instruction, file)}, "
        return f"{where}PTX line {instruction.line}"

    def _in_header(self, instruction: Instruction, own: str) -> str:
        """Names the innermost line that is the user's, if that is in another file."""
        for file, line in instruction.source.inlined if instruction.source else ():
            path = short_name(self.files.get(file, own))
            if path == own:
                break
            if line and not is_vendors(path) and not path.startswith("<"):
                return f" (in {path}:{line})"
        return ""
