"""Hashes of the source that a check can reach.

They are of the text, because bytecode and syntax trees differ between versions of Python.
"""

import re
import sys
from collections.abc import Iterable, Iterator
from functools import cache
from hashlib import sha256
from importlib.machinery import all_suffixes
from importlib.util import find_spec
from pathlib import Path

ENGINE = "assurance"
# This also matches what only looks like an import, in a string. That can add a module, and never hides one.
_IMPORT = re.compile(r"(?:^|[;:])[ \t]*(?:from[ \t]+([\w.]+)[ \t]+)?import\b[ \t]*(\([^)]*\)|[^\n;]*)", re.MULTILINE)
_COMMENT = re.compile(r"#.*")


def fingerprints(modules: Iterable[str], packages: Iterable[str] = ()) -> dict[str, str]:
    """By name: `modules`, and all that they import, however indirectly, from the engine or from `packages`."""
    project = {ENGINE, *packages}
    found: dict[str, str] = {}
    waiting, seen = set(modules), set()
    while waiting:
        seen.add(name := waiting.pop())
        # The engine's front door holds its version and lists everything, so it would make each release a new contract.
        if name == ENGINE or name.partition(".")[0] not in project or not (path := _file(name)):
            continue
        found[name], imported = _read(name, path)
        waiting |= {*imported, name.rpartition(".")[0]} - seen
    return dict(sorted(found.items()))


def _file(name: str) -> Path | None:
    top, *rest = name.split(".")
    spec = sys.modules[top].__spec__ if top in sys.modules else find_spec(top)
    if spec is None:
        return None
    if not rest:
        return Path(spec.origin) if spec.origin and spec.has_location else None
    *between, last = rest
    for root in spec.submodule_search_locations or ():
        if entry := _entries(root, *between).get(last):
            return _entries(root, *rest).get("__init__") if entry.is_dir() else entry
    return None


@cache
def _entries(*folder: str) -> dict[str, Path]:
    """What can be imported from a folder, by name."""
    suffixes = ("", *all_suffixes())
    paths = sorted(Path(*folder).iterdir()) if Path(*folder).is_dir() else []
    return {path.name.partition(".")[0]: path for path in paths if "".join(path.suffixes) in suffixes}


@cache
def _read(name: str, path: Path) -> tuple[str, tuple[str, ...]]:
    """Cached, so that it describes the code that is running even if the files are upgraded beneath it."""
    source = path.read_bytes().replace(b"\r\n", b"\n")
    package = name if path.stem == "__init__" else name.rpartition(".")[0]
    return sha256(source).hexdigest(), tuple(_imports(source.decode(errors="replace"), package))


def _imports(source: str, package: str) -> Iterator[str]:
    code = _COMMENT.sub("", source).replace("\\\n", " ")
    # Searching stops after the last import, which is usually near the top.
    end = code.find("\n", max(last := code.rfind("import"), code.find(")", last)))
    for origin, names in _IMPORT.findall(code if end < 0 else code[:end]) if last >= 0 else ():
        if level := len(origin) - len(origin.lstrip(".")):
            origin = f"{package.rsplit('.', level - 1)[0]}.{origin[level:]}".rstrip(".")
        yield origin
        for name in re.findall(r"(?:^|[(,])\s*(\w+(?:\.\w+)*)", names):
            yield f"{origin}.{name}" if origin else name
