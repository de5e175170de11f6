"""A theme's colours for Qt, and text that stays text."""

from html import escape

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QFont, QFontDatabase, QPalette
from PySide6.QtWidgets import QApplication, QLabel

from naraview.scenes.theme import Colour, Theme, hexadecimal, mix

_Role = QPalette.ColorRole


def colour(value: Colour, opacity: float = 1.0) -> QColor:
    return QColor(*value, round(255 * opacity))


def paper_of(theme: Theme) -> Colour:
    """What text is written on."""
    return mix(theme.colour("ground"), theme.colour("sky"), 0.35)


def shade(theme: Theme, share: float) -> Colour:
    """From the paper, part of the way to the colour of lines."""
    return mix(paper_of(theme), theme.colour("line"), share)


def accent_of(theme: Theme) -> Colour:
    return theme.ink("keyword")


def apply_theme(application: QApplication, theme: Theme) -> None:
    text, chosen = theme.colour("text"), mix(paper_of(theme), accent_of(theme), 0.3)
    colours = {
        _Role.Base: paper_of(theme),
        _Role.AlternateBase: shade(theme, 0.06),
        _Role.ToolTipBase: shade(theme, 0.16),
        _Role.Highlight: chosen,
        _Role.Link: accent_of(theme),
        _Role.PlaceholderText: theme.colour("comment"),
    }
    colours |= dict.fromkeys((_Role.Text, _Role.WindowText, _Role.ButtonText), text)
    colours |= dict.fromkeys((_Role.ToolTipText, _Role.HighlightedText), text)
    palette = QPalette(
        colour(shade(theme, 0.22 if theme.is_dark else 0.08)), colour(shade(theme, 0.13))
    )
    for role, value in colours.items():
        palette.setColor(role, colour(value))
    for role in (_Role.Text, _Role.WindowText, _Role.ButtonText):
        palette.setColor(QPalette.ColorGroup.Disabled, role, colour(theme.ink("comment")))
    application.setPalette(palette)
    base, edge, title = (hexadecimal(shade(theme, share)) for share in (0, 0.6, 0.24))
    accent = hexadecimal(accent_of(theme))
    application.setStyleSheet(f"""
        QToolTip {{ color: {hexadecimal(text)}; background: {title}; border: 1px solid {edge};
                    padding: 4px; }}
        QDockWidget::title {{ background: {title}; padding: 4px 6px; }}
        QMenu {{ background: {hexadecimal(shade(theme, 0.1))}; border: 1px solid {edge}; }}
        QMenu::item:selected:enabled {{ background: {hexadecimal(chosen)}; }}
        QToolButton:checked {{ background: {hexadecimal(chosen)}; border: 1px solid {accent};
                               border-radius: 3px; padding: 2px; }}
        QToolBar {{ border: none; spacing: 2px; }}
        QCheckBox::indicator:unchecked {{ border: 1px solid {edge}; background: {base}; }}
        Banner {{ background: {hexadecimal(mix(paper_of(theme), theme.colour("fixable"), 0.22))}; }}
    """)


def fixed_font() -> QFont:
    font = QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont)
    font.setStyleHint(QFont.StyleHint.Monospace)
    font.setPointSizeF(QApplication.font().pointSizeF() + 0.5)
    return font


def plain_label(text: str = "", *, wrap: bool = False) -> QLabel:
    label = QLabel()
    label.setTextFormat(Qt.TextFormat.PlainText)
    label.setWordWrap(wrap)
    label.setText(text)
    return label


def as_html(text: str) -> str:
    """For rich text and for tooltips, which would take `<b>` in a user's text for markup."""
    return f'<span style="white-space: pre-wrap">{escape(printable(text))}</span>'


def as_caption(text: str) -> str:
    """For menus and buttons, where `&` marks a shortcut."""
    return printable(text).replace("&", "&&")


def printable(text: str) -> str:
    """Without the bytes of a name or a source that are not UTF-8."""
    return text.encode("utf-8", "replace").decode()
