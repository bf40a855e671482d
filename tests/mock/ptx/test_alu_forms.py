"""The contract between the table of scalar instructions and the executor."""

import numpy as np
import pytest

from cuda_accel.mock.ptx import alu


def strided(rng, type_name, shape):
    """Read-only, non-contiguous, arbitrary bits."""
    dtype = alu.DTYPES[type_name]
    limit = 2 if type_name == "pred" else 256
    lanes = rng.integers(0, limit, (*shape, 2 * dtype.itemsize), np.uint8).view(dtype)[..., 0]
    lanes.flags.writeable = False
    return lanes


def test_every_form_broadcasts_and_keeps_its_dtypes():
    rng = np.random.default_rng(0)
    wide, single = ({t: strided(rng, t, shape) for t in alu.DTYPES} for shape in ((3, 5), (1,)))
    for name, form in alu.forms():
        sources = form.sources + ("pred",) * form.carry_in
        expected = [(alu.DTYPES[t], (3, 5)) for t in form.results + ("pred",) * form.carry_out]
        for varying in range(len(sources)):
            operands = [(wide if i == varying else single)[t] for i, t in enumerate(sources)]
            with np.errstate(all="ignore"):
                results = form.apply(*operands)
            results = results if len(expected) > 1 else (results,)
            assert [(x.dtype, x.shape) for x in results] == expected, name


def test_modifiers_come_in_any_order_but_types_do_not():
    assert alu.decode("add", ("f32", "ftz", "rz"), 2, 1).sources == ("f32", "f32")
    assert alu.decode("cvt", ("u16", "u32"), 1, 1).results == ("u16",)
    assert alu.decode("cvt", ("u32", "u16"), 1, 1).results == ("u32",)


@pytest.mark.parametrize("opcode", ["mov", "ld", "shfl", "nonsense"])
def test_other_opcodes_are_left_to_the_executor(opcode):
    assert alu.decode(opcode, ("b32",), 1, 1) is None


@pytest.mark.parametrize(
    ("name", "n_sources", "error", "message"),
    [
        ("add", 2, alu.BadForm, "not a form of add"),
        ("add.b32", 2, alu.BadForm, "add.b32 is not a form"),
        ("add.rn.rn.f32", 2, alu.BadForm, "not a form"),
        ("add.ftz.f64", 2, alu.BadForm, "not a form"),
        ("cvt.s32.f32", 1, alu.BadForm, "not a form"),
        ("add.s32", 3, alu.BadForm, "3 source operands, but takes 1 and 2"),
        ("vadd4.u32.u32.u32", 3, alu.UnmodelledForm, "video instruction vadd4"),
        ("add.rn.f32x2", 2, alu.UnmodelledForm, "sm_100"),
        ("max.f32", 3, alu.UnmodelledForm, "sm_100"),
        ("fma.rn.oob.f16", 3, alu.UnmodelledForm, "fma.rn.oob.f16"),
    ],
)
def test_refusals_name_the_form(name, n_sources, error, message):
    opcode, *modifiers = name.split(".")
    with pytest.raises(error, match=message):
        alu.decode(opcode, tuple(modifiers), n_sources, 1)
