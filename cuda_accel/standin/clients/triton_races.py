"""Waives the races in Triton's PTX that its compiler makes, and that change no result.

Where a tensor has fewer elements than the block has threads, several threads load each element, and
one of them stores it. In an update in place, the spare threads' loads race with that store. If
nothing that they do depends on such a load, it is waived, and the other threads do it once more.

Shared memory is the compiler's own. A reduction's lanes all store their sums in one place, and
those may differ in the last digit.
"""

from __future__ import annotations

import functools
import operator
import re
from collections import Counter, defaultdict
from typing import Any, NamedTuple

import numpy as np

from ...mock.gpus import LARGEST_BLOCK

_WAIVER = " // cuda_accel: ignore[races]"
_STATEMENT = re.compile(r"\s*(?:@(!?%\w+)\s+)?([a-z][\w.:]*)\s+([^;]*);\s*(?://.*)?")
_REGISTER = re.compile(r"%[a-z]+\d+")
_THREADS = re.compile(r"\.(?:req|max)ntid\s+(\d+)")
#: What may differ between a block's threads in any way.
_VARYING = re.compile(r"shfl|redux|ld\.(shared|local)|%(tid|lane|warp|clock|globaltimer)")
#: The instructions whose only effect is a result, which depends on no other warp.
_PURE = re.compile(
    r"(abs|add|and|bf[ei]|clz|copysign|cos|cvt|div|ex2|fma|ld|lg2|lop3|mad|max|min|mov|mul|neg|not"
    r"|or|popc|prmt|rcp|redux|rem|rsqrt|selp|set|setp|sh[flr]|shfl|sin|sqrt|sub|tanh|xor)\."
)


def _signed_field(value: Any, start: int, length: int) -> Any:
    field, sign = (value >> start) % (1 << length), 1 << (length - 1)
    return ((field ^ sign) - sign) & 0xFFFFFFFF


#: What Triton works out a thread's part with.
_FUNCTIONS: dict[str, Any] = {
    "mov.u32": lambda a: a,
    "and.b32": operator.and_,
    "or.b32": operator.or_,
    "xor.b32": operator.xor,
    "shl.b32": lambda a, n: a << n & 0xFFFFFFFF,
    "bfe.u32": lambda a, start, n: a >> start & (1 << n) - 1,
    "bfe.s32": _signed_field,
    "shr.u32": operator.rshift,
    "setp.eq.b32": operator.eq,
    "setp.eq.s32": operator.eq,
    "setp.lt.u32": operator.lt,
}


class _Line(NamedTuple):
    guard: str = ""
    opcode: str = ""
    operands: str = ""
    results: tuple[str, ...] = ()


def _parsed(text: str) -> _Line:
    """What is not understood reads all that it names."""
    if not (match := _STATEMENT.fullmatch(text)):
        return _Line(operands=text.partition("//")[0])
    guard, opcode, operands = match.groups("")
    if not _PURE.match(opcode):
        return _Line(guard, opcode, operands)
    comma = r"(?<=\})\s*," if operands.startswith("{") else ","
    first, *rest = re.split(comma, operands, maxsplit=1)
    return _Line(guard, opcode, "".join(rest), tuple(_REGISTER.findall(first)))


class _Flow:
    def __init__(self, texts: list[str], threads: int) -> None:
        self.lines, self.ids = list(map(_parsed, texts)), np.arange(threads)
        self._readers: dict[str, list[int]] = defaultdict(list)
        #: Each thread's value, where that is known.
        self._values: dict[str, Any] = {"%tid.x": self.ids}
        #: For each thread, whether a predicate may be true.
        self._possible: dict[str, Any] = {}
        writes = Counter(register for line in self.lines for register in line.results)
        for number, line in enumerate(self.lines):
            for register in _REGISTER.findall(f"{line.guard} {line.operands}"):
                self._readers[register].append(number)
            if len(line.results) == 1 == writes[line.results[0]] and not line.guard:
                self._evaluate(line)
        #: The bits of a thread's index that each register may depend on.
        self._bits = dict.fromkeys(writes, 0)
        self._spread_bits()

    def _evaluate(self, line: _Line) -> None:
        words = line.operands.replace(",", " ").split()
        if line.opcode == "and.pred":
            self._possible[line.results[0]] = self.threads(words[0]) & self.threads(words[1])
        elif function := _FUNCTIONS.get(line.opcode):
            values = [int(word) if word.isdecimal() else self._values.get(word) for word in words]
            if all(value is not None for value in values):
                self._values[line.results[0]] = function(*values)

    def _spread_bits(self) -> None:
        ids, waiting = self.ids, dict.fromkeys(reversed(range(len(self.lines))))
        while waiting:
            line = self.lines[waiting.popitem()[0]]
            for register in line.results:
                bits = self._bits[register] | self.bits(line)
                if np.ndim(values := self._values.get(register, 0)):
                    powers = (1 << n for n in range(len(ids).bit_length()))
                    bits = sum(bit for bit in powers if (values != values[ids & ~bit]).any())
                if bits != self._bits[register]:
                    self._bits[register] = bits
                    waiting |= dict.fromkeys(self._readers[register])

    def bits(self, line: _Line) -> int:
        if _VARYING.search(f"{line.opcode} {line.operands}"):
            return -1
        read = _REGISTER.findall(f"{line.guard} {line.operands}")
        return functools.reduce(operator.or_, (self._bits.get(each, -1) for each in read), 0)

    def threads(self, guard: str) -> Any:
        """Those for which it may hold."""
        found = self._possible.get(guard, self._values.get(guard, True))
        return np.broadcast_to(found, len(self.ids))

    def effects(self, load: _Line) -> set[int]:
        """The lines that depend on it, and do more than give a result."""
        waiting, seen, found = list(load.results), set(load.results), set()
        while waiting:
            for number in self._readers[waiting.pop()]:
                if results := self.lines[number].results:
                    waiting += set(results) - seen
                    seen.update(results)
                else:
                    found.add(number)
        return found


def with_waivers(ptx: str, owns_shared_memory: bool) -> str:
    """Each line keeps its number."""
    threads = _THREADS.search(ptx)
    flow = _Flow(texts := ptx.split("\n"), int(threads[1]) if threads else LARGEST_BLOCK)
    for number, line in enumerate(flow.lines):
        if owns_shared_memory and line.opcode.startswith("st.shared"):
            texts[number] += _WAIVER
        elif line.opcode.startswith("ld.global") and (spare := flow.ids & ~flow.bits(line)).any():
            guards = {flow.lines[effect].guard for effect in flow.effects(line)}
            if not any(flow.threads(guard)[spare > 0].any() for guard in guards):
                texts[number] += _WAIVER
                texts[number + 1] = _again(line, int(spare.max())) + texts[number + 1]
    return "\n".join(texts)


def _again(load: _Line, spare: int) -> str:
    """By the threads whose indices have none of these bits."""
    test = f"and.b32 first, bits, 0, {load.guard}" if load.guard else "b32 first, bits, 0"
    return (
        f"{{ .reg .b32 bits; .reg .pred first; mov.u32 bits, %tid.x; and.b32 bits, bits, {spare}; "
        f"setp.eq.{test}; @first {load.opcode} {{{', '.join(load.results)}}}, {load.operands}; }}"
    )
