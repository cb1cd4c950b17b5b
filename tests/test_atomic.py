"""The one write-then-rename piece."""

import pytest

from bastiontrace import atomic


def test_a_link_is_followed_and_the_mode_kept(tmp_path):
    real, link = tmp_path / "real", tmp_path / "link"
    real.write_text("old")
    real.chmod(0o440)
    link.symlink_to(real)
    with atomic.writing(link) as file:
        file.write(b"new")
    assert (link.is_symlink(), real.read_text(), real.stat().st_mode & 0o777) == (True, "new", 0o440)


def test_a_failure_leaves_the_old_file_and_nothing_else(tmp_path):
    target = tmp_path / ("n" * 255)
    target.write_text("old")
    with pytest.raises(KeyboardInterrupt), atomic.replacing(target) as unfinished:
        unfinished.write_text("new")
        raise KeyboardInterrupt
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


def test_leftovers_of_one_target_are_removed(tmp_path):
    with atomic.replacing(tmp_path / "a") as a, atomic.replacing(tmp_path / "b") as b:
        a.touch()
        b.touch()
        atomic.remove_leftovers(tmp_path / "a")
        assert (a.exists(), b.exists()) == (False, True)
        a.touch()
