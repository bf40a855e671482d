"""Files with host code, which go through nvcc."""

import os
import sys
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from support import needs_nvcc, needs_nvrtc, nvcc

import cuda_accel as ca
from cuda_accel.cli import main
from cuda_accel.compiler import compile_source, read_image
from cuda_accel.compiler.nvcc import Nvcc

pytestmark = [pytest.mark.slow, needs_nvcc, needs_nvrtc]

PROGRAM = """
#include <vector>
struct Step { short count; double size; };
__constant__ float bias[2];
namespace work {
template <class T, int N> __global__ void scale(T* x, T by) { x[threadIdx.x] *= by * N; }
}
static __global__ void advance(float* x, Step step) {
    x[threadIdx.x] += step.count * step.size + bias[1];
}
int main() {
    std::vector<float> host(4);
    work::scale<float, 4><<<1, 4>>>(host.data(), 2);
    advance<<<1, 4>>>(host.data(), {1, 2});
}
"""
SMALL = "__global__ void k(int* y) { *y = %s; }\nvoid run(int* y) { k<<<1, 1>>>(y); }\n"


def result(dev, source, **settings):
    y = dev.zeros(1, np.int32)
    dev.compile(source, **settings)["k"](y, grid=1, block=1)
    return y.item()


@pytest.fixture
def runs(monkeypatch):
    seen, call = [], Nvcc._call
    monkeypatch.setattr(Nvcc, "_call", lambda self, words: seen.append(words) or call(self, words))
    return seen


def test_a_whole_program_has_names_types_and_variables(dev, rng):
    module = dev.compile(PROGRAM, names="work::scale<double, 3>")
    host = rng.random(7, np.float32)
    x, wide = dev.upload(host), dev.upload(host.astype(np.float64))
    module["scale<float,4>"](x, 0.5, grid=1, block=7)
    module["work::scale<double, 3>"](wide, 2, grid=1, block=7)
    module.get_global("bias", np.float32)[...] = np.float32([0, 10])
    module["advance"](x, np.array((3, 0.25), module.dtype("Step"))[()], grid=1, block=7)
    assert_allclose(x.numpy(), host * 2 + 10.75, rtol=1e-6)
    assert_allclose(wide.numpy(), host.astype(np.float64) * 6)
    with pytest.raises(TypeError, match=r"float\* x.*float32, not of float64"):
        module["scale<float, 4>"](wide, 0.5, grid=1, block=7)
    with pytest.raises(TypeError, match="size"):
        step = np.zeros((), np.dtype([("count", "i2"), ("size", "i8")], align=True))
        module["advance"](x, step[()], grid=1, block=7)
    assert module.cubin.startswith(b"\x7fELF")


def test_extern_c_kernels_are_typed_too(dev):
    source = 'extern "C" __global__ void k(short* y, float a) { *y = a; }'
    kernel, y = dev.compile(source, compiler="nvcc")["k"], dev.zeros(1, np.int16)
    kernel(y, 3, grid=1, block=1)
    assert y.item() == 3
    with pytest.raises(TypeError, match="int16"):
        kernel(dev.zeros(1, np.float16), 3, grid=1, block=1)


@pytest.mark.parametrize(
    ("before", "options"), [("#include <cuda.h>\n", ""), ("", "--expt-relaxed-constexpr")]
)
@pytest.mark.parametrize("after", ["", "int main() {}"])
def test_host_code_is_not_taken_for_the_devices(before, options, after):
    built = compile_source(before + SMALL % 1 + after, arch="sm_90", options=options, compiler=None)
    assert list(built.kernels) == ["_Z1kPi"] and ".func" not in built.ptx


def test_host_code_without_nvcc(monkeypatch):
    with pytest.raises(ca.CompileError, match="needs nvcc"):
        compile_source(SMALL % 1, arch="sm_90", compiler="nvrtc")
    monkeypatch.setattr("cuda.pathfinder.find_nvidia_binary_utility", lambda name: None)
    monkeypatch.setenv("PATH", "")
    with pytest.raises(ca.CompileError, match="pip install nvidia-cuda-nvcc"):
        compile_source(SMALL % 1, arch="sm_90", compiler=None)
    with pytest.raises(ca.LibraryNotFound, match="pip install nvidia-cuda-nvcc"):
        compile_source(SMALL % 1, arch="sm_90", compiler="nvcc")
    with pytest.raises(ValueError, match="'clang'"):
        compile_source(SMALL % 1, arch="sm_90", compiler="clang")


def test_nvcc_without_a_host_compiler(monkeypatch):
    monkeypatch.setenv("NVCC_CCBIN", "no-such-g++")
    with pytest.raises(ca.LibraryNotFound, match=r"C\+\+ compiler"):
        compile_source(SMALL % 1, arch="sm_90", compiler="nvcc")


def test_a_typo_in_device_code_does_not_start_nvcc(runs):
    with pytest.raises(ca.CompileError, match="typo"):
        compile_source("__global__ void k(int* y) { *y = typo; }", arch="sm_90", compiler=None)
    assert runs == []


def test_errors_name_the_users_file_and_line(dev, tmp_path):
    (path := tmp_path / "my kernels.cu").write_text("\n\n" + SMALL % "typo")
    with pytest.raises(ca.CompileError, match=r'my kernels\.cu\(3\).*"typo" is undefined'):
        dev.compile(path)
    with pytest.raises(ca.CompileError, match="names that were asked for"):
        dev.compile(SMALL % 1, names="other<3>")


