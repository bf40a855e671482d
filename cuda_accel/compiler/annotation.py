"""The C types of a module, kept in a comment at the end of its PTX.

PTX itself shows only widths, and the symbol of an `extern "C"` kernel shows nothing.
"""

from __future__ import annotations

import json
from dataclasses import astuple
from typing import Any, NamedTuple, get_args

from cuda_accel.core.c_type import decoded, is_number
from cuda_accel.core.signature import Kind, Parameter, Signature

# The number is the format's version. Any other is passed over like any other comment.
_MARK = "\n// cuda_accel types 1 "
_COLUMNS = (str, int, str | None, str, str | None, bool, int, int, str)


class Declarations(NamedTuple):
    """Types are as `CType.encoded` gives them."""

    kernels: dict[str, Signature]
    """By symbol."""
    variables: dict[str, str]
    """By symbol."""
    structs: dict[str, list[str]]
    """By name. Structs in different scopes may share one."""
    constants: list[str]
    """The symbols of the variables that are `const`."""


def annotated(ptx: str, found: Declarations) -> str:
    if not (any(found.kernels.values()) or found.variables):
        return ptx
    numbers: dict[str, int] = {}

    def number(layout: str) -> int:
        return numbers.setdefault(layout, len(numbers))

    kernels = {
        symbol: [(*astuple(p)[:-1], number(p.layout)) for p in signature]
        for symbol, signature in found.kernels.items()
    }
    variables = {symbol: number(layout) for symbol, layout in found.variables.items()}
    structs = {name: list(map(number, layouts)) for name, layouts in found.structs.items()}
    text = json.dumps(
        [kernels, variables, structs, list(numbers), found.constants], separators=(",", ":")
    )
    return f"{ptx}{_MARK}{text}\n"


def read_annotation(ptx: str) -> Declarations:
    """What `annotated` wrote, or nothing if that is absent or has been damaged."""
    try:
        kernels, variables, structs, layouts, constants = json.loads(
            ptx.partition(_MARK)[2].partition("\n")[0]
        )
        for layout in filter(None, layouts):
            decoded(layout)
        return Declarations(
            {s: tuple(_parameter(row, layouts) for row in rows) for s, rows in kernels.items()},
            {symbol: layouts[number] for symbol, number in variables.items()},
            {name: [layouts[number] for number in numbers] for name, numbers in structs.items()},
            list(map(str, constants)),
        )
    except (ValueError, TypeError, LookupError, AttributeError, RecursionError):
        return Declarations({}, {}, {}, [])


def _parameter(row: list[Any], layouts: list[str]) -> Parameter:
    values = (*row[:-1], layouts[row[-1]])
    parameter = Parameter(*values)
    if (
        not all(isinstance(value, kind) for value, kind in zip(values, _COLUMNS, strict=True))
        or parameter.kind not in get_args(Kind)
        or not is_number(parameter.dtype or "bool")
        or parameter.align < 1
    ):
        raise ValueError("not the description of a parameter")
    return parameter
