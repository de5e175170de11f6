"""The workspace for a scene that was saved as JSON. It needs none of its sources."""

import os

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QTreeWidget, QTreeWidgetItem

from naraview.engine.picking import Pick
from naraview.scenes.json_format import load_scene
from naraview.scenes.theme import Theme
from naraview.workbench.workspace import Workspace

_ID = Qt.ItemDataRole.UserRole


class SavedSceneWorkspace(Workspace):
    kind = "scene"

    def __init__(self, path: str, theme: Theme) -> None:
        figure = load_scene(path)
        super().__init__(os.path.basename(path), theme)
        self.view = self.add_scene_view("Scene")
        self.area.setCentralWidget(self.view)
        self.tree = QTreeWidget()
        self.tree.setUniformRowHeights(True)
        self.tree.setIndentation(12)
        self.tree.setHeaderLabels(["Statement", "Line"])
        self._items: dict[int, QTreeWidgetItem] = {}
        nodes = {node.id: node for scene in reversed(figure.scenes) for node in scene.nodes}
        for _, node in sorted(nodes.items()):
            item = QTreeWidgetItem([node.label or node.name, str(node.line or "")])
            item.setData(0, _ID, str(node.id))
            self._items.get(node.parent, self.tree.invisibleRootItem()).addChild(item)
            self._items[node.id] = item
        self.tree.expandAll()
        self.tree.resizeColumnToContents(0)
        self.tree.currentItemChanged.connect(self._chosen)
        self.view.picked.connect(self._picked)
        self._dock = self.add_dock("Statements", self.tree)
        self.view.show_figure(figure)

    def arrange(self) -> None:
        self.area.addDockWidget(Qt.DockWidgetArea.LeftDockWidgetArea, self._dock)
        self.area.resizeDocks([self._dock], [380], Qt.Orientation.Horizontal)

    def _chosen(self, item: QTreeWidgetItem | None) -> None:
        self.view.highlight(int(item.data(0, _ID)) if item else None)

    def _picked(self, pick: Pick | None) -> None:
        self.tree.setCurrentItem(self._items.get(pick.htg if pick else -1))  # type: ignore[arg-type]
        self.said.emit(pick.text.replace("\n", " · ") if pick else "")
