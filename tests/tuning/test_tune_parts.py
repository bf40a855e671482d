"""The parts of `ca.tune` that start no process."""

import itertools

import ml_dtypes
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays
from support import needs_nvrtc

import cuda_accel as ca
from cuda_accel.compiler import compile_source
from cuda_accel.compiler.effects import only_stored_through
from cuda_accel.mock.options import closest_gpu
from cuda_accel.tuning.answers import Problem, Wrong
from cuda_accel.tuning.space import Space, definitions

X = np.arange(6.0)
GOOD = {"space": {"A": [1]}, "args": [X, 3], "grid": 1, "block": 1, "mock": True}


@pytest.mark.parametrize(
    ("change", "error", "message"),
    [
        ({"space": [1, 2]}, TypeError, "maps macro names"),
        ({"space": {"A -I/": [1]}}, ValueError, "not the name of a macro"),
        ({"space": {"A": 4}}, TypeError, "put it in brackets"),
        ({"space": {"A": "float"}}, TypeError, "put it in brackets"),
        ({"space": {"A": []}}, ValueError, "has no values"),
        ({"space": {"A": [(1, 2)]}}, TypeError, "a number or C"),
        ({"space": {"A": ["1\n#error"]}}, ValueError, "one line"),
        ({"space": dict.fromkeys("ABCD", range(99))}, ValueError, "max_trials"),
        ({"args": X}, TypeError, "a list"),
        ({"args": [X.reshape(2, 3).T]}, ValueError, "Fortran order"),
        ({"expect": [X]}, ValueError, "1 entries for 2 args"),
        ({"expect": [X[1:], None]}, ValueError, r"shape \(5,\)"),
        ({"expect": [X.astype(str), None]}, TypeError, "not numbers"),
        ({"expect": [X, 4]}, ValueError, "no kernel can change it"),
        ({"grid": lambda A, B: 1}, TypeError, "grid takes 'B'"),
        ({"constraints": "A > 1"}, TypeError, "is a function"),
        ({"constraints": lambda A: A > 1}, ValueError, "rule out all"),
        ({"sanitize": {"space": {}}}, ValueError, "not 'space'"),
        ({"timeout": -1}, ValueError, "timeout"),
        ({"max_trials": 0}, ValueError, "max_trials"),
        ({"rtol": float("nan")}, ValueError, "rtol"),
        ({"compiler": "gcc"}, ValueError, "compiler"),
    ],
)
def test_bad_input_is_refused_before_anything_starts(change, error, message):
    with pytest.raises(error, match=message):
        ca.tune("__global__ void k() {}", "k", **GOOD | change)


def test_a_buffer_is_no_argument(mock):
    with pytest.raises(TypeError, match="pass a NumPy array"):
        ca.tune("__global__ void k() {}", "k", **GOOD | {"args": [mock.zeros(3)]})


@given(st.lists(st.integers(1, 5), max_size=4), st.integers(0, 99))
def test_a_random_order_has_each_variant_once(counts, seed):
    space = Space({f"M{i}": range(count) for i, count in enumerate(counts)})
    rows = [tuple(params.values()) for params in space.variants(seed)]
    assert sorted(rows) == list(itertools.product(*map(range, counts)))
    assert list(space.variants(seed)) == list(space.variants(seed))


def test_values_are_spelled_for_c():
    (params,) = Space({"A": [True, 1], "B": np.float32([0.5]), "T": ["unsigned int"]}).variants(
        None
    )
    assert definitions(params) == ("-DA=1", "-DB=0.5", "-DT=unsigned int")


def test_a_function_takes_macros_by_name_or_as_a_dict():
    space, params = Space({"A": [1], "B": [2]}), {"A": 1, "B": 2}
    for function in 2, lambda B: B, lambda p: p["B"], lambda **p: p["B"], lambda B, A, n=1: B * n:
        assert space.function(function, "grid")(params) == 2


def answer_for(initial, right, rtol=None, atol=None):
    return Problem([initial], [right], rtol, atol).arrays[0].answer


DTYPES = ["?", "i1", "u8", "f2", "f4", "f8", "c8", [("a", "i4"), ("b", "f4", 2)]]


