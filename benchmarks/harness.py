"""Times cuda_accel beside its peers, in one process and in turns.

A benchmark file checks each contender's result, calls `compare`, and passes the times to `report`
with its targets. Rows print as Markdown.
"""

import gc
import statistics
import time

OURS = "cuda_accel"


def device_sync(dev):
    """Waits for everything on the GPU, at the same cost whichever library queued it."""
    cu, context = dev.raw("cuda"), dev.raw("cuda").ffi.new("CUcontext*")
    cu.cuDevicePrimaryCtxRetain(context, dev.device_id)
    cu.cuCtxSetCurrent(context[0])
    return cu.unchecked("cuCtxSynchronize")


def compare(contenders, sync, calls=200, rounds=25):
    """The median seconds per call of each contender in `{name: function}`.

    In each round every contender is called `calls` times, and `sync` is inside the timed region.
    The order rotates from round to round. A first round is thrown away.
    """
    names = list(contenders)
    samples = {name: [] for name in names}
    gc.collect()
    for turn in range(rounds + 1):
        for name in names[turn % len(names) :] + names[: turn % len(names)]:
            function = contenders[name]
            sync()
            start = time.perf_counter()
            for _ in range(calls):
                function()
            sync()
            samples[name].append((time.perf_counter() - start) / calls)
    return {name: statistics.median(times[1:]) for name, times in samples.items()}


def duration(seconds):
    scale, unit = (1e6, "µs") if seconds < 1e-3 else (1e3, "ms")
    return f"{seconds * scale:.3g} {unit}" if seconds < 1 else f"{seconds:.2f} s"


def header(dev):
    properties = dev.properties
    print(f"{properties.name}, driver for CUDA {'.'.join(map(str, properties.driver_version))}\n")
    print("| Work | cuda_accel | Peers | Our time over theirs |\n|---|---|---|---|", flush=True)


def report(work, times, *targets, nbytes=None, ours=OURS):
    """Print a row. A target is `(peers, limit)`: our time over their best is at most `limit`.

    `peers` is a name or a tuple of names, and `limit` may be None. `nbytes` shows rates instead.
    """

    def shown(seconds):
        return duration(seconds) if nbytes is None else f"{nbytes / seconds / 1e9:.3g} GB/s"

    verdicts = []
    for peers, limit in targets:
        best = min([peers] if isinstance(peers, str) else peers, key=times.get)
        ratio = times[ours] / times[best]
        verdict = f"{ratio:.2f} of {best}"
        if limit is not None:
            verdict += f" (target {limit:.3g}{'' if ratio <= limit else ': **missed**'})"
        verdicts.append(verdict)
    others = ", ".join(
        f"{name} {shown(seconds)}" for name, seconds in times.items() if name != ours
    )
    print(f"| {work} | {shown(times[ours])} | {others} | {'; '.join(verdicts)} |", flush=True)
