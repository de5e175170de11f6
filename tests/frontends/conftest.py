import pytest

from naraview.frontends.options import ReadOptions
from naraview.frontends.project import load_project


@pytest.fixture
def load(tmp_path, monkeypatch):
    """Write files into the current folder, a new one, and read the paths or else all of it."""
    monkeypatch.chdir(tmp_path)

    def write_and_read(files, *paths, **options):
        for name, content in files.items():
            path = tmp_path / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return load_project(paths or ["."], ReadOptions(**options))

    return write_and_read
