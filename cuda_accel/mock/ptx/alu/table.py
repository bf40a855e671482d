"""The table of instruction forms: how they are declared, listed and looked up."""

import functools
import itertools
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Function = Callable[..., Any]

_WIDTHS = (8, 16, 32, 64)
DTYPES: dict[str, np.dtype[Any]] = {
    "pred": np.dtype(np.bool_),
    "f32": np.dtype(np.float32),
    "f64": np.dtype(np.float64),
    **{f"{kind}{bits}": np.dtype(f"uint{bits}") for kind in "bu" for bits in _WIDTHS},
    **{f"s{bits}": np.dtype(f"int{bits}") for bits in _WIDTHS},
    **dict.fromkeys(("f16", "bf16", "e4m3x2", "e5m2x2"), np.dtype(np.uint16)),
    **dict.fromkeys(("f16x2", "bf16x2", "tf32", "u16x2", "s16x2"), np.dtype(np.uint32)),
}
_TYPES = {*DTYPES, "u4", "s4", "u2", "s2"}

_VIDEO_OPCODES = {"vshl", "vshr", "vmad", "vavrg2", "vavrg4"} | {
    f"v{name}{lanes}"
    for name in ("add", "sub", "absdiff", "min", "max", "set")
    for lanes in ("", "2", "4")
}
_SM_100_MODIFIERS = {"f32x2", "rs", "ue8m0x2"} | {
    f"{name}x{lanes}" for name in ("e2m1", "e2m3", "e3m2") for lanes in (2, 4)
}


class BadForm(ValueError):
    """PTX has no such instruction form."""


class UnmodelledForm(NotImplementedError):
    """The form is legal PTX, but the mock does not model it."""


@dataclass(frozen=True)
class Form:
    """One instruction with its modifiers fixed.

    `apply` is pure. It takes an array of `DTYPES[t]` for each type in `sources`, and returns one
    for each in `results` (a tuple if several), of the broadcast shape. The carry flag is a further
    bool operand or result, after the listed ones. Call it under `np.errstate(all="ignore")`.
    """

    results: tuple[str, ...]
    sources: tuple[str, ...]
    apply: Function
    carry_in: bool = False
    carry_out: bool = False


@dataclass(frozen=True)
class Name:
    """An instruction's name, such as `add.rn.f32`. `"rn" in name` asks for a modifier."""

    opcode: str
    modifiers: tuple[str, ...]

    def __str__(self) -> str:
        return ".".join((self.opcode, *self.modifiers))

    def __contains__(self, modifier: str) -> bool:
        return modifier in self.modifiers

    @property
    def types(self) -> tuple[str, ...]:
        return tuple(m for m in self.modifiers if m in _TYPES)

    @property
    def type(self) -> str:
        return self.types[0]

    @property
    def rounding(self) -> str:
        return self.choice("rn", "rz", "rm", "rp") or "rn"

    def choice(self, *options: str) -> str:
        """The option that is among the modifiers, or ""."""
        return next((m for m in self.modifiers if m in options), "")

    def key(self) -> tuple[str, ...]:
        # ptxas takes modifiers in any order, but types in the order of the operands.
        return (*sorted(m for m in self.modifiers if m not in _TYPES), *self.types)


Builder = Callable[[Name], Form | list[Form]]
_declared: dict[str, list[tuple[str, Builder]]] = defaultdict(list)


def instruction(*syntaxes: str) -> Callable[[Builder], Builder]:
    """Declare the forms that a function builds, one for each number of operands.

    A syntax reads like the ISA's: in `"add|sub {rn|rz} {sat} f32"`, braces mark what is optional.
    """

    def declare(builder: Builder) -> Builder:
        for syntax in syntaxes:
            opcodes, _, modifiers = syntax.partition(" ")
            for opcode in opcodes.split("|"):
                _declared[opcode].append((modifiers, builder))
        return builder

    return declare


def uniform(type_name: str, n_sources: int, apply: Function) -> Form:
    """A form whose operands and result all have one type."""
    return Form((type_name,), (type_name,) * n_sources, apply)


def width(type_name: str) -> int:
    return DTYPES[type_name].itemsize * 8


def paired(apply: Function, half: type[np.generic] = np.uint16) -> Function:
    """Apply a 16-bit function to both halves of 32-bit operands."""

    def both(*operands: Array) -> Array:
        low = apply(*(x.astype(half) for x in operands))
        high = apply(*((x >> 16).astype(half) for x in operands))
        return join_halves(high, low)

    return both


def join(high: Array, low: Array, low_bits: int) -> Array:
    joined: Array = high << low_bits | low
    return joined


def join_halves(high: Array, low: Array) -> Array:
    return join(high.astype(np.uint32), low.astype(np.uint16), 16)


@functools.cache
def _names(opcode: str) -> dict[tuple[str, ...], tuple[Name, Builder]]:
    names = {}
    for syntax, builder in _declared[opcode]:
        slots = [
            ["", *slot[1:-1].split("|")] if slot.startswith("{") else slot.split("|")
            for slot in syntax.split()
        ]
        for chosen in itertools.product(*slots):
            name = Name(opcode, tuple(filter(None, chosen)))
            names[name.key()] = name, builder
    return names


def _build(name: Name, builder: Builder) -> list[Form]:
    built = builder(name)
    return built if isinstance(built, list) else [built]


def forms() -> Iterator[tuple[str, Form]]:
    """Every modelled form, with its name."""
    for opcode in sorted(_declared):
        for name, builder in _names(opcode).values():
            for form in _build(name, builder):
                yield str(name), form


@functools.cache
def decode(opcode: str, modifiers: tuple[str, ...], n_sources: int, n_results: int) -> Form | None:
    """The form of an instruction, or None if the opcode is not a register-to-register one."""
    written = Name(opcode, modifiers)
    if opcode in _VIDEO_OPCODES:
        raise UnmodelledForm(f"the video instruction {written} is not modelled")
    if opcode not in _declared:
        return None
    if "oob" in written:
        raise UnmodelledForm(f"{written} serves tensor copies, which are not modelled")
    if _needs_sm_100(written, n_sources):
        raise UnmodelledForm(f"{written} in this form needs sm_100, which is not modelled")
    entry = _names(opcode).get(written.key())
    if entry is None:
        raise BadForm(f"{written} is not a form of {opcode}: check its modifiers and types")
    candidates = _build(*entry)
    for form in candidates:
        if (len(form.sources), len(form.results)) == (n_sources, n_results):
            return form
    wanted = " or ".join(f"{len(f.results)} and {len(f.sources)}" for f in candidates)
    raise BadForm(
        f"{written} has {n_results} result and {n_sources} source operands, but takes {wanted}"
    )


def _needs_sm_100(name: Name, n_sources: int) -> bool:
    if name.opcode in ("min", "max"):
        return name.types == ("f32",) and n_sources == 3
    if name.opcode in ("add", "sub", "fma") and name.types in (("f32", "f16"), ("f32", "bf16")):
        return True
    return not _SM_100_MODIFIERS.isdisjoint(name.modifiers)
