"""The benchmarks' harness, runner and rendering, on small groups that need no GPU."""

import filecmp
import json
import os
import shutil
import signal
import statistics
import subprocess
import sys
from xml.etree import ElementTree

import pytest
from support import HELPERS, ROOT, needs_nvrtc

# Runs the command with tests/helpers/benchmark_groups.py as its only area.
COMMAND = f"""
import runpy, sys
sys.path[:0] = [{str(ROOT)!r}]
import benchmarks
benchmarks.__path__.append({str(HELPERS)!r})
benchmarks.AREAS.clear()
benchmarks.AREAS.update(benchmark_groups="Samples", absent="Absent")
runpy.run_module("benchmarks", run_name="__main__")
"""
AREA = "benchmark_groups"
PAGE = """# Speed
<!-- benchmarks: summary -->
<!-- end -->
Prose.
<!-- benchmarks: core -->
stale
<!-- end -->
<!-- benchmarks: fft -->
kept
<!-- end -->
"""


def python(*arguments):
    command = [sys.executable, *map(str, arguments)]
    return subprocess.run(command, cwd=ROOT, capture_output=True, encoding="utf-8", timeout=120)


def run_groups(folder, *names):
    done = python("-c", COMMAND, *(f"{AREA}.{name}" for name in names), "--out", folder)
    return done, json.loads((folder / "results.json").read_text("utf-8"))["runs"][-1]


def findings(run):
    return {row["work"]: row.get("text") for row in run["rows"]}


def test_a_run_writes_results_table_and_chart(tmp_path):
    done, run = run_groups(tmp_path, "timed", "optional")
    assert done.returncode == 0, done.stderr
    assert f"[1/2] {AREA}.timed" in done.stdout and "done in" in done.stdout
    assert run["machine"].keys() >= {"CPU", "Python", "GPU"} and run["date"]
    assert [list(row["times"]) for row in run["rows"]] == [["cuda_accel", "CuPy"]] * 2
    assert [each["status"] for each in run["groups"].values()] == ["done", "skipped"]
    table = (tmp_path / "results.md").read_text("utf-8")
    assert "## Samples" in table and "| a sum of 100 |" in table and "optional`: skipped" in table
    ElementTree.parse(tmp_path / "results.svg")


def test_contenders_take_turns_and_wait_inside_each(tmp_path):
    order = findings(run_groups(tmp_path, "turns")[1])["order"]
    assert order.startswith("".join(f".{name}." for name in "abc" + "bca" + "cab"))


def test_failures_cost_only_their_own_rows(tmp_path):
    done, run = run_groups(tmp_path, "wrong", "crashes", "hangs", "first")
    assert done.returncode == 1
    found = findings(run)
    assert list(found) == ["case 1", "case 3", "before the hang", "first"]
    assert found["case 3"] != found["first"], "a worker that failed was used again"
    errors = [each["errors"] for each in run["groups"].values()]
    assert errors == [
        ["(2,) AssertionError: off by one"],
        ["exit code 3"],
        ["stopped after 1 s"],
        [],
    ]
    assert done.stdout.count("FAILED") == 3
    assert "in hangs" in done.stderr


def test_a_group_that_is_alone_shares_with_neither_neighbour(tmp_path):
    found = findings(run_groups(tmp_path, "first", "apart", "second")[1])
    assert len(set(found.values())) == 3


def test_a_note_can_miss_a_target(tmp_path):
    run_groups(tmp_path, "counted")
    table = (tmp_path / "results.md").read_text("utf-8")
    assert "- few: 2, target 3\n- many: 4, target 3: **missed**" in table
    assert "Targets met: 1 of 2." in table


def test_a_long_group_has_a_process_to_itself(tmp_path):
    found = findings(run_groups(tmp_path, "first", "second", "lengthy")[1])
    assert found["first"] == found["second"] != found["lengthy"]


def test_a_second_run_is_added_to_the_first(tmp_path):
    run_groups(tmp_path, "first")
    run_groups(tmp_path, "second")
    table = (tmp_path / "results.md").read_text("utf-8")
    assert "- first: " in table and "- second: " in table


def test_a_terminated_run_keeps_its_rows_and_leaves_no_worker(tmp_path):
    command = [sys.executable, "-c", COMMAND, f"{AREA}.waits", "--out", tmp_path]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        worker = next(int(line.split()[-1]) for line in process.stdout if "waiting" in line)
        (run,) = json.loads((tmp_path / "results.json").read_text("utf-8"))["runs"]
        process.terminate()
    assert process.returncode == 128 + signal.SIGTERM
    assert findings(run) == {"waiting": str(worker)}
    assert "waits`: unfinished" in (tmp_path / "results.md").read_text("utf-8")
    with pytest.raises(ProcessLookupError):
        os.kill(worker, 0)


