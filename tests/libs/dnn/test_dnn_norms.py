"""The five norms, on cuDNN's engines and composed."""

import attention_reference as reference
import ml_dtypes  # noqa: F401  It teaches NumPy the name bfloat16.
import numpy as np
import pytest
from attention_reference import close, draw, permuted, spaced
from support import needs_nvrtc

pytestmark = needs_nvrtc

SHAPE = (3, 16, 5, 7)
#: Each norm's normalized_shape or num_groups, for `SHAPE`.
OPTIONS = {"batch": None, "instance": None, "group": 4, "layer": (5, 7), "rms": (7,)}


class Case:
    """A norm's random arguments, on the host and on the device."""

    def __init__(
        self, dev, rng, kind, dtype, shape=SHAPE, option=None, place=None,
        parameters=("weight", "bias"), parameter_type=None, mean=0.5,
    ):  # fmt: skip
        self.kind, self.dtype, self.option = kind, dtype, option or OPTIONS[kind]
        self.x, self.grad = draw(rng, shape, dtype, mean), draw(rng, shape, dtype)
        each = self.option if kind in ("layer", "rms") else shape[1:2]
        self.parameters = {
            name: draw(rng, each, parameter_type or dtype)
            for name in parameters
            if (kind, name) != ("rms", "bias")
        }
        self.gpu_x, self.gpu_grad = map(place or dev.upload, (self.x, self.grad))
        self.arguments = {name: dev.upload(array) for name, array in self.parameters.items()}
        self.arguments |= {
            "batch": {"running_mean": None, "running_var": None, "training": True},
            "instance": {},
            "group": {"num_groups": self.option},
        }.get(kind, {"normalized_shape": self.option})
        self.arguments["eps"] = 1e-3
        self.norm = getattr(dev.dnn, f"{kind}_norm")
        self.norm_backward = getattr(dev.dnn, f"{kind}_norm_backward")

    def forward(self, **more):
        return self.norm(self.gpu_x, **self.arguments | more)

    def backward(self, **more):
        return self.norm_backward(self.gpu_grad, self.gpu_x, **self.arguments | more)

    def expected(self, **more):
        given = {"eps": 1e-3, **self.parameters, **more}
        return reference.norm(self.kind, self.x, self.grad, self.option, **given)

    def compare(self, results, expected, precision=None):
        assert len(results) == (3 if self.kind == "rms" else 4)
        models = self.x, self.x, self.parameters.get("weight"), self.parameters.get("bias")
        for result, wanted, model in zip(results, expected, models, strict=False):
            assert (result is None) == (model is None)
            if result is not None:
                assert result.dtype == model.dtype
                close(result, wanted, precision or self.dtype, least=1)

    def check(self, precision=None):
        y, tape = self.forward(return_tape=True)
        results = y, *self.backward(tape=tape)
        self.compare(results, self.expected(), precision)
        np.testing.assert_array_equal(self.gpu_x.numpy(), self.x)
        return results


def channels_last(dev):
    return lambda x: permuted(dev, x, (0, *range(2, x.ndim), 1))


@pytest.mark.parametrize("kind", OPTIONS)
def test_the_reference_has_the_gradients_of_its_output(rng, kind):
    option = OPTIONS[kind]
    each = option if kind in ("layer", "rms") else SHAPE[1]
    given = {"x": SHAPE, "weight": each, "bias": each}
    given = {name: draw(rng, shape, float) for name, shape in given.items()}
    grad = draw(rng, SHAPE, float)
    _, *gradients = reference.norm(kind, grad=grad, option=option, **given)
    for name, gradient in zip(given, gradients, strict=True):

        def output(value, name=name):
            return reference.norm(kind, grad=grad, option=option, **given | {name: value})[0]

        reference.check_slope(rng, output, given[name], grad, gradient)


@pytest.mark.parametrize("dtype", ["float16", "float32", "float64"])
@pytest.mark.parametrize("kind", OPTIONS)
def test_both_directions(dev, rng, kind, dtype):
    case = Case(dev, rng, kind, dtype)
    case.check()
    case.compare((case.forward(), *case.backward()), case.expected())


@pytest.mark.parametrize("kind", OPTIONS)
def test_channels_last_bfloat16_with_float32_parameters(dev, rng, kind):
    case = Case(dev, rng, kind, "bfloat16", place=channels_last(dev), parameter_type="float32")
    y, d_x, *_ = case.check()
    if kind not in ("layer", "rms"):
        assert y.strides == d_x.strides == case.gpu_x.strides


@pytest.mark.parametrize("parameters", [(), ("weight",), ("bias",)], ids=str)
@pytest.mark.parametrize("kind", ["batch", "instance", "group", "layer"])
def test_optional_parameters(dev, rng, kind, parameters):
    Case(dev, rng, kind, "float32", place=channels_last(dev), parameters=parameters).check()


