"""`pytest --cuda-accel-cov`, and how it finds a kernel's text in Python files."""

import os
import re
import shutil
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest
from support import needs_nvrtc

from cuda_accel.measuring.literals import literals_in, locate

pytest_plugins = ["pytester"]


@pytest.mark.parametrize(
    ("python", "lines"),
    [
        ('S = """\na;\nb;\n"""', [2, 3]),
        ('S = r"""a;\n\nb;"""', [1, 3]),
        ("é = 1; S = '''\\\na;\nb;'''", [2, 3]),
        ('S = textwrap.dedent("""\n    a;\n    b;\n""")', [2, 3]),
        ('S = (\n"a;\\n"\n"b;\\n"\n)', [2, 3]),
        ('S = "a;\\nb;"', [1, 1]),
        ('B = "b;"\nA = "a;\\n"\nS = A + B', [2, 1]),
        ('n = 3\nS = f"""\na[{n}] = {n + 1};\nif (x) {{ b; }}\n"""', [3, 4]),
        ('OTHER = """\na;\nc;\n"""\nPART = "a;"\nS = """\na;\nb;\n"""', [7, 8]),
        ('S = b"""\na;\nb;""".decode()', [2, 3]),
        # These cannot be told.
        ('S = """\na \\\n;\nb;\n"""', []),
        ('S = """\na[N];\nb;""".replace("N", "1")', []),
    ],
)
def test_a_text_is_found_in_its_literals(python, lines, tmp_path):
    (path := tmp_path / "user.py").write_text(python, "utf-8")
    exec(python, names := {"textwrap": textwrap})
    found = locate(dict(enumerate(names["S"].split("\n"), 1)), literals_in(str(path)))
    assert [found[number] for number in sorted(found)] == [(str(path), line) for line in lines]


JOINING = '''\
SOURCE = """
__global__ void k(const float4* x, float* y) {
    float4 v = x[threadIdx.x];  // run
    if (v.x < -100) {
        y[threadIdx.x] = sinf(v.y);  // missed
        return;
    }
    y[threadIdx.x] = v.x + v.y + v.z + v.w;  // run
}"""

def test_it(device):
    device.compile(SOURCE)["k"](device.ones(128, "f4"), device.empty(32, "f4"), grid=1, block=32)
'''
TESTS = '''\
from pathlib import Path
import numpy as np, pytest, cuda_accel as ca

SOURCE = """
#include "twice.cuh"
__global__ void pick(int* y, int way) {
    if (way == 0) {
        y[0] = twice(y);  // run
    } else if (way == 1) {
        atomicAdd(y, 1);  // run
    } else if (way == 2) {
        y[99] = 1;  // run
    } else {
        atomicMax(y, 5);  // missed
    }
}
__global__ void idle(int* y) {
    y[0] = 1;  // missed
}
"""

def pick(dev, way):
    y = dev.zeros(2, np.int32)
    dev.compile(SOURCE, include_dirs=Path(__file__).parent)["pick"](y, way, grid=1, block=1)
    return (y + 1).numpy()

def test_on_the_fixture(device):
    pick(device, 0)

def test_on_its_own_device():
    with ca.open_device(mock=True) as dev:
        pick(dev, 1)
        made = "__global__ void k(int* y)@{@    y[0] = 7;  // run@}".replace("@", "\\n")
        dev.compile(made)["k"](dev.zeros(1, np.int32), grid=1, block=1)

def test_in_a_worker_that_dies():
    with ca.open_device(mock=True, isolate=True, standby=False) as dev:
        with pytest.raises(ca.KernelFault):
            pick(dev, 2)
'''
HEADER = "__device__ inline int twice(int* y) {\n    return 2 * y[1];  // run\n}\n"
CLIENT = '''\
import ctypes as c
PTX = b""".version 8.0
.target sm_75
.address_size 64
.visible .entry k() {
    bra end;  // run
    trap;  // missed
end:
    ret;  // run
}"""

def test_a_client():
    cu, (context, module, k) = c.CDLL("libcuda.so.1"), (c.c_void_p() for _ in range(3))
    assert cu.cuInit(0) == cu.cuDevicePrimaryCtxRetain(c.byref(context), 0) == 0
    assert cu.cuCtxSetCurrent(context) == cu.cuModuleLoadData(c.byref(module), PTX) == 0
    assert cu.cuModuleGetFunction(c.byref(k), module, b"k") == 0
    assert cu.cuLaunchKernel(k, 1, 1, 1, 1, 1, 1, 0, None, None, None) == 0
'''