def test_names(tmp_path):
    listed = python("-c", COMMAND, "--list").stdout.splitlines()
    assert {f"{AREA}.first", f"{AREA}.lengthy (only when named)"} <= set(listed)
    assert listed[-1].startswith("absent: needs the module")
    done = python("-c", COMMAND, "absent", "--out", tmp_path)
    assert done.returncode == 1 and "FAILED absent" in done.stdout
    for name in ("nothing", f"{AREA}.nothing"):
        done = python("-c", COMMAND, name, "--out", tmp_path)
        assert done.returncode == 2 and f"no group is named {name!r}" in done.stderr


def test_every_area_has_groups_and_the_long_ones_wait_to_be_named():
    script = """
import sys
from unittest.mock import MagicMock
import scipy.sparse.linalg
for name in "cupy cupyx torch torch.nn torch.nn.functional torch.nn.attention".split():
    sys.modules[name] = MagicMock()
from benchmarks import AREAS
from benchmarks.__main__ import select
for names in [], ["core"], ["soak"], list(AREAS):
    groups, broken = select(names)
    assert not broken, broken
    print(*(each.name for each in groups))
assert {each.area for each in groups} == set(AREAS)
"""
    done = python("-c", script)
    assert done.returncode == 0, done.stderr
    default, core, soak, _ = map(str.split, done.stdout.splitlines())
    assert {"core.launch", "fft.transform", "webgpu.matmul"} <= set(default)
    assert not {"core.endurance", "fft.shapes", "soak.mixed", "interpreter.endless"} & {*default}
    assert core == [name for name in default if name.startswith("core.")]
    assert soak == ["soak.mixed"]
    assert default[0] == "programs.whole" and "programs.memory" not in default


def dry_run(*options):
    path = str(HELPERS / "benchmark_dry_run.py")
    return python("-c", f"import runpy; runpy.run_path({path!r}, run_name='__main__')", *options)


@needs_nvrtc
def test_the_programs_agree_with_numpy_on_the_mock():
    done = dry_run()
    assert done.returncode == 0, done.stderr
    rows = [json.loads(line) for line in done.stdout.splitlines()]
    assert len({row["work"] for row in rows}) == len(rows) == 37

    def ratio(row):
        ours, *peers = row["times"].values()
        return ours / min(peers)

    warm, (mean, worst), first, first_mean = rows[:9], rows[9:11], rows[11:20], rows[20]
    assert ratio(mean) == pytest.approx(statistics.geometric_mean(map(ratio, warm)))
    assert ratio(worst) == max(map(ratio, warm))
    assert ratio(first_mean) == pytest.approx(statistics.geometric_mean(map(ratio, first)))
    count = int(rows[-2]["text"].partition(",")[0])
    assert count > 0 and rows[-2]["met"] == (count <= 18)


@needs_nvrtc
def test_a_program_with_a_wrong_result_gives_no_row():
    done = dry_run("--spoil")
    assert done.stdout == "" and "cuda_accel is wrong by" in done.stderr


def saved(path, gpu, *rows):
    """Each row is its area, its work, our time, CuPy's time and the target."""
    rows = [
        {
            "area": area,
            "group": f"{area}.group",
            "work": work,
            "times": {"cuda_accel": ours, "CuPy": theirs, "PyTorch": 9.0, "cuMemcpy": 1e-9},
            "targets": [{"against": "CuPy", "limit": limit}],
        }
        for area, work, ours, theirs, limit in rows
    ]
    machine = {"CPU": "a CPU", "GPU": gpu, "CuPy": "14"}
    run = {"date": "2030-01-02T03:04:05+00:00", "machine": machine, "groups": {}, "rows": rows}
    path.write_text(json.dumps({"runs": [run]}))
    return path


def render(folder, *files):
    return python("-m", "benchmarks", "--render", *files, "--out", folder, "--checkout", folder)


@pytest.fixture
def page(tmp_path):
    """The page on speed, in a checkout that has only it and a README."""
    (tmp_path / "README.md").write_text("Before\n<!-- benchmarks: headlines -->\n<!-- end -->\n")
    (folder := tmp_path / "docs/reference").mkdir(parents=True)
    (folder / "performance.md").write_text(PAGE)
    return folder / "performance.md"


