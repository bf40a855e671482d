"""The grammar of a module and of a function's body."""

from __future__ import annotations

import re
from dataclasses import replace

from . import declarations
from .expressions import operand, predicate
from .interface import PtxError
from .lexer import END, Tokens, integer_value, is_name
from .lowering import lower
from .syntax import (
    Function,
    Instruction,
    Label,
    Module,
    Name,
    Register,
    Scope,
    Source,
    Sum,
    Targets,
    Variable,
    unescaped,
)
from .targets import read_header, read_target

_LINKAGE = (".visible", ".extern", ".weak", ".common")
_IN_MODULES = (".global", ".const", ".shared")
#: The most numbers that each directive takes.
_OF_KERNELS = {
    **dict.fromkeys((".explicitcluster", ".blocksareclusters"), 0),
    **dict.fromkeys((".minnctapersm", ".maxnctapersm", ".maxnreg", ".maxclusterrank"), 1),
    **dict.fromkeys((".maxntid", ".reqntid", ".reqnctapercluster"), 3),
}
_OF_FUNCTIONS = {".noreturn": 0, ".abi_preserve": 1, ".abi_preserve_control": 1}
_DATA = (".b8", ".b16", ".b32", ".b64")

_USED_BYTES = re.compile(r"used_bytes_mask +(0[xX][0-9a-fA-F]{1,8}|[1-9][0-9]{0,9})")
_Position = tuple[int, int, int]


def parse_module(text: str) -> Module:
    module = _Parser(Tokens(text)).parse()
    module.text = text
    return module


def _prototype(function: Function) -> object:
    return function.kernel, *(
        [item.size if isinstance(item, Variable) else item.type for item in items]
        for items in (function.params, function.results)
    )


