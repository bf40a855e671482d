"""Dask with processes: a cluster of two workers on 127.0.0.1, and what importing does."""

import os
import subprocess
import sys
import tomllib

import pytest
from support import BACKEND, HELPERS, ROOT, needs_nvrtc, output_of

pytest.importorskip("distributed")
pytestmark = [needs_nvrtc, pytest.mark.skipif(os.name != "posix", reason="sends SIGKILL")]

FAULTS = "faulting faulting_before_a_task_arrives faulting_in_mid_job"


def run_on_loopback(tmp_path, *arguments):
    """Every process refuses any other address before it is used, and leaves a note of it."""
    used = tmp_path / "addresses"
    paths = [str(HELPERS / "loopback"), str(ROOT), *filter(None, [os.environ.get("PYTHONPATH")])]
    env = os.environ | {
        "CUDA_ACCEL_BACKEND": BACKEND, "PYTHONPATH": os.pathsep.join(paths),
        "ADDRESSES_USED": str(used),
    }  # fmt: skip
    command = [sys.executable, *map(str, arguments)]
    done = subprocess.run(command, env=env, capture_output=True, text=True, timeout=240)
    assert done.returncode == 0, done.stdout + done.stderr
    processes, hosts = zip(*map(str.split, used.read_text().splitlines()), strict=True)
    assert set(hosts) == {"127.0.0.1"}
    assert len(set(processes)) >= 3
    return done.stdout


@pytest.mark.parametrize(
    "scenes",
    [
        "devices arrays kernels spilling preloading",
        "killing",
        pytest.param(FAULTS, marks=pytest.mark.faults),
    ],
)
def test_on_two_workers(tmp_path, scenes):
    output = run_on_loopback(tmp_path, HELPERS / "cluster_scenes.py", *scenes.split())
    assert output.splitlines() == [f"{scene} passed" for scene in scenes.split()]


def test_the_example(tmp_path):
    assert "matches NumPy" in run_on_loopback(tmp_path, ROOT / "examples/dask_cluster.py")


def test_dask_is_not_imported_unasked():
    script = """
        import pickle, sys
        pickle.loads(pickle.dumps(np.mean(ca.default_device().ones(3))))
        print({"dask", "distributed"} & set(sys.modules))
    """
    assert output_of(script) == "set()\n"


@pytest.mark.parametrize("first", ["dask.array", "dask.sizeof", "cuda_accel.dask"])
def test_the_entry_points_need_no_import(tmp_path, first):
    groups = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["entry-points"]
    (info := tmp_path / "entries-1.dist-info").mkdir()
    (info / "METADATA").write_text("Name: entries\nVersion: 1\n")
    lines = [f"[{group}]\n{n} = {at}" for group in groups for n, at in groups[group].items()]
    (info / "entry_points.txt").write_text("\n".join(lines))
    script = """
        import importlib, sys
        sys.path.append(sys.argv[1])
        importlib.import_module(sys.argv[2])
        from dask.sizeof import sizeof
        if sys.argv[2] == "dask.sizeof":
            assert "dask.array" not in sys.modules
            assert sizeof(ca.default_device().zeros(1000)) == 8000
        import dask.array as da
        x = da.arange(6.0, chunks=2).map_blocks(lambda x: ca.default_device().upload(x))
        print("distributed" in sys.modules, x.var(ddof=1).compute())
    """
    assert output_of(script, tmp_path, first) == "False 3.5\n"
