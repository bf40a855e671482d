"""Kernels' C types from `decltype`, for when the debugging records cannot be had.

Templates take each parameter's type apart, and NVRTC hands back the pieces in the mangled name of
a variable instantiated on them. This gives no parameter names, and needs the kernel's own.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping, Sequence

from cuda_accel.compiler import c_types
from cuda_accel.compiler.declared import named_type
from cuda_accel.compiler.names import address_expression, readable_type
from cuda_accel.core.c_type import CType, array_of
from cuda_accel.core.errors import CompileError
from cuda_accel.core.signature import Parameter, Signature

# Appended to the source. Every name is reserved, so that no macro of the user's can touch it.
TEMPLATES = """
template <class _T, bool = __is_enum(_T)> struct __ca_number { typedef _T __type; };
template <class _T> struct __ca_number<_T, true> { typedef __underlying_type(_T) __type; };

template <int _Stars, int _Const, size_t _Row, int _Enum, class _T> struct __ca_parts {};
template <int _S, int _C, size_t _R, class _T> struct __ca_split {
    typedef __ca_parts<_S, _C, _R, __is_enum(_T), typename __ca_number<_T>::__type> __type;
};
template <int _S, int _C, size_t _R, class _T> struct __ca_unarray : __ca_split<_S, _C, _R, _T> {};
template <class _T> struct __ca_peel : __ca_split<0, 0, 1, _T> {};
template <class _T> struct __ca_peel<_T&> : __ca_peel<_T*> {};
template <int _S, int _C, size_t _R, class _T>
struct __ca_split<_S, _C, _R, _T*> : __ca_unarray<_S + 1, _C, _R, _T> {};
template <int _S, int _C, size_t _R, class _T>
struct __ca_split<_S, _C, _R, _T* __restrict__> : __ca_unarray<_S + 1, _C, _R, _T> {};
template <int _S, int _C, size_t _R, class _T>
struct __ca_split<_S, _C, _R, const _T> : __ca_split<_S, _C || _S == 1, _R, _T> {};
template <int _S, int _C, size_t _R, class _T>
struct __ca_split<_S, _C, _R, volatile _T> : __ca_split<_S, _C, _R, _T> {};
template <int _S, int _C, size_t _R, class _T>
struct __ca_split<_S, _C, _R, const volatile _T> : __ca_split<_S, _C, _R, const _T> {};
template <int _S, int _C, size_t _R, class _T, size_t _N>
struct __ca_unarray<_S, _C, _R, _T[_N]> : __ca_unarray<_S, _C, _S == 1 ? _R * _N : _R, _T> {};

template <int _I, class _F> struct __ca_at;
template <int _I, class _T, class... _Rest>
struct __ca_at<_I, void (*)(_T, _Rest...)> : __ca_at<_I - 1, void (*)(_Rest...)> {};
template <class _T, class... _Rest>
struct __ca_at<0, void (*)(_T, _Rest...)> : __ca_peel<_T> {};

template <class _Parts> __device__ char __ca_answer;
"""

_ANSWER = r"__ca_partsILi(\d+)ELi([01])EL[my](\d+)ELi([01])E(.+)EE$"
_BUILT_IN = {
    "v": "void", "b": "bool", "c": "char", "a": "signed char", "h": "unsigned char",
    "s": "short", "t": "unsigned short", "i": "int", "j": "unsigned int",
    "l": "long", "m": "unsigned long", "x": "long long", "y": "unsigned long long",
    "f": "float", "d": "double", "e": "double", "w": "int", "Ds": "uint16_t", "Di": "uint32_t",
}  # fmt: skip

Lower = Callable[[Sequence[str]], Mapping[str, str]]
"""Compiles the source and `TEMPLATES`, and gives the symbol of each name expression."""


def probe(
    kernels: Mapping[str, Signature], spellings: Mapping[str, str], lower: Lower
) -> dict[str, Signature]:
    """The signatures of the kernels in `spellings`, which maps their symbols to C++ names."""
    questions = {
        symbol: [
            f"&__ca_answer<__ca_at<{index}, decltype({address_expression(name)})>::__type>"
            for index in range(len(kernels[symbol]))
        ]
        for symbol, name in spellings.items()
    }
    if not questions:
        return {}
    try:
        answers = lower([*spellings.values(), *(q for asked in questions.values() for q in asked)])
    except CompileError:
        # One name that C++ cannot resolve fails them all, so halve them until it stands alone.
        items = list(spellings.items())
        halves = (items[::2], items[1::2]) if len(items) > 1 else ()
        return {s: p for half in halves for s, p in probe(kernels, dict(half), lower).items()}
    return {
        symbol: tuple(map(_parameter, kernels[symbol], (answers[q] for q in asked)))
        for symbol, asked in questions.items()
        if answers[spellings[symbol]] == symbol
    }


def _parameter(from_ptx: Parameter, answer: str) -> Parameter:
    match = re.search(_ANSWER, answer)
    if not match:
        return from_ptx
    stars, const, row = int(match[1]), match[2] == "1", int(match[3])
    name = _BUILT_IN.get(match[5]) or readable_type(f"_Z{match[5]}")
    base = named_type(name.split())
    if base and match[4] == "1":
        base = base._replace(form="integer")
    if stars:
        element = c_types.POINTER if stars > 1 else base or CType("opaque", 0, name)
        if row > 1 and element.size:
            element = array_of(element, row)
        spelling = f"{'const ' * (const and stars == 1)}{name}{'*' * stars}"
        return c_types.pointer_to(element, spelling, None, const=const)
    if base is None or base.size != from_ptx.size:
        base = CType("opaque", from_ptx.size, name)
    return c_types.by_value(base, name, None)
