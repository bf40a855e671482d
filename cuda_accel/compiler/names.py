"""The names that users write for kernels and variables, and the symbols they stand for."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping

# Scopes that the compiler makes up for `static` and for unnamed namespaces.
_HIDDEN_SCOPES = ("_GLOBAL__N", "_INTERNAL")
# NVRTC pastes each name into a line of its own; these would end that line or hide its end.
_NOT_IN_A_NAME = ("\n", "\r", "\0", "\\", ";", "#", '"', "//", "/*")


def checked_names(names: str | Iterable[str]) -> tuple[str, ...]:
    checked = (names,) if isinstance(names, str) else tuple(names)
    for name in checked:
        if not isinstance(name, str):
            raise TypeError(f"each of names must be a str, not {name!r}")
        if not name.strip() or any(mark in name for mark in _NOT_IN_A_NAME):
            raise ValueError(
                f"{name!r} is not the name of a kernel or variable, such as 'scale<float>'"
            )
    return tuple(dict.fromkeys(checked))


def address_expression(name: str) -> str:
    """NVRTC wants a variable's address, and accepts a kernel's. A cast is one already."""
    name = name.strip()
    return name if name.startswith(("&", "(", "static_cast")) else f"&{name}"


def scopes_of(symbol: str) -> list[str]:
    """The leading identifiers of a mangled symbol: ["a", "k"] for `a::k<float>(int)`."""
    start = re.match(r"_Z(N?)", symbol)
    if not start:
        return []
    scopes, rest = [], symbol[start.end() :]
    while length := re.match(r"L?(\d{1,6})", rest):
        end = length.end() + int(length[1])
        scopes.append(rest[length.end() : end])
        rest = rest[end:]
        if not start[1]:
            break
    return [scope for scope in scopes if not scope.startswith(_HIDDEN_SCOPES)]


def symbol_table(symbols: Iterable[str], lowered: Mapping[str, str]) -> dict[str, str]:
    """Maps each symbol, each name in `lowered` and each unambiguous C++ name to its symbol."""
    exact = {symbol: symbol for symbol in symbols}
    qualified: dict[str, set[str]] = defaultdict(set)
    bare: dict[str, set[str]] = defaultdict(set)
    for symbol in exact:
        if scopes := scopes_of(symbol):
            qualified["::".join(scopes)].add(symbol)
            bare[scopes[-1]].add(symbol)
    meanings = bare | qualified
    unambiguous = {name: found.pop() for name, found in meanings.items() if len(found) == 1}
    return unambiguous | exact | dict(lowered)
