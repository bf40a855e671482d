"""Kernels' C types and parameter names, from the compiler's own debugging records.

The records cover every kernel, whether overloaded, static, instantiated or in a namespace, with
macros and typedefs resolved, and nothing has to be added to the user's source to get them.
"""

from __future__ import annotations

from cuda_accel.compiler import c_types
from cuda_accel.compiler.c_types import CType
from cuda_accel.compiler.dwarf import Record, UnreadableDwarf, read_records
from cuda_accel.compiler.names import readable_type
from cuda_accel.core.signature import Parameter, Signature

# Tags and encodings, as the DWARF standard numbers them.
_ARRAY, _ENUM, _PARAMETER, _POINTER, _REFERENCE, _FUNCTION_TYPE = 0x01, 0x04, 0x05, 0x0F, 0x10, 0x15
_TYPEDEF, _BASE, _CONST, _FUNCTION, _VOLATILE, _RESTRICT = 0x16, 0x24, 0x26, 0x2E, 0x35, 0x37
_BOOLEAN, _FLOAT, _SIGNED, _SIGNED_CHAR = 2, 4, 5, 6

_VOID = Record(0, "void")


def signatures(kernels: dict[str, Signature], debug_ptx: str) -> dict[str, Signature]:
    """The typed signature of each of `kernels` whose records agree with its PTX's widths."""
    try:
        types = _Types(read_records(debug_ptx))
    except UnreadableDwarf:
        return {}
    refined = {}
    for record in types.records.values():
        if record.tag == _FUNCTION and record.symbol in kernels:
            typed = tuple(types.parameter(p) for p in record.children if p.tag == _PARAMETER)
            if [p.size for p in typed] == [p.size for p in kernels[record.symbol]]:
                refined[record.symbol] = typed
    return refined


class _Types:
    def __init__(self, records: dict[int, Record]) -> None:
        self.records = records

    def target(self, record: Record) -> Record:
        return self.records.get(record.type, _VOID)

    def beneath(self, record: Record, *also: int) -> tuple[Record, bool]:
        """The type under typedefs, qualifiers and the tags in `also`, and whether it is const."""
        const = False
        while record.tag in (_TYPEDEF, _CONST, _VOLATILE, _RESTRICT, *also):
            const |= record.tag == _CONST
            record = self.target(record)
        return record, const

    def parameter(self, record: Record) -> Parameter:
        declared = self.target(record)
        while declared.tag in (_CONST, _VOLATILE, _RESTRICT):
            declared = self.target(declared)
        spelling, name = self.spelling(declared), record.name or None
        actual, _ = self.beneath(declared)
        if actual.tag not in (_POINTER, _REFERENCE):
            return c_types.by_value(_reduce(actual), spelling, name)
        pointee, const = self.beneath(self.target(actual), _ARRAY)
        element = _reduce(pointee)
        if pointee.tag == _ENUM:
            # The records do not give an enum's sign, so no dtype can be called wrong.
            element = element._replace(dtype=None)
        return c_types.pointer_to(element, spelling, name, const=const)

    def spelling(self, record: Record) -> str:
        if record.tag in (_CONST, _VOLATILE):
            word = "const" if record.tag == _CONST else "volatile"
            inner = self.spelling(self.target(record))
            return f"{inner} {word}" if inner.endswith("*") else f"{word} {inner}"
        if record.tag == _ARRAY:
            extents = "".join(f"[{axis.count or ''}]" for axis in record.children)
            return self.spelling(self.target(record)) + extents
        suffix = {_POINTER: "*", _REFERENCE: "&", _RESTRICT: "", _FUNCTION_TYPE: "(...)"}
        if record.tag in suffix:
            return self.spelling(self.target(record)) + suffix[record.tag]
        return readable_type(record.name) or "struct"


def _reduce(record: Record) -> CType:
    if record.tag in (_POINTER, _REFERENCE):
        return c_types.POINTER
    if record.tag == _ENUM:
        return c_types.integer(record.size, signed=any(c.value < 0 for c in record.children))
    if record.tag == _BASE and record.name in ("double", "long double"):
        return c_types.number("float64", 8)  # A long double is recorded with the host's size.
    if record.tag == _BASE and record.size <= 8:
        if record.encoding == _BOOLEAN:
            return c_types.number("bool", record.size)
        if record.encoding == _FLOAT:
            return c_types.number(f"float{8 * record.size}", record.size)
        return c_types.integer(record.size, signed=record.encoding in (_SIGNED, _SIGNED_CHAR))
    known = c_types.cuda_struct(readable_type(record.name))
    # A struct that is only pointed to may be recorded without a size.
    return known if known and record.size in (0, known.size) else CType(record.size)
