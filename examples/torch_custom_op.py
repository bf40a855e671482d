"""A pair of CUDA kernels as a PyTorch operator with a backward pass. It needs a GPU and PyTorch.

The operator is SwiGLU, `silu(gate) * value`. It is checked against PyTorch's own arithmetic as it
is, in a CUDA graph, under `torch.compile`, and under both at once.
"""

import torch

import cuda_accel as ca

SOURCE = """
__global__ void forward(const float* gate, const float* value, float* out, long long n) {
    const long long i = (long long)blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) out[i] = gate[i] / (1 + expf(-gate[i])) * value[i];
}

__global__ void backward(const float* gate, const float* value, const float* d_out,
                         float* d_gate, float* d_value, long long n) {
    const long long i = (long long)blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n) return;
    const float sigmoid = 1 / (1 + expf(-gate[i]));
    d_gate[i] = d_out[i] * value[i] * sigmoid * (1 + gate[i] * (1 - sigmoid));
    d_value[i] = d_out[i] * gate[i] * sigmoid;
}
"""

Tensor = torch.Tensor
module = ca.open_device(backend="cuda").compile(SOURCE)
forward, backward = module["forward"], module["backward"]


def launch(kernel, inputs, outputs):
    """It goes on PyTorch's current stream, and so into any graph that is being captured."""
    if any(tensor.shape != outputs[0].shape for tensor in inputs):
        raise ValueError("swiglu takes tensors of one shape")
    n = outputs[0].numel()
    kernel(*(tensor.contiguous() for tensor in inputs), *outputs, n, grid=-(-n // 256), block=256)


@torch.library.custom_op("example::swiglu", mutates_args=(), device_types="cuda")
def swiglu(gate: Tensor, value: Tensor) -> Tensor:
    out = gate.new_empty(gate.shape)
    launch(forward, (gate, value), (out,))
    return out


@torch.library.custom_op("example::swiglu_backward", mutates_args=(), device_types="cuda")
def swiglu_backward(gate: Tensor, value: Tensor, d_out: Tensor) -> tuple[Tensor, Tensor]:
    gradients = gate.new_empty(gate.shape), gate.new_empty(gate.shape)
    launch(backward, (gate, value, d_out), gradients)
    return gradients


# torch.compile traces with tensors that have no memory, so it needs only the results' shapes.
swiglu.register_fake(lambda gate, value: gate.new_empty(gate.shape))
swiglu_backward.register_fake(
    lambda gate, value, d_out: (gate.new_empty(gate.shape), gate.new_empty(gate.shape))
)
swiglu.register_autograd(
    lambda ctx, d_out: swiglu_backward(*ctx.saved_tensors, d_out),
    setup_context=lambda ctx, inputs, output: ctx.save_for_backward(*inputs),
)


def ours(gate, value):
    return swiglu(2 * gate, value) + 1


def reference(gate, value):
    return torch.nn.functional.silu(2 * gate) * value + 1


def operands():
    return tuple(torch.randn(37, 129, device="cuda", requires_grad=True) for _ in range(2))


def check(name, function):
    # The first calls warm up and record, and the later ones replay.
    for _ in range(4):
        torch.compiler.cudagraph_mark_step_begin()
        inputs, weights = operands(), torch.randn(37, 129, device="cuda")
        found, expected = (
            (out := each(*inputs), *torch.autograd.grad(out, inputs, weights))
            for each in (function, reference)
        )
        torch.testing.assert_close(found, expected, rtol=1e-4, atol=1e-4)
    print(f"{name}: agrees with PyTorch, forward and backward")


if __name__ == "__main__":
    check("eager", ours)
    check("CUDA graph", torch.cuda.make_graphed_callables(ours, operands()))
    check("torch.compile", torch.compile(ours, fullgraph=True))
    check("both", torch.compile(ours, fullgraph=True, mode="reduce-overhead"))
