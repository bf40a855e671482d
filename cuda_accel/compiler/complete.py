"""Code that makes the compiler describe the structs that its records of a kernel leave out.

Those are the ones that the kernel points to but never uses as such, and, before NVRTC 12.8, all of
a kernel that a macro makes.
"""

from __future__ import annotations

import re
from collections.abc import Iterable

from cuda_accel.compiler.demangle import demangle, spell
from cuda_accel.compiler.names import address_expression
from cuda_accel.core.signature import Signature

# Appended to the source. Every name is reserved, so that no macro of the user's can touch it. A
# struct that is only declared has no size, and takes the second overload.
_TEMPLATES = """
template <class _T> __device__ int __ca_use(_T* __p, char (*)[sizeof(_T)] = 0) {
    return __p + 1 == __p;
}
__device__ inline int __ca_use(const volatile void*, int = 0) { return 0; }
template <class _T> struct __ca_one {
    static __device__ int __use() { return __ca_use((_T*)0); }
};
template <class _T> struct __ca_one<_T*> : __ca_one<_T> {};
template <class _R, class... _A> struct __ca_one<_R (*)(_A...)> : __ca_one<void> {};
template <class _T> struct __ca_one<_T&> : __ca_one<_T*> {};
template <int _I, class... _T> __device__ int __ca_all(void (*)(_T...)) {
    const int __each[] = {0, __ca_one<_T>::__use()...};
    return __each[0];
}
"""


def lacks_a_struct(signature: Signature) -> bool:
    return any(p.element.form == "opaque" and p.element.name not in ("", "void") for p in signature)


def stands_for(symbol: str) -> int | None:
    """If the function is one that `uses_of` adds, the index of the pointer that it takes."""
    match = re.match(r"_Z8__ca_allILi(\d+)E", symbol)
    return int(match[1]) if match else None


def null_pointer(symbol: str, name: str | None) -> str | None:
    """An expression of the kernel's type, from its C++ name if it has one to itself."""
    if name:
        return f"(decltype({address_expression(name)}))0"
    found = demangle(symbol)
    types = [spell(node) or "?" for node in found.parameters] if found else []
    pointers = [text for text in types if text.endswith("*") and not re.search(r"[?({]", text)]
    return f"(void (*)({', '.join(pointers)}))0" if pointers else None


def uses_of(null_pointers: Iterable[str]) -> str:
    calls = "".join(
        f"    *__out += __ca_all<{i}>({null});\n" for i, null in enumerate(null_pointers)
    )
    return f"\n\n{_TEMPLATES}__global__ void __ca_complete(int* __out) {{\n{calls}}}\n"
