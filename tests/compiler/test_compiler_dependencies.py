"""The cache never serves a kernel that was built from other headers."""

import os

import pytest

from cuda_accel import CompileError
from cuda_accel.compiler import cache, compile_source, program, read_source
from cuda_accel.raw import discovery

KERNEL = '\nextern "C" __global__ void k(T x) {}\n'


@pytest.fixture(autouse=True)
def work(tmp_path, monkeypatch):
    monkeypatch.setenv("CUDA_ACCEL_CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.chdir(tmp_path)
    cache.memory.clear()


@pytest.fixture
def runs(monkeypatch):
    calls, run = [], program.run
    monkeypatch.setattr(program, "run", lambda *args: calls.append(args) or run(*args))
    return calls


def dtype(head, **keywords):
    source = head + KERNEL if isinstance(head, str) else head
    return compile_source(source, arch="compute_80", **keywords).kernels["k"][0].dtype


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text.encode())


def follows_edits(header, head, **keywords):
    for ctype, expected in (("float", "float32"), ("short", "int16")):
        write(header, f"typedef {ctype} T;\n")
        os.utime(header, (0, 0))
        assert dtype(head, **keywords) == expected


@pytest.mark.parametrize(
    ("head", "options"),
    [
        ("const int N = 1'000; // don't use a/*.cuh\n#include \"h.cuh\"\n/* end */", ""),
        ('__device__ const char* s = R"(\n src/*.cu\n)";\n#include "h.cuh"\n/* end */', ""),
        ('\f\v#\tinclude"h.cuh"', ""),
        ('/* a\n */ # /* b\n */ include /* c\n */ "h.cuh"', ""),
        ('#inc\\\r\nlude "h.\\\ncuh"', ""),
        ('%:include "h.cuh"', ""),
        ('??=inc??/\nlude "h.cuh"', "-std=c++14"),
        ('#include_next "h.cuh"', "-I."),
        ("#define S(x) #x\n#include S(h.cuh)", ""),
        ('#include "h.cuh"', "-pch"),
        ("", "--pre-include=h.cuh"),
    ],
)
def test_ways_to_spell_an_include(tmp_path, head, options):
    follows_edits(tmp_path / "h.cuh", head, options=options)


@pytest.mark.parametrize(
    ("head", "file"),
    [
        ("#include <cfloat>", "float.h"),
        ("#include <plain>", "plain.stdh"),
        ("#include <cuda_runtime_api.h>", "cuda_runtime_api.h"),
    ],
)
def test_a_header_that_stands_in_for_another(tmp_path, head, file):
    follows_edits(tmp_path / "mine" / file, head, include_dirs="mine")


@pytest.fixture
def vendor(tmp_path, monkeypatch):
    monkeypatch.setattr(discovery, "include_dirs", lambda: [str(tmp_path / "vendor")])
    write(tmp_path / "vendor" / "lib" / "top.h", "#include <lib/part.h>\n")
    write(tmp_path / "vendor" / "lib" / "part.h", "typedef double T;\n")
    write(tmp_path / "vendor" / "lib" / "by_macro.h", "#define P <lib/part.h>\n#include P\n")
    return tmp_path / "vendor"


@pytest.mark.parametrize("top", ["top.h", "by_macro.h"])
def test_shadowing_what_a_vendors_header_includes(tmp_path, vendor, top, runs):
    head = f"#include <lib/{top}>"
    assert dtype(head, include_dirs="mine") == "float64"
    follows_edits(tmp_path / "mine" / "lib" / "part.h", head, include_dirs="mine")
    runs.clear()
    assert dtype(head, include_dirs="mine") == "int16"
    assert not runs


def test_a_vendors_inner_header_is_upgraded(tmp_path, vendor):
    assert dtype("#include <lib/top.h>") == "float64"
    write(vendor / "lib" / "part.h", "#include <host_only>\n")
    follows_edits(tmp_path / "mine" / "host_only", "#include <lib/top.h>", include_dirs="mine")


@pytest.mark.parametrize(
    ("test", "options"),
    [
        ('__has_include ( "t.h" )', []),
        ("__has_include(NAME)", ['-DNAME="t.h"']),
        ("PRESENT", ['-DPRESENT=__has_include("t.h")']),
    ],
)
def test_asking_for_a_header_that_appears(tmp_path, test, options):
    head = f"#if {test}\ntypedef short T;\n#else\ntypedef int T;\n#endif"
    assert dtype(head, options=options) == "int32"
    (tmp_path / "t.h").touch()
    assert dtype(head, options=options) == "int16"


def test_the_same_headers_from_another_working_folder(tmp_path, monkeypatch):
    write(tmp_path / "a" / "t.h", "typedef float T;")
    write(tmp_path / "b" / "t.h", "typedef short T;")
    folders = [tmp_path / "a", tmp_path / "b"]
    monkeypatch.chdir(tmp_path / "a")
    assert dtype('#include "t.h"', include_dirs=folders) == "float32"
    earlier = read_source('#include "t.h"' + KERNEL)
    monkeypatch.chdir(tmp_path / "b")
    assert dtype('#include "t.h"', include_dirs=folders) == "int16"
    assert dtype(earlier) == "float32"


def test_an_edit_that_is_undone_during_the_compilation(tmp_path, monkeypatch):
    header, run = tmp_path / "t.h", program.run

    def run_on_another_text(*args):
        write(header, "typedef short T;")
        output = run(*args)
        write(header, "typedef float T;")
        return output

    write(header, "typedef float T;")
    with monkeypatch.context() as patch:
        patch.setattr(program, "run", run_on_another_text)
        assert dtype('#include "t.h"') == "int16"
    assert dtype('#include "t.h"') == "float32"


@pytest.mark.parametrize(
    ("head", "options", "cached"),
    [
        ("#include <cuda_fp16.h>\n#include <cuda/std/cstdint>\n#include <stdint.h>", "", True),
        ("// We include the bias.\n// #include nothing\nconstexpr int include_bias = 1;", "", True),
        ("#if defined(__has_include) && __has_include(<none.h>)\n#endif", "", True),
        ("__device__ char built[] = __TIME__;", "", False),
        ("__device__ char built[] = WHEN;", "-DWHEN=__DATE__", False),
        ("", "--time=times.csv", False),
    ],
)
def test_what_is_cached(runs, head, options, cached):
    for _ in range(2):
        runs.clear()
        cache.memory.clear()
        assert dtype(f"{head}\ntypedef int T;", options=options) == "int32"
    assert bool(runs) != cached


def test_a_header_with_lone_carriage_returns(tmp_path):
    write(tmp_path / "t.h", "// an old Mac's\r#define T short\r")
    assert dtype('#include "t.h"\n#ifndef T\n#define T int\n#endif') == "int16"


def test_a_header_that_is_not_text_matters_only_if_it_is_included(tmp_path):
    (tmp_path / "t.h").write_bytes("typedef int T;\n".encode("utf-16"))
    assert dtype('#if 0\n#include "t.h"\n#endif\ntypedef short T;') == "int16"
    with pytest.raises(ValueError, match=r"t\.h has a NUL character"):
        dtype('#include "t.h"')
    with pytest.raises(CompileError, match='"T" is undefined'):
        dtype('#if 0\n#include "t.h"\n#endif')