def test_the_cache_follows_every_header(tmp_path, monkeypatch, runs):
    (system := tmp_path / "system").mkdir()
    monkeypatch.setenv("CPATH", str(system))
    (system / "far.h").write_text("#define FAR 100\n")
    (tmp_path / "near.h").write_text("#define NEAR 11\n")
    source = '#include <far.h>\n#include "near.h"\n' + SMALL % "FAR + NEAR"
    (path := tmp_path / "k.cu").write_text(source)

    def build():
        runs.clear()
        return compile_source(path, arch="sm_90", compiler=None).ptx

    assert ", 111;" in build() and runs
    assert ", 111;" in build() and not runs
    (tmp_path / "near.h").write_text("#define NEAR 22\n")
    assert ", 122;" in build()
    (system / "far.h").write_text("#define FAR 200\n")
    assert ", 222;" in build()


def test_paths_and_macros_stay_text(dev, tmp_path):
    (folder := tmp_path / "a, b 'c' $(touch ran) `touch ran` größe").mkdir()
    (folder / "include").mkdir()
    (folder / "include" / "seven.h").write_text("#define SEVEN 7\n")
    (path := folder / "k; x.cu").write_text("#include <seven.h>\n" + SMALL % "PICK(SEVEN, TEXT)")
    text = "a, $(touch ran) `x` 'y'"
    options = ["-DPICK(a,b)=(a * 100 + sizeof(b))", f'-DTEXT="{text}"']
    assert result(dev, path, options=options, include_dirs=folder / "include") == 701 + len(text)
    assert not list(tmp_path.rglob("ran")) and not Path("ran").exists()


@pytest.mark.parametrize("option", ["-Xptxas=$(touch {})", "-Xcompiler=-O2;touch {}", "-std=`{}`"])
def test_no_option_reaches_a_shell(tmp_path, option):
    with pytest.raises(ValueError, match="shell"):
        options = [option.format(tmp_path / "ran")]
        compile_source(SMALL % 1, arch="sm_90", compiler="nvcc", options=options)
    assert not os.listdir(tmp_path)


def test_a_file_as_windows_saves_it(dev, tmp_path):
    text = "\ufeff// größe\n#define N \\\n 5\n" + (SMALL % "N").rstrip()
    (path := tmp_path / "k.cu").write_bytes(text.replace("\n", "\r\n").encode())
    assert result(dev, path) == 5


def test_ptx_from_nvcc_has_names_and_types(dev, tmp_path):
    (tmp_path / "k.cu").write_text(PROGRAM)
    nvcc("-ptx", "k.cu", cwd=tmp_path)
    try:
        module = dev.load_module(tmp_path / "k.ptx")
    except ca.CompileError as error:
        assert "Update the driver" in str(error)
        pytest.skip("nvcc is newer than the driver")
    x = dev.ones(3, np.float32)
    module["scale< float,4 >"](x, 2, grid=1, block=3)
    assert_array_equal(x.numpy(), 8)
    with pytest.raises(TypeError, match="float32"):
        module["scale<float, 4>"](dev.ones(3, np.float64), 2, grid=1, block=3)


def test_the_command(tmp_path):
    (path := tmp_path / "k.cu").write_text(SMALL % 1)
    assert main(["compile", str(path)]) == 0
    assert read_image(tmp_path / "k.ptx").kernels["_Z1kPi"][0].name == "y"
    cubin = tmp_path / "k.cubin"
    assert main(["compile", str(path), "--compiler=nvcc", "--arch=sm_90", "-o", str(cubin)]) == 0
    assert read_image(cubin).entries == ("_Z1kPi",)


def test_the_mock_names_lines_and_takes_waivers(mock, tmp_path):
    source = "__global__ void k(int* y) {\n*y = threadIdx.x;%s\n}\nint main() {}"
    (path := tmp_path / "racy.cu").write_text(source % " // cuda_accel: ignore[races]")
    y = mock.zeros(1, np.int32)
    mock.compile(path)["k"](y, grid=1, block=64)
    assert 0 <= y.item() < 64
    path.write_text(source % "")
    with pytest.raises(ca.GpuRuntimeError, match=r"racy\.cu:2"):
        mock.compile(path)["k"](y, grid=1, block=64)
        mock.synchronize()


def test_an_installed_pytorchs_headers_are_found_unasked(mock, tmp_path, monkeypatch):
    """It changes the import path, which an isolated worker has only from its start."""
    source = "#include <torch/extension.h>\n" + SMALL % "VALUE"
    monkeypatch.setitem(sys.modules, "torch", None)
    with pytest.raises(ca.CompileError, match="Install PyTorch"):
        result(mock, source)
    monkeypatch.delitem(sys.modules, "torch")
    for value in (3, 4):
        package = tmp_path / str(value) / "torch"
        inner = package / "include/torch/csrc/api/include/torch"
        inner.mkdir(parents=True)
        (package / "__init__.py").write_text("raise AssertionError('imported')")
        (package / "include/torch/extension.h").write_text("#include <torch/all.h>")
        (inner / "all.h").write_text(f"#include <vector>\n#define VALUE {value}")
        monkeypatch.syspath_prepend(package.parent)
        assert result(mock, source) == value


@pytest.mark.parametrize(
    "code",
    [
        "__device__ int f(int x) { return larger(x, 6); }",
        # nvcc only warns of this one.
        "template <class T> __host__ __device__ T f(T x) { return larger(x, 6); }",
        "__device__ int f(int x) { return 6; } void g() { auto h = [] __device__ () {}; }",
    ],
)
def test_nvcc_gets_the_flags_that_it_asks_for(dev, code):
    larger = "#include <vector>\nconstexpr int larger(int a, int b) { return a > b ? a : b; }\n"
    assert result(dev, larger + code + SMALL % "f(*y)") == 6
