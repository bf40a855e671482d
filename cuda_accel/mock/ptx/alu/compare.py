"""Comparison and selection."""

import numpy as np

from .bits import LOGIC
from .floating import reader
from .formats import FORMATS, element_type, register_of
from .integer import INTEGERS
from .table import DTYPES, Array, Form, Function, Name, instruction, join_halves

_ORDERED: dict[str, Function] = {
    "eq": np.equal,
    "ne": np.not_equal,
    "lt": np.less,
    "le": np.less_equal,
    "gt": np.greater,
    "ge": np.greater_equal,
}
_UNSIGNED: dict[str, Function] = _ORDERED | {
    "lo": np.less,
    "ls": np.less_equal,
    "hi": np.greater,
    "hs": np.greater_equal,
}
_FLOAT: dict[str, Function] = _ORDERED | {
    "ne": lambda a, b: (a < b) | (a > b),
    "equ": lambda a, b: ~((a < b) | (a > b)),
    "neu": np.not_equal,
    "ltu": lambda a, b: ~(a >= b),
    "leu": lambda a, b: ~(a > b),
    "gtu": lambda a, b: ~(a <= b),
    "geu": lambda a, b: ~(a < b),
    "num": lambda a, b: ~(np.isnan(a) | np.isnan(b)),
    "nan": lambda a, b: np.isnan(a) | np.isnan(b),
}
_CLASSES: dict[str, Function] = {
    "finite": lambda a, tiny: np.isfinite(a),
    "infinite": lambda a, tiny: np.isinf(a),
    "number": lambda a, tiny: ~np.isnan(a),
    "notanumber": lambda a, tiny: np.isnan(a),
    # The ISA counts the zeros as normal.
    "normal": lambda a, tiny: np.isfinite(a) & ((np.abs(a) >= tiny) | (a == 0)),
    "subnormal": lambda a, tiny: (np.abs(a) < tiny) & (a != 0),
}

_BOOL = "{and|or|xor}"
_FLOAT_TEST = f"{'|'.join(_FLOAT)} {_BOOL}"
_INTEGER_TESTS = {
    "b16|b32|b64": f"eq|ne {_BOOL}",
    "s16|s32|s64": f"{'|'.join(_ORDERED)} {_BOOL}",
    "u16|u32|u64": f"{'|'.join(_UNSIGNED)} {_BOOL}",
}
_SELECTABLE = f"b16|b32|b64|{INTEGERS}|f32|f64"


def _test(name: Name, source: str) -> Function:
    """The comparison of two elements of the source type."""
    if source not in FORMATS:
        return _UNSIGNED[name.choice(*_UNSIGNED)]
    test = _FLOAT[name.choice(*_FLOAT)]
    if source in ("f32", "f64") and "ftz" not in name:
        return test
    read = reader(name, source)
    return lambda a, b: test(read(a), read(b))


def _two_predicates(name: Name, source: str) -> Function:
    """The results for both halves of a packed type, or else a result and its complement."""
    test, combine = _test(name, element_type(source)), LOGIC.get(name.choice(*LOGIC))

    def apply(a: Array, b: Array, *c: Array) -> tuple[Array, Array]:
        if source.endswith("x2"):
            p = test(a.astype(np.uint16), b.astype(np.uint16))
            q = test((a >> 16).astype(np.uint16), (b >> 16).astype(np.uint16))
        else:
            p = test(a, b)
            q = ~p
        return (combine(p, *c), combine(q, *c)) if combine else (p, q)

    return apply


def _one_predicate(name: Name, source: str) -> Function:
    test, combine = _test(name, source), LOGIC.get(name.choice(*LOGIC))
    return (lambda a, b, c: combine(test(a, b), c)) if combine else test


def _sources(name: Name, source: str) -> tuple[str, ...]:
    return (source, source, "pred") if name.choice(*LOGIC) else (source, source)


@instruction(
    *(f"setp {test} {types}" for types, test in _INTEGER_TESTS.items()),
    f"setp {_FLOAT_TEST} {{ftz}} f32|f16|f16x2",
    f"setp {_FLOAT_TEST} f64|bf16|bf16x2",
)
def _set_predicate(name: Name) -> list[Form]:
    sources, both = _sources(name, name.type), _two_predicates(name, name.type)
    packed = name.type.endswith("x2")
    first = (lambda *xs: both(*xs)[0]) if packed else _one_predicate(name, name.type)
    forms = [Form(("pred",), sources, first), Form(("pred", "pred"), sources, both)]
    return forms[:1] if name.type in ("f16", "bf16") else forms


@instruction(
    *(f"set {test} u32|s32|f32|f16|bf16 {types}" for types, test in _INTEGER_TESTS.items()),
    f"set {_FLOAT_TEST} {{ftz}} u32|s32|f32|f16 f32",
    f"set {_FLOAT_TEST} u32|s32|f32|f16|bf16 f64",
    f"set {_FLOAT_TEST} {{ftz}} u16|s16|u32|s32|f16 f16",
    f"set {_FLOAT_TEST} {{ftz}} u32|s32|f16x2 f16x2",
    f"set {_FLOAT_TEST} bf16 f16|f32",
    f"set {_FLOAT_TEST} u16|s16|u32|s32|bf16 bf16",
    f"set {_FLOAT_TEST} u32|s32|bf16x2 bf16x2",
)
def _set(name: Name) -> Form:
    result, source = name.types
    dtype, element = DTYPES[result], element_type(result)
    true = register_of(np.ones(1), element) if element in FORMATS else ~np.zeros(1, dtype)
    if not source.endswith("x2"):
        test = _one_predicate(name, source)
        return Form((result,), _sources(name, source), lambda *xs: test(*xs) * true)
    tests = _two_predicates(name, source)

    def apply(*operands: Array) -> Array:
        low, high = tests(*operands)
        return join_halves(high * true, low * true).view(dtype)

    return Form((result,), _sources(name, source), apply)


@instruction(f"selp {_SELECTABLE}")
def _select(name: Name) -> Form:
    return Form((name.type,), (name.type, name.type, "pred"), lambda a, b, p: np.where(p, a, b))


@instruction(f"slct {_SELECTABLE} s32", f"slct {{ftz}} {_SELECTABLE} f32")
def _select_by_sign(name: Name) -> Form:
    result, selector = name.types
    read = reader(name, selector)
    return Form((result,), (result, result, selector), lambda a, b, c: np.where(read(c) >= 0, a, b))


@instruction(f"testp {'|'.join(_CLASSES)} f32|f64")
def _test_class(name: Name) -> Form:
    test, tiny = _CLASSES[name.choice(*_CLASSES)], FORMATS[name.type].smallest_normal
    return Form(("pred",), (name.type,), lambda a: test(a, tiny))
