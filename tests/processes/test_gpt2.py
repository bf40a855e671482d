"""The GPT-2 example, against the same network in NumPy and in transformers."""

import json
import os
import runpy

import numpy as np
import pytest
from support import BACKEND, ROOT, needs_nvrtc, output_of

safetensors = pytest.importorskip("safetensors.numpy")
pytestmark = [needs_nvrtc, pytest.mark.filterwarnings("error::cuda_accel.JitWarning")]

EXAMPLE = ROOT / "examples" / "gpt2.py"
example = runpy.run_path(str(EXAMPLE))
SMALL = {
    "n_layer": 2, "n_head": 3, "n_embd": 24, "n_positions": 20, "vocab_size": 61,
    "layer_norm_epsilon": 1e-5, "bos_token_id": 0, "eos_token_id": None,
}  # fmt: skip
DISTILGPT2 = SMALL | {
    "n_layer": 6, "n_head": 12, "n_embd": 768, "n_positions": 1024, "vocab_size": 50257,
}  # fmt: skip


def random_weights(rng, config):
    width = config["n_embd"]
    weights = {
        "wte.weight": rng.standard_normal((config["vocab_size"], width), np.float32) / 4,
        "wpe.weight": rng.standard_normal((config["n_positions"], width), np.float32),
    }
    shapes = {
        "ln_1": (1,), "attn.c_attn": (1, 3), "attn.c_proj": (1, 1),
        "ln_2": (1,), "mlp.c_fc": (1, 4), "mlp.c_proj": (4, 1),
    }  # fmt: skip
    layers = {f"h.{k}.{name}": shapes[name] for k in range(config["n_layer"]) for name in shapes}
    for name, multiples in (layers | {"ln_f": (1,)}).items():
        shape = [width * multiple for multiple in multiples]
        mean, deviation = (1, 0.2) if len(shape) == 1 else (0, shape[0] ** -0.5)
        weights[f"{name}.weight"] = rng.normal(mean, deviation, shape)
        weights[f"{name}.bias"] = rng.normal(0, 0.1, shape[-1])
    return {f"transformer.{name}": np.float32(value) for name, value in weights.items()}


def numpy_logits(config, weights, tokens):
    """After each token. In float64, a head at a time, with no cache."""
    w = {name.removeprefix("transformer."): np.float64(value) for name, value in weights.items()}

    def linear(name, x):
        return x @ w[f"{name}.weight"] + w[f"{name}.bias"]

    def norm(name, x):
        x = (x - x.mean(1)[:, None]) / np.sqrt(x.var(1)[:, None] + config["layer_norm_epsilon"])
        return x * w[f"{name}.weight"] + w[f"{name}.bias"]

    def head(q, k, v):
        odds = np.tril(np.exp(q @ k.T / np.sqrt(q.shape[1])))
        return odds / odds.sum(1)[:, None] @ v

    x = w["wte.weight"][tokens] + w["wpe.weight"][: len(tokens)]
    for h in (f"h.{k}" for k in range(config["n_layer"])):
        qkv = np.hsplit(linear(f"{h}.attn.c_attn", norm(f"{h}.ln_1", x)), 3)
        heads = map(head, *(np.hsplit(part, config["n_head"]) for part in qkv))
        x = x + linear(f"{h}.attn.c_proj", np.hstack(list(heads)))
        y = linear(f"{h}.mlp.c_fc", norm(f"{h}.ln_2", x))
        y = y / 2 * (1 + np.tanh(np.sqrt(2 / np.pi) * (y + 0.044715 * y**3)))
        x = x + linear(f"{h}.mlp.c_proj", y)
    return norm("ln_f", x) @ w["wte.weight"].T


def transformers_logits(config, weights, tokens):
    torch, transformers = pytest.importorskip("torch"), pytest.importorskip("transformers")
    model = transformers.GPT2LMHeadModel(transformers.GPT2Config(**config)).double().eval()
    state = {k.removeprefix("transformer."): torch.tensor(v) for k, v in weights.items()}
    assert not model.transformer.load_state_dict(state, strict=False).missing_keys
    return model(torch.tensor([tokens])).logits[0].detach().numpy()


def check_generation(dev, config, weights, reference, prompt, count, temperature=0.0):
    """Gives the new tokens, and those that were likeliest."""
    model = example["GPT2"](dev, config, weights, len(prompt) + count)
    before = model.step.recordings
    steps = list(model.generate(prompt, count, temperature))
    tokens = [token.item() for token, _ in steps]
    expected = reference(config, weights, prompt + tokens[:-1])[len(prompt) - 1 :]
    found = np.stack([logits.numpy() for _, logits in steps])
    np.testing.assert_allclose(found, expected, rtol=0, atol=2e-5 * np.abs(expected).max())
    assert model.step.recordings == before + 1
    return tokens, expected.argmax(1).tolist()


@pytest.mark.slow
@pytest.mark.parametrize("temperature", [0.0, 5.0])
def test_one_recording_gives_each_tokens_logits(dev, rng, temperature):
    dev.rng.seed(1)
    tokens, likeliest = check_generation(
        dev, SMALL, random_weights(rng, SMALL), numpy_logits, [5, 60, 0, 17], 9, temperature
    )
    assert len(set(tokens)) > 2 and (tokens == likeliest) == (not temperature)


@pytest.mark.slow
@pytest.mark.parametrize("reference", [numpy_logits, transformers_logits])
def test_logits_at_full_size(dev, rng, reference):
    """With the real weights if GPT2_WEIGHTS names their folder."""
    if folder := os.environ.get("GPT2_WEIGHTS"):
        config, weights = example["load"](folder)
    elif BACKEND == "mock":
        pytest.skip("slow on the mock")
    else:
        config, weights = DISTILGPT2, random_weights(rng, DISTILGPT2)
    prompt = [464, 3139, 286, 4881, 318]
    tokens, likeliest = check_generation(dev, config, weights, reference, prompt, 12)
    assert tokens == likeliest


def test_it_refuses_more_than_it_has_room_for(dev, rng):
    weights = random_weights(rng, SMALL)
    with pytest.raises(ValueError, match="takes 20 tokens, not 21"):
        example["GPT2"](dev, SMALL, weights, 21)
    with pytest.raises(ValueError, match="at most 4"):
        next(example["GPT2"](dev, SMALL, weights, 4).generate([1, 2], 3))


@pytest.mark.slow
def test_the_script_continues_a_text(rng, tmp_path):
    tokenizers, weights = pytest.importorskip("tokenizers"), random_weights(rng, SMALL)
    words = {f"w{k}": k for k in range(SMALL["vocab_size"])}
    tokenizer = tokenizers.Tokenizer(tokenizers.models.WordLevel(words, "w0"))
    tokenizer.pre_tokenizer = tokenizers.pre_tokenizers.Whitespace()
    tokenizer.save(str(tmp_path / "tokenizer.json"))
    safetensors.save_file(weights, tmp_path / "model.safetensors")
    (tmp_path / "config.json").write_text(json.dumps(SMALL))
    script = f"import runpy; runpy.run_path({str(EXAMPLE)!r}, None, '__main__')"
    output = output_of(script, "w5 w60 w0 w17", "--weights", tmp_path, "--tokens", "9")
    tokens = [5, 60, 0, 17]
    for _ in range(9):
        tokens.append(numpy_logits(SMALL, weights, tokens)[-1].argmax())
    assert output.splitlines()[0].split() == [f"w{token}" for token in tokens]
