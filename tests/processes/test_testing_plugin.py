"""The pytest plugin, as a user's project meets it."""

import os
import re
import sys

import pytest
from support import BACKEND, HELPERS, ROOT, needs_nvrtc

import cuda_accel as ca

pytest_plugins = ["pytester"]

IMPORT_PATH = [str(HELPERS), *map(os.path.abspath, sys.path)]
MOCK = "--cuda-accel-backend=mock"
PRELUDE = """
import time
import numpy as np, pytest
from hypothesis import assume, given, settings, strategies as st
import cuda_accel as ca
from cuda_accel.testing import fail
from kernels import PTX

@pytest.fixture(scope="session")
def module(device):
    return device.load_module(PTX)

@pytest.fixture(scope="module")
def crash(module):
    kernel = module["crash"]
    return lambda: kernel(grid=1, block=1)

@pytest.fixture(scope="class")
def saxpy(module):
    return module["saxpy"]

def works(device, saxpy):
    x = device.full(3, 1, np.float32)
    saxpy(np.float32(2), x, x, 3, grid=1, block=3)
    assert x.numpy().tolist() == [3, 3, 3]
"""


@pytest.fixture
def run(pytester, monkeypatch):
    """Runs pytest in a child, with the plugins named: the entry point needs an install."""
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
    monkeypatch.setenv("PYTHONPATH", os.pathsep.join(IMPORT_PATH))
    # Hypothesis has other defaults there.
    monkeypatch.delenv("CI", raising=False)

    def run(source, *options, prelude=PRELUDE):
        pytester.makepyfile(test_user=prelude + source)
        plugins = ["-p", "cuda_accel.testing.plugin", "-p", "_hypothesis_pytestplugin"]
        flags = ["-v", "--tb=short", "--strict-markers", "--hypothesis-seed=0", "-W", "error"]
        return pytester.runpytest_subprocess(*plugins, *flags, *options, timeout=120)

    return run


def outcomes(result):
    return dict(re.findall(r"(?m)^\S+::test_(\S+) ([A-Z]+)", result.stdout.str()))


def shrunk(result, test):
    """The arguments in Hypothesis's report on a test."""
    (report,) = re.findall(rf"(?s)\w: test_{test}\(\n(.*?)\nE? +\)", result.stdout.str())
    return dict(re.findall(r"(?m)^E? +(\w+)=(.*?),(?:  #.*)?$", report))


FAULTS = """
def test_unwaited(device, crash):
    crash()

def test_after_unwaited(device, saxpy):
    works(device, saxpy)

def test_expected(device, crash):
    with pytest.raises(ca.KernelFault):
        crash()
        device.synchronize()

def test_after_expected(device, saxpy):
    works(device, saxpy)
"""
EXAMPLES = """
@given(n=st.integers(0, 9))
def test_waited(device, crash, saxpy, n):
    works(device, saxpy)
    if n >= 5:
        crash()
    works(device, saxpy)

@given(n=st.integers(0, 9))
def test_unwaited(device, crash, n):
    if n >= 6:
        crash()
"""
MORE_EXAMPLES = """
@given(n=st.integers(0, 9))
def test_unawaited(device, module, n):
    if n >= 7:
        future = device.submit(module["crash"], grid=1, block=1)
        while not future.done():
            time.sleep(0.001)

@given(n=st.integers(0, 9))
def test_rejected(device, crash, n):
    if n >= 4:
        crash()
    assume(n < 4)

@given(n=st.integers(0, 9))
def test_expected(device, crash, saxpy, n):
    works(device, saxpy)
    with pytest.raises(ca.KernelFault):
        crash()
        device.synchronize()

class TestMethods:
    @pytest.mark.parametrize("scale", [1, 2])
    @given(n=st.integers(0, 1))
    def test_slow(self, device, scale, n):
        time.sleep(0.3)

@settings(deadline=10)
@given(n=st.just(0))
def test_own_deadline(device, n):
    time.sleep(0.05)
"""


@pytest.mark.faults
def test_a_fault_fails_its_own_test_and_leaves_the_next_alone(run):
    result = run(FAULTS, f"--cuda-accel-backend={BACKEND}")
    assert outcomes(result) == {
        "unwaited": "FAILED",
        "after_unwaited": "PASSED",
        "expected": "PASSED",
        "after_expected": "PASSED",
    }
    result.stdout.fnmatch_lines(["E *KernelFault*"])
    ran_on = "were mocked" if BACKEND == "mock" else "ran on *, in a worker process"
    result.stdout.fnmatch_lines([f"cuda_accel: these tests {ran_on}*"])


def test_a_fault_shrinks_to_its_cause_with_no_settings(run):
    result = run(EXAMPLES + MORE_EXAMPLES, MOCK)
    least = {"waited": "5", "unwaited": "6", "unawaited": "7", "rejected": "4"}
    assert outcomes(result) == {
        **dict.fromkeys([*least, "own_deadline"], "FAILED"),
        **dict.fromkeys(["expected", "slow[1]", "slow[2]"], "PASSED"),
    }
    assert {test: shrunk(result, test)["n"] for test in least} == least
    result.stdout.no_re_match_line(".*(Flaky|distinct failures|HealthCheck)")