@pytest.mark.parametrize(
    ("kind", "shape", "option"),
    [
        ("batch", (37, 12), None),
        ("batch", (37, 5), None),
        ("batch", (2, 3, 4, 3, 5), None),
        ("instance", (2, 3, 11), None),
        ("group", (5, 6), 2),
        ("group", (2, 6, 9), 1),
        ("layer", (5, 1), (1,)),
        ("layer", (3, 1031), (3, 1031)),
        ("rms", (2, 3, 1024), (1024,)),
    ],
)
def test_shapes(dev, rng, kind, shape, option):
    Case(dev, rng, kind, "float32", shape, option).check()


@pytest.mark.parametrize("kind", OPTIONS)
def test_a_mean_far_from_zero(dev, rng, kind):
    """Squares of these values would leave float32 no digit of the variance."""
    for place in (None, channels_last(dev)):
        Case(dev, rng, kind, "float32", place=place, mean=3000).check("float16")


@pytest.mark.parametrize("kind", ["group", "layer"])
def test_float16_whose_squares_overflow(dev, rng, kind):
    case = Case(dev, rng, kind, "float16")
    case.x *= 5000
    case.gpu_x.copy_from(case.x)
    case.check()


@pytest.mark.parametrize("kind", OPTIONS)
def test_strides_and_out(dev, rng, kind):
    case = Case(dev, rng, kind, "float32", place=lambda x: spaced(dev, x))
    out = permuted(dev, case.x, (2, 0, 3, 1))
    outs = spaced(dev, case.x), *(spaced(dev, p) for p in case.parameters.values())
    results = case.forward(out=out), *case.backward(out=outs)
    assert all(a is b for a, b in zip(results, (out, *outs), strict=True))
    case.compare(results, case.expected())


@pytest.mark.parametrize("kind", OPTIONS)
def test_in_place(dev, rng, kind):
    case = Case(dev, rng, kind, "float32")
    gradients = case.backward(out=(case.gpu_grad, *[None] * len(case.parameters)))
    case.compare((case.forward(out=case.gpu_x), *gradients), case.expected())
    close(case.gpu_x, case.expected()[0])


@pytest.mark.parametrize("kind", OPTIONS)
def test_an_empty_batch(dev, rng, kind):
    case = Case(dev, rng, kind, "float32", (0, *SHAPE[1:]))
    y, tape = case.forward(return_tape=True)
    d_x, *rest = case.backward(tape=tape)
    assert y.shape == d_x.shape == case.x.shape
    for gradient, parameter in zip(rest, case.parameters.values(), strict=True):
        np.testing.assert_array_equal(gradient.numpy(), np.zeros_like(parameter), strict=True)


def running_pair(rng, dtype):
    return draw(rng, SHAPE[1], dtype), rng.uniform(0.5, 2, SHAPE[1]).astype(dtype)


def moved(case, running, momentum):
    """The running statistics after a step."""
    axes = (0, 2, 3) if case.kind == "batch" else (2, 3)
    x = case.x.astype(float)
    new = (y.reshape(-1, SHAPE[1]).mean(0) for y in (x.mean(axes), x.var(axes, ddof=1)))
    return [
        a.astype(float) * (1 - momentum) + b * momentum for a, b in zip(running, new, strict=True)
    ]


@pytest.mark.parametrize("last", [False, True], ids=["channels first", "channels last"])
@pytest.mark.parametrize("dtype", ["float16", "float32"])
@pytest.mark.parametrize("kind", ["batch", "instance"])
def test_running_statistics(dev, rng, kind, dtype, last):
    case = Case(dev, rng, kind, dtype, place=channels_last(dev) if last else None)
    running = running_pair(rng, dtype)
    mean, variance = dev.upload(running[0]), spaced(dev, running[1])
    case.arguments |= {"running_mean": mean, "running_var": variance, "momentum": 0.3}
    case.check()
    for buffer, wanted in zip((mean, variance), moved(case, running, 0.3), strict=True):
        close(buffer, wanted)

    running = mean.numpy(), variance.numpy()
    case.arguments["training" if kind == "batch" else "use_input_stats"] = False
    y, tape = case.forward(return_tape=True)
    case.compare((y, *case.backward(tape=tape)), case.expected(running=running))
    np.testing.assert_array_equal((mean.numpy(), variance.numpy()), running)


@pytest.mark.parametrize("kind", ["group", "layer"])
def test_submitted(dev, rng, kind):
    case = Case(dev, rng, kind, "float32")
    x, grad, arguments = case.gpu_x, case.gpu_grad, case.arguments
    y, tape = dev.submit(case.norm, x, **arguments, return_tape=True).result()
    gradients = dev.submit(case.norm_backward, grad, x, **arguments, tape=tape).result()
    case.compare((y, *gradients), case.expected())


