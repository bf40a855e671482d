"""What the tests of `cuda-accel run` share."""

import importlib.util
import os
import platform
import subprocess
import sys

import pytest
from support import ROOT

PROGRAMS = ROOT / "tests" / "standin" / "programs"


def needs(*modules):
    if (sys.platform, platform.machine()) != ("linux", "x86_64"):
        pytest.skip("needs Linux on x86-64")
    for module in modules:
        if not importlib.util.find_spec(module):
            assert os.environ.get("CUDA_ACCEL_TEST_CLIENTS") != "required", f"no {module}"
            pytest.skip(f"needs {module}")


def python(*words, cwd=None, **variables):
    needs()
    env = {name: value for name, value in os.environ.items() if name != "CUDA_ACCEL_BACKEND"}
    env["PYTHONPATH"] = os.pathsep.join(map(os.path.abspath, sys.path))
    return subprocess.run(
        [sys.executable, *map(str, words)],
        env=env | variables,
        cwd=cwd,
        capture_output=True,
        text=True,
        timeout=280,
    )


def run(*words, **settings):
    return python("-m", "cuda_accel", "run", *words, **settings)


def line_of(file, mark):
    lines = (PROGRAMS / file).read_text().splitlines()
    return next(n for n, line in enumerate(lines, 1) if line.endswith((f"# {mark}", f"// {mark}")))
