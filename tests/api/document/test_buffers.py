import os

import pytest

from naraview.api.document.buffers import Buffers, ChangedOnDisk
from naraview.api.document.texts import as_shown
from naraview.errors import NaraViewError

CONTENT = b"\xef\xbb\xbf! caf\xe9\r\nx = 1\r\ny = 2\n"


@pytest.fixture
def path(tmp_path):
    (path := tmp_path / "a.f90").write_bytes(CONTENT)
    return path


@pytest.fixture
def buffers():
    return Buffers()


@pytest.fixture
def buffer(buffers, path):
    return buffers.open(str(path))


def retype(buffers, buffer, old, new):
    buffers.typed(buffer, as_shown(buffer.text).replace(old, new))


def test_saving_keeps_bytes_permissions_and_links(buffers, path, tmp_path):
    path.chmod(0o750)
    (link := tmp_path / "link.f90").symlink_to(path)
    buffer = buffers.open(str(link))
    assert buffers.open(str(path)) is buffer
    retype(buffers, buffer, "x = 1", "x = 1\nz = 3")
    buffers.save(buffer)
    assert path.read_bytes() == CONTENT.replace(b"x = 1", b"x = 1\r\nz = 3")
    assert (path.stat().st_mode & 0o777, link.is_symlink(), buffer.dirty) == (0o750, True, False)
    assert sorted(os.listdir(tmp_path)) == ["a.f90", "link.f90"]


def test_a_failed_write_leaves_the_file_and_the_edits(buffers, buffer, path, monkeypatch):
    def fill_the_disk(scratch, content):
        scratch.write_text("half")
        raise OSError(28, "No space left on device")

    retype(buffers, buffer, "1", "7")
    monkeypatch.setattr(type(path), "write_bytes", fill_the_disk)
    with pytest.raises(NaraViewError, match="No space left"):
        buffers.save(buffer)
    assert (path.read_bytes(), buffer.dirty) == (CONTENT, True)


def test_a_read_only_file_is_not_replaced(buffers, buffer, path):
    path.chmod(0o444)
    retype(buffers, buffer, "1", "7")
    with pytest.raises(NaraViewError, match="read-only"):
        buffers.save(buffer)
    assert path.read_bytes() == CONTENT


def test_keys_are_undone_together_and_a_new_line_apart(buffers, buffer):
    first = buffer.text
    for old, new in (("= 2", "= 23"), ("= 23", "= 234"), ("234", "234\n")):
        retype(buffers, buffer, old, new)
    last = buffer.text
    buffers.undo()
    assert buffer.text.endswith("y = 234\n")
    buffers.undo()
    assert (buffer.text, buffer.dirty, buffers.undo()) == (first, False, None)
    buffers.redo(), buffers.redo()
    assert buffer.text == last


def test_an_edit_of_two_files_is_one_step(buffers, buffer, tmp_path):
    other = buffers.open(str(tmp_path / "b.f90"), "b\n")
    buffers.edit({buffer.path: "A\n", other.path: "B\n"}, "privatize(t)")
    assert (buffers.to_undo, len(buffers.unsaved)) == ("privatize(t)", 2)
    buffers.undo()
    assert (buffers.to_redo, buffers.unsaved) == ("privatize(t)", [])


def test_a_change_on_disk_reloads_and_cannot_be_undone_into_nonsense(buffers, buffer, path):
    retype(buffers, buffer, "1", "7")
    buffers.save(buffer)
    path.write_text("other\n")
    buffers.check_some()
    assert (buffer.text, buffer.dirty, buffers.undo()) == ("other\n", False, None)


@pytest.mark.parametrize("keep", [True, False])
def test_a_change_on_disk_never_overwrites_edits(buffers, buffer, path, keep):
    retype(buffers, buffer, "1", "7")
    mine = buffer.text
    path.write_text("theirs\n")
    with pytest.raises(ChangedOnDisk):
        buffers.save(buffer)
    assert (buffer.text, path.read_text()) == (mine, "theirs\n")
    buffers.resolve(buffer, keep_edits=keep)
    if not keep:
        assert (buffer.text, buffer.dirty) == ("theirs\n", False)
        buffers.undo()
    buffers.save(buffer)
    assert b"x = 7" in path.read_bytes()


def test_a_deleted_file_keeps_its_text_and_can_be_written_again(buffers, buffer, path):
    path.unlink()
    buffers.check_some()
    assert buffer.missing
    buffers.save(buffer)
    assert (path.read_bytes(), buffer.missing) == (CONTENT, False)


def test_what_cannot_be_read_is_not_overwritten(buffers, buffer, path):
    retype(buffers, buffer, "1", "7")
    path.write_bytes(b"\0binary")
    with pytest.raises(NaraViewError, match="something else"):
        buffers.save(buffer)
    assert path.read_bytes() == b"\0binary"
