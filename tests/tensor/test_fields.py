"""`x["name"]` on buffers of structs."""

import numpy as np
import pytest

FIELDS = [("flag", "u1"), ("value", "f8"), ("pair", "c8", 2), ("inner", [("n", "i2")])]


@pytest.mark.parametrize("align", [False, True])
def test_fields_are_read_and_set_as_in_numpy(dev, rng, align):
    host = np.zeros((4, 6), np.dtype(FIELDS, align=align))
    x = dev.upload(host)
    for name, value in (("flag", 3), ("value", rng.random(3, np.float32)), ("pair", [1j, 2])):
        x[::-1, ::2][name] = dev.upload(value) if name == "value" else value
        host[::-1, ::2][name] = value
    x["inner"]["n"] = host["inner"]["n"] = 7
    for name in host.dtype.names:
        np.testing.assert_array_equal(x[name].numpy(), host[name], strict=True)
        np.testing.assert_array_equal(x[3, 2][name].numpy(), host[3, 2][name])
    # A write to a copy would be lost.
    assert x["value"].readonly is not align
    with pytest.raises(ValueError, match="no field 'other', only flag, value"):
        x["other"]
