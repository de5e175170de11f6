from PySide6.QtCore import QPoint
from PySide6.QtWidgets import QTabBar


def test_views_follow_typing_and_keep_camera_and_selection(bench, user):
    document, editor, view = bench.document, bench.source.editor, bench.views["dependence"]
    user.drag(view.canvas, QPoint(40, 300), (80, 20))
    user.click_line(editor, 8, end=True)
    camera = view.viewer.camera
    assert camera != view.viewer.figure.camera
    good = view.viewer.figure

    user.type(" + A(K-1,")
    user.until(lambda: document.faults)
    assert view.viewer.figure is good
    assert "elim.f:8" in bench.source.fault_banner.label.text()
    assert (editor.gutter.badges[8].text, editor.gutter.badges[5].faint) == ("error", True)

    user.type("J)")
    user.until(lambda: document.location.report.verdict == "serial")
    user.settle()
    assert view.viewer.figure is not good
    assert (view.viewer.camera, document.selected.line) == (camera, 8)
    assert bench.source.fault_banner.isHidden()
    assert editor.gutter.badges[5][::3] == ("serial", False)


def test_hidden_lines_cannot_be_deleted_and_can_be_found(bench, user, elim):
    editor, lines = bench.source.editor, elim.read_text().split("\n")
    user.click_line(editor, 6)
    user.keys("ctrl+a", "BackSpace", "BackSpace", "Delete", "ctrl+Delete", "x")
    user.until(lambda: "x" in editor.toPlainText().split("\n"))
    assert editor.buffer.text.split("\n") == [*lines[:4], "x", *lines[10:]]
    user.keys("ctrl+z", "ctrl+z")
    user.until(lambda: not editor.buffer.dirty)
    user.settle()
    assert editor.part == (5, 10)

    user.keys("ctrl+f")
    user.type("integer")
    user.until(lambda: editor.textCursor().selectedText() == "INTEGER")
    assert editor.part == (1, 12)


def test_saving_keeps_what_the_editor_cannot_show(shell, user, elim):
    odd = b"C caf\xe9 \xc2\xa0 \xf0\x9f\x98\x80 \xe2\x80\xa8 <b>\n" + elim.read_bytes()
    elim.write_bytes(content := b"\xef\xbb\xbf" + odd.replace(b"\n", b"\r\n"))
    shell.open([f"{elim}:6"])
    user.settle()
    user.click_line(shell.workspace.source.editor, 7, end=True)
    user.type("\nT = M")
    user.keys("ctrl+s")
    expected = content.replace(b"/ A(I,I)\r\n", b"/ A(I,I)\r\n         T = M\r\n")
    user.until(lambda: elim.read_bytes() != content)
    assert elim.read_bytes() == expected


def test_changes_on_disk_and_closing(bench, shell, user, elim):
    editor, document = bench.source.editor, bench.document
    elim.write_text(theirs := "C new\n" + elim.read_text().replace("M*A(I,J)", "M*A(K-1,J)"))
    user.until(lambda: document.location.report.verdict == "serial")
    assert (editor.toPlainText(), document.location.level.line, editor.part) == (theirs, 6, (6, 11))

    user.click_line(editor, 7, end=True)
    user.type("*2")
    user.until(lambda: "*2" in editor.buffer.text)
    elim.write_text("C newer\n")
    user.until(bench.source.pane.disk_banner.isVisible)
    assert "*2" in editor.toPlainText()
    with user.answering("Cancel") as asked:
        user.keys("ctrl+s")
    assert ("changed on disk" in asked[0], elim.read_text()) == (True, "C newer\n")
    user.press(bench.source, "Keep my edits")

    with user.answering("Cancel"):
        user.keys("ctrl+q")
    assert shell.isVisible()
    with user.answering("Save"):
        user.keys("ctrl+q")
    user.until(shell.isHidden)
    assert elim.read_text() == theirs.replace("/ A(I,I)", "/ A(I,I)*2")


def test_a_wanted_macro_is_given_its_value(shell, user, tmp_path):
    text = "subroutine s(a)\nimplicit none\ninteger i\nreal a(99)\ndo i = 9, 99\n"
    (path := tmp_path / "lag.F90").write_text(text + "a(i) = a(i - LAG)\nend do\nend\n")
    shell.open([str(path)])
    user.settle()
    document, banner = shell.workspace.source._document, shell.workspace.source.fault_banner
    assert "nothing declares LAG" in banner.label.text()

    def fill(dialog):
        assert dialog.textValue() == "LAG="
        dialog.setTextValue("LAG = 0")
        user.press(dialog, "OK")

    with user.answering(fill):
        user.press(banner, "Define macros…")
    user.until(banner.isHidden)
    analysis = document.analysis
    assert analysis.report(analysis.loops()[0]).verdict == "parallel"


def test_shift_jis_is_shown_and_typed_in_its_own_bytes(shell, user, tmp_path):
    text = "subroutine s(a)\nreal a(9)\ndo i = 2, 9 ! 前進消去\na(i) = a(i - 1)\nend do\nend\n"
    (path := tmp_path / "a.f90").write_bytes(text.encode("shift_jis"))
    (tmp_path / "naraview.toml").write_text('encoding = "shift_jis"')
    shell.open([f"{path}:3"])
    user.settle()
    editor = shell.workspace.editor_pane.editor
    assert editor.toPlainText() == text
    user.click_line(editor, 3, end=True)
    user.type("x")
    user.until(lambda: "消去x" in editor.toPlainText())
    editor.insertPlainText("表")
    user.keys("ctrl+s")
    user.until(lambda: path.read_bytes() == text.replace("消去", "消去x表").encode("shift_jis"))


def test_each_group_of_panels_has_one_tab_bar(bench, user):
    user.pause(50)
    bars = [bar for bar in bench.area.children() if isinstance(bar, QTabBar) and bar.isVisible()]
    tabs = [bar.tabText(place) for bar in bars for place in range(bar.count())]
    assert len(tabs) == len(set(tabs)) >= 6