@pytest.mark.faults
def test_it_shrinks_in_a_worker_process_too(run):
    source = """
@given(n=st.integers(0, 3))
def test_unwaited(device, crash, saxpy, n):
    assert device.isolated
    works(device, saxpy)
    if n >= 3:
        crash()
"""
    result = run(source, f"--cuda-accel-backend={BACKEND}", "--cuda-accel-isolate")
    assert shrunk(result, "unwaited")["n"] == "3"
    result.stdout.fnmatch_lines(["E *KernelFault*", "cuda_accel: *in a worker process*"])


@pytest.mark.faults
def test_a_device_that_cannot_restart_blames_the_first_fault_and_stops(run):
    source = f"""
from cuda_accel.raw.platform import MockPlatform
MockPlatform.restartable = False
{EXAMPLES}"""
    result = run(source, f"--cuda-accel-backend={BACKEND}", "--cuda-accel-no-isolate")
    assert outcomes(result) == {"waited": "FAILED", "unwaited": "ERROR"}
    result.stdout.fnmatch_lines(["*::test_waited ended CUDA*", "E *KernelFault*", "*To shrink*"])


def test_other_harm_does_not_spread(run):
    source = """
@pytest.mark.parametrize("again", range(5))
def test_kills_an_actor(device, again):
    with fail(device, "cuMemsetD8Async", RuntimeError()):
        with pytest.raises(ca.GpuRuntimeError, match="was restarted"):
            device.zeros(3)

def test_lost_failure(device):
    with fail(device, "cuMemsetD8Async", 1):
        future = device.submit(device.zeros, 3)
        while not future.done():
            time.sleep(0.001)

@pytest.fixture
def faulting(device, crash):
    crash()
    device.synchronize()

def test_faulting_fixture(faulting):
    pass

def test_healthy(device, saxpy):
    works(device, saxpy)

def test_closes(device):
    device.close()

def test_after_close(device):
    pass
"""
    result = run(source, MOCK)
    assert outcomes(result) == {
        **{f"kills_an_actor[{again}]": "PASSED" for again in range(5)},
        "lost_failure": "FAILED",
        "faulting_fixture": "ERROR",
        "healthy": "PASSED",
        "closes": "PASSED",
        "after_close": "ERROR",
    }
    result.stdout.fnmatch_lines(["*::test_closes closed the device*"])


LEAKS = """
kept = []

@pytest.fixture
def operand(device):
    return device.zeros(7)

def test_tidy(device, saxpy, operand):
    works(device, saxpy)

def test_leaky(device):
    kept.append(device.zeros(2))

@pytest.mark.leak_check
def test_marked(device):
    kept.append(device.zeros(3))

@pytest.mark.gpu
def test_gpu():
    pass
"""


@pytest.mark.parametrize(
    ("options", "leaky"), [([], "PASSED"), (["--cuda-accel-leak-check"], "FAILED")]
)
def test_the_markers_and_the_leak_check(run, options, leaky):
    backend = "mock" if options else BACKEND
    result = run(LEAKS, f"--cuda-accel-backend={backend}", *options)
    gpu = "SKIPPED" if backend == "mock" else "PASSED"
    assert outcomes(result) == {"tidy": "PASSED", "leaky": leaky, "marked": "FAILED", "gpu": gpu}
    result.stdout.fnmatch_lines(["E *leaked on *: 24 bytes of buffers"])


@pytest.mark.skipif(ca.gpu_available(), reason="needs a machine without a GPU")
def test_without_a_driver_the_mock_is_the_default_but_never_stands_in_for_cuda(run, monkeypatch):
    monkeypatch.delenv("CUDA_ACCEL_BACKEND", raising=False)
    source = "def test_any(device): pass\n@pytest.mark.gpu\ndef test_gpu(device): pass\n"
    result = run(source)
    assert outcomes(result) == {"any": "PASSED", "gpu": "SKIPPED"}
    result.stdout.fnmatch_lines(["cuda_accel: these tests were mocked*"])
    assert outcomes(run(source, "--cuda-accel-backend=cuda")) == {"any": "ERROR", "gpu": "ERROR"}


def test_an_unrelated_project_notices_nothing(run, pytester):
    pytester.makeini("[pytest]\nmarkers = gpu: runs on another maker's GPU")
    source = """
import sys, pytest

@pytest.fixture
def device():
    return "cpu"

@pytest.mark.gpu
def test_own(device):
    assert device == "cpu"
    assert not [name for name in sys.modules if "raw._ffi" in name or "mock.machine" in name]
"""
    result = run(source, prelude="")
    assert outcomes(result) == {"own": "PASSED"}
    result.stdout.no_re_match_line("cuda_accel")


@needs_nvrtc
def test_the_example_finds_and_shrinks_the_off_by_one(run):
    result = run((ROOT / "examples/find_off_by_one.py").read_text(), MOCK, prelude="")
    assert outcomes(result) == {"twice": "FAILED"}
    assert shrunk(result, "twice")["launch"] == "LaunchSize(n=1, grid=1, block=2)"
    result.stdout.fnmatch_lines(["E *out-of-bounds*'twice' at *:5, *thread (1, 0, 0)*"])


@needs_nvrtc
def test_a_fault_leaves_no_module_stale_for_the_next_test(run):
    source = """
@pytest.fixture(scope="session")
def counting(device):
    return device.compile("__device__ int n; __global__ void k() { n += 1; }")

def test_first(device, counting, crash):
    counting["k"](grid=1, block=1)
    crash()

def test_second(device, counting):
    counting["k"](grid=1, block=1)
    assert counting.get_global("n", np.int32).item() == 1
"""
    run(source, MOCK).assert_outcomes(passed=1, failed=1)
