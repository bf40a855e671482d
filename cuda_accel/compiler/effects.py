"""Which of a module's variables each of its kernels may change, read from the PTX.

It errs towards yes: a variable is safe only if it is known to be `const`, or its address goes
nowhere but into loads.
"""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator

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


def _escapes(code: str) -> tuple[set[str], set[str]]:
    """The names whose values may reach more than a load, and those in variables' initialisers."""
    sources, escaped, initialising = defaultdict[str, list[str]](list), set[str](), set[str]()
    for opcode, operands in _statements(code):
        if opcode in _ARITHMETIC:
            results, _, inputs = operands.partition("}" if operands.lstrip()[:1] == "{" else ",")
            for result in re.findall(_NAME, results):
                sources[result] += re.findall(_NAME, inputs)
        elif opcode.startswith(".") and opcode not in (".entry", ".func"):
            initialising.update(re.findall(_NAME, operands.partition("=")[2]))
        elif opcode not in _ONLY_READ:
            escaped.update(re.findall(_NAME, operands))
    pending = list(escaped)
    while pending:
        new = set(sources.pop(pending.pop(), ())) - escaped
        escaped |= new
        pending += new
    return escaped, initialising


def _statements(code: str) -> Iterator[tuple[str, str]]:
    for statement in code.split(";"):
        if match := _INSTRUCTION.match(statement):
            yield match[1], match[3]