@given(st.data(), st.sampled_from(DTYPES), st.integers(2, 9))
def test_poison_is_never_right_whatever_the_answer(data, dtype, size):
    right = data.draw(arrays.arrays(np.dtype(dtype), size))
    answer, found = answer_for(right, right), right.copy()
    assert answer.check(found, poisoned=True) == 0
    found[:1].view(np.uint8)[:] = answer.poison[:1].view(np.uint8)
    assert answer.check(found, poisoned=True) == 1
    with pytest.raises(Wrong, match="never written"):
        answer.check(answer.poison, poisoned=True)


@pytest.mark.parametrize("dtype", [np.float16, ml_dtypes.bfloat16, np.float32, np.complex64])
@pytest.mark.parametrize("small", [2, np.nan])
def test_a_wide_tolerance_hides_no_unwritten_element(dtype, small):
    right = np.array([small, 3e4, 4e4], dtype)
    answer, found = answer_for(np.full_like(right, 999), right, atol=100), right.copy()
    found[0] = answer.poison[0]
    with pytest.raises(Wrong, match=r"\[0\] is unwritten"):
        answer.check(found, poisoned=True)


@pytest.mark.parametrize("dtype", [np.float16, ml_dtypes.bfloat16, np.float32, np.float64])
def test_rounding_is_right_and_a_lost_term_is_wrong(rng, dtype):
    a, b = (rng.standard_normal(shape).astype(dtype) for shape in ((9, 200), (200, 14)))
    wide = np.promote_types(np.float32, dtype) if dtype is np.float64 else np.float32
    answer = answer_for(np.zeros((9, 14), dtype), a.astype(float) @ b.astype(float))
    a, b = a.astype(wide), b.astype(wide)
    assert answer.check((a @ b).astype(dtype).ravel(), poisoned=False) == 0
    with pytest.raises(Wrong, match=r"of 126 are wrong: \[0, "):
        answer.check((a[:, 1:] @ b[1:]).astype(dtype).ravel(), poisoned=False)


def test_a_function_may_judge_by_its_result_or_by_asserting():
    def judged(function):
        return Problem([X.reshape(2, 3)], [function], None, None).arrays[0].check(X, False)

    assert judged(lambda found: found[1] > 2) == judged(lambda found: None) == 0
    with pytest.raises(Wrong, match="is false"):
        judged(lambda found: found[0] > 0)
    with pytest.raises(Wrong, match="Arrays are not equal"):
        judged(lambda found: np.testing.assert_array_equal(found, 0))


def test_one_huge_element_does_not_excuse_the_others():
    right = np.float32([-3e38, 1, 2, 3, 0, 0, 0, 0])
    with pytest.raises(Wrong, match="1 of 8"):
        answer_for(right, right).check(right + np.float32(np.arange(8) == 2), poisoned=False)


def test_integers_are_exact_unless_a_tolerance_is_given():
    right = np.array([2**60, 5])
    with pytest.raises(Wrong, match="1 of 2"):
        answer_for(right, right).check(right + np.array([1, 0]), poisoned=False)
    assert answer_for(right, right, atol=1).check(right + np.array([0, 1]), poisoned=False) == 0


@needs_nvrtc
def test_only_a_pointer_that_is_never_read_is_poisoned():
    source = """
    __device__ __noinline__ void touch(int* p) { *p += 1; }
    extern "C" __global__ void k(int* out, int* in, int* both, int* sum, int* called, int* kept,
                                 int** table, int4* wide, int* either, int n) {
        int i = threadIdx.x;
        out[in[i]] = n, both[i] += 1, atomicAdd(sum, i), touch(called), table[i] = kept;
        wide[i] = {1, 2, 3, (n ? either : in)[i]};
    }"""
    ptx = compile_source(source, arch="compute_80", typed=False).ptx
    assert only_stored_through(ptx, "k") == {0, 6, 7}


def test_the_mock_poses_as_the_nearest_gpu():
    found = map(closest_gpu, [(6, 1), (8, 7), (9, 0), (12, 1)])
    assert list(found) == ["sm_75", "sm_86", "sm_90", "sm_120"]


def test_the_table_is_short_and_can_be_whole():
    trials = [ca.Trial({"N": n}, "ok", 1e-3 / n) for n in range(1, 30)]
    result = ca.Tuning([*trials, ca.Trial({"N": 0}, "wrong", None, "why")], "a GPU", True)
    lines = str(result).splitlines()
    assert lines[2].split() == ["29", "ok", "34.5", "µs"]
    assert lines[-2:] == ["... and 19 more ok", " 0   wrong           why"]
    assert len(result.table(None).splitlines()) == 32
    assert result.best is trials[-1]
