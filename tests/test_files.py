import pytest

from naraview import NaraViewError
from naraview.files import replacing, write_bytes


def test_a_failed_write_leaves_the_old_file_and_no_scratch(tmp_path):
    target = tmp_path / "kept.f"
    target.write_text("old")

    def fill_the_disk():
        with replacing(target) as scratch:
            scratch.write_text("half")
            raise OSError(28, "No space left on device")

    with pytest.raises(NaraViewError, match="No space left"):
        fill_the_disk()
    assert target.read_text() == "old"
    assert list(tmp_path.iterdir()) == [target]


def test_a_write_keeps_permissions_and_links(tmp_path):
    target, link = tmp_path / "real.f", tmp_path / "link.f"
    target.write_text("old")
    target.chmod(0o640)
    link.symlink_to(target)
    write_bytes(link, b"new")
    assert link.is_symlink()
    assert target.read_bytes() == b"new"
    assert target.stat().st_mode & 0o777 == 0o640
