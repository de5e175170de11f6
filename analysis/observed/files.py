"""The file of a run: a ZIP archive of JSON."""

import json
import os
import zipfile
import zlib
from dataclasses import asdict, fields, is_dataclass, replace
from math import isfinite
from types import UnionType
from typing import Any, Literal, TypeVar, get_args, get_origin

from naraview.analysis.observed.model import Observation
from naraview.errors import NaraViewError
from naraview.files import replacing

VERSION = 1
MAX_BYTES = 2**31
_FORMAT, _MAIN = "naraview-run", "run.json"
Data = TypeVar("Data")


def save(observation: Observation, path: str | os.PathLike[str]) -> None:
    main = asdict(replace(observation, members={})) | {"format": _FORMAT, "version": VERSION}
    del main["members"]
    with replacing(path) as scratch, zipfile.ZipFile(scratch, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in {_MAIN: json.dumps(main).encode(), **observation.members}.items():
            archive.writestr(name, content)


def read(path: str | os.PathLike[str]) -> Observation:
    try:
        with zipfile.ZipFile(path) as archive:
            if sum(member.file_size for member in archive.infolist()) > MAX_BYTES:
                raise NaraViewError(f"{path} holds more than {MAX_BYTES >> 30} GiB")
            members = {name: archive.read(name) for name in archive.namelist()}
        main = json.loads(members.pop(_MAIN))
        if main["format"] == _FORMAT and main["version"] > VERSION:
            raise NaraViewError(f"{path} was stored by a later NaraView; upgrade, or observe again")
        observation = typed(Observation, main)
        for context in observation.contexts:
            if not all(0 <= place < len(observation.levels) for place in context.levels):
                raise ValueError
    except OSError as error:
        raise NaraViewError(f"cannot read {path}: {error.strerror or error}") from None
    except (
        zipfile.BadZipFile,
        zlib.error,
        KeyError,
        TypeError,
        ValueError,
        RuntimeError,
        EOFError,
    ):
        raise NaraViewError(f"{path} is damaged, or was not made by `naraview observe`") from None
    return replace(observation, members=members)


def typed(kind: type[Data], data: Any) -> Data:
    """Raises `TypeError`, `ValueError` or `KeyError` unless the data has that form."""
    return _typed(kind, data)  # type: ignore[no-any-return]


def _typed(kind: Any, data: Any) -> Any:
    origin, parts = get_origin(kind), get_args(kind)
    if origin is UnionType:
        return None if data is None else _typed(parts[0], data)
    if origin is tuple and isinstance(data, list):
        kinds = parts[:1] * len(data) if parts[-1] is ... else parts
        return tuple(_typed(*pair) for pair in zip(kinds, data, strict=True))
    if isinstance(kind, type) and is_dataclass(kind):
        return kind(**{f.name: _typed(f.type, data[f.name]) for f in fields(kind) if f.repr})
    if kind is float and type(data) in (int, float) and isfinite(data) and data >= 0:
        return data
    if kind is not float and (type(data) is kind or (origin is Literal and data in parts)):
        return data
    raise TypeError
