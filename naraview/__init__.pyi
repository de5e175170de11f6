from .engine.linker import Linker as Linker
from .engine.viewer import Viewer as Viewer
from .errors import NaraViewError as NaraViewError
from .errors import UsageError as UsageError
from .scenes.files import load_scene as load_scene
from .scenes.model import Camera as Camera
from .scenes.model import Scene as Scene
from .scenes.model import Sheet as Sheet
