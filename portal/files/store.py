"""Putting files into storage and getting them back. Store before taking the trail's lock: it can be slow."""

import hashlib
import shutil
from pathlib import Path
from typing import IO, Any

from django.core.files import File
from django.core.files.storage import default_storage

from portal.files.models import Blob


def store(content: IO[bytes] | Any) -> Blob:
    """Store a seekable binary file, or one that Django received."""
    file = content if isinstance(content, File) else File(content)
    digest = hashlib.sha256()
    for chunk in file.chunks():
        digest.update(chunk)
    blob = Blob(sha256=digest.hexdigest(), size=file.size)
    if not default_storage.exists(blob.key):
        default_storage.save(blob.key, file)
    return Blob.objects.update_or_create(sha256=blob.sha256, defaults={"size": blob.size, "removed_at": None})[0]


def store_path(path: Path) -> Blob:
    with path.open("rb") as file:
        return store(file)


def open_blob(blob: Blob) -> IO[bytes]:
    return default_storage.open(blob.key)


def copy_to(blob: Blob, path: Path) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    with open_blob(blob) as source, path.open("wb") as target:
        shutil.copyfileobj(source, target)
    return path


def local_path(blob: Blob) -> Path:
    """A path to read, not to write."""
    return Path(default_storage.path(blob.key))
