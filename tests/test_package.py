"""The wheel, built from the source distribution and used far from the checkout."""

import os
import re
import shutil
import subprocess
import sys
import tomllib
import zipfile
from importlib.metadata import packages_distributions
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
LINKED = [path.name for path in (ROOT / "naraview").iterdir() if path.is_symlink()]


def packaged_files():
    for folder, subfolders, names in os.walk(ROOT / "naraview", followlinks=True):
        subfolders[:] = set(subfolders) - {"__pycache__"}
        yield from (Path(folder, name) for name in names)


def build(kind, folder):
    script = f"from setuptools import build_meta; build_meta.build_{kind}('dist')"
    subprocess.run([sys.executable, "-c", script], cwd=folder, check=True, capture_output=True)
    return next((folder / "dist").iterdir())


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    scratch, caches = tmp_path_factory.mktemp("package"), shutil.ignore_patterns("__pycache__")
    for name in ("naraview", *LINKED):
        shutil.copytree(ROOT / name, scratch / "clone" / name, symlinks=True, ignore=caches)
    for name in ("pyproject.toml", "README.md"):
        shutil.copy(ROOT / name, scratch / "clone")
    (scratch / "unpacked").mkdir()
    sdist = build("sdist", scratch / "clone")
    subprocess.run(["tar", "xf", sdist, "-C", scratch / "unpacked"], check=True)
    with zipfile.ZipFile(build("wheel", next((scratch / "unpacked").iterdir()))) as wheel:
        wheel.extractall(scratch / "site")
    return scratch / "site"


def test_the_wheel_holds_every_file_under_one_name_and_works(installed, tmp_path):
    held = {
        path.relative_to(installed) for path in installed.glob("naraview/**/*") if path.is_file()
    }
    assert held == {path.relative_to(ROOT) for path in packaged_files()}
    assert Path("naraview/py.typed") in held
    assert all(path.name.startswith("naraview") for path in installed.iterdir())
    script = f"""
import naraview
assert naraview.__file__.startswith({str(installed)!r})
print(naraview.save_report(naraview.load(naraview.example("elim.f")), "site", figures=1))
"""
    environment = os.environ | {"PYTHONPATH": str(installed)}
    index = subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, env=environment)
    assert "elim/k" in (tmp_path / index.decode().strip()).read_text()


def test_the_dependencies_are_what_is_imported_and_each_has_a_lower_bound():
    def plain(name):
        return name.lower().replace("_", "-")

    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    extras = project["optional-dependencies"]
    required = project["dependencies"] + extras["dask"] + extras["otf2"]
    declared = {re.fullmatch(r"([\w-]+)>=[\d.]+", each)[1] for each in required}
    sources = (path.read_text("utf-8") for path in packaged_files() if path.suffix == ".py")
    imports = re.compile(
        r"^ *(?:from (\w+)[\w.]* import |import (\w+)[\w.]*(?: as \w+)?$)", re.MULTILINE
    )
    imported = {"".join(names) for text in sources for names in imports.findall(text)}
    imported -= {"naraview", "llvmlite", *sys.stdlib_module_names}  # numba fixes llvmlite's version
    imported.add("fypp")  # it runs as a program
    providers = packages_distributions()
    assert {plain(providers[name][0]) for name in imported} == declared
