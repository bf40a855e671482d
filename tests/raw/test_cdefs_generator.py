"""The generator and its compiler check, on small headers of two made-up majors."""

import shutil
import subprocess

import pytest

pytest.importorskip("cdefs.generate", reason="needs the source checkout and pycparser")

from cdefs.build import GENERATED, module_source
from cdefs.generate import generate
from cdefs.libraries import LIBRARIES, Library
from cdefs.parse import read_api
from cdefs.verify import compare, mismatches
from cuda_accel.raw.declarations import NAMES, declarations

needs_compilers = pytest.mark.skipif(not shutil.which("g++"), reason="needs gcc and g++")

TOY = Library(("nvrtc",), ("toy.h",), r"toy\.h")
SHARED = """
#include <stddef.h>
#include <stdint.h>
typedef struct toy_st *toyHandle;
typedef enum { TOY_OK, TOY_BIG = 1 << 4, TOY_NEXT, %s } toyStatus;
typedef struct {
    char pad[8 - sizeof(toyStatus)];
    union { char tag; struct { short low; uint64_t high; } pair; } value;
} toyConfig;
#define TOY_DEFAULT ((toyHandle)0x2)
#define TOY_ALL ((size_t)-1)
#define TOY_EPSILON 1e-5
static inline int toyInline(void) { return 1; }
"""
HEADERS = {
    13: SHARED % "TOY_NEW = 40"
    + "#define toyRun toyRun_v2\ntoyStatus toyRun(toyHandle h, const toyConfig *c, size_t n);",
    12: SHARED % "TOY_OLD = 30" + "toyStatus toyRun(toyHandle h, int n);",
}


@pytest.fixture
def folders(tmp_path):
    for major, text in HEADERS.items():
        (tmp_path / str(major)).mkdir()
        (tmp_path / str(major) / "toy.h").write_text(text + "\n")
    return {major: [tmp_path / str(major)] for major in HEADERS}


def build(folders, edit=("", "")):
    output = folders[13][0].parent
    for file, text in generate("toy", TOY, folders).items():
        (output / file).write_text(text.replace(*edit))
    module = {}
    exec(module_source("toy", output), module)
    return module


def problems(module, dirs):
    return mismatches(compare(TOY, read_api(TOY, dirs), module, dirs), newest=True)


@pytest.mark.slow
@needs_compilers
def test_the_majors_merge_and_agree_with_the_compiler(folders):
    module = build(folders)
    assert set(module["prototypes"]) == {"toyRun", "toyRun_v2"}
    assert module["aliases"] == {"toyRun": "toyRun_v2"}
    assert module["constants"] == {
        **{"TOY_OK": 0, "TOY_BIG": 16, "TOY_NEXT": 17, "TOY_OLD": 30, "TOY_NEW": 40},
        **{"TOY_DEFAULT": 2, "TOY_ALL": 2**64 - 1},
    }
    assert module["ffi"].typeof("toyStatus").elements[30] == "TOY_OLD"
    assert problems(module, folders[13]) == problems(module, folders[12]) == []


@pytest.mark.slow
@needs_compilers
@pytest.mark.parametrize(
    ("edit", "fact"),
    [
        (("uint64_t high", "uint32_t high"), "offsetof(toyConfig, value.pair.high) is 8"),
        (("pad[4]", "pad[12]"), "sizeof(toyConfig) is 32"),
        (('"TOY_NEXT": 17', '"TOY_NEXT": 2'), "TOY_NEXT is 2"),
    ],
)
def test_the_check_catches_a_wrong_layout_or_value(folders, edit, fact):
    assert any(line.startswith(fact) for line in problems(build(folders, edit), folders[13]))


@pytest.mark.slow
@needs_compilers
def test_the_check_catches_a_wrong_prototype(folders):
    with pytest.raises(subprocess.CalledProcessError):
        problems(build(folders, ("size_t)", "int)")), folders[13])


def test_every_library_is_generated():
    assert set(NAMES) == set(LIBRARIES) == {path.stem for path in GENERATED.glob("*.h")}


@pytest.mark.parametrize("name", ["cuda", "nvrtc", "cublas"])
def test_the_built_modules_are_current(name):
    fresh = {}
    exec(module_source(name), fresh)
    built = declarations(name)
    assert (built.prototypes, built.constants) == (fresh["prototypes"], fresh["constants"])
    assert built.ffi.list_types() == fresh["ffi"].list_types()
