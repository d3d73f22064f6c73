import os
import stat
import threading

import pytest

from kinelex._util import atomic
from kinelex._util.atomic import atomic_write
from kinelex.core.errors import KinelexError


def write(path, contents):
    with atomic_write(path) as file:
        file.write(contents)


@pytest.fixture
def old(tmp_path):
    path = tmp_path / "old"
    path.write_bytes(b"the old contents")
    return path


def test_a_failure_leaves_the_file_and_nothing_else(old):
    with pytest.raises(KeyboardInterrupt), atomic_write(old) as file:
        file.write(b"half")
        raise KeyboardInterrupt
    assert old.read_bytes() == b"the old contents"
    assert list(old.parent.iterdir()) == [old]


@pytest.mark.parametrize("mode", [0o600, 0o664, 0o444])
def test_permissions_survive_and_hold_while_writing(old, mode):
    old.chmod(mode)
    with atomic_write(old) as file:
        assert stat.S_IMODE(os.fstat(file.fileno()).st_mode) == mode
        file.write(b"new")
    assert stat.S_IMODE(old.stat().st_mode) == mode
    assert old.read_bytes() == b"new"


@pytest.mark.parametrize("contents", [b"short", b"longer than the old contents"])
@pytest.mark.parametrize("link", [os.symlink, os.link])
def test_links_survive(old, link, contents):
    other = old.with_name("other")
    link(old, other)
    write(other, contents)
    assert other.samefile(old)
    assert old.read_bytes() == contents
    assert sorted(old.parent.iterdir()) == [old, other]


def test_a_link_to_a_file_that_is_not_there_yet(tmp_path):
    (tmp_path / "link").symlink_to("later")
    write(tmp_path / "link", b"new")
    assert (tmp_path / "later").read_bytes() == b"new"


def test_a_loop_of_links_is_an_error(tmp_path):
    (tmp_path / "loop").symlink_to("loop")
    with pytest.raises(KinelexError, match="Cannot write"):
        write(tmp_path / "loop", b"new")


def test_a_hard_linked_file_is_changed_back_when_the_disk_fills(old, monkeypatch):
    os.link(old, old.with_name("other"))
    fill = atomic._fill

    def fill_half(target, contents):
        monkeypatch.setattr(atomic, "_fill", fill)
        fill(target, contents[:2])
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(atomic, "_fill", fill_half)
    with pytest.raises(KinelexError, match="No space left"):
        write(old, b"new contents")
    assert old.read_bytes() == b"the old contents"


def test_a_pipe_stays_a_pipe(tmp_path):
    pipe = tmp_path / "pipe"
    os.mkfifo(pipe)
    writer = threading.Thread(target=write, args=(pipe, b"new"))
    writer.start()
    assert pipe.read_bytes() == b"new"
    writer.join()
    assert pipe.is_fifo()
