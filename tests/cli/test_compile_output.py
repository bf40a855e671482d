"""`cuda-accel compile` and the file that it writes."""

import subprocess
import sys

import pytest

from cuda_accel.cli import main


@pytest.mark.slow
def test_a_failed_write_leaves_the_last_output(tmp_path):
    resource = pytest.importorskip("resource")
    source, output = tmp_path / "k.cu", tmp_path / "k.ptx"
    source.write_text("__global__ void k() {}")
    assert main(["compile", str(source)]) == 0
    good = output.read_bytes()
    child = subprocess.run(
        [sys.executable, "-B", "-m", "cuda_accel", "compile", source],
        capture_output=True,
        text=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (16, 16)),
    )
    assert (child.returncode, output.read_bytes()) == (2, good)
    assert f"{output}: File too large" in child.stderr
    assert sorted(tmp_path.iterdir()) == [source, output]


def test_a_typo_in_a_named_template(tmp_path, capsys):
    (source := tmp_path / "k.cu").write_text("template <int N> __global__ void k(typo* a) {}")
    assert main(["compile", str(source), "--name", "k<1>"]) == 1
    assert '"typo" is undefined' in capsys.readouterr().err
