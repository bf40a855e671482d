"""Whole programs as a newcomer writes them, alone and in one process with PyTorch."""

import importlib.util
from pathlib import Path

import pytest
from support import BACKEND, needs_nvrtc, output_of

PROGRAMS = sorted((Path(__file__).parent / "programs").glob("*.py"))


@needs_nvrtc
@pytest.mark.parametrize("program", PROGRAMS, ids=lambda path: path.stem)
def test_a_program_runs(program):
    assert output_of(f"import runpy; runpy.run_path({str(program)!r})") == "ok\n"


@pytest.mark.skipif(
    BACKEND != "cuda" or not importlib.util.find_spec("torch"), reason="needs a GPU and PyTorch"
)
@pytest.mark.parametrize("torch_first", [True, False])
def test_the_programs_run_beside_pytorch(torch_first):
    theirs = "import torch; a = torch.ones(3, 5, device='cuda'); print((a @ a.T).sum().item())"
    ours = f"import runpy\nfor path in {list(map(str, PROGRAMS))}: runpy.run_path(path)"
    steps = [theirs, ours] if torch_first else [ours, theirs]
    printed = ["45.0", "ok ok ok"] if torch_first else ["ok ok ok", "45.0"]
    assert output_of("\n".join(steps * 2)).split() == " ".join(printed * 2).split()