class _Parser:
    def __init__(self, tokens: Tokens) -> None:
        self.tokens = tokens
        self.module = Module(read_header(tokens), features=tokens.features)
        self.globals = Scope()
        self.source: Source | None = None
        self.aliases: list[tuple[Function, Function]] = []
        #: The labels that the current function's `.branchtargets` lists name, with their lines.
        self.listed: list[tuple[Name, int]] = []
        #: What a pragma has said of the next instruction.
        self.used_bytes = -1
        #: For each position seen, the source lines from there out to the function's own.
        self.inlining: dict[_Position, tuple[tuple[int, int], ...]] = {}

    def parse(self) -> Module:
        tokens = self.tokens
        while tokens.next != END:
            linkage = tokens.feature(*_LINKAGE)
            if tokens.next in (".entry", ".func") and linkage != ".common":
                self._function(tokens.take() == ".entry", linkage)
            elif linkage or tokens.next in (".align", *_IN_MODULES):
                element = declarations.element(tokens, *_IN_MODULES)
                declared = declarations.variables(tokens, self.globals, element, linkage)
                self.module.variables += declared
            elif tokens.feature(".alias"):
                self._alias()
            elif tokens.accept(".file"):
                self._file()
            elif self.module.target.version < (1, 5) and tokens.accept(".tex"):
                tokens.take()
                element = declarations.Element("global", "texref", 1, 0, False)
                self.module.variables += declarations.variables(tokens, self.globals, element, "")
            elif tokens.accept(".section"):
                self._section()
            elif not self._pragma():
                raise tokens.expected("a function or a variable")
        for alias, original in self.aliases:
            alias.params, alias.results = original.params, original.results
            alias.body, alias.private = original.body, original.private
        return self.module

    def _file(self) -> None:
        tokens = self.tokens
        if (index := tokens.integer()) in self.module.files:
            raise tokens.error(f"file {index} is declared twice")
        self.module.files[index] = unescaped(tokens.string())
        for _ in ("timestamp", "size"):
            if tokens.accept(","):
                tokens.integer()

    def _section(self) -> None:
        """Debugging data, which changes no result."""
        tokens = self.tokens

        def value() -> None:
            tokens.accept("-")
            word = tokens.next
            if not (is_name(word) or word[0] == "." or integer_value(word) is not None):
                raise tokens.expected("a number or a label")
            tokens.take()
            if tokens.accept("+") or tokens.accept("-"):
                tokens.take()

        if not tokens.take().startswith(".debug_"):
            tokens.features.setdefault(".section", tokens.line)
        tokens.expect("{")
        while not tokens.accept("}"):
            if tokens.feature(*_DATA):
                tokens.separated(value)
            else:
                tokens.name()
                tokens.expect(":")

    def _pragma(self) -> bool:
        tokens = self.tokens
        if not tokens.accept(".pragma"):
            return False
        for text in tokens.separated(tokens.string):
            if mask := _USED_BYTES.fullmatch(text):
                self.used_bytes = int(mask[1], 0)
        tokens.expect(";")
        return True

    def _location(self) -> None:
        tokens = self.tokens
        position = (tokens.integer(), tokens.integer(), tokens.integer())
        chain: tuple[tuple[int, int], ...] = (position[:2],)
        if tokens.accept(","):
            tokens.expect("function_name")
            tokens.take()
            if tokens.accept("+"):
                tokens.integer()
            tokens.expect(",")
            tokens.expect("inlined_at")
            caller = (tokens.integer(), tokens.integer(), tokens.integer())
            chain += self.inlining.get(caller, (caller[:2],))
        self.inlining[position] = chain = tuple(dict.fromkeys(chain[::-1]))[::-1]
        # Frames in other files than the function's own are headers that it inlined.
        own = next(frame for frame in chain if frame[0] == chain[-1][0])
        if own[1]:
            self.source = Source(*own, chain)
        elif self.source:
            self.source = replace(self.source, is_guess=True)

    def _alias(self) -> None:
        tokens = self.tokens
        names = tokens.separated(tokens.name)
        tokens.expect(";")
        found = [self.module.functions[name] for name in names if name in self.module.functions]
        if len(names) != 2 or len(found) != 2 or found[0].body is not None or found[1].kernel:
            raise tokens.error(".alias takes a declared function and a defined one")
        alias, original = found
        if _prototype(alias) != _prototype(original):
            raise tokens.error(f"'{alias.name}' and '{original.name}' differ in their parameters")
        self.aliases.append((alias, original))

    def _parameters(self, scope: Scope, kernel: bool) -> list[Variable | Register]:
        tokens = self.tokens
        if not tokens.accept("("):
            return []
        lists = tokens.enclosed(lambda: declarations.parameter(tokens, scope, kernel), ")")
        return [item for items in lists for item in items]

    def _heading(self, scope: Scope, kernel: bool, named: bool) -> Function:
        tokens = self.tokens
        results = [] if kernel else self._parameters(scope, False)
        line, name = tokens.line, "_" if not named and tokens.accept("_") else tokens.name()
        function = Function(name, line, kernel, self._parameters(scope, kernel), results)
        function.capability = self.module.target.capability
        if len(results) > 1 and any(isinstance(result, Variable) for result in results):
            raise tokens.error("several results must all be registers")
        allowed = _OF_KERNELS if kernel else _OF_FUNCTIONS
        while (word := tokens.feature(*allowed)) or self._pragma():
            if word:
                values = tokens.separated(tokens.integer) if allowed[word] else []
                if len(values) > allowed[word]:
                    raise tokens.error(f"{word} takes at most {allowed[word]} numbers")
                function.directives[word[1:]] = tuple(values)
        return function

    def _function(self, kernel: bool, linkage: str) -> None:
        tokens = self.tokens
        scope = Scope(self.globals)
        if tokens.accept(".attribute"):
            declarations.attributes(tokens)
        heading = self._heading(scope, kernel, named=True)
        name, line, heading.linkage = heading.name, heading.line, linkage
        function = self.module.functions.setdefault(name, heading)
        if function is heading:
            declarations.define(tokens, self.globals, name, function)
        elif function.body is not None:
            raise PtxError(line, f"'{name}' is defined twice")
        elif _prototype(function) != _prototype(heading) or linkage not in ("", function.linkage):
            raise PtxError(line, f"'{name}' differs from its declaration on line {function.line}")
        # A declaration needs no semicolon.
        if tokens.accept(";") or tokens.next == END or tokens.next[0] == ".":
            return
        if function.linkage == ".extern":
            raise PtxError(line, f"'{name}' is .extern, and so cannot have a body")
        function.line, function.params, function.results = line, heading.params, heading.results
        function.directives |= heading.directives
        if not kernel:
            slots = function.params + function.results
            function.private = [item for item in slots if isinstance(item, Variable)]
        function.body = []
        self.source = None
        tokens.expect("{")
        self._statements(function, function.body, scope)
        while self.listed:
            label, line = self.listed.pop()
            if not isinstance(label.scope.find(label.text), Label):
                raise PtxError(line, f"the label '{label.text}' is not defined")

    def _statements(self, function: Function, body: list[Instruction], scope: Scope) -> None:
        tokens = self.tokens
        while not tokens.accept("}"):
            if tokens.accept("{"):
                tokens.nested(lambda: self._statements(function, body, Scope(scope)))
            elif tokens.next[0] != ".":
                self._statement(body, scope)
            elif tokens.accept(".loc"):
                self._location()
            elif tokens.next == ".target":
                read_target(tokens, self.module.target.version)
            elif not self._pragma():
                self._local_declaration(function, scope)

    def _local_declaration(self, function: Function, scope: Scope) -> None:
        tokens = self.tokens
        element = declarations.element(tokens, ".reg", ".local", ".param", *_IN_MODULES)
        if element.space == "reg":
            declarations.registers(tokens, scope, element)
        elif element.space in ("local", "param"):
            function.private += declarations.variables(tokens, scope, element, "")
        else:
            self.module.variables += declarations.variables(tokens, scope, element, "")

    def _statement(self, body: list[Instruction], scope: Scope) -> None:
        tokens = self.tokens
        line = tokens.line
        guard = predicate(tokens, scope) if tokens.accept("@") else None
        opcode, *modifiers = tokens.next.split(".")
        if not is_name(opcode):
            raise tokens.expected("an instruction")
        tokens.take()
        if guard is None and not modifiers and tokens.accept(":"):
            declarations.define(tokens, scope, opcode, self._labelled(len(body), scope))
            return
        while tokens.next[0] == "." and tokens.next[1:2].isalpha():
            modifiers.append(tokens.take()[1:])
        operands = tuple(tokens.enclosed(lambda: operand(tokens, scope, opcode), ";"))
        instruction = Instruction(opcode, tuple(modifiers), operands, guard, line, self.source)
        instruction.used_bytes, self.used_bytes = self.used_bytes, -1
        if Sum in map(type, operands):
            lower(instruction, body)
        body.append(instruction)

    def _labelled(self, index: int, scope: Scope) -> Label | Targets:
        tokens = self.tokens
        if tokens.feature(".branchtargets"):
            lists = tokens.separated(lambda: declarations.numbered(tokens))
            targets = Targets(tuple(Name(name, scope) for names in lists for name in names))
            self.listed += ((name, tokens.line) for name in targets.names)
        elif tokens.accept(".callprototype"):
            targets = Targets((), self._heading(Scope(), kernel=False, named=False))
        elif tokens.accept(".calltargets"):
            found = [scope.find(name) for name in tokens.separated(tokens.name)]
            functions = [it for it in found if isinstance(it, Function) and not it.kernel]
            if len(functions) < len(found):
                raise tokens.error(".calltargets takes declared functions")
            targets = Targets((), functions[0])
        else:
            return Label(index)
        tokens.expect(";")
        return targets
