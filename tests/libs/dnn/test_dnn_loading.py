"""cuDNN's shim and its parts load as one set, with stubs in a child process."""

import os

import pytest
from stub_libraries import Machine, needs_stubs

pytestmark = needs_stubs

PARTS = ["graph", "ops", "cnn", "adv", "heuristic"]
PARTS += ["engines_precompiled", "engines_runtime_compiled"]
# What the real shim does on first use, followed by the folders that the parts came from.
USE = f"""
    import ctypes
    raw.load("cudnn")
    for part in {PARTS}:
        ctypes.CDLL(f"libcudnn_{{part}}.so.9")
    files = [line.split()[-1] for line in open("/proc/self/maps") if "libcudnn_" in line]
    print(*{{os.path.dirname(file) for file in files}})
"""


def install(machine, folder, minor):
    machine.versioned(folder, "cudnn", 9, minor, 0)
    for part in PARTS:
        machine.library(folder / f"libcudnn_{part}.so.9")
    return folder


@pytest.fixture
def machine(tmp_path):
    machine = Machine(tmp_path)
    machine.driver()
    return machine


@pytest.fixture
def wheel(machine):
    return install(machine, machine.site / "nvidia/cudnn/lib", 19)


def opening(*paths):
    return f"\n    import ctypes; list(map(ctypes.CDLL, {list(map(os.fspath, paths))}))"


def test_one_set_is_used_whoever_comes_first(machine, wheel):
    assert machine.run(USE) == str(wheel)
    system = install(machine, machine.system, 14)
    assert machine.run(USE) == str(wheel)
    assert machine.run(opening(system / "libcudnn.so.9") + USE) == str(system)
    begun = opening(wheel / "libcudnn.so.9", system / "libcudnn_graph.so.9")
    assert machine.run(begun + USE) == str(system)


def test_a_mixture_is_reported_with_both_paths(machine, wheel):
    install(machine, machine.system, 14)
    parts = wheel / "libcudnn_graph.so.9", machine.system / "libcudnn_ops.so.9"
    message = machine.error(opening(*parts).strip() + "; raw.load('cudnn')")
    assert all(str(part) in message for part in parts)


def test_a_missing_or_damaged_part_is_a_python_error(machine, wheel):
    part = wheel / "libcudnn_cnn.so.9"
    part.write_bytes(b"not a library" * 100)
    for _ in ("damaged", "missing"):
        message = machine.error("raw.load('cudnn')")
        assert str(part) in message
        assert "nvidia-cudnn-cu13" in message
        part.unlink(missing_ok=True)
