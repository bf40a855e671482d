"""A script that runs the benchmarks' programs on the mock, with NumPy in the peers' places.

It prints a line of JSON for each row. PyTorch runs on the CPU, where it is installed.
"""

import importlib.util
import json
import sys
from unittest.mock import MagicMock

import cuda_accel as ca

GPT2 = {"depth": 2, "width": 16, "heads": 2, "words": 20, "places": 32, "past": 3, "tokens": 1}
SIZES = {
    "jacobi": {"n": 10, "sweeps": 2},
    "black_scholes": {"n": 50},
    "kmeans": {"n": 24, "features": 4, "k": 3, "rounds": 2},
    "cg_small": {"n": 16, "steps": 3},
    "nbody": {"n": 6, "steps": 2},
    "mlp_train": {"batch": 4, "widths": (6, 5, 7, 3), "steps": 2},
    "new_shapes": {"most": 9, "shapes": 2},
    "gpt2": GPT2,
    "gpt2_half": GPT2,
    "lstm": {"batch": 2, "width": 3, "steps": 2},
    "burgers": {"rows": 2, "n": 8, "steps": 1},
    "newton": {"n": 9, "features": 3, "steps": 2},
    "life": {"shape": (4, 6), "steps": 2},
    "ragged": {"words": 7, "width": 4, "longest": 6, "texts": 2},
}


def rows(dev, spoil):
    has_torch = importlib.util.find_spec("torch")
    sys.modules.update({name: MagicMock() for name in ["cupy"] + ["torch"] * (not has_torch)})
    from benchmarks import dialects, harness, programs

    def stand_in(name):
        return type(name, (dialects.NumPyLike,), {"name": name})()

    harness.ENOUGH[:] = [(1, 0)]
    ours, pytorch = dialects.Ours(dev), dialects.PyTorch("cpu") if has_torch else None
    if spoil:
        ours.get = lambda array: array.numpy() * 1.1
    all_three = [ours, stand_in("CuPy"), pytorch or stand_in("PyTorch")]
    libraries = programs.Libraries(all_three, dev.synchronize, SIZES)
    for group in programs.whole, programs.more, programs.small_calls, programs.chain:
        for case in group.cases:
            yield from group.function(libraries, *case)
    yield from programs.memory.function(dev, 5, 4)


if __name__ == "__main__":
    with ca.open_device(backend="mock") as device:
        for row in rows(device, spoil="--spoil" in sys.argv):
            print(json.dumps(row))
