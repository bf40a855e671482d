"""A short version of benchmarks/soak.py, and the rare paths that it reaches only by chance."""

import json

import pytest
from support import ROOT, output_of

import cuda_accel as ca
from cuda_accel.driver.launch.loader import LookupActor
from cuda_accel.testing import fail, leak_check
from kernels import PTX

SOAK = f"""
import json, sys
sys.path.append({str(ROOT)!r})
from benchmarks import soak
print(json.dumps(soak.run(operations=4000, faults=100, threads=8, seed=0)))
"""


def test_eight_threads_and_a_hundred_faults():
    counts = json.loads(output_of(SOAK, timeout=300))
    faults = {name: count for name, count in counts.items() if name.startswith("fault: ")}
    assert (len(faults), sum(faults.values())) == (7, 100)
    assert counts["operations"] >= 4000
    assert counts["results checked"] > 300
    assert counts["restarts"] and counts["submitted"] and counts["cancelled"]


@pytest.fixture
def mock():
    with ca.open_device(mock=ca.MockOptions(memory=8000)) as device:
        yield device


@pytest.mark.parametrize("function", ["cuMemFreeAsync", "cuStreamWaitEvent"])
def test_a_failed_eviction_loses_no_memory(mock, function):
    with leak_check(mock):
        # So many that the next allocation moves them to the cache, which they overfill.
        buffers = [mock.zeros(n) for n in (100, 110, 120, *[1] * 32)]
        del buffers
        with fail(mock, function, 1), pytest.raises(ca.LibraryError):
            mock.empty(110)


def test_a_failed_release_does_not_strand_the_others(mock):
    with leak_check(mock):
        events = [mock.event() for _ in range(3)]
        del events
        with fail(mock, "cuEventDestroy_v2", 1), pytest.raises(ca.LibraryError):
            mock.synchronize()


def test_a_handle_from_before_a_restart_never_reaches_the_driver(mock):
    code = mock.load_module(PTX)._code
    module = code.block()
    mock.restart()
    with pytest.raises(ca.GpuRefStale, match="restarted"):
        code.ask(module, LookupActor.function, module.ptr, "crash", False)
