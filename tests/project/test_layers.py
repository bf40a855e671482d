"""Imports point one way, and nothing above raw/ knows the mock."""

import ast
import importlib.util
from pathlib import Path

import pytest

import cuda_accel

ROOT = Path(cuda_accel.__file__).parent
LAYERS = [
    "core", "actors", "mock", "raw", "compiler", "driver", "exchange", "tensor", "libs", "webgpu",
    "isolation", "atomr", "device", "opening", "peers", "system", "__init__", "compat",
    "testing", "cli", "__main__",
]  # fmt: skip
DRIVER_LAYERS = ["session", "control", "memory", "launch", "graph"]
# Besides these, any layer may pass `MockOptions` along.
MAY_KNOW_THE_MOCK = ("mock", "raw", "testing", "__init__")


def imports(node, package):
    """The modules that are imported when the code runs."""
    if isinstance(node, ast.If) and ast.unparse(node.test) == "TYPE_CHECKING":
        return
    if isinstance(node, ast.Import):
        yield from (alias.name for alias in node.names)
    elif isinstance(node, ast.ImportFrom):
        module = importlib.util.resolve_name("." * node.level + (node.module or ""), package)
        yield from (f"{module}.{alias.name}" for alias in node.names)
    for child in ast.iter_child_nodes(node):
        yield from imports(child, package)


def imports_under(path):
    for file in list(path.rglob("*.py")) or [path.with_suffix(".py")]:
        package = ".".join(file.relative_to(ROOT.parent).parts[:-1])
        for name in imports(ast.parse(file.read_text("utf-8")), package):
            yield file, name


def parts_of(path):
    parts = {each.stem for each in path.iterdir() if each.suffix == ".py" or each.is_dir()}
    return parts - {"__pycache__"}


@pytest.mark.parametrize("layer", LAYERS)
def test_a_layer_imports_only_those_before_it(layer):
    for file, name in imports_under(ROOT / layer):
        top, other, *_ = *name.split("."), ""
        assert top not in ("cupy", "torch"), f"{file} imports {name}"
        if top == "cuda_accel" and other in LAYERS:
            assert LAYERS.index(other) <= LAYERS.index(layer), f"{file} imports {name}"
            if other == "mock" and not name.startswith("cuda_accel.mock.options"):
                assert layer in MAY_KNOW_THE_MOCK, f"{file} imports {name}"


@pytest.mark.parametrize("layer", DRIVER_LAYERS)
def test_a_layer_of_the_driver_imports_only_those_before_it(layer):
    allowed = DRIVER_LAYERS[: DRIVER_LAYERS.index(layer) + 1]
    for file, name in imports_under(ROOT / "driver" / layer):
        if name.startswith("cuda_accel.driver."):
            assert name.split(".")[2] in allowed, f"{file} imports {name}"


def test_every_part_has_a_layer():
    assert parts_of(ROOT) - {"_kernels"} == set(LAYERS)
    assert parts_of(ROOT / "driver") - {"__init__"} == set(DRIVER_LAYERS)
