"""`cuda-accel selftest`: its table and exit status, on devices that work and that do not."""

import re

import pytest
from stub_libraries import Machine, needs_stubs, skip_if_system_has
from support import BACKEND, needs_nvrtc, run_script

import cuda_accel as ca
from cuda_accel import testing
from cuda_accel.cli import main, selftest
from cuda_accel.cli.checks import CHECKS

COMMAND = "import sys, cuda_accel.cli; sys.exit(cuda_accel.cli.main(['selftest', *sys.argv[1:]]))"


def results(output):
    """Each row's last column."""
    rows = output.split("Result\n")[1].split("\n\n")[0].splitlines()
    return {row.split()[0]: re.split(r"\s{2,}", row)[-1] for row in rows}


@pytest.fixture
def mock(monkeypatch):
    """The device that the command will be given."""
    with ca.open_device(mock=True) as dev:
        monkeypatch.setattr(selftest, "open_device", lambda *_, **__: dev)
        yield dev


@pytest.mark.slow
def test_whatever_is_installed_passes(dev):
    done = run_script(COMMAND)
    assert (done.returncode, done.stderr) == (0, ""), done.stdout
    assert results(done.stdout) == {
        name: "ok" if dev.supports(check.library) else "missing" for name, check in CHECKS.items()
    }
    assert ("no GPU was tested" in done.stdout) == (BACKEND == "mock")


@pytest.mark.slow
@pytest.mark.skipif(not ca.webgpu_available(), reason="needs a WebGPU adapter")
def test_webgpu_runs_its_part():
    done = run_script(COMMAND, "--strict", backend="webgpu")
    assert done.returncode == 0, done.stdout + done.stderr
    found = results(done.stdout)
    assert [name for name in found if found[name] == "ok"] == ["memory", "tensor", "blas", "fft"]
    assert found["solver"] == "not on backend"
    assert run_script(COMMAND, "solver", backend="webgpu").returncode == 1


@needs_nvrtc
@pytest.mark.parametrize("name", [name for name in CHECKS if CHECKS[name].library != "nvrtc"])
def test_a_check_calls_its_library(mock, name):
    with testing.call_log(mock) as calls:
        CHECKS[name].run(mock)
    assert CHECKS[name].library in {call.library for call in calls}


@needs_nvrtc
@pytest.mark.parametrize("name", CHECKS)
@pytest.mark.parametrize("damage", [0.5, float("nan")])
def test_a_wrong_result_fails(mock, name, damage, monkeypatch, capsys):
    download = ca.GpuBuffer.numpy
    monkeypatch.setattr(ca.GpuBuffer, "numpy", lambda buffer: download(buffer) * damage)
    assert main(["selftest", name]) == 1
    assert re.search(f"{name}: the (result differs|numbers are not)", capsys.readouterr().out)


def test_one_librarys_error_leaves_the_others_to_run(mock, capsys):
    with testing.fail(mock, "cublasCreate_v2", "CUBLAS_STATUS_NOT_INITIALIZED", times=None):
        assert main(["selftest", "blas", "fft"]) == 1
    output = capsys.readouterr().out
    assert results(output) == {"blas": "FAILED", "fft": "ok"}
    assert "CUBLAS_STATUS_NOT_INITIALIZED" in output


def test_nothing_runs_after_a_fault(mock, capsys):
    with testing.fail(mock, "cuLaunchKernelEx", "CUDA_ERROR_ILLEGAL_ADDRESS"):
        assert main(["selftest", "fft", "memory", "blas"]) == 1
    output = capsys.readouterr().out
    assert results(output) == {"fft": "ok", "memory": "FAILED", "blas": "not run"}
    assert "memory: KernelFault" in output


@pytest.mark.parametrize("where", ["device", "host"])
def test_a_hang_is_reported(mock, where, capsys):
    with testing.stall(mock, "cuLaunchKernelEx", where=where):
        assert main(["selftest", "memory", "blas", "--timeout", "0.3"]) == 1
    output = capsys.readouterr().out
    assert results(output) == {"memory": "FAILED", "blas": "not run"}
    assert "no answer within 0.3 s" in output


def on(machine, *argv):
    script = f"sys.stderr = sys.stdout; print(cuda_accel.cli.main(['selftest', *{argv}]))"
    output, status = machine.run(script).rsplit("\n", 1)
    return output, int(status)


@needs_stubs
def test_with_nothing_installed(tmp_path):
    skip_if_system_has("cuda", "nvrtc")
    machine = Machine(tmp_path)
    output, status = on(machine)
    assert status == 0, output
    assert (results(output)["compile"], results(output)["blas"]) == ("missing", "ok")
    assert "pip install" in output
    assert "No NVIDIA driver is installed, so this ran on the CPU mock" in output
    for argv in (["compile"], ["memory", "--strict"], ["--backend", "cuda"]):
        output, status = on(machine, *argv)
        assert status == 1 and "FAILED" in output, argv


@needs_stubs
def test_a_driver_with_no_gpu(tmp_path):
    machine = Machine(tmp_path)
    machine.driver(init_status=100)
    output, status = on(machine)
    assert status == 1
    assert "did not open" in output and "CUDA_ERROR_NO_DEVICE" in output


@pytest.mark.parametrize("argv", [["lapack"], ["--timeout", "nan"], ["--timeout", "0"]])
def test_bad_arguments(argv, capsys):
    with pytest.raises(SystemExit) as caught:
        main(["selftest", *argv])
    assert caught.value.code == 2
    assert repr(argv[-1]) in capsys.readouterr().err
