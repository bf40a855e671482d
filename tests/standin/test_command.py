"""`cuda-accel run` and `pytest --cuda-accel-driver`, with ctypes for a client."""

import re
import signal
import textwrap

import pytest
from standin_support import python, run

from cuda_accel.cli import main

pytestmark = pytest.mark.slow

CLIENT = '''
import ctypes as c
cu = c.CDLL("libcuda.so.1")
PTX = b""".version 8.0
.target sm_75
.address_size 64
.visible .entry fill(.param .u64 y) { .reg .b32 %t; .reg .b64 %y, %at;
  ld.param.u64 %y, [y]; mov.u32 %t, %tid.x; mad.wide.u32 %at, %t, 4, %y; st.u32 [%at], %t; }
.visible .entry spin(.param .u64 y) { again: bra again; }"""

def made(function, *arguments):
    assert function(c.byref(out := c.c_void_p()), *arguments) == 0
    return out

def launch(threads, name=b"fill"):
    assert cu.cuInit(0) == cu.cuCtxSetCurrent(made(cu.cuDevicePrimaryCtxRetain, 0)) == 0
    kernel = made(cu.cuModuleGetFunction, made(cu.cuModuleLoadData, PTX), name)
    y = made(cu.cuMemAlloc_v2, c.c_size_t(16))
    cu.cuLaunchKernel(kernel, 1, 1, 1, threads, 1, 1, 0, None, c.pointer(c.pointer(y)), None)
    return y

def read(y):
    assert cu.cuMemcpyDtoH_v2(host := (c.c_int * 4)(), y, c.c_size_t(16)) == 0
    return list(host)
'''


@pytest.fixture
def script(tmp_path):
    (tmp_path / "client.py").write_text(CLIENT)

    def write(text, name="program.py"):
        (tmp_path / name).write_text("from client import *\n" + textwrap.dedent(text))
        return tmp_path / name

    return write


def test_a_script_and_a_module_run_as_under_python(script, tmp_path):
    path = script("import sys; print(__name__, sys.argv[1:], read(launch(4))); sys.exit(3)")
    for start in ([path], ["-m", "program"]):
        done = run(*start, "--gpu", "-m", "a b", cwd=tmp_path)
        assert done.stdout == "__main__ ['--gpu', '-m', 'a b'] [0, 1, 2, 3]\n"
        assert done.returncode == 3 and "No GPU was used" in done.stderr


def test_an_exception_has_the_programs_traceback(script):
    done = run(script("1 / 0"))
    assert done.returncode == 1 and len(re.findall("(?m)^  File", done.stderr)) == 1


def test_a_finding_that_the_program_ignores_fails_the_run(script):
    done = run(script("launch(5)"))
    assert done.returncode == 1 and "out-of-bounds" in done.stderr and "Findings: 1" in done.stderr


@pytest.mark.parametrize("how", ["spawn", "fork", "subprocess"])
def test_children_have_it_too(script, how):
    path = script(f"""
        import multiprocessing, subprocess, sys
        def child():
            launch(5)
            cu.cuCtxSynchronize()
        if __name__ == "__main__" and "{how}" == "subprocess":
            code = "import program; program.child()"
            subprocess.run([sys.executable, "-c", code], cwd=sys.path[0])
        elif __name__ == "__main__":
            (process := multiprocessing.get_context("{how}").Process(target=child)).start()
            process.join()
    """)
    done = run(path)
    assert done.returncode == 1 and "Findings: 1" in done.stderr, done.stderr


def test_as_on_a_gpu_a_fork_loses_a_driver_that_has_started(script):
    path = script("""
        import os
        launch(4)
        if not os.fork():
            os._exit(cu.cuInit(0))
        print(os.waitstatus_to_exitcode(os.wait()[1]), cu.cuCtxSynchronize())
    """)
    assert run(path).stdout == "3 0\n"


def test_it_leaves_nothing_behind(script, tmp_path):
    (temporary := tmp_path / "tmp").mkdir()
    assert run(script("launch(4)"), TMPDIR=str(temporary)).returncode == 0
    assert not list(temporary.iterdir())


@pytest.mark.parametrize(
    ("visible", "expected"), [("3,1", "0 2"), ("0,9,1", "0 1"), ("", "100 0"), ("-1", "100 0")]
)
def test_visible_devices(script, visible, expected):
    path = script(
        "n = c.c_int(); s = cu.cuInit(0); cu.cuDeviceGetCount(c.byref(n)); print(s, n.value)"
    )
    assert run(path, CUDA_VISIBLE_DEVICES=visible).stdout.strip() == expected


