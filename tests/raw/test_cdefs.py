"""The declarations that ship."""

import pytest

from cuda_accel.raw.declarations import NAMES, declarations


@pytest.mark.parametrize("name", NAMES)
def test_every_prototype_and_alias_resolves_without_the_library(name):
    declared = declarations(name)
    assert declared.prototypes
    for prototype in declared.prototypes.values():
        assert declared.ffi.typeof(prototype).kind == "function"
    assert set(declared.aliases.values()) <= set(declared.prototypes)


@pytest.mark.parametrize(
    ("name", "handle"),
    [
        ("cuda", "CUstream"),
        ("nvrtc", "nvrtcProgram"),
        ("cublas", "cudaStream_t"),
        ("cublasLt", "cublasLtMatmulDesc_t"),
        ("cudnn", "cudnnBackendDescriptor_t"),
        ("curand", "curandGenerator_t"),
        ("cusolver", "cusolverDnHandle_t"),
        ("cusparse", "cusparseConstSpMatDescr_t"),
        ("cutensor", "cutensorPlan_t"),
        ("nccl", "ncclComm_t"),
    ],
)
def test_handles_are_integers(name, handle):
    ffi = declarations(name).ffi
    assert ffi.typeof(handle) is ffi.typeof("uintptr_t")


def test_both_majors_symbols_are_declared_with_their_versions():
    cuda = declarations("cuda")
    assert cuda.aliases["cuCtxCreate"] == "cuCtxCreate_v4"
    assert cuda.since["cuCtxCreate_v2"] == 3020
    assert cuda.since["cuCtxCreate_v4"] == 12050
    assert cuda.since["cuMemAdvise"] == 8000
    assert cuda.since["cuMemAdvise_v2"] == 12020
    assert "__cufftXtSetJITCallback_12_7" in declarations("cufft").prototypes


def test_macros_with_casts_are_constants():
    constants = declarations("cuda").constants
    assert constants["CU_STREAM_LEGACY"] == 1
    assert constants["CU_LAUNCH_PARAM_BUFFER_SIZE"] == 2
    assert constants["CU_DEVICE_CPU"] == -1
    assert declarations("cufft").constants["CUFFT_FORWARD"] == -1


def test_functions_that_only_cpp_sees_and_exported_constants_are_declared():
    assert "cublasHgemm" in declarations("cublas").prototypes
    assert "CUTENSOR_COMPUTE_DESC_32F" in declarations("cutensor").variables


def test_an_unknown_library_lists_the_known():
    with pytest.raises(ValueError, match=r"'cublaslt'.*cublasLt"):
        declarations("cublaslt")
