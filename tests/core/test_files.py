"""A file is replaced whole or not at all."""

import errno
import os
import stat

import pytest

from cuda_accel.core.files import replacing


@pytest.mark.parametrize("error", [OSError(errno.ENOSPC, "full"), KeyboardInterrupt()])
def test_a_failed_write_leaves_the_old_file(tmp_path, error):
    path = tmp_path / "k.ptx"
    path.write_bytes(b"old")
    with pytest.raises(type(error)) as caught, replacing(path) as file:
        file.write(b"ne")
        raise error
    assert getattr(caught.value, "filename", str(path)) == str(path)
    assert path.read_bytes() == b"old"
    assert list(tmp_path.iterdir()) == [path]


def test_links_and_permissions_stay(tmp_path):
    path, link = tmp_path / ("é" * 127), tmp_path / "link"
    path.touch(0o600)
    link.symlink_to(path)
    with replacing(link) as file:
        file.write(b"new")
    assert link.is_symlink()
    assert (path.read_bytes(), stat.S_IMODE(path.stat().st_mode)) == (b"new", 0o600)


def test_a_pipe_is_written_to(tmp_path):
    os.mkfifo(path := tmp_path / "pipe")
    with open(os.open(path, os.O_RDONLY | os.O_NONBLOCK), "rb") as reader:
        with replacing(path) as file:
            file.write(b"new")
        assert reader.read() == b"new"


def test_an_error_names_the_file_that_was_asked_for(tmp_path):
    with pytest.raises(FileNotFoundError) as caught, replacing(tmp_path / "none" / "k.ptx"):
        pass
    assert caught.value.filename == str(tmp_path / "none" / "k.ptx")


def test_a_trace_replaces_the_last_only_when_it_is_written(dev, tmp_path):
    path = tmp_path / "trace.json"
    path.write_text("old")
    with pytest.raises(ZeroDivisionError), dev.trace(path):
        dev.zeros(3)
        assert path.read_text() == "old"
        raise ZeroDivisionError
    assert "traceEvents" in path.read_text()
    assert list(tmp_path.iterdir()) == [path]
