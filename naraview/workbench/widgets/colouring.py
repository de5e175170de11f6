"""Syntax colours, worked out only for the lines that come into view."""

from collections.abc import Iterable
from functools import lru_cache

from pygments.lexer import Lexer
from pygments.lexers.special import TextLexer
from PySide6.QtGui import QSyntaxHighlighter, QTextBlock, QTextDocument

from naraview.scenes.theme import Theme
from naraview.scenes.views.source import ink_of
from naraview.workbench.widgets.style import colour

_LONGEST_LINE = 2000


def width_of(text: str) -> int:
    """Qt counts in UTF-16."""
    return len(text) if text.isascii() else len(text.encode("utf-16-le", "surrogatepass")) // 2


class Colouring(QSyntaxHighlighter):
    def __init__(self, document: QTextDocument, theme: Theme) -> None:
        super().__init__(document)
        self.theme = theme
        self.lexer: Lexer = TextLexer()
        self._wanted: QTextBlock | None = None
        self._inside_comment = False
        self._done: dict[int, tuple[object, ...]] = {}

    def colour(self, blocks: Iterable[QTextBlock], text: str) -> None:
        """`text` is the whole document's."""
        has_block_comments = _runs(self.lexer, "/* a */")[0][2] == "comment"
        for block in blocks:
            at = block.position()
            inside = has_block_comments and text.rfind("/*", 0, at) > text.rfind("*/", 0, at)
            state = (block.text(), inside, self.lexer, self.theme)
            if self._done.get(block.blockNumber()) != state:
                self._wanted, self._inside_comment = block, inside
                self.rehighlightBlock(block)
                self._wanted, self._done[block.blockNumber()] = None, state

    def highlightBlock(self, text: str) -> None:
        if self._wanted is None:
            self._done.clear()
            return
        opening = "/*" * self._inside_comment
        for start, length, ink in _runs(self.lexer, opening + text[:_LONGEST_LINE]):
            first = max(start - len(opening), 0)
            self.setFormat(
                first, start + length - len(opening) - first, colour(self.theme.ink(ink))
            )


@lru_cache(maxsize=4096)
def _runs(lexer: Lexer, line: str) -> list[tuple[int, int, str]]:
    runs, start = [], 0
    for token, piece in lexer.get_tokens(line):
        runs.append((start, width_of(piece), ink_of(token)))
        start += runs[-1][1]
    return runs
