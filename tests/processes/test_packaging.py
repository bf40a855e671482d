"""Every way of installing gives a package that runs outside the checkout, with no compiler.

Nothing here needs the package index: the builds and the installs borrow this environment's
dependencies.
"""

import os
import shutil
import site
import subprocess
import sys
import sysconfig
import tomllib
import venv
import zipfile
from importlib.util import find_spec
from pathlib import Path

import pytest
from support import ROOT

from cuda_accel.raw import wheels
from cuda_accel.raw.declarations import NAMES

SOURCES = ["cuda_accel", "cdefs", "kernels", "setup.py", "pyproject.toml", "MANIFEST.in"]
SOURCES += ["README.md"]
OFFLINE = ["--quiet", "--no-index", "--no-deps", "--no-build-isolation", "--no-cache-dir"]
# Dependencies may be on PYTHONPATH, but the package itself must come from the install.
DEPENDENCIES = [
    folder
    for folder in os.environ.get("PYTHONPATH", "").split(os.pathsep)
    if folder and not Path(folder, "cuda_accel").exists()
]
NO_COMPILER = {**os.environ, "PYTHONPATH": os.pathsep.join(DEPENDENCIES)}
NO_COMPILER |= {"CC": "false", "CXX": "false"}

SMOKE_TEST = """
import cuda_accel
from cuda_accel.raw.declarations import NAMES, declarations
from cuda_accel.raw.resources import kernel_file
assert all(declarations(name).prototypes for name in NAMES)
assert ".entry" in kernel_file("generated/layout.ptx").read_text()
with cuda_accel.open_device(backend="mock") as device:
    assert device.full(3, 7, "int32").numpy().tolist() == [7, 7, 7]
print(cuda_accel.__file__)
"""

pytestmark = pytest.mark.skipif(not (ROOT / "setup.py").exists(), reason="needs the checkout")


def run(*command, cwd):
    result = subprocess.run(command, cwd=cwd, env=NO_COMPILER, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout.strip()


@pytest.fixture
def source(tmp_path):
    """A copy of the checkout, with nothing built."""
    # Not importorskip: importing pip and then setuptools into one process breaks distutils.
    if not all(map(find_spec, ("pip", "setuptools", "pycparser"))):
        pytest.skip("needs pip, setuptools and pycparser")
    folder = tmp_path / "source"
    folder.mkdir()
    for name in SOURCES:
        if (ROOT / name).is_dir():
            ignore = shutil.ignore_patterns("_ffi", "__pycache__")
            shutil.copytree(ROOT / name, folder / name, ignore=ignore)
        else:
            shutil.copy(ROOT / name, folder)
    return folder


def install_and_run(tmp_path, *requirement):
    """Installs into a new environment, tries the package there, and returns where it lies."""
    home = tmp_path / "environment"
    venv.create(home, symlinks=os.name != "nt")
    paths = sysconfig.get_paths("venv", {"base": home, "platbase": home})
    # Folders named in a .pth file come last on sys.path, and their own .pth files are not run.
    borrowed = [*site.getsitepackages(), *(path for path in sys.path if "-packages" in path)]
    Path(paths["purelib"], "dependencies.pth").write_text("\n".join(borrowed))
    python = shutil.which("python", path=paths["scripts"])
    run(python, "-m", "pip", "install", "--ignore-installed", *OFFLINE, *requirement, cwd=home)
    assert "doctor" in run(shutil.which("cuda-accel", path=paths["scripts"]), "-h", cwd=home)
    return Path(run(python, "-c", SMOKE_TEST, cwd=home))


def test_the_wheel_is_pure_complete_and_runs(source, tmp_path):
    stale = source / "cuda_accel/raw/_ffi"
    stale.mkdir()
    for name in ("__init__", "cuda", "leftover"):
        (stale / f"{name}.py").write_text("raise SystemExit('stale')")
    run(sys.executable, "-m", "pip", "wheel", *OFFLINE, source, cwd=tmp_path)
    (wheel,) = tmp_path.glob("*-py3-none-any.whl")

    files = set(zipfile.ZipFile(wheel).namelist())
    assert "cuda_accel/py.typed" in files
    assert {Path(file).stem for file in files if "/_ffi/" in file} == {"__init__", *NAMES}
    assert {file.split("/")[0] for file in files if ".dist-info" not in file} == {"cuda_accel"}
    for module in (source / "cuda_accel").rglob("*.py"):
        assert module.parent == stale or module.relative_to(source).as_posix() in files
    for kernel in (source / "kernels").rglob("*.cu*"):
        assert f"cuda_accel/_{kernel.relative_to(source).as_posix()}" in files

    shutil.rmtree(source)
    assert install_and_run(tmp_path, wheel).is_relative_to(tmp_path / "environment")


def test_the_sdist_installs_and_runs(source, tmp_path):
    script = "import sys, setuptools.build_meta as backend; backend.build_sdist(sys.argv[1])"
    run(sys.executable, "-c", script, tmp_path, cwd=source)
    (sdist,) = tmp_path.glob("*.tar.gz")
    shutil.rmtree(source)
    assert install_and_run(tmp_path, sdist).is_relative_to(tmp_path / "environment")


@pytest.mark.skipif(not shutil.which("git"), reason="needs git")
def test_a_git_url_installs_and_runs(source, tmp_path):
    git = ["git", "-c", "user.name=test", "-c", "user.email=test@example.com"]
    for arguments in (["init"], ["add", "."], ["commit", "--no-gpg-sign", "--message=Test"]):
        run(*git, *arguments, cwd=source)
    installed = install_and_run(tmp_path, f"git+{source.as_uri()}")
    assert installed.is_relative_to(tmp_path / "environment")


def test_an_editable_install_runs(source, tmp_path):
    if "-packages" in wheels.__file__:
        pytest.skip("the installed wheel, borrowed with the dependencies, would be found first")
    assert install_and_run(tmp_path, "--editable", source).is_relative_to(source)


def test_unbuilt_declarations_say_how_to_build_them(source):
    script = "from cuda_accel.raw.declarations import declarations; declarations('cuda')"
    result = subprocess.run([sys.executable, "-c", script], cwd=source, capture_output=True)
    assert b"python -m cdefs.build" in result.stderr


@pytest.mark.skipif(sys.platform != "linux", reason="some of the wheels are for Linux only")
@pytest.mark.parametrize("major", wheels.MAJORS)
def test_the_extras_hold_every_package_that_errors_advise(major):
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    extras = project["optional-dependencies"]
    listed = extras[f"cu{major}"] + (extras["nvrtc"] if major == 13 else [])
    advised = {package for name in NAMES[1:] for package in wheels.packages_for(name, major)}
    assert advised <= {requirement.split(">=")[0] for requirement in listed}
