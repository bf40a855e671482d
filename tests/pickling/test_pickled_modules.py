"""Modules and kernels pickle by their source or image, with their variables."""

import copy
import pickle
import shutil

import numpy as np
import pytest
from pickling_support import again, loaded
from support import arch_of, needs_linker, needs_nvcc, needs_nvrtc, output_of

import cuda_accel as ca
from cuda_accel.compiler import compile_source
from cuda_accel.pickling import modules
from kernels import PTX

pytestmark = needs_nvrtc

PUT = 'extern "C" __global__ void put(int* x) { *x = VALUE; }'
ARCH = "template <class T> __global__ void arch(T* x) { *x = __CUDA_ARCH__ + MORE; }"
STATE = """
    struct Node { int count; int* next; };
    __constant__ float scale = 2;
    __device__ int calls, table[3] = {5, 6, 7};
    __device__ int* own = table;
    namespace { __device__ int hidden; }
    __device__ Node node;
    __device__ unsigned long long number;
    __global__ void step() { static int local; calls += ++local; own[1] += ++hidden; }
    __global__ void read(int* x) { *x = scale * calls + 100 * own[1]; }
    __global__ void keep(int* x) { node.next = x; }
    __global__ void aim(int* x) { *x = node.count + number; }
"""


def result_of(kernel, dev):
    kernel(x := dev.zeros(1, np.int32), grid=1, block=1)
    return x.item()


def posing_as(gpu):
    return ca.open_device(mock=ca.MockOptions(gpu=gpu))


@pytest.fixture
def older():
    with posing_as("sm_75") as device:
        yield device


def test_source_is_compiled_for_the_gpu_that_gets_it(dev, older):
    kernel = dev.compile(ARCH, names="arch<int>", options="-D MORE=3")["arch<int>"]
    new = again(older, kernel)
    assert (new.name, new.signature) == (kernel.name, kernel.signature)
    assert result_of(new, older) == 753
    with pytest.raises(TypeError):
        new(older.zeros(1), grid=1, block=1)
    assert result_of(again(dev, new), dev) == result_of(kernel, dev)


def test_a_kernel_that_comes_again_is_loaded_once(dev, mock, monkeypatch):
    monkeypatch.setattr(modules, "_MOST_KEPT", 1)
    stored = pickle.dumps(dev.load_module(PTX))
    first = loaded(mock, stored)
    assert loaded(mock, stored) is first
    assert loaded(dev, stored) is not first
    again(mock, dev.load_module(PTX + "\n"))
    assert loaded(mock, stored) is not first


def test_a_declared_signature_is_kept(dev):
    text = "struct P { int a; float b; }; __global__ void f(int* x, P p) { *x = p.a; }"
    pair = np.dtype([("a", "i4"), ("b", "f4")])
    kernel = dev.load_module(dev.compile(text).ptx)["f"].with_signature("unsigned* out", pair)
    new = again(dev, kernel)
    assert new.signature == kernel.signature
    new(x := dev.zeros(1, np.uint32), np.array((7, 1), pair), grid=1, block=1)
    assert x.item() == 7
    with pytest.raises(TypeError, match="out"):
        new(dev.zeros(1, np.float32), np.array((7, 1), pair), grid=1, block=1)


