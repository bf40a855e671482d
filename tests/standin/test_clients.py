"""Other libraries' programs under `cuda-accel run`: right ones, and faults at their lines."""

import re
from pathlib import Path

import pytest
from standin_support import PROGRAMS, line_of, needs, run

pytestmark = pytest.mark.slow

CLIENTS = {
    "cuda_bindings": ("cuda.bindings", "reverse.cu"),
    "cuda_core": ("cuda.core", "reverse.cu"),
    "cupy": ("cupy", "reverse.cu"),
    "numba": ("numba_cuda", "with_numba.py"),
    "pycuda": ("pycuda", "reverse.cu"),
    "triton": ("triton", "with_triton.py"),
}


@pytest.mark.parametrize("client", CLIENTS)
def test_a_right_program(client):
    needs(CLIENTS[client][0])
    done = run(PROGRAMS / f"with_{client}.py", "right")
    assert (done.returncode, done.stdout) == (0, "right\n"), done.stderr
    assert re.findall("cuda_accel: (.*)", done.stderr) == [
        "the mock stood in for the driver, as H100 (sm_90). No GPU was used"
    ]


@pytest.mark.parametrize(("case", "problem"), [("overrun", "out-of-bounds"), ("race", "data race")])
@pytest.mark.parametrize("client", CLIENTS)
def test_a_fault_is_reported_at_its_line(client, case, problem):
    (module, source), program = CLIENTS[client], f"with_{client}.py"
    needs(module)
    done = run(PROGRAMS / program, case)
    assert done.returncode == 1 and not done.stdout
    place = rf"{re.escape(source)}:{line_of(source, case)}\b"
    assert re.search(rf"cuda_accel: {problem}.*{place}", done.stderr), done.stderr
    launch = line_of(program, "launch")
    assert f"The last launch came from {PROGRAMS / program}:{launch}\n" in done.stderr


@pytest.mark.parametrize(
    ("program", "modules"),
    [
        ("cupy_arrays", "cupy"),
        ("cupy_libraries", "cupy"),
        ("cuda_core_graph", "cuda.core"),
        ("pycuda_arrays", "pycuda"),
        ("triton_on_cuda", "triton torch"),
    ],
)
def test_a_clients_other_parts(program, modules):
    needs(*modules.split())
    done = run(PROGRAMS / f"{program}.py")
    assert (done.returncode, done.stdout) == (0, "right\n"), done.stderr


def test_a_finding_names_a_file_with_pycudas_source(tmp_path):
    needs("pycuda")
    (path := tmp_path / "p.py").write_text("""
import pycuda.autoinit, pycuda.compiler, pycuda.driver
source = "__global__ void k(int* y) {\\n y[1] = 1; }"
pycuda.compiler.SourceModule(source).get_function("k")(pycuda.driver.mem_alloc(4), block=(1, 1, 1))
""")
    file, line = re.search(r"out-of-bounds.*? at (\S+):(\d+)", run(path).stderr).groups()
    assert Path(file).read_text().splitlines()[int(line) - 1] == " y[1] = 1; }"


def test_what_needs_nvidias_runtime_fails_the_run(tmp_path):
    needs("cupy")
    (path := tmp_path / "p.py").write_text("import cupy\ncupy.random.XORWOW(0)")
    done = run(path)
    assert done.returncode == 1 and "runtime library cannot start" in done.stderr


def test_tritons_kernels_on_cpu_tensors():
    needs("triton", "torch")
    done = run(PROGRAMS / "triton_kernels.py")
    assert (done.returncode, done.stdout.count("is right")) == (0, 5), done.stderr


def test_a_cpu_tensor_has_its_bounds(tmp_path):
    needs("triton", "torch")
    (path := tmp_path / "p.py").write_text(
        "import torch, triton, triton.language as tl\n"
        "@triton.jit\n"
        "def fill(y):\n"
        "    tl.store(y + tl.arange(0, 8), 1)\n"
        "fill[(1,)](torch.zeros(7))\n"
    )
    done = run(path)
    assert done.returncode == 1 and re.search(r"out-of-bounds.* p\.py:4|/p\.py:4", done.stderr)
    assert "28-byte" in done.stderr


