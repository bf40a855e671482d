"""Merge the CUDA majors' APIs into the text of the generated files."""

from __future__ import annotations

import copy
import json
import re
from collections import defaultdict
from pathlib import Path
from typing import Any

from pycparser import c_ast
from pycparser.c_generator import CGenerator

from cdefs.libraries import WHEELS, Library
from cdefs.parse import Api, read_api, walk


def generate(name: str, library: Library, folders: dict[int, list[Path]]) -> dict[str, str]:
    """The generated files of one library, by file name, from each major's header folders."""
    api, *older = (read_api(library, dirs) for dirs in folders.values())
    declared = [{*each.functions, *each.variables} for each in (api, *older)]
    for other in older:
        _merge(api, other)

    sources = " and ".join(WHEELS[library.wheels[-1]][major] for major in folders)
    lines = [f"/* Written by `python -m cdefs` from {sources}. Do not edit. */"]
    render = CGenerator().visit
    lines += [f"{render(node)};" for node in (api.types | api.variables | api.functions).values()]
    tables = {
        "prototypes": {symbol: _pointer_type(node) for symbol, node in api.functions.items()},
        "variables": {key: " ".join(node.type.type.names) for key, node in api.variables.items()},
        "constants": api.constants,
        "aliases": api.aliases,
        "since": _driver_versions(api, [dirs[-1] for dirs in folders.values()])
        if name == "cuda"
        else {},
        "lacking": {
            WHEELS[library.wheels[-1]][major].partition("==")[2]: sorted(
                {*api.functions, *api.variables} - symbols
            )
            for major, symbols in zip(folders, declared, strict=True)
        },
    }
    return {
        f"{name}.h": "\n".join(lines) + "\n",
        f"{name}.json": json.dumps(tables, indent=1) + "\n",
    }


def _merge(api: Api, older: Api) -> None:
    """Add to `api` whatever only `older` declares."""
    for key, node in older.types.items():
        for enum in walk(node, c_ast.EnumeratorList):
            enum.enumerators = [item for item in enum.enumerators if item.name not in api.constants]
        if key not in api.types:
            api.types[key] = node
            continue
        enums = walk(api.types[key], c_ast.EnumeratorList), walk(node, c_ast.EnumeratorList)
        for kept, dropped in zip(*enums, strict=False):
            kept.enumerators += dropped.enumerators
    for symbol, node in older.functions.items():
        api.functions.setdefault(symbol, node)
    for symbol, node in older.variables.items():
        api.variables.setdefault(symbol, node)
    for constant, value in older.constants.items():
        api.constants.setdefault(constant, value)


def _pointer_type(function: Any) -> str:
    anonymous = copy.deepcopy(function.type)
    for declarator in walk(anonymous, c_ast.TypeDecl):
        declarator.declname = None
    pointer = c_ast.Typename(None, [], None, c_ast.PtrDecl([], anonymous))
    return str(CGenerator().visit(pointer))


def _driver_versions(api: Api, folders: list[Path]) -> dict[str, int]:
    """cudaTypedefs.h has one PFN_name_vVERSION for each of name, name_v2, name_v3, ..."""
    versions = defaultdict(set)
    for folder in folders:
        text = (folder / "cudaTypedefs.h").read_text(encoding="utf-8")
        for base, version in re.findall(r"\*\s*PFN_(\w+)_v(\d+)\s*\)", text):
            versions[base].add(int(version))
    since = {}
    for symbol in api.functions:
        base, _, revision = re.sub(r"_v(\d)$", r" \1", symbol).partition(" ")
        if known := sorted(versions[base]):
            since[symbol] = known[min(int(revision or 1), len(known)) - 1]
    return since
