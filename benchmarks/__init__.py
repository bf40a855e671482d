"""Times cuda_accel beside its peers. Run `python -m benchmarks --help` from the repository."""

#: Each area's module and title, in the order that they run and are shown.
AREAS = {
    "programs": "Whole programs and chains of calls",
    "core": "Launches, memory and transfers",
    "tensor": "Elementwise functions, reductions and fusion",
    "structure": "Permuted copies, einsum and indexing",
    "routines": "NumPy's functions",
    "selection": "Sorting, masks and counting",
    "graphs": "Graphs",
    "jit": "Jitted functions",
    "blas": "Matrix products",
    "blaslt": "Linear layers",
    "dnn": "Convolutions and ResNet-18",
    "attention": "Attention and norms",
    "dnn_layers": "Pooling, activations and recurrent networks",
    "fft": "Fourier transforms",
    "rng": "Random numbers",
    "solver": "Dense linear algebra",
    "sparse": "Sparse matrices",
    "nccl": "Collectives",
    "isolation": "An isolated device",
    "measuring": "Timing and tuning",
    "webgpu": "WebGPU",
    "interpreter": "The mock's interpreter",
    "standin": "The mock as other libraries' driver",
    "soak": "Threads under injected faults",
}
