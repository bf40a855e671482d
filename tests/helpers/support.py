"""What several test files share."""

import contextlib
import os
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest

import cuda_accel as ca

HELPERS = Path(__file__).parent
ROOT = HELPERS.parents[1]
BACKEND = os.environ.get("CUDA_ACCEL_BACKEND") or ("cuda" if ca.gpu_available() else "mock")
#: Whether the `dev` fixture's device is isolated.
ISOLATE = os.environ.get("CUDA_ACCEL_TEST_ISOLATE") == "1"


def _has_nvrtc():
    try:
        ca.raw.load("nvrtc", "cuda")
    except ca.LibraryNotFound:
        return False
    return True


needs_nvrtc = pytest.mark.skipif(not _has_nvrtc(), reason="needs NVRTC")
needs_in_process = pytest.mark.skipif(ISOLATE, reason="needs the actors in this process")


@contextlib.contextmanager
def ctrl_c_in(function, event):
    """The block must end by a Ctrl-C that arrives at a `sys.setprofile` event of that function."""

    def interrupt(frame, kind, _):
        if (frame.f_code.co_name, kind) == (function, event):
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        sys.setprofile(interrupt)
        try:
            yield
        finally:
            sys.setprofile(None)


def run_script(source, *args, backend=BACKEND, timeout=120):
    """Run Python in a child process, where `np` and `ca` are imported."""
    code = "import numpy as np, cuda_accel as ca\n" + textwrap.dedent(source)
    env = {**os.environ, "CUDA_ACCEL_BACKEND": backend}
    command = [sys.executable, "-c", code, *map(str, args)]
    return subprocess.run(command, env=env, capture_output=True, text=True, timeout=timeout)


def output_of(source, *args, **options):
    """As `run_script`, for a script that must succeed and write nothing to stderr."""
    done = run_script(source, *args, **options)
    assert (done.returncode, done.stderr) == (0, ""), done.stdout + done.stderr
    return done.stdout
