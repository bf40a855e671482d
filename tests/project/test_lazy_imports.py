"""Threads' first calls may import the library actors at the same time."""

import ast
import importlib.util
from pathlib import Path

import cuda_accel

ROOT = Path(cuda_accel.__file__).parent
LAZY = ("cuda_accel.libs", "cuda_accel.tensor", "cuda_accel.webgpu")


def unlocked(node, package, in_function=False):
    if isinstance(node, ast.With) and ast.unparse(node.items[0]) == "imports.lock":
        return
    if in_function and isinstance(node, ast.ImportFrom):
        yield importlib.util.resolve_name("." * node.level + (node.module or ""), package)
    for child in ast.iter_child_nodes(node):
        yield from unlocked(child, package, in_function or isinstance(node, ast.FunctionDef))


def test_they_are_imported_under_the_lock():
    for file in ROOT.rglob("*.py"):
        package = ".".join(file.relative_to(ROOT.parent).parts[:-1])
        for module in unlocked(ast.parse(file.read_text("utf-8")), package):
            assert not module.startswith(LAZY), f"{file} imports {module} without imports.lock"