@pytest.fixture
def run(pytester, monkeypatch):
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
    monkeypatch.setenv("PYTHONPATH", os.pathsep.join(map(os.path.abspath, sys.path)))
    monkeypatch.setenv("CUDA_ACCEL_BACKEND", "mock")
    plugins = "-p", "cuda_accel.testing.plugin", "-p", "xdist.plugin"
    return lambda *options: pytester.runpytest_subprocess(*plugins, *options, timeout=120)


def checked_files(report):
    """Those of an LCOV file, whose lines say in comments whether they must have run."""
    files = []
    for name, body in re.findall(r"(?s)SF:(.*?)\n(.*?)end_of_record\n", report.read_text()):
        hits = {int(line): int(count) for line, count in re.findall(r"DA:(\d+),(\d+)", body)}
        assert body.endswith(f"LF:{len(hits)}\nLH:{sum(hits.values())}\n")
        for number, text in enumerate(Path(name).read_text().splitlines(), 1):
            if text.endswith(("// run", "// missed")):
                assert hits.get(number) == text.endswith("run"), text
        files.append(Path(name))
    return files


@needs_nvrtc
@pytest.mark.slow
def test_code_with_no_line_does_not_count_for_the_branch_before_it(run, pytester):
    pytester.makepyfile(test_user=JOINING)
    run("--cuda-accel-cov=kernels.info").assert_outcomes(passed=1)
    assert len(checked_files(pytester.path / "kernels.info")) == 1


@needs_nvrtc
@pytest.mark.slow
@pytest.mark.parametrize("workers", [0, 2])
def test_it_covers_every_mock_of_a_run(run, pytester, workers):
    pytester.makepyfile(test_user=TESTS)
    (pytester.path / "twice.cuh").write_text(HEADER)
    result = run("--cuda-accel-cov=kernels.info", f"-n{workers}")
    result.assert_outcomes(passed=3)
    files = checked_files(report := pytester.path / "kernels.info")
    assert [path.name for path in files[1:]] == ["test_user.py", "twice.cuh"]
    assert files[0].parent.name == "kernels.info.sources"
    result.stdout.re_match_lines([r"test_user.py: \d+ of \d+ lines, not 14-18$"])
    if shutil.which("genhtml"):
        subprocess.run(["genhtml", "-q", "-o", "pages", report], check=True)
        assert (
            "atomicMax" in next(pytester.path.glob("pages/**/test_user.py.gcov.html")).read_text()
        )


@pytest.mark.slow
def test_it_covers_the_drivers_clients(run, pytester):
    pytester.makepyfile(test_user=CLIENT)
    run("--cuda-accel-cov=kernels.info", "--cuda-accel-driver").assert_outcomes(passed=1)
    assert checked_files(pytester.path / "kernels.info") == [pytester.path / "test_user.py"]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("path", "words"),
    [("absent/kernels.info", "a folder that exists"), ("test_user.py", "no LCOV")],
)
def test_a_bad_path_is_refused_before_any_test(run, pytester, path, words):
    test = pytester.makepyfile(test_user="def test_it(): pass")
    result = run("--cuda-accel-cov", path)
    assert result.ret == pytest.ExitCode.USAGE_ERROR and words in result.stderr.str()
    assert test.read_text() == "def test_it(): pass"
