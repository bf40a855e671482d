"""The ResNet-18 example, against the same network in NumPy and in torchvision."""

import os
import re
import runpy

import numpy as np
import pytest
from convolution_support import convolve, per_channel
from numpy.lib.stride_tricks import sliding_window_view
from support import ROOT, needs_nvrtc, output_of

safetensors = pytest.importorskip("safetensors.numpy")
pytestmark = needs_nvrtc

EXAMPLE = ROOT / "examples" / "resnet18.py"
example = runpy.run_path(str(EXAMPLE))
BLOCKS = [f"layer{layer}.{block}" for layer in (1, 2, 3, 4) for block in (0, 1)]


def random_weights(rng, width):
    weights = {}

    def add(conv, norm, inward, outward, side):
        shape = outward, inward, side, side
        weights[f"{conv}.weight"] = rng.normal(0, inward**-0.5 / side, shape)
        for name, low, high in [
            ("weight", 0.5, 1.5), ("bias", -0.3, 0.3),
            ("running_mean", -0.3, 0.3), ("running_var", 0.5, 1.5),
        ]:  # fmt: skip
            weights[f"{norm}.{name}"] = rng.uniform(low, high, outward)

    add("conv1", "bn1", 3, width, 7)
    inward = width
    for index, block in enumerate(BLOCKS):
        outward = width << index // 2
        add(f"{block}.conv1", f"{block}.bn1", inward, outward, 3)
        add(f"{block}.conv2", f"{block}.bn2", outward, outward, 3)
        if inward != outward:
            add(f"{block}.downsample.0", f"{block}.downsample.1", inward, outward, 1)
        inward = outward
    weights["fc.weight"] = rng.normal(0, inward**-0.5, (1000, inward))
    weights["fc.bias"] = rng.normal(0, 0.1, 1000)
    return {name: np.float32(value) for name, value in weights.items()}


def numpy_logits(weights, pictures):
    """Layer by layer, with nothing folded or fused."""

    def normed(x, conv, norm, stride, padding):
        y = convolve(x, weights[f"{conv}.weight"], stride=stride, padding=padding)
        p = {k.removeprefix(norm): per_channel(v, y) for k, v in weights.items() if norm in k}
        y = (y - p[".running_mean"]) / np.sqrt(p[".running_var"] + 1e-5)
        return y * p[".weight"] + p[".bias"]

    x = normed(np.moveaxis(pictures, -1, 1), "conv1", "bn1", 2, 3).clip(0)
    x = np.pad(x, [(0, 0), (0, 0), (1, 1), (1, 1)], constant_values=-np.inf)
    x = sliding_window_view(x, (3, 3), (2, 3))[:, :, ::2, ::2].max((-2, -1))
    for block in BLOCKS:
        stride = 2 if block in BLOCKS[2::2] else 1
        y = normed(x, f"{block}.conv1", f"{block}.bn1", stride, 1).clip(0)
        if stride == 2:
            x = normed(x, f"{block}.downsample.0", f"{block}.downsample.1", 2, 0)
        x = (normed(y, f"{block}.conv2", f"{block}.bn2", 1, 1) + x).clip(0)
    return x.mean((2, 3)) @ weights["fc.weight"].T + weights["fc.bias"]


def assert_logits(found, expected, dtype):
    atol = np.abs(expected).max() * {"float16": 1e-2, "float32": 1e-4}[dtype]
    np.testing.assert_allclose(np.float64(found.numpy()), expected, rtol=0, atol=atol)


@pytest.mark.parametrize("dtype", ["float16", "float32"])
def test_the_graph_classifies_each_new_picture(dev, rng, dtype):
    weights, pictures = random_weights(rng, 8), dev.zeros((2, 65, 48, 3), dtype)
    graph, logits = example["ResNet18"](dev, weights, dtype).capture(pictures)
    for _ in range(2):
        pictures[...] = batch = rng.standard_normal(pictures.shape)
        graph.launch()
        assert_logits(logits, numpy_logits(weights, batch), dtype)


@pytest.mark.parametrize("from_file", [False, True])
def test_the_script_prints_the_likeliest_classes(rng, tmp_path, from_file):
    weights, picture = random_weights(rng, 8), None
    safetensors.save_file(weights, tmp_path / "model.safetensors")
    arguments = ["--weights", tmp_path, "--dtype", "float32"]
    if from_file:
        arguments.append(picture := tmp_path / "picture.png")
        pixels = rng.integers(0, 256, (30, 50, 3), np.uint8)
        pytest.importorskip("PIL.Image").fromarray(pixels).save(picture)
    output = output_of(
        f"import runpy; runpy.run_path({str(EXAMPLE)!r}, None, '__main__')", *arguments
    )
    seen = example["read_picture"](picture)
    assert seen.shape == (224, 224, 3)
    expected = np.argsort(-numpy_logits(weights, seen[None])[0])[:5]
    assert re.findall(r"class (\d+)", output) == list(map(str, expected))


@pytest.mark.parametrize("dtype", ["float16", "float32"])
def test_logits_match_torchvision(dev, rng, dtype):
    """With the real weights if RESNET18_WEIGHTS names their folder."""
    torch, models = pytest.importorskip("torch"), pytest.importorskip("torchvision.models")
    folder = os.environ.get("RESNET18_WEIGHTS")
    weights = example["load_weights"](folder) if folder else random_weights(rng, 64)
    model = models.resnet18().double().eval()
    model.load_state_dict({name: torch.tensor(value) for name, value in weights.items()})
    batch = example["read_picture"](None)[None]
    graph, logits = example["ResNet18"](dev, weights, dtype).capture(dev.upload(batch, dtype))
    graph.launch()
    assert_logits(logits, model(torch.tensor(batch).permute(0, 3, 1, 2)).detach().numpy(), dtype)
