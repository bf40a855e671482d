"""The Hypothesis strategies."""

import numpy as np
import pytest
from hypothesis import Phase, find, given, settings
from hypothesis import strategies as st
from hypothesis.errors import InvalidArgument

from cuda_accel.testing import strategies as gpu

SEARCH = settings(max_examples=1000, phases=[Phase.generate, Phase.shrink])


@given(array=gpu.arrays(), data=st.data())
def test_any_view_of_any_array_is_the_same_on_the_device(dev, array, data):
    view = data.draw(gpu.views(array.shape))
    expected = view(array)
    assert isinstance(expected, np.ndarray)
    np.testing.assert_array_equal(view(dev.upload(array)).numpy(), expected, strict=True)


@pytest.mark.parametrize(
    ("layout", "holds"),
    [
        ("C", lambda a: a.flags.c_contiguous),
        ("F", lambda a: a.flags.f_contiguous and not a.flags.c_contiguous),
        ("strided", lambda a: not a.flags.forc and min(a.strides) > 0),
        ("reversed", lambda a: min(a.strides) < 0),
        ("broadcast", lambda a: 0 in a.strides),
    ],
)
@given(data=st.data())
def test_arrays_have_the_layout_dtype_and_shape_asked_for(layout, holds, data):
    array = data.draw(gpu.arrays(np.int16, (3, 4), layout=layout))
    assert (array.dtype, array.shape) == (np.int16, (3, 4))
    assert holds(array)
    assert len(np.unique(array)) > 1


@given(gpu.arrays(gpu.dtypes("f"), gpu.sizes(1, 40), elements=st.sampled_from([0.5, np.inf])))
def test_arrays_take_strategies_and_elements(array):
    assert array.dtype.kind == "f"
    assert array.ndim == 1
    assert set(array.tolist()) <= {0.5, np.inf}


@given(gpu.launch_sizes(5, 3000))
def test_a_launch_has_the_fewest_blocks_that_cover_it(launch):
    assert 5 <= launch.n <= 3000
    assert 1 <= launch.block <= 1024
    assert (launch.grid - 1) * launch.block < launch.n <= launch.grid * launch.block


@pytest.mark.parametrize("offset", [-1, 0, 1])
def test_the_edges_of_a_block_come_up_within_a_default_run(offset):
    launches = gpu.launch_sizes(blocks=st.just(333))
    at_edge = lambda launch: launch.n > 300 and (launch.n - offset) % 333 == 0  # noqa: E731
    assert at_edge(find(launches, at_edge, settings=settings(max_examples=100)))


def test_everything_shrinks_to_the_simplest():
    assert find(gpu.launch_sizes(), lambda s: s.n % s.block, settings=SEARCH) == (1, 1, 2)
    assert find(gpu.sizes(), lambda n: n > 32, settings=SEARCH) == 33
    array = find(gpu.arrays(), lambda a: a.size > 1, settings=SEARCH)
    assert (array.shape, array.dtype, array.flags.c_contiguous) == ((2,), np.float32, True)


@pytest.mark.parametrize(
    "make",
    [
        lambda: gpu.dtypes("x"),
        lambda: gpu.sizes(3, 2),
        lambda: gpu.arrays(layout="K"),
        lambda: gpu.launch_sizes(blocks=st.just(0)),
    ],
)
def test_bad_arguments_are_refused(make):
    with pytest.raises(InvalidArgument):
        find(make(), lambda _: True)
