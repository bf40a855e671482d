"""The cache of compiled kernels."""

import os
import subprocess
import sys

import pytest

from cuda_accel.compiler import cache, compile_source, program

KERNEL = 'extern "C" __global__ void k(T x) {}\n'
PLAIN = "typedef int T;\n" + KERNEL


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("CUDA_ACCEL_CACHE_DIR", str(tmp_path / "cache"))
    cache.memory.clear()
    return tmp_path / "cache"


@pytest.fixture
def runs(monkeypatch):
    """Grows each time that NVRTC runs."""
    calls, run = [], program.run
    monkeypatch.setattr(program, "run", lambda *args: calls.append(args) or run(*args))
    return calls


def build(source=PLAIN, **keywords):
    return compile_source(source, **{"arch": "compute_80", **keywords})


def dtype(source, **keywords):
    return build(source, **keywords).kernels["k"][0].dtype


def test_hits_from_memory_and_from_disk(runs, folder):
    first = build(arch="sm_80")
    runs.clear()
    build(arch="sm_80").symbols.clear()
    assert build(arch="sm_80") == first
    cache.memory.clear()
    assert build(arch="sm_80") == first
    assert not runs
    assert len(list(folder.iterdir())) == 1


@pytest.mark.parametrize(
    "change", [{"arch": "compute_86"}, {"options": ["-DA"]}, {"names": ["k"]}, {"cache": False}]
)
def test_misses(runs, change):
    build()
    runs.clear()
    build(**change)
    assert runs


@pytest.mark.parametrize(
    "include", ['#include "outer.h"', "# /* c */ include \\\n <outer.h>", "#include OUTER", ""]
)
def test_editing_a_nested_header(tmp_path, include):
    (tmp_path / "sub").mkdir()
    (tmp_path / "outer.h").write_text('#include "sub/middle.h"')
    (tmp_path / "sub" / "middle.h").write_text('#include "inner.h"')
    inner = tmp_path / "sub" / "inner.h"
    options = ["-I", str(tmp_path), "-DOUTER=<outer.h>"]
    options += [] if include else ["--pre-include=outer.h"]
    for ctype, expected in (("float", "float32"), ("short", "int16")):
        inner.write_text(f"typedef {ctype} T;")
        os.utime(inner, (0, 0))
        assert dtype(f"{include}\n{KERNEL}", options=options) == expected


def test_shadowing_a_header(tmp_path):
    first, second = tmp_path / "first", tmp_path / "second"
    first.mkdir()
    second.mkdir()
    source = f"#include <t.h>\n{KERNEL}"
    (second / "t.h").write_text("typedef float T;")
    assert dtype(source, include_dirs=[first, second]) == "float32"
    (first / "t.h").write_text("typedef short T;")
    assert dtype(source, include_dirs=[first, second]) == "int16"


def test_a_header_that_appears(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    source = f'#if __has_include("t.h")\n#define T short\n#else\n#define T int\n#endif\n{KERNEL}'
    assert dtype(source) == "int32"
    (tmp_path / "t.h").touch()
    assert dtype(source) == "int16"


@pytest.mark.parametrize(
    "damage", [lambda data: b"", lambda data: data[:-9], lambda data: data.replace(b"int", b"INT")]
)
def test_a_damaged_entry_is_rebuilt(folder, damage):
    expected = build()
    (entry,) = folder.iterdir()
    whole = entry.read_bytes()
    entry.write_bytes(damage(whole))
    cache.memory.clear()
    assert build() == expected
    assert entry.read_bytes() == whole


def test_both_layers_are_bounded(folder, monkeypatch, runs):
    build()
    (oldest,) = folder.iterdir()
    os.utime(oldest, (0, 0))
    (folder / "notes.txt").write_text("not the cache's")
    room = int(2.5 * oldest.stat().st_size)
    monkeypatch.setattr(cache, "MAX_DISK_BYTES", room)
    monkeypatch.setattr(cache, "MAX_MEMORY_BYTES", room)
    for n in range(3):
        build(options=[f"-DN={n}"])
    assert len(list(folder.glob("*.kernel"))) == 2
    assert (folder / "notes.txt").exists()
    runs.clear()
    build()
    assert runs


@pytest.mark.slow
@pytest.mark.parametrize("state", ["empty", "damaged", "read-only", "not a folder"])
def test_eight_processes(folder, state):
    if state == "not a folder":
        folder.touch()
    elif state == "read-only":
        folder.mkdir(mode=0o500)
    elif state == "damaged":
        build()
        next(folder.iterdir()).write_bytes(b"junk" * 100)
    script = f"""
from cuda_accel.compiler import compile_source
print(compile_source({PLAIN!r}, arch="compute_80").kernels["k"][0].dtype)"""
    command = [sys.executable, "-c", script]
    children = [subprocess.Popen(command, stdout=subprocess.PIPE, text=True) for _ in range(8)]
    assert [child.communicate(timeout=120)[0] for child in children] == ["int32\n"] * 8
    if state in ("empty", "damaged"):
        assert len(list(folder.iterdir())) == 1
