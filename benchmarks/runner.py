"""Runs groups in a forked worker, which is replaced when one fails or hangs.

This process imports PyTorch and CuPy once, and must never start CUDA, which a fork cannot use.
"""

import contextlib
import faulthandler
import fnmatch
import gc
import importlib
import multiprocessing
import os
import signal
import sys
import time
import traceback

from . import harness, tables

LIBRARIES = {
    "cuda_accel": "cuda_accel",
    "numpy": "NumPy",
    "torch": "PyTorch",
    "cupy": "CuPy",
    "cuda.core": "cuda.core",
    "triton": "Triton",
    "wgpu": "wgpu",
}
#: How long a worker that is past its limit has to print its stack.
GRACE_SECONDS = 2


def groups_of(area):
    module = importlib.import_module(f"{__package__}.{area}")
    return [value for value in vars(module).values() if isinstance(value, harness.Group)]


def choose(groups, pattern):
    """Those that `pattern` names. Without one, the short ones, or all if every one is long."""
    if pattern:
        return [each for each in groups if fnmatch.fnmatchcase(each.function.__name__, pattern)]
    return [each for each in groups if not each.long] or groups


def machine():
    loaded = {title: sys.modules.get(name) for name, title in LIBRARIES.items()}
    versions = {title: getattr(module, "__version__", None) for title, module in loaded.items()}
    return harness.facts | {title: str(found) for title, found in versions.items() if found}


def explain(error):
    traceback.print_exception(error)
    return " ".join(f"{type(error).__name__}: {error}".split())[:300]


def run_cases(group, send):
    with group.setup() as resource:
        send(("machine", machine()))
        for case in group.cases:
            try:
                for row in group.function(resource, *case):
                    send(("row", row))
            except harness.Skip:
                raise
            except Exception as error:
                send(("error", f"{case} " * bool(case) + explain(error)))
    send(("machine", machine()))


def serve(groups, pipe, other_end):
    other_end.close()
    os.setsid()
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    faulthandler.enable(sys.__stderr__)
    # A collection that walks PyTorch's modules takes as long as a row does.
    gc.freeze()
    with contextlib.suppress(EOFError):
        while True:
            group = groups[pipe.recv()]
            faulthandler.dump_traceback_later(group.limit, exit=True, file=sys.__stderr__)
            try:
                run_cases(group, pipe.send)
            except harness.Skip as reason:
                pipe.send(("skipped", str(reason)))
            except Exception as error:
                pipe.send(("error", explain(error)))
            faulthandler.cancel_dump_traceback_later()
            pipe.send(None)


class Worker:
    """A process that starts when it is first needed, and again after `stop`."""

    def __init__(self, groups):
        self.groups, self.process = groups, None

    def start(self):
        context = multiprocessing.get_context("fork")
        self.pipe, theirs = context.Pipe()
        process = context.Process(target=serve, args=(self.groups, theirs, self.pipe))
        process.start()
        self.process = process
        theirs.close()

    def stop(self):
        """Ends whatever it started, too. Returns its exit code."""
        process, self.process = self.process, None
        if process is None:
            return None
        with contextlib.suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.kill()
        process.join()
        self.pipe.close()
        return process.exitcode

    def messages(self, group):
        if self.process is None:
            self.start()
        deadline = time.monotonic() + group.limit
        with contextlib.suppress(EOFError, ConnectionError):
            self.pipe.send(self.groups.index(group))
            while self.pipe.poll(max(deadline + GRACE_SECONDS - time.monotonic(), 0)):
                if (message := self.pipe.recv()) is None:
                    return
                yield message
        late, code = time.monotonic() >= deadline, self.stop()
        yield "error", f"stopped after {group.limit} s" if late else f"exit code {code}"


def run(groups, results):
    """Runs each group, and records what comes of it as it comes."""
    worker, begun = Worker(groups), time.monotonic()
    try:
        for number, group in enumerate(groups, 1):
            print(f"[{number}/{len(groups)}] {group.name}", flush=True)
            if group.alone:
                worker.stop()
            outcome, start = results.begin(group.name), time.monotonic()
            for kind, value in worker.messages(group):
                results.record(group.name, kind, value)
                if kind != "machine":
                    text = tables.line(value) if kind == "row" else f"{kind}: {value}"
                    print(f"    {text}", flush=True)
            # A failure may have left the CUDA context unusable.
            if outcome["errors"] or group.alone:
                worker.stop()
            now = time.monotonic()
            results.end(group.name, now - start)
            print(f"    {outcome['status']} in {now - start:.1f} s, at {now - begun:.0f} s")
    finally:
        worker.stop()