def test_another_gpu_and_our_own_device(script):
    path = script("""
        import numpy as np, cuda_accel as ca
        with ca.open_device() as dev:
            print(dev.backend, dev.properties.compute_capability, ca.gpu_available())
            x = dev.upload(np.int32([5, 6, 7, 8]))
            launch(4)
            print(read(c.c_void_p(x.data_ptr())))
    """)
    done = run("--gpu", "sm_80", path, PYTHONWARNINGS="error")
    assert done.stdout == "mock (8, 0) False\n[5, 6, 7, 8]\n", done.stderr
    assert "A100" in done.stderr


def test_what_is_not_modelled_fails_by_name(script):
    done = run(script("cu.cuInit(0); print(cu.cuGreenCtxDestroy(None))"))
    assert done.stdout == "801\n" and "does not model cuGreenCtxDestroy" in done.stderr


def test_a_finalizer_may_free_on_top_of_a_kernel(script):
    path = script("""
        y, log = launch(4), []
        free = c.CFUNCTYPE(None, c.c_void_p)(lambda _: log.append(cu.cuMemFree_v2(y)))
        cu.cuLaunchHostFunc(None, free, None)
        print(cu.cuCtxSynchronize(), log, cu.cuMemFree_v2(y))
    """)
    assert run(path).stdout == "0 [0] 1\n"


def test_a_thread_that_python_does_not_know(script):
    path = script("""
        libc, thread, status = c.CDLL(None), c.c_ulong(), c.c_void_p(7)
        libc.pthread_create(c.byref(thread), None, c.cast(cu.cuInit, c.c_void_p), None)
        libc.pthread_join(thread, c.byref(status))
        print((status.value or 0) & 0xFFFFFFFF, cu.cuDeviceGetCount(c.byref(c.c_int())))
    """)
    assert run(path).stdout == "0 0\n"


def test_a_step_budget(script):
    done = run("--step-budget", 77, script('launch(1, b"spin")'))
    assert done.returncode == 1 and "over 77 steps" in done.stderr


def test_a_fault_that_no_kernel_made_fails_the_run(script):
    path = script("""
        y, stream = launch(4), made(cu.cuStreamCreate, 0)
        cu.cuStreamBeginCapture_v2(stream, 2)
        cu.cuMemsetD8Async(y, 0, c.c_size_t(4), stream)
        cu.cuStreamEndCapture(stream, c.byref(graph := c.c_void_p()))
        cu.cuMemFree_v2(y)
        cu.cuGraphLaunch(made(cu.cuGraphInstantiateWithFlags, graph, c.c_uint64(0)), stream)
    """)
    done = run(path)
    assert done.returncode == 1 and "which was freed" in done.stderr


def test_ctrl_c_ends_a_wait(script):
    path = script("""
        import os, signal, threading, time
        signal.signal(signal.SIGINT, signal.default_int_handler)
        threading.Timer(0.3, os.kill, (os.getpid(), signal.SIGINT)).start()
        launch(1, b"spin")
        cu.cuCtxSynchronize()
        time.sleep(60)
    """)
    done = run(path)
    assert done.returncode == -signal.SIGINT and "KeyboardInterrupt" in done.stderr


def test_bad_arguments_and_other_systems(capsys, monkeypatch, script):
    path = str(script(""))
    for words, message in [
        ([], "name a script"),
        (["no.py"], "no such"),
        (["--gpu=x", path], "'x'"),
    ]:
        assert main(["run", *words]) == 2
        assert message in capsys.readouterr().err
    monkeypatch.setattr("platform.machine", lambda: "aarch64")
    assert main(["run", path]) == 2
    assert "only on Linux on x86-64" in capsys.readouterr().err


@pytest.mark.parametrize("workers", [0, 2])
def test_under_pytest_a_finding_fails_its_test_alone(script, tmp_path, workers):
    script(
        """
        import pytest
        kept = launch(4)
        def test_before(): assert read(launch(4)) == [0, 1, 2, 3]
        def test_unwaited(): launch(5)
        def test_waited(): read(launch(5))
        @pytest.mark.xfail
        def test_expected(): read(launch(5))
        def test_after(): assert read(launch(4)) == read(kept)
        """,
        "test_user.py",
    )
    options = [
        "-rA",
        "--cuda-accel-driver",
        "-p",
        "no:cacheprovider",
        *[f"-n{workers}"] * bool(workers),
    ]
    done = python("-m", "pytest", *options, cwd=tmp_path)
    outcomes = {n: o for o, n in re.findall(r"(?m)^([A-Z]+) test_user.py::test_(\w+)", done.stdout)}
    failed = dict.fromkeys(("unwaited", "waited", "expected"), "FAILED")
    assert outcomes == {"before": "PASSED", "after": "PASSED", **failed}, done.stdout + done.stderr
    assert done.stdout.count("cuda_accel: out-of-bounds") >= 3 and "No GPU was used" in done.stdout
