"""Two processes under mpirun, over loopback. On hardware they share one GPU."""

import importlib.util
import os
import shutil
import subprocess
import sys

import pytest
from nccl_support import needs_nccl
from support import BACKEND, HELPERS, ROOT, needs_nvrtc

needs_mpi = pytest.mark.skipif(
    not (shutil.which("mpirun") and importlib.util.find_spec("mpi4py")),
    reason="needs mpirun and mpi4py",
)
pytestmark = [needs_nccl, needs_mpi]

# Open MPI's settings for a small container. Other MPIs ignore them.
SETTINGS = {
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMPI_MCA_rmaps_base_oversubscribe": "1",
    "OMPI_MCA_hwloc_base_binding_policy": "none",
    "PRTE_MCA_rmaps_default_mapping_policy": ":oversubscribe",
}


def under_mpirun(program, *args):
    """The output of two ranks. NCCL puts them on one GPU only if it takes them for two machines."""
    # With `-m mpi4py`, one rank's exception ends them all.
    python = [sys.executable, "-m", "mpi4py", program, *args]
    first, second = (["-n", "1", "env", f"NCCL_HOSTID=rank-{rank}", *python] for rank in range(2))
    env = os.environ | SETTINGS | {"CUDA_ACCEL_BACKEND": BACKEND}
    command = ["mpirun", *first, ":", *second]
    done = subprocess.run(command, env=env, capture_output=True, text=True, timeout=120)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.mark.uses_dev
@pytest.mark.parametrize(
    "scenarios",
    [
        "results lost_in_a_burst",
        "lost left_open",
        "lost_at_joining lost_before_connecting",
        "interrupted gone",
    ],
)
def test_two_processes(scenarios):
    output = under_mpirun(HELPERS / "nccl_ranks.py", *scenarios.split())
    assert output.count("passed on rank") == 2 * len(scenarios.split())


@needs_nvrtc
def test_the_example():
    output = under_mpirun(ROOT / "examples/data_parallel.py", "--mpi")
    assert f"2 ranks on {BACKEND!r} match one rank" in output
