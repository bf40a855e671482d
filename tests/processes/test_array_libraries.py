"""SciPy, scikit-learn, einops and xarray compute on the buffers of a device that is no default."""

import pytest
from support import HELPERS, needs_nvrtc, output_of

PROGRAM = HELPERS / "array_libraries.py"


@needs_nvrtc
@pytest.mark.parametrize("library", ["scipy", "sklearn", "einops", "xarray"])
def test_a_library_agrees_with_itself_on_arrays(library):
    pytest.importorskip(library)
    assert output_of(PROGRAM.read_text("utf-8"), library, timeout=300).endswith("agree\n")
