"""Runs fypp on a template, in a process that may only read files."""

import json
import os
import re
import sys
from ast import literal_eval
from importlib.util import find_spec

from naraview.frontends.library import Library
from naraview.frontends.preprocess import run_limited
from naraview.frontends.reading import Reading, Unreadable
from naraview.frontends.source import SourceFile, Span, decode

# A template's expressions are Python.
_RUN = """
import json, os, runpy, sys
program, includes, defines = json.loads(sys.argv[1])
fypp = runpy.run_path(program)
options = fypp["FyppOptions"]()
options.includes, options.defines = includes, defines
options.line_numbering = options.no_folding = True
tool = fypp["Fypp"](options)
text = sys.stdin.buffer.read().decode("utf-8-sig", "replace").replace("\\r\\n", "\\n")

def audit(event, arguments, writing=os.O_WRONLY | os.O_RDWR | os.O_CREAT | os.O_TRUNC):
    is_reading = event == "open" and not arguments[2] & writing
    if not (is_reading or event in ("compile", "exec", "builtins.id", "object.__getattr__")):
        raise PermissionError(f"a template may not use {event}")

sys.addaudithook(audit)
try:
    sys.stdout.buffer.write(tool.process_text(text).encode("utf-8", "replace"))
except fypp["FyppError"] as fault:
    while isinstance(fault.__cause__, fypp["FyppError"]):
        fault = fault.__cause__
    cause = f" ({fault.__cause__})" if fault.__cause__ else ""
    sys.exit(f"{fault.fname}:{fault.span[0] + 1 if fault.span else 1}: {fault.msg}{cause}")
"""
_FAULT = re.compile(r"(.*?):(\d+): (.*)")
_INCLUDE = re.compile(r"#:\s*include\s*.([^'\"]*)")
_MARKER = re.compile(r'^# (\d+) "(.*)".*', re.MULTILINE)


def expanded_template(file: SourceFile, library: Library, reading: Reading) -> str:
    """With line markers, as `cpp` reads them."""
    spec, options = find_spec("fypp"), reading.options
    assert spec is not None
    folders = [
        os.path.abspath(each) for each in (os.path.dirname(file.path), *options.include_dirs)
    ]
    _note_includes(file.text, folders, library)
    request = json.dumps([spec.origin, folders, list(map(_as_python, options.defines))])
    result = run_limited([sys.executable, "-I", "-S", "-c", _RUN, request], file.text, folders[0])
    if result.returncode == 0:
        return _MARKER.sub(_marker, decode(result.stdout))
    errors = decode(result.stderr).strip()
    if (fault := _FAULT.match(errors)) is None:
        raise Unreadable(f"fypp failed: {errors[-200:]}")
    if os.path.isfile(fault[1]):
        file = library.open(fault[1], file)
        reading.files[file.path] = file
    start = file.line_starts[min(int(fault[2]), len(file.line_starts)) - 1]
    hint = "; give its value with -D" * ("is not defined" in fault[3])
    raise Unreadable(f"fypp failed: {fault[3]}{hint}", Span(file, start, start))


def _note_includes(text: str, folders: list[str], library: Library) -> None:
    """Each file that fypp may open, among the library's probes."""
    pending, seen = [(text, folders)], set[str]()
    for text, places in pending:
        names = _INCLUDE.findall(text)
        library.note_search(names, places)
        for path in (os.path.join(folder, name) for name in names for folder in places):
            if os.path.isfile(path) and (real := os.path.realpath(path)) not in seen:
                seen.add(real)
                pending.append((library.text_of(path), [os.path.dirname(path), *folders]))
    library.probes |= seen


def _marker(found: re.Match[str]) -> str:
    return f'# {found[1]} "{"<stdin>" if found[2] == "<string>" else found[2]}"'


def _as_python(define: str) -> str:
    """A value that is no literal is a word, as it is to `cpp`."""
    name, _, value = define.partition("=")
    try:
        literal_eval(value or "1")
    except (SyntaxError, ValueError):
        value = repr(value)
    return f"{name.partition('(')[0]}={value or 1}"
