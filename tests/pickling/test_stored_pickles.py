"""Every release must open what is in stored/. Add files for a new version, and never change one."""

import io
import pickle
from pathlib import Path

import ml_dtypes
import numpy as np
import pytest
from pickling_support import default_is, loaded
from support import needs_nvrtc

from cuda_accel import pickling
from kernels import PTX

STORED = Path(__file__).parent / "stored"


@pytest.mark.parametrize("protocol", [4, 5])
def test_the_arrays_of_version_1(dev, protocol):
    found = loaded(dev, (STORED / f"1-arrays-protocol-{protocol}.pickle").read_bytes())
    grid, struct = np.arange(12).reshape(3, 4), np.dtype([("n", "u1"), ("xy", "f4", 2)], align=True)
    for name, expected in {
        "c": grid.astype(np.int16),
        "f": grid.astype(np.complex64).T,
        "bfloat16": grid.astype(ml_dtypes.bfloat16),
        "struct": np.array([(1, (2, 3)), (4, (5, 6))], struct),
        "scalar": np.array(66),
        "empty": np.zeros((0, 2)),
    }.items():
        np.testing.assert_array_equal(found[name].numpy(), expected, strict=True)
    assert found["f"].f_contiguous
    assert found["scalar"] in {66}
    dense = np.kron([[1.0, 0], [0, 2], [3, 0]], [[1, 0], [4, 1]])
    for format in ("csr", "csc", "coo", "bsr", "ell"):
        assert found[format].format == format
        np.testing.assert_array_equal(found[format].to_scipy().toarray(), dense, strict=True)


@needs_nvrtc
def test_the_kernels_of_version_1(dev):
    found, x = loaded(dev, (STORED / "1-kernels.pickle").read_bytes()), dev.zeros(1, np.int32)
    assert found["module"]["put<int>"] is found["compiled"]
    assert found["module"]._code.origin.sources, "the source did not compile, so the PTX was used"
    found["compiled"](x, grid=1, block=1)
    assert x.item() == 4123
    found["loaded"](x, 9, grid=1, block=1)
    assert x.item() == 9
    assert found["loaded"].signature[0] == "int* x"


def test_the_present_version_has_its_files():
    assert any(STORED.glob(f"{pickling.VERSION}-*"))


def test_a_pickle_names_one_function_and_no_class(dev):
    class Listing(pickle.Unpickler):
        def find_class(self, *name):
            names.add(name)
            return super().find_class(*name)

    module, names = dev.load_module(PTX), set()
    things = [
        dev.zeros(2, [("a", ml_dtypes.bfloat16, 2)]),
        dev.sparse.upload_csr([1.0], [0], [0, 1], (1, 1)),
        module,
        module[next(iter(module))],
    ]
    with default_is(dev):
        Listing(io.BytesIO(pickle.dumps(things))).load()
    assert names == {("cuda_accel.pickling", "restore")}


def test_a_later_version_is_refused(dev, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(pickling, "VERSION", 99)
        stored = pickle.dumps(dev.zeros(1))
    with pytest.raises(pickle.UnpicklingError, match=r"version 99 .* upgrade"):
        loaded(dev, stored)
