"""Takes a naive transpose to a tuned one: profile it on the mock, mend it, and tune it on the GPU.

    python examples/tune_transpose.py

Without a GPU, the last step checks every variant on the mock, and gives no times.
"""

import functools

import numpy as np

import cuda_accel as ca

NAIVE = """
__global__ void transpose(const float* x, float* y, int rows, int columns) {
    int row = blockIdx.y * TILE + threadIdx.y, column = blockIdx.x * TILE + threadIdx.x;
    for (int r = row; r < row + TILE && r < rows && column < columns; r += ROWS)
        y[column * rows + r] = x[r * columns + column];
}
"""
TILED = """
__global__ void transpose(const float* x, float* y, int rows, int columns) {
    __shared__ float tile[TILE][TILE + PAD];
    int top = blockIdx.y * TILE, left = blockIdx.x * TILE, lane = threadIdx.x;
#pragma unroll
    for (int step = 0; step < TILE; step += ROWS)
        if (int r = step + threadIdx.y; top + r < rows && left + lane < columns)
            tile[r][lane] = x[(top + r) * columns + left + lane];
    __syncthreads();
#pragma unroll
    for (int step = 0; step < TILE; step += ROWS)
        if (int c = step + threadIdx.y; left + c < columns && top + lane < rows)
            y[(left + c) * rows + top + lane] = tile[lane][c];
}
"""
FIRST_GUESS = {"TILE": 32, "ROWS": 8, "PAD": 0}


def problem(rows, columns):
    x = np.random.default_rng(0).standard_normal((rows, columns), np.float32)
    return {
        "args": [x, np.empty((columns, rows), np.float32), rows, columns],
        "expect": [None, x.T, None, None],
        "grid": lambda p: (-(-columns // p["TILE"]), -(-rows // p["TILE"])),
        "block": lambda p: (p["TILE"], p["ROWS"]),
    }


def launcher(dev, source, params, case):
    kernel = dev.compile(source, options=[f"-D{name}={params[name]}" for name in params])
    x, y, *sizes = case["args"]
    geometry = {"grid": case["grid"](params), "block": case["block"](params)}
    return functools.partial(kernel["transpose"], dev.upload(x), dev.upload(y), *sizes, **geometry)


def profile(title, source, params):
    with ca.open_device(mock=True) as mock:
        launch = launcher(mock, source, params, problem(96, 160))
        with mock.profile() as p:
            launch()
    print(f"== {title}\n{p.text(limit=2)}\n")
    return p.totals


def main():
    naive = profile("Naive: each store of a warp touches 32 sectors", NAIVE, FIRST_GUESS)
    assert naive.sectors > 4 * naive.ideal_sectors
    tiled = profile("Through a tile: its column is all in one bank", TILED, FIRST_GUESS)
    assert tiled.sectors == tiled.ideal_sectors and tiled.bank_conflicts
    padded = profile("With one word of padding: mended", TILED, FIRST_GUESS | {"PAD": 1})
    assert not padded.bank_conflicts

    with ca.open_device() as dev:
        case = problem(6000, 9000) if dev.backend == "cuda" else problem(70, 100)
        result = ca.tune(
            TILED,
            "transpose",
            space={"TILE": [16, 32, 64], "ROWS": [2, 4, 8, 16], "PAD": [0, 1]},
            sanitize=problem(70, 100),
            backend=dev.backend,
            **case,
        )
        print(f"== Tuned\n{result}")
        if result.best:
            before = dev.bench(launcher(dev, NAIVE, FIRST_GUESS, case))
            print(f"{before.median / result.best.seconds:.1f} times as fast as the naive kernel")


if __name__ == "__main__":
    main()
