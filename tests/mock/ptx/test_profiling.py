"""The profile's shortcuts against plain counting, and its reading of cubins against nvdisasm."""

import re
import subprocess
from collections import defaultdict

import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from nsight.cases import KERNELS
from support import needs_nvdisasm, needs_nvrtc

from cuda_accel.compiler import compile_source
from cuda_accel.mock.gpus import MODELS
from cuda_accel.mock.machine_code import read_machine_code
from cuda_accel.mock.ptx.profiling import costs
from cuda_accel.mock.ptx.profiling.requests import Requests
from cuda_accel.mock.ptx.profiling.warps import Slots
from cuda_accel.raw import programs

RULES = [costs.sectors, costs.local_sectors, costs.shared_loads, costs.shared_atomics]


@given(
    seed=st.integers(0, 2**32 - 1),
    rule=st.sampled_from(RULES),
    width=st.sampled_from([1, 2, 4, 8, 16]),
    threads=st.sampled_from([1, 50, 64, 256]),
    share=st.sampled_from([1, 0.7, 0.05]),
    same_lanes=st.booleans(),
    same_pattern=st.booleans(),
)
@example(
    seed=0, rule=costs.sectors, width=1, threads=256, share=1, same_lanes=False, same_pattern=True
)
def test_shortcuts_change_no_count(seed, rule, width, threads, share, same_lanes, same_pattern):
    rng, padded, blocks = np.random.default_rng(seed), threads + -threads % 32, 60
    active = rng.random((1 if same_lanes else blocks, padded)) < share
    active[:, threads:], active[:, 0] = False, True
    active = np.broadcast_to(active, (blocks, padded))
    far = 1 << 40 if rule is costs.sectors else 99
    cells = rng.integers(200, size=(1 if same_pattern else blocks, padded))
    addresses = (cells + rng.integers(far, size=(blocks, 1))) * width
    requests, slots, sums, expected = Requests(), Slots(np.flatnonzero(active), padded), [0, 0], 0
    for offset in (0, width, 0, 64, 0):
        requests.add(rule, width, slots, addresses[active], offset, sums)
        table = np.where(active, addresses + offset, -1).reshape(-1, 32)
        expected += np.sum(rule(table, width), axis=1)
    requests.flush()
    assert sums == expected.tolist()
    assert slots.warps == active.reshape(-1, 32).any(1).sum()


@needs_nvrtc
@needs_nvdisasm
@pytest.mark.slow
@pytest.mark.parametrize("gpu", MODELS)
def test_the_machine_code_is_read_as_nvdisasm_reads_it(gpu, tmp_path):
    # Its assembly is too new for some.
    source = re.sub(r"asm volatile.*", "", KERNELS.read_text())
    cubin = compile_source(source, arch=gpu, options=["-lineinfo"], typed=False).image
    (path := tmp_path / "kernels.cubin").write_bytes(cubin)
    command = [programs.program("nvdisasm"), "-c", "-gp", path]
    listing = subprocess.run(command, check=True, capture_output=True, text=True).stdout
    expected, line = defaultdict(list), 0
    for number, space, form in re.findall(r'_txt", line (\d+)|\s(?:LD|ST)([SL])(\.\S*)? ', listing):
        if number:
            line = int(number)
        else:
            bits = re.search(r"\.[US]?(8|16|64|128)\b", form)
            width = int(bits[1]) // 8 if bits else 4
            expected[line].append(("shared" if space == "S" else "local", width))
    assert len(expected) > 100
    assert read_machine_code(cubin).accesses == expected