@pytest.mark.parametrize("last", [False, True], ids=["channels first", "channels last"])
def test_each_launch_of_a_capture_takes_a_step(dev, rng, last):
    case = Case(dev, rng, "batch", "float32", place=channels_last(dev) if last else None)
    running = running_pair(rng, "float32")
    buffers = dict(zip(("running_mean", "running_var"), map(dev.upload, running), strict=True))
    with dev.capture() as graph:
        y, tape = case.forward(**buffers, return_tape=True)
        gradients = case.backward(**buffers, tape=tape)
    for _ in range(2):
        case.x = draw(rng, SHAPE, "float32", 2)
        case.gpu_x.copy_from(case.x)
        graph.launch()
        case.compare((y, *gradients), case.expected())
        running = moved(case, running, 0.1)
    for buffer, wanted in zip(buffers.values(), running, strict=True):
        close(buffer, wanted)


@pytest.mark.parametrize(("dtype", "eps"), [("float16", 2.0**-23), ("float64", 2.0**-52)])
def test_the_rms_norm_defaults_to_the_machine_epsilon(dev, rng, dtype, eps):
    x = (draw(rng, (3, 8), float) * eps**0.5).astype(dtype)
    close(dev.dnn.rms_norm(dev.upload(x), 8), reference.norm("rms", x, x, (8,), eps=eps)[0])


def test_bad_arguments(dev):
    dnn, x = dev.dnn, dev.zeros((2, 6, 5), np.float32)
    six, other = (dev.full(6, 1, np.float32) for _ in range(2))
    fixed, tape = six.broadcast_to(6), dnn.group_norm(x, 2, return_tape=True)[1]
    for error, words, call in [
        (TypeError, "must be a GpuBuffer", lambda: dnn.rms_norm(np.zeros(5), 5)),
        (TypeError, "weight must be a GpuBuffer", lambda: dnn.layer_norm(x, 5, np.ones(5))),
        (TypeError, "but x is int32", lambda: dnn.layer_norm(x.astype(np.int32), 5)),
        (TypeError, "bias is float64", lambda: dnn.group_norm(x, 2, bias=six.astype(float))),
        (ValueError, r"last one or more axes.*\(6,\)", lambda: dnn.layer_norm(x, 6)),
        (ValueError, "last one or more axes", lambda: dnn.layer_norm(x, ())),
        (ValueError, r"weight has shape \(6,\).*\(5,\)", lambda: dnn.rms_norm(x, 5, six)),
        (ValueError, "num_groups=4 does not divide the 6", lambda: dnn.group_norm(x, 4)),
        (ValueError, "num_groups must be at least 1", lambda: dnn.group_norm(x, 0)),
        (ValueError, "batch, channels", lambda: dnn.group_norm(six, 1)),
        (ValueError, "eps must be finite", lambda: dnn.layer_norm(x, 5, eps=-1)),
        (ValueError, "training=False.*needs running_mean", lambda: dnn.batch_norm(x, None, None)),
        (ValueError, "or neither", lambda: dnn.instance_norm(x, six)),
        (ValueError, "more than one value", lambda: dnn.instance_norm(x[..., :1])),
        (ValueError, "more than one", lambda: dnn.batch_norm(six[None], None, None, training=True)),
        (ValueError, "running_var is read-only", lambda: dnn.instance_norm(x, other, fixed)),
        (ValueError, "must not overlap running_var", lambda: dnn.instance_norm(x, six, six)),
        (TypeError, "momentum must be", lambda: dnn.instance_norm(x, six, other, momentum=None)),
        (ValueError, "out has shape", lambda: dnn.group_norm(x, 2, out=six)),
        (ValueError, "grad of shape", lambda: dnn.group_norm_backward(six, x, 2)),
        (ValueError, "another call", lambda: dnn.group_norm_backward(x, x, 3, tape=tape)),
        (TypeError, "return_tape=True", lambda: dnn.group_norm_backward(x, x, 2, tape=x)),
        (ValueError, "no weight", lambda: dnn.group_norm_backward(x, x, 2, out=(None, six, None))),
    ]:
        with pytest.raises(error, match=words):
            call()


@pytest.mark.parametrize("last", [False, True], ids=["channels first", "channels last"])
@pytest.mark.parametrize("kind", OPTIONS)
def test_against_pytorch(dev, rng, kind, last):
    torch = pytest.importorskip("torch")
    case = Case(dev, rng, kind, "float32", place=channels_last(dev) if last else None)
    del case.arguments["eps"]
    x, *parameters = inputs = [
        torch.tensor(array, requires_grad=True) for array in (case.x, *case.parameters.values())
    ]
    theirs = dict(zip(case.parameters, parameters, strict=True))
    running = zip(("running_mean", "running_var"), running_pair(rng, "float32"), strict=True)
    running = dict(running) if kind in ("batch", "instance") else {}
    for name, array in running.items():
        theirs[name], case.arguments[name] = torch.tensor(array), dev.upload(array)
    y = getattr(torch.nn.functional, f"{kind}_norm")(x, **case.arguments | theirs)
    expected = y, *torch.autograd.grad(y, inputs, torch.tensor(case.grad))
    case.compare((case.forward(), *case.backward()), [t.detach().numpy() for t in expected])
    for name in running:
        close(case.arguments[name], theirs[name].numpy())
