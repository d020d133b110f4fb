"""Secrets that are made on first start."""

import os
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from tempfile import NamedTemporaryFile


def kept_file(path: Path, make: Callable[[], bytes]) -> bytes:
    """A file's content, made if it is absent and readable by its owner alone. Processes that race agree on it."""
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
        with NamedTemporaryFile(dir=path.parent, prefix=".") as draft:
            draft.write(make())
            draft.flush()
            os.fsync(draft.fileno())
            with suppress(FileExistsError):
                os.link(draft.name, path)  # Unlike a rename, this never replaces the winner's file.
    return path.read_bytes()
