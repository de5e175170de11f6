"""The user's files while they are edited: one undo history, the disk, and saving."""

import os
import time
from collections import deque
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass

from naraview.api.document.texts import Splice, as_edited, splice_between
from naraview.errors import NaraViewError
from naraview.files import write_bytes
from naraview.frontends.library import Library
from naraview.frontends.options import DEFAULT_OPTIONS
from naraview.frontends.reading import Unreadable
from naraview.frontends.source import SourceFile, encode

_TYPING_PAUSE = 1.0  # seconds; keys that follow each other sooner are undone together
_CHECKED_AT_ONCE = 200


class ChangedOnDisk(NaraViewError):
    """Saving would overwrite what another program wrote."""


@dataclass(eq=False)
class Buffer:
    path: str
    text: str
    saved: str
    """What was on disk when it was last read or written."""
    rival: str | None = None
    """What another program has written there since, if there are unsaved edits too."""
    missing: bool = False
    """The file can no longer be read."""
    last_edit: int = 0
    """Its offset."""
    stamp: tuple[int, ...] = ()

    @property
    def dirty(self) -> bool:
        return self.text != self.saved


@dataclass
class _Step:
    name: str
    splices: list[tuple[Buffer, Splice]]


class Buffers:
    """`listeners` hear of each buffer whose text or standing has changed."""

    def __init__(self) -> None:
        self.listeners: list[Callable[[Buffer], None]] = []
        self.encoding: str | None = None
        self._by_real_path: dict[str, Buffer] = {}
        self._by_path: dict[str, Buffer] = {}
        self._unchecked: deque[Buffer] = deque()
        self._done: list[_Step] = []
        self._undone: list[_Step] = []
        self._typing_until = 0.0

    def __iter__(self) -> Iterator[Buffer]:
        return iter(self._by_real_path.values())

    def open(self, path: str, text: str | None = None) -> Buffer:
        """A file's one buffer. A new one starts with `text`, where the caller has read the file."""
        if path not in self._by_path:
            real = os.path.realpath(path)
            if real not in self._by_real_path:
                text = _read(path) if text is None else text
                self._by_real_path[real] = Buffer(path, text, text)
            self._by_path[path] = self._by_real_path[real]
        return self._by_path[path]

    def set_encoding(self, encoding: str | None) -> None:
        """That in which the files are shown and typed."""
        if encoding != self.encoding:
            self.encoding = encoding
            for buffer in self:
                self._tell(buffer)

    @property
    def unsaved(self) -> list[Buffer]:
        return [buffer for buffer in self if buffer.dirty]

    # Editing

    def edit(self, texts: Mapping[str, str], name: str = "edit") -> None:
        """Replace the texts of some files, as one step to undo."""
        changed = ((self.open(path), text) for path, text in texts.items())
        splices = [(b, splice_between(b.text, text)) for b, text in changed if b.text != text]
        if splices:
            self._done.append(_Step(name, splices))
            self._undone.clear()
            self._apply(splices)

    def typed(self, buffer: Buffer, shown: str) -> None:
        """Take over an editor's text, which began as `as_shown`."""
        if (text := as_edited(buffer.text, shown, self.encoding)) == buffer.text:
            return
        splice = splice_between(buffer.text, text)
        is_key = len(splice.inserted) <= 1 and splice.inserted not in ("\n", "\r")
        goes_on = is_key and time.monotonic() < self._typing_until
        if goes_on and self._done[-1].splices[-1][0] is buffer:
            self._done[-1].splices.append((buffer, splice))
            self._apply([(buffer, splice)])
        else:
            self.edit({buffer.path: text}, "typing")
        self._typing_until = time.monotonic() + _TYPING_PAUSE if is_key else 0.0

    @property
    def to_undo(self) -> str | None:
        return self._done[-1].name if self._done else None

    @property
    def to_redo(self) -> str | None:
        return self._undone[-1].name if self._undone else None

    def undo(self) -> Buffer | None:
        """Returns a buffer that changed."""
        return self._reverse(self._done, self._undone)

    def redo(self) -> Buffer | None:
        return self._reverse(self._undone, self._done)

    # The disk

    def save(self, buffer: Buffer) -> None:
        self.check(buffer, thoroughly=True)
        if buffer.rival is not None:
            raise ChangedOnDisk(f"{buffer.path} has changed on disk since it was read")
        if not buffer.dirty and not buffer.missing:
            return
        if os.path.exists(buffer.path):
            if buffer.missing:
                raise NaraViewError(f"cannot write {buffer.path}: something else stands there now")
            # Replacing a file takes only the folder's permission.
            if not os.access(buffer.path, os.W_OK) or not os.stat(buffer.path).st_mode & 0o222:
                raise NaraViewError(f"cannot write {buffer.path}: it is read-only")
        write_bytes(buffer.path, encode(buffer.text))
        buffer.saved, buffer.missing, self._typing_until = buffer.text, False, 0.0
        self._tell(buffer)

    def resolve(self, buffer: Buffer, *, keep_edits: bool) -> None:
        """Settle a change on disk. Taking the disk's text can be undone."""
        if buffer.rival is not None:
            buffer.saved, buffer.rival = buffer.rival, None
            if not keep_edits:
                self.edit({buffer.path: buffer.saved}, "reload")
            self._tell(buffer)

    def check_some(self) -> None:
        """Look at the next few files. Polling also works on network file systems."""
        self._unchecked = self._unchecked or deque(self)
        for _ in range(min(_CHECKED_AT_ONCE, len(self._unchecked))):
            self.check(self._unchecked.popleft())

    def check(self, buffer: Buffer, *, thoroughly: bool = False) -> None:
        """Follow a change on disk, unless that would overwrite unsaved edits."""
        before = buffer.text, buffer.saved, buffer.rival, buffer.missing
        try:
            status = os.stat(buffer.path)
            stamp = (status.st_mtime_ns, status.st_ctime_ns, status.st_size, status.st_ino)
            # Edits that were undone no longer stand in a rival's way.
            if stamp != buffer.stamp or thoroughly or (buffer.rival and not buffer.dirty):
                self._follow(buffer, _read(buffer.path))
                buffer.stamp, buffer.missing = stamp, False
        except (OSError, NaraViewError):
            buffer.stamp, buffer.missing, buffer.rival = (), True, None
        if before != (buffer.text, buffer.saved, buffer.rival, buffer.missing):
            self._tell(buffer)

    def _follow(self, buffer: Buffer, on_disk: str) -> None:
        buffer.rival = None
        if on_disk in (buffer.saved, buffer.text):
            buffer.saved = on_disk
        elif buffer.dirty:
            buffer.rival = on_disk
        else:
            buffer.text = buffer.saved = on_disk
            self._forget(buffer)

    def _forget(self, buffer: Buffer) -> None:
        for steps in (self._done, self._undone):
            for step in steps:
                step.splices = [pair for pair in step.splices if pair[0] is not buffer]
            steps[:] = [step for step in steps if step.splices]
        self._typing_until = 0.0

    def _reverse(self, source: list[_Step], target: list[_Step]) -> Buffer | None:
        if not source:
            return None
        step = source.pop()
        step.splices = [(buffer, splice.inverse()) for buffer, splice in reversed(step.splices)]
        target.append(step)
        self._apply(step.splices)
        return step.splices[0][0]

    def _apply(self, splices: list[tuple[Buffer, Splice]]) -> None:
        self._typing_until = 0.0
        for buffer, splice in splices:
            buffer.text, buffer.last_edit = splice.applied(buffer.text), splice.start
        for buffer in dict(splices):
            self._tell(buffer)

    def _tell(self, buffer: Buffer) -> None:
        for listener in list(self.listeners):
            listener(buffer)


def _read(path: str) -> str:
    try:
        return Library(DEFAULT_OPTIONS).open(path, SourceFile(path, "")).text
    except Unreadable as fault:
        raise NaraViewError(f"{path}: {fault.reason}") from fault
