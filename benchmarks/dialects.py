"""The few spellings in which the array libraries differ, so that one program runs on them all."""

import functools

import cupy
import numpy as np
import torch

from .harness import OURS


class NumPyLike:
    #: The module that has the ufuncs and `where`.
    xp = np
    #: The library's own layer norm, GELU and attention, if it has them.
    layers = None

    def put(self, array):
        return self.xp.array(array)

    def get(self, array):
        return np.array(array)

    def copy(self, array):
        return array.copy()

    def cast_like(self, array, other):
        return array.astype(other.dtype)

    def relu(self, array):
        return self.xp.maximum(array, 0)

    def row_max(self, array):
        return array.max(axis=-1, keepdims=True)

    def permute(self, array, *axes):
        return array.transpose(*axes)

    def concatenate(self, arrays, axis):
        return self.xp.concatenate(arrays, axis=axis)

    @property
    def fft(self):
        return self.xp.fft

    def solve(self, a, b):
        return self.xp.linalg.solve(a, b)

    def rows(self, table, indices):
        return table[indices]

    def row_deviation(self, array):
        return array.std(axis=1, keepdims=True)

    def small_calls(self, z):
        """Each is spelled out, since one more Python call would show in its time."""
        xp, shape, dtype, wide = self.xp, z.shape, z.dtype, np.float64
        return {
            "std(1)": lambda: z.std(1),
            "astype": lambda: z.astype(wide),
            "concatenate": lambda: xp.concatenate((z, z)),
            "reshape": lambda: z.reshape(32, 128),
            "cumsum(1)": lambda: z.cumsum(1),
            "zeros": lambda: xp.zeros(shape, dtype),
        }


class Ours(NumPyLike):
    name = OURS

    def __init__(self, dev):
        self.dev = dev
        self.layers = (
            lambda x, gain, bias: dev.dnn.layer_norm(x, x.shape[-1], gain, bias),
            lambda x: dev.dnn.gelu(x, approximate="tanh"),
            lambda q, k, v: dev.dnn.attention(q, k, v),
        )

    def put(self, array):
        return self.dev.upload(array)

    def get(self, array):
        return array.numpy()

    @property
    def fft(self):
        return self.dev.fft

    def solve(self, a, b):
        return self.dev.solver.solve(a, b)

    def rows(self, table, indices):
        return self.dev.tensor.take(table, indices, axis=0)

    def small_calls(self, z):
        dev, shape, dtype = self.dev, z.shape, z.dtype
        return super().small_calls(z) | {"zeros": lambda: dev.zeros(shape, dtype)}


class CuPy(NumPyLike):
    name, xp = "CuPy", cupy

    def get(self, array):
        return array.get()


class PyTorch(NumPyLike):
    name, xp = "PyTorch", torch

    def __init__(self, device="cuda"):
        self.device, functional = torch.device(device), torch.nn.functional
        self.layers = (
            lambda x, gain, bias: functional.layer_norm(x, x.shape[-1:], gain, bias),
            functools.partial(functional.gelu, approximate="tanh"),
            functional.scaled_dot_product_attention,
        )

    def put(self, array):
        return torch.tensor(array, device=self.device)

    def get(self, array):
        return array.cpu().numpy()

    def copy(self, array):
        return array.clone()

    def cast_like(self, array, other):
        return array.to(other.dtype)

    def relu(self, array):
        return torch.relu(array)

    def row_max(self, array):
        return array.amax(-1, keepdim=True)

    def permute(self, array, *axes):
        return array.permute(*axes)

    def concatenate(self, arrays, axis):
        return torch.cat(arrays, axis)

    def row_deviation(self, array):
        return array.std(1, correction=0, keepdim=True)

    def small_calls(self, z):
        shape, dtype, device, wide = z.shape, z.dtype, self.device, torch.float64
        return super().small_calls(z) | {
            "std(1)": lambda: z.std(1, correction=0),
            "astype": lambda: z.to(wide),
            "concatenate": lambda: torch.cat((z, z)),
            "zeros": lambda: torch.zeros(shape, dtype=dtype, device=device),
        }
