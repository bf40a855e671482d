"""Continues a text with GPT-2 and no framework. Runs on a GPU, or slowly on the mock.

    pip install safetensors huggingface_hub tokenizers
    python examples/gpt2.py ["A text to continue"] [--weights FOLDER] [--tokens 40]

The weights are distilbert/distilgpt2 from Hugging Face, or any GPT-2 in a folder with its
config.json, model.safetensors and tokenizer.json. The keys and values of earlier tokens are in a
cache of fixed shape, so the step that gives each new token is recorded once and then replayed.
"""

import argparse
import json
import math
import time
from pathlib import Path

import numpy as np
from safetensors.numpy import load_file

import cuda_accel as ca

REPOSITORY = "distilbert/distilgpt2"


def find(name, folder=None):
    if folder is not None:
        return Path(folder) / name
    from huggingface_hub import hf_hub_download

    return Path(hf_hub_download(REPOSITORY, name))


def load(folder=None):
    """The configuration and the weights."""
    config = json.loads(find("config.json", folder).read_text("utf-8"))
    return config, load_file(find("model.safetensors", folder))


def gelu(x):
    return 0.5 * x * (1 + np.tanh(math.sqrt(2 / math.pi) * (x + 0.044715 * x * x * x)))


def softmax(x):
    odds = np.exp(x - x.max(-1, keepdims=True))
    return odds / odds.sum(-1, keepdims=True)


class GPT2:
    def __init__(self, dev, config, weights, length):
        """It has room for `length` tokens."""
        if length > config["n_positions"]:
            raise ValueError(f"this model takes {config['n_positions']} tokens, not {length}")
        self.dev, self.epsilon = dev, config["layer_norm_epsilon"]
        self.weights = {
            name.removeprefix("transformer."): dev.upload(array, np.float32)
            for name, array in weights.items()
            if not name.endswith((".attn.bias", ".masked_bias", "lm_head.weight"))
        }
        self.heads, self.places = config["n_head"], dev.upload(np.arange(length))
        shape = 2, self.heads, length, config["n_embd"] // self.heads
        self.caches = [dev.zeros(shape, np.float32) for _ in range(config["n_layer"])]

    def linear(self, name, x):
        return x @ self.weights[f"{name}.weight"] + self.weights[f"{name}.bias"]

    def norm(self, name, x):
        gain, shift = self.weights[f"{name}.weight"], self.weights[f"{name}.bias"]
        return self.dev.dnn.layer_norm(x, x.shape[-1:], gain, shift, self.epsilon)

    def attention(self, name, x, cache, positions):
        parts = self.linear(f"{name}.c_attn", x).reshape(len(x), 3, self.heads, -1)
        parts = parts.transpose(1, 2, 0, 3)
        cache[:, :, positions] = parts[1:]
        queries, (keys, values) = parts[0], cache
        scores = queries @ keys.transpose(0, 2, 1) / math.sqrt(keys.shape[-1])
        mixed = softmax(np.where(self.places <= positions[:, None], scores, -np.inf)) @ values
        return self.linear(f"{name}.c_proj", mixed.transpose(1, 0, 2).reshape(x.shape))

    def logits(self, tokens, start):
        """Of what follows `tokens`, a buffer. The `start` tokens before them are in the cache."""
        # As an index, `start` would be fixed in a recording. Added to a buffer, it may change.
        positions = self.places[: len(tokens)] + start
        x = self.weights["wte.weight"][tokens] + self.weights["wpe.weight"][positions]
        for layer, cache in enumerate(self.caches):
            h = f"h.{layer}"
            x = x + self.attention(f"{h}.attn", self.norm(f"{h}.ln_1", x), cache, positions)
            hidden = gelu(self.linear(f"{h}.mlp.c_fc", self.norm(f"{h}.ln_2", x)))
            x = x + self.linear(f"{h}.mlp.c_proj", hidden)
        return self.weights["wte.weight"] @ self.norm("ln_f", x)[-1]

    def choose(self, logits, temperature):
        """The likeliest token, or with a temperature one drawn by adding Gumbel noise."""
        if temperature:
            uniform = self.dev.rng.uniform(size=logits.shape, dtype=np.float32)
            logits = logits - temperature * np.log(-np.log(uniform))
        return logits.argmax(keepdims=True)

    @ca.jit
    def step(self, token, position, temperature):
        """The next token, and its logits."""
        logits = self.logits(token, position)
        return self.choose(logits, temperature), logits

    def generate(self, prompt, count, temperature=0.0):
        """Gives `count` tokens, each as a buffer with its logits. It never waits for the device."""
        if not (prompt and 0 < count <= len(self.places) - len(prompt)):
            raise ValueError(
                f"a prompt of {len(prompt)} tokens and {count} more: each must be at least 1, and "
                f"their sum at most {len(self.places)}"
            )
        logits = self.logits(self.dev.upload(np.int64(prompt)), 0)
        token = self.choose(logits, temperature)
        yield token, logits
        for position in range(len(prompt), len(prompt) + count - 1):
            token, logits = self.step(token, position, temperature)
            yield token, logits


def main():
    from tokenizers import Tokenizer

    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("text", nargs="?", default="The capital of France is")
    parser.add_argument("--weights", metavar="FOLDER", help=f"one like {REPOSITORY}")
    parser.add_argument("--tokens", type=int, default=40, help="the most to add")
    parser.add_argument("--temperature", type=float, default=0.0, help="0 takes the likeliest")
    arguments = parser.parse_args()
    config, weights = load(arguments.weights)
    tokenizer = Tokenizer.from_file(str(find("tokenizer.json", arguments.weights)))
    if hasattr(tokenizer, "compile"):  # From 1.0 on. Transformers still installs an older one.
        tokenizer = tokenizer.compile()
    tokens = tokenizer.encode(arguments.text).ids or [config["bos_token_id"]]
    with ca.open_device() as dev:
        model, times = GPT2(dev, config, weights, len(tokens) + arguments.tokens), []
        for token, _ in model.generate(list(tokens), arguments.tokens, arguments.temperature):
            tokens.append(token.item())
            times.append(time.perf_counter())
            if tokens[-1] == config["eos_token_id"]:
                break
        print(tokenizer.decode(tokens))
        if len(times) > 2:
            each = 1e3 * np.median(np.diff(times[1:]))
            print(f"{each:.2f} ms a token on {dev.name} ({dev.backend})")


if __name__ == "__main__":
    main()