def test_rendering_merges_marks_and_fills_the_page(tmp_path, page):
    first = saved(
        tmp_path / "1.json",
        "Old",
        ("rng", "a | b", 1e-6, 1e-6, None),
        ("core", "upload 1 GiB", 4.0, 1.0, 1),
        ("core", "download 1 GiB", 1.502e-3, 1e-3, 1.5),
    )
    second = saved(tmp_path / "2.json", "<New>", ("core", "upload 1 GiB", 0.25, 1.0, 0.5))
    done = render(tmp_path, first, second)
    assert done.returncode == 0 and "no <!-- benchmarks: rng -->" in done.stdout
    text = page.read_text("utf-8")
    upload, download = (line for line in text.splitlines() if "1 GiB" in line)
    assert upload.endswith("| 0.25 of CuPy, target 0.5 |")
    assert download.endswith("| 1.502 of CuPy: **slower**, target 1.5: **missed** |")
    assert "in 1, level in 1 and **slower** in 1. Targets met: 1 of 2." in text
    assert "2030-01-02: Old; a CPU; CuPy 14.\n" in text
    assert "<New>; a CPU; CuPy 14. Only for core.group." in text
    assert "stale" not in text and "Prose." in text and "kept" in text
    assert r"| a \| b | 1 µs |" in (tmp_path / "results.md").read_text("utf-8")
    words = "|".join(ElementTree.parse(page.with_suffix(".svg")).getroot().itertext())
    assert all(word in words for word in ("Upload 1 GiB", "|0.25|", "|1.50|", "<New>"))
    figures = page.parent / "generated/performance.json"
    assert [len(run["rows"]) for run in json.loads(figures.read_text("utf-8"))["runs"]] == [3]
    assert render(tmp_path, figures).returncode == 0
    assert page.read_text("utf-8") == text


def test_the_readme_names_the_fastest_peer_and_a_crashs_whole_cost(tmp_path, page):
    def row(group, work, ours, **peers):
        times = {"cuda_accel": ours, **peers}
        return {"area": group.partition(".")[0], "group": group, "work": work, "times": times}

    rows = [
        row("programs.whole", "`a`: one", 1, CuPy=8, PyTorch=9),
        row("programs.whole", "first run of `a`", 1, CuPy=100),
        row("programs.more", "`b`: another", 4, CuPy=3, PyTorch=2),
        row("jit.programs", "`a`", 3, PyTorch=9, **{"torch.compile": 5, "jax.jit": 4}),
        row(
            "core.launch",
            "checked launch, 2 buffers and 2 scalars",
            5e-6,
            CuPy=6e-6,
            **{"cuda.core": 4e-6},
        ),
        row("isolation.recovery", "before that, for the driver to report the fault", 0.35),
        row(
            "isolation.recovery", "in all, from launching the kernel that faults to a result", 0.36
        ),
    ]
    run = {"date": "2030-01-02", "machine": {"CPU": "a", "GPU": "G"}, "groups": {}, "rows": rows}
    (tmp_path / "1.json").write_text(json.dumps({"runs": [run]}))
    assert render(tmp_path, tmp_path / "1.json").returncode == 0
    text = (tmp_path / "README.md").read_text("utf-8")
    assert "| 2 whole programs, written as for NumPy | **0.50** " in text
    assert "from 0.12 (`a`) to 2.00 (`b`); slower in 1 | CuPy in 1, PyTorch in 1 |" in text
    assert "| **0.75** " in text and "| jax.jit in 1 |" in text
    assert "| **1.25**: 5 µs against 4 µs | cuda.core |" in text
    assert "up to 360 ms" in text and "up to 350 ms" in text


def test_the_readme_and_the_page_on_speed_show_the_saved_results(tmp_path):
    files = ["README.md", "docs/reference/performance.md", "docs/reference/performance.svg"]
    (tmp_path / "docs/reference").mkdir(parents=True)
    for name in files:
        shutil.copy(ROOT / name, tmp_path / name)
    figures = "docs/reference/generated/performance.json"
    assert " has no " not in (done := render(tmp_path, figures)).stdout and done.returncode == 0
    stale = [name for name in files if not filecmp.cmp(ROOT / name, tmp_path / name, False)]
    assert stale == [], f"run: python -m benchmarks --render {figures}"


@pytest.mark.parametrize("content", ["", "[]", '{"runs": [{}]}'])
def test_other_files_are_refused_and_nothing_is_rewritten(tmp_path, page, content):
    (tmp_path / "results.json").write_text(content)
    measured = python("-c", COMMAND, f"{AREA}.first", "--out", tmp_path)
    for done in (measured, render(tmp_path, tmp_path / "results.json")):
        assert done.returncode == 2 and "does not hold benchmark results" in done.stderr
    assert page.read_text() == PAGE
    assert (tmp_path / "results.json").read_text() == content
