import subprocess
import sys

CHECK = """
import sys
from naraview.workbench.widgets.scene_view import load_libraries

before = set(sys.modules)
load_libraries()
print(sorted({name.partition(".")[0] for name in set(sys.modules) - before}))
"""


def test_what_the_worker_imports_leaves_qt_alone():
    loaded = subprocess.run([sys.executable, "-c", CHECK], capture_output=True, text=True).stdout
    assert "'pyvista'" in loaded
    assert not any(name in loaded for name in ("qtpy", "PySide6", "pyvistaqt"))