def test_tritons_spare_threads_race_only_if_their_loads_count(tmp_path):
    needs("triton")
    (path := tmp_path / "p.py").write_text("""import triton, triton.language as tl, cuda_accel as ca
@triton.jit
def harmless(y, same):
    x = tl.load(same + tl.arange(0, 8))
    tl.store(y + tl.arange(0, 8), x / tl.sum(x))
@triton.jit
def between_programs(y):
    tl.store(y, tl.load(y) + 1)
@triton.jit
def spread(y):
    x = tl.load(y)
    tl.store(y, x + 1)
    tl.store(y + 1 + tl.arange(0, 128), x)
y = ca.open_device().ones(129, "f4")
harmless[(1,)](y, y), between_programs[(2,)](y), spread[(1,)](y)
""")
    done = run("--collect", path)
    found = set(re.findall(r"data race in kernel '(\w+)'", done.stderr))
    assert found == {"between_programs", "spread"}, done.stderr


@pytest.mark.parametrize("client", ["numba", "triton"])
def test_a_waiver_in_python(client, tmp_path):
    needs(CLIENTS[client][0])
    text = (PROGRAMS / f"with_{client}.py").read_text().partition("np.testing")[0] + "print('ran')"
    (path := tmp_path / "p.py").write_text(text.replace("# race", "# cuda_accel: ignore[races]"))
    done = run("--collect", path, "race")
    assert done.stdout == "ran\n" and "data race" not in done.stderr, done.stderr


def test_numbas_grid_groups_and_linked_code(tmp_path):
    needs("numba_cuda")
    (path := tmp_path / "p.py").write_text("""
import numpy as np
from numba import cuda
source = cuda.CUSource('extern "C" __device__ int twice(int* y, int x) { *y = 2 * x; return 0; }')
twice = cuda.declare_device("twice", "int32(int32)", link=source)
@cuda.jit
def mirror(x, y, nothing):
    i = cuda.grid(1)
    x[i] = twice(i)
    cuda.cg.this_grid().sync()
    y[i] = x[95 - i]
x, y = cuda.device_array(96, np.int32), cuda.device_array(96, np.int32)
mirror[3, 32](x, y, ((), ()))
assert y.copy_to_host().tolist() == list(range(190, -1, -2))
""")
    done = run(path)
    assert done.returncode == 0, done.stderr


def test_numbas_reference_counts(tmp_path):
    needs("numba_cuda")
    (path := tmp_path / "p.py").write_text("""
import numpy as np
from numba import cuda
cuda.config.CUDA_ENABLE_NRT = True
@cuda.jit
def every(out):
    for i, case in enumerate((np.array([1.0, 0.0]), np.array([1.0, 2.0]))):
        out[i] = np.all(case)
every[1, 1](out := np.zeros(2, bool))
assert out.tolist() == [False, True]
""")
    done = run(path)
    assert done.returncode == 0, done.stderr


def test_a_destructors_call_keeps_the_exception_that_is_under_way(tmp_path):
    needs("cuda.core")
    (path := tmp_path / "p.py").write_text("""
from cuda.core import Device
(device := Device()).set_current()
try:
    [device.create_stream(), 1 / 0]
except Exception as error:
    print(type(error).__name__)
""")
    done = run(path)
    assert done.stdout == "ZeroDivisionError\n" and "SystemError" not in done.stderr, done.stderr


def test_numba_closes_its_device(tmp_path):
    needs("numba_cuda")
    (path := tmp_path / "p.py").write_text(
        "from numba import cuda\nheld = cuda.device_array(9)\ncuda.close()\nprint('closed')"
    )
    done = run(path)
    assert (done.returncode, done.stdout) == (0, "closed\n"), done.stderr
