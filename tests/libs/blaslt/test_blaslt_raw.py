"""What the mock of cuBLASLt and the real one must agree on."""

import contextlib

import ml_dtypes
import numpy as np
import pytest
from support import needs_in_process

import cuda_accel as ca

pytestmark = needs_in_process

CODES = {"h": 2, "b": 14, "s": 0, "E": 28, "F": 29}
OK, NONE, INVALID = "SUCCESS", "NOT_SUPPORTED", "INVALID_VALUE"
ANYWHERE = 1 << 20


class Product:
    """Column-major descriptors, with a letter of `CODES` for each of A, B, C and D."""

    def __init__(self, lib, owner, types, epilogue="DEFAULT", ops="TN", m=48, k=64, **attributes):
        self.lib, self.owner = lib, owner
        self.handle = self.create("")
        self.operation = self.create("MatmulDesc", lib.CUBLAS_COMPUTE_32F, lib.CUDA_R_32F)
        attributes |= {
            "TRANSA": ops[0] == "T",
            "TRANSB": ops[1] == "T",
            "EPILOGUE": getattr(lib, f"CUBLASLT_EPILOGUE_{epilogue}"),
        }
        for name, value in attributes.items():
            narrow = not name.endswith(("POINTER", "LD"))
            self.set("MatmulDesc", self.operation, f"DESC_{name}", value, narrow)
        shapes = [(m, k), (k, 32), (m, 32), (m, 32)]
        shapes = [s[::-1] if op == "T" else s for s, op in zip(shapes, ops + "NN", strict=True)]
        self.layouts = [
            self.create("MatrixLayout", CODES[letter], *shape, -(-shape[0] // 16) * 16)
            for letter, shape in zip(types, shapes, strict=True)
        ]
        self.choice = lib.ffi.new("cublasLtMatmulHeuristicResult_t*")

    def create(self, kind, *args):
        out = self.lib.ffi.new("uintptr_t*")
        getattr(self.lib, f"cublasLt{kind}Create")(out, *args)
        self.owner.callback(getattr(self.lib, f"cublasLt{kind}Destroy"), out[0])
        return out[0]

    def set(self, kind, descriptor, name, value, narrow):
        held = np.array(value, np.int32 if narrow else np.int64)
        attribute = getattr(self.lib, f"CUBLASLT_MATMUL_{name}")
        setter = getattr(self.lib, f"cublasLt{kind}SetAttribute")
        setter(descriptor, attribute, held.ctypes.data, held.nbytes)

    def search(self, workspace=1 << 25):
        wishes, found = self.create("MatmulPreference"), self.lib.ffi.new("int*")
        self.set("MatmulPreference", wishes, "PREF_MAX_WORKSPACE_BYTES", workspace, False)
        arguments = self.handle, self.operation, *self.layouts, wishes, 1, self.choice, found
        return status(self.lib.cublasLtMatmulAlgoGetHeuristic, *arguments)

    def run(self, a, b, d, stream):
        scalars, algorithm = np.float32([1, 0]), self.lib.ffi.addressof(self.choice, "algo")
        form_a, form_b, form_c, form_d = self.layouts
        return status(
            self.lib.cublasLtMatmul, self.handle, self.operation, scalars.ctypes.data,
            a.ptr, form_a, b.ptr, form_b, scalars[1:].ctypes.data, d.ptr, form_c, d.ptr, form_d,
            algorithm, 0, 0, stream.handle,
        )  # fmt: skip


def status(function, *args):
    try:
        function(*args)
    except ca.LibraryError as error:
        return error.name.removeprefix("CUBLAS_STATUS_")
    return OK


@pytest.fixture
def product(dev):
    if dev.properties.compute_capability != (9, 0) or dev.raw("cublasLt").version < (13,):
        pytest.skip("the mock follows cuBLASLt 13 on compute capability 9.0")
    with dev.external(), contextlib.ExitStack() as owner:
        yield lambda *args, **keywords: Product(dev.raw("cublasLt"), owner, *args, **keywords)
        dev.synchronize()


BIAS = {"BIAS_POINTER": ANYWHERE}
AUX = {"EPILOGUE_AUX_POINTER": ANYWHERE, "EPILOGUE_AUX_LD": 128}
SUPPORT = [
    ("hhhh", "BGRADA", BIAS | {"ops": "NN"}, OK),
    ("hhhh", "BGRADA", BIAS | {"ops": "TT"}, NONE),
    ("ssss", "BGRADB", BIAS | {"ops": "TT"}, OK),
    ("ssss", "BGRADB", BIAS | {"ops": "NN"}, NONE),
    ("bbss", "DGELU_BGRAD", BIAS | AUX | {"m": 13, "k": 5}, OK),
    ("hhhh", "BIAS", BIAS | {"BIAS_DATA_TYPE": 0}, INVALID),
    ("hbhh", "DEFAULT", {}, INVALID),
    ("hhsh", "DEFAULT", {}, INVALID),
    ("sshh", "DEFAULT", {}, NONE),
    ("bbbb", "DEFAULT", {"A_SCALE_POINTER": ANYWHERE}, INVALID),
    ("EFbb", "DRELU_BGRAD", BIAS | AUX, OK),
    ("FFbb", "DEFAULT", {}, NONE),
    ("EEbb", "DEFAULT", {"ops": "NN"}, NONE),
    ("EEbb", "DEFAULT", {"k": 40}, NONE),
    ("EEbb", "DEFAULT", {"m": 40}, OK),
    ("EEbE", "DEFAULT", {"m": 40}, NONE),
    ("EEss", "DEFAULT", {"m": 13}, NONE),
    ("EEbb", "DEFAULT", {"AMAX_D_POINTER": ANYWHERE}, INVALID),
    ("EEbb", "DEFAULT", {"D_SCALE_POINTER": ANYWHERE}, INVALID),
    ("EEhE", "GELU_AUX", AUX | {"AMAX_D_POINTER": ANYWHERE, "D_SCALE_POINTER": ANYWHERE}, OK),
    ("EEhE", "DGELU", AUX, NONE),
    ("EEEE", "DEFAULT", {}, NONE),
    ("EEbF", "DEFAULT", {}, NONE),
    ("EEss", "BIAS", BIAS | {"BIAS_DATA_TYPE": 0}, NONE),
    ("EEss", "GELU_AUX_BIAS", BIAS | AUX, NONE),
]


def test_what_has_a_kernel(product):
    found = [(*row[:3], product(*row[:2], **row[2]).search()) for row in SUPPORT]
    assert found == SUPPORT


def test_a_bias_gradient_needs_a_workspace(product):
    assert product("hhhh", "DRELU_BGRAD", **BIAS, **AUX).search(workspace=0) == NONE


def test_the_bias_runs_down_each_column_and_the_mask_starts_at_the_low_bit(dev, product, rng):
    a, b, bias = (rng.integers(-3, 4, s).astype(np.float32) for s in ((48, 64), (32, 64), 48))
    *buffers, on_device = map(dev.upload, (a, b, np.zeros((32, 48), np.float32), bias))
    mask = dev.zeros((32, 16), np.uint8)
    pointers = {"BIAS_POINTER": on_device.ptr, "EPILOGUE_AUX_POINTER": mask.ptr}
    relu = product("ssss", "RELU_AUX_BIAS", **AUX | pointers)
    assert relu.search(workspace=0) == OK
    with dev.external(writes=(*buffers, on_device, mask)) as stream:
        assert relu.run(*buffers, stream) == OK
    np.testing.assert_array_equal(buffers[2].numpy(), np.maximum(b @ a.T + bias, 0))
    np.testing.assert_array_equal(np.unpackbits(mask.numpy(), 1, 48, "little"), b @ a.T + bias >= 0)


def test_only_the_call_notices_a_misaligned_matrix_or_scale(dev, product):
    memory, out = dev.zeros(8192, ml_dtypes.bfloat16), dev.zeros(8192, ml_dtypes.bfloat16)
    plain, scaled = product("bbbb"), product("EEbb", A_SCALE_POINTER=memory.ptr + 4)
    assert (plain.search(0), scaled.search(0)) == (OK, OK)
    with dev.external(memory, out) as stream:
        assert plain.run(memory[1:], memory[1:], out[1:], stream) == NONE
        assert scaled.run(memory, memory, out, stream) == NONE