def write_project(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


@pytest.mark.parametrize(
    "compiler", [None, pytest.param("nvcc", marks=[needs_nvcc, pytest.mark.slow])]
)
def test_headers_go_along_as_they_were_compiled(dev, older, tmp_path, compiler):
    files = {
        "src/k.cu": '#include "near.h"\n#include <lib/far.h>\n#include "third.h"\n' + PUT,
        "src/near.h": '#include "../up.h"\n',
        "up.h": "#define UP 1\n",
        "include/lib/far.h": '#include "beside.h"\n',
        "include/lib/beside.h": "#define FAR 2\n",
        "more/third.h": "#define VALUE (__CUDA_ARCH__ + UP + FAR + FIRST)\n",
        "first.h": "#define FIRST 4\n",
    }
    write_project(top := tmp_path / "a project", files)
    options = ["-I", str(top / "more"), f"--pre-include={top / 'first.h'}"]
    module = dev.compile(
        top / "src/k.cu", include_dirs=top / "include", options=options, compiler=compiler
    )
    (top / "up.h").write_text("#define UP 1000\n")
    stored = pickle.dumps(module)
    shutil.rmtree(top)
    new = loaded(older, stored)
    assert result_of(new["put"], older) == 757
    assert pickle.dumps(new) == stored


@pytest.mark.parametrize("way", ["absolute", "macro", "link"])
def test_a_header_that_cannot_go_along_leaves_the_ptx(dev, mock, tmp_path, way):
    write_project(tmp_path, {"real/v.h": "#define VALUE 5\n"})
    (tmp_path / "link").symlink_to(tmp_path / "real")
    include = {
        "absolute": f'#include "{tmp_path}/real/v.h"',
        "macro": '#define NAME "real/v.h"\n#include NAME',
        "link": '#include "link/v.h"',
    }[way]
    with posing_as("sm_80") as first:
        stored = pickle.dumps(first.compile(f"{include}\n{PUT}", include_dirs=tmp_path)["put"])
    (tmp_path / "real/v.h").write_text("#define VALUE 6\n")
    assert result_of(loaded(dev, stored), dev) == 5
    with posing_as("sm_75") as older, pytest.raises(ca.CompileError, match="holds no source"):
        loaded(older, stored)


def test_without_a_compiler_the_ptx_is_loaded(dev, older, monkeypatch):
    stored = pickle.dumps(older.compile(ARCH, names="arch<int>", options="-DMORE=3")["arch<int>"])
    newer = pickle.dumps(dev.compile(PUT, options="-DVALUE=1"))

    def absent(*args, **kwargs):
        raise ca.LibraryNotFound("no NVRTC")

    monkeypatch.setattr(modules, "compile_module", absent)
    assert result_of(loaded(dev, stored), dev) == 753
    if arch_of(dev) != "sm_75":
        with pytest.raises(ca.LibraryNotFound, match=r"(?s)no NVRTC.*PTX in its pickle"):
            loaded(older, newer)


@needs_linker
def test_linked_parts_are_linked_again(dev, older):
    parts = [
        "__device__ int base = 2; __device__ int get() { return base + __CUDA_ARCH__; }",
        "extern __device__ int get();\n" + PUT.replace("VALUE", "get()"),
    ]
    module = dev.compile(parts)
    module.get_global("base", np.int32).fill(4)
    assert result_of(again(older, module)["put"], older) == 754
    texts = [compile_source(p, arch="compute_75", options="-rdc=true").ptx for p in parts]
    assert result_of(again(dev, dev.load_module(texts))["put"], dev) == 752


def test_a_cubin_loads_on_its_own_kind_of_gpu(dev, older):
    if dev.backend != "cuda":
        pytest.skip("the mock runs no machine code")
    module = dev.load_module(dev.compile(STATE).cubin)
    module.get_global("calls", np.int32).fill(4)
    with pytest.raises(TypeError, match="own holds an address"):
        pickle.dumps(module)
    module = dev.load_module(dev.compile("__device__ int v;" + PUT, options="-DVALUE=v").cubin)
    module.get_global("v", np.int32).fill(4)
    assert result_of(again(dev, module["put"]), dev) == 4
    with pytest.raises(ca.GpuRuntimeError, match="a cubin needs its own kind of GPU"):
        again(older, module)


def test_variables_go_along_whoever_set_them(dev, older):
    module = dev.compile(STATE)
    module.get_global("scale", np.float32).fill(3)
    module["step"](grid=1, block=1)
    stored = pickle.dumps([module["step"], module["read"], module])
    module["step"](grid=1, block=1)
    for device in (dev, older, older):
        step, read, new = loaded(device, stored)
        assert new["step"] is step
        assert result_of(read, device) == 703
        step(grid=1, block=1)
        assert result_of(read, device) == result_of(module["read"], dev) == 909


def test_unpickled_variables_outlast_a_restart(dev, mock):
    module = dev.compile(STATE)
    module.get_global("calls", np.int32).fill(4)
    read = again(mock, module["read"])
    mock.restart()
    assert result_of(read, mock) == result_of(again(dev, read), dev) == 608


def test_a_variable_that_holds_an_address_refuses(dev):
    x = dev.zeros(1, np.int32)
    for name, change in {
        "node": lambda m: m["keep"](x, grid=1, block=1),
        "number": lambda m: m.get_global("number", np.uint64).fill(x.ptr),
        "own": lambda m: m.get_global("own", np.uint64).fill(0),
    }.items():
        change(module := dev.compile(STATE))
        with pytest.raises(TypeError, match=f"variable {name} holds an address"):
            pickle.dumps(module["read"])
    module = dev.compile(STATE)
    module.get_global("number", np.uint64).fill(30)
    module.get_global("node", module.dtype("Node")).copy_from(
        np.array((4, 0), module.dtype("Node"))
    )
    assert result_of(again(dev, module["aim"]), dev) == 34


def test_a_variable_that_a_restart_lost_refuses(mock):
    module = mock.compile(STATE)
    module["step"](grid=1, block=1)
    mock.restart()
    with pytest.raises(ca.GpuRefStale, match="calls"):
        pickle.dumps(module)


def test_a_variable_of_another_size_refuses(dev, older):
    if arch_of(dev) == "sm_75":
        pytest.skip("needs two kinds of GPU")
    module = older.compile("__device__ char v[__CUDA_ARCH__];" + PUT, options="-DVALUE=v[0]")
    module.get_global("v", np.int8).fill(1)
    with pytest.raises(pickle.UnpicklingError, match="750 bytes for the variable v"):
        again(dev, module)


@ca.fuse
def halved(x):
    return x / 2


def test_a_fused_function_pickles_as_functions_do(dev):
    cloudpickle = pytest.importorskip("cloudpickle")
    nameless, x = ca.fuse(lambda x: x / 2), dev.ones(2)
    assert halved(x).tolist() == nameless(x).tolist()
    assert again(dev, halved) is halved
    assert pickle.loads(cloudpickle.dumps(nameless))(x).tolist() == [0.5, 0.5]


def test_copying_is_no_way_to_pickle(dev):
    module = dev.load_module(PTX)
    name = next(iter(module))
    assert copy.copy(module).handle == module.handle
    for call, thing in (
        (copy.copy, module[name]),
        (copy.deepcopy, module[name]),
        (copy.deepcopy, module),
    ):
        with pytest.raises(TypeError, match="cannot be copied"):
            call(thing)


@pytest.mark.slow
def test_another_process_needs_no_import(dev):
    kernel = dev.compile(PUT, options="-DVALUE=x[1]")["put"]
    script = """
        import pickle, sys
        kernel, x = pickle.loads(bytes.fromhex(sys.argv[1]))
        kernel(x, grid=1, block=1)
        print(x.device.backend, x.tolist())
    """
    stored = pickle.dumps((kernel, dev.upload([1, 2], np.int32))).hex()
    for backend in {"mock", dev.backend}:
        assert output_of(script, stored, backend=backend) == f"{backend} [2, 2]\n"
