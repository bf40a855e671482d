"""A function that the loaded library lacks."""

from types import SimpleNamespace

import pytest

from cuda_accel import NotSupported
from cuda_accel.raw import Library


@pytest.mark.parametrize(
    ("name", "version", "symbol", "advice"),
    [
        ("cuda", (12, 0), "cuFuncGetParamInfo", "; it needs version 12.4 or newer"),
        ("nvrtc", (12, 4), "nvrtcGetPCHHeapSize", "; it needs a newer version, such as 12.9.86"),
        ("nvrtc", (13, 0), "nvrtcGetNVVM", "; it was removed after version 12.9.86"),
        ("nccl", (2, 21, 5), "ncclAlltoAll", "; it needs a version after 2.27.7, such as 2.28.3"),
        ("nccl", (2, 29, 0), "ncclAlltoAll", "(version 2.29.0)"),
    ],
)
def test_the_message_names_a_version_that_has_it(monkeypatch, name, version, symbol, advice):
    monkeypatch.setattr(Library, "version", version)
    with pytest.raises(NotSupported) as caught:
        Library(name, SimpleNamespace(), "an old file").unchecked(symbol)
    assert f"(version {'.'.join(map(str, version))})" in str(caught.value)
    assert str(caught.value).endswith(advice)
