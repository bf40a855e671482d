"""Which variables a kernel may change, and which arguments it may read, from its PTX.

It errs towards yes: a variable is safe only if it is known to be `const`, or its address goes
nowhere but into loads. An argument is unread only if its address goes nowhere but into stores.
"""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Callable, Iterator

from cuda_accel.compiler import ptx
from cuda_accel.compiler.annotation import read_annotation

_NAME = r"(?<![\w$.:%])[%A-Za-z_$][\w$]*"
_FUNCTION = re.compile(rf"\.entry\s+({_NAME})|\.func\b")
# Debugging lines have no semicolon. Labels, braces and a guard may come before an instruction.
_DEBUGGING = re.compile(r"\.(?:loc|file)\s[^\n]*")
_INSTRUCTION = re.compile(
    r"(?:[\s{}]|[\w$]++\s*+:(?!:)|@\s*!?\s*[%\w$]++)*+(\.?\w*)(\S*)(.*)", re.S
)
_ONLY_READ = {"ld", "ldu", "prefetch", "prefetchu"}
_ARITHMETIC = {
    "add", "and", "cvt", "cvta", "isspacep", "mad", "max", "min", "mov", "mul", "or", "selp",
    "setp", "shl", "shr", "sub", "xor",
}  # fmt: skip


def changed_by(text: str) -> dict[str, frozenset[str]]:
    """By each kernel's symbol, the symbols of the variables."""
    code = ptx.without_comments(text)
    spaces = ptx.variables_of(code)
    # The addresses of C++'s virtual tables go into objects, and nothing writes through them.
    variables = {name for name in spaces if spaces[name] == "global" and name[:3] != "_ZT"}
    variables.difference_update(read_annotation(text).constants)
    code = _DEBUGGING.sub("", code.partition(".section")[0])
    starts = list(_FUNCTION.finditer(code))
    bounds = [0, *(start.start() for start in starts), len(code)]
    by_any, by_kernel = set[str](), {}
    for start, low, high in zip((None, *starts), bounds, bounds[1:], strict=False):
        escaped, initialising = _escapes(code[low:high])
        by_any |= initialising & variables
        if start and start[1]:
            by_kernel[start[1]] = escaped & variables
        else:
            by_any |= escaped & variables
    shared = frozenset(by_any)
    return {kernel: shared | own if own else shared for kernel, own in by_kernel.items()}


def only_stored_through(text: str, symbol: str) -> set[int]:
    """The positions of a kernel's parameters through which it reads no memory."""
    code = _DEBUGGING.sub("", ptx.without_comments(text).partition(".section")[0])
    starts = list(_FUNCTION.finditer(code))
    for start, end in zip(starts, [*(each.start() for each in starts[1:]), None], strict=True):
        heading, _, body = code[start.end() : end].partition("{")
        if start[1] == symbol and ";" not in heading:
            read, _ = _escapes(body, _beyond_a_store)
            declared = heading.partition(")")[0].split(",")
            names = [re.findall(_NAME, each)[-1:] for each in declared]
            return {index for index, name in enumerate(names) if name and name[0] not in read}
    return set()


def _beyond_a_load(opcode: str, modifiers: str, operands: str) -> str | None:
    return None if opcode in _ARITHMETIC else "" if opcode in _ONLY_READ else operands


def _beyond_a_store(opcode: str, modifiers: str, operands: str) -> str | None:
    if opcode in _ARITHMETIC or (opcode == "ld" and modifiers.startswith(".param")):
        return None
    return operands.partition("]")[2] if opcode == "st" else operands


def _escapes(
    code: str, escaping: Callable[[str, str, str], str | None] = _beyond_a_load
) -> tuple[set[str], set[str]]:
    """The names whose values may escape, and those in variables' initialisers.

    `escaping` gives those operands of an instruction, or None if they go only into its result.
    """
    sources, escaped, initialising = defaultdict[str, list[str]](list), set[str](), set[str]()
    for opcode, modifiers, operands in _statements(code):
        if (lost := escaping(opcode, modifiers, operands)) is None:
            results, _, inputs = operands.partition("}" if operands.lstrip()[:1] == "{" else ",")
            for result in re.findall(_NAME, results):
                sources[result] += re.findall(_NAME, inputs)
        elif opcode.startswith(".") and opcode not in (".entry", ".func"):
            initialising.update(re.findall(_NAME, operands.partition("=")[2]))
        else:
            escaped.update(re.findall(_NAME, lost))
    pending = list(escaped)
    while pending:
        new = set(sources.pop(pending.pop(), ())) - escaped
        escaped |= new
        pending += new
    return escaped, initialising


def _statements(code: str) -> Iterator[tuple[str, str, str]]:
    for statement in code.split(";"):
        if match := _INSTRUCTION.match(statement):
            yield match[1], match[2], match[3]
