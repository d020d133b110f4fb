"""A job's temporary files. They may be raw evidence, so those of a killed worker must not linger."""

import fcntl
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from django.conf import settings


@contextmanager
def folder() -> Iterator[None]:
    """Gather this process's temporary files in a folder that is locked for as long as the process lives."""
    fresh = Path(tempfile.mkdtemp(dir=settings.FILE_UPLOAD_TEMP_DIR))
    with _locked(fresh):
        held = fresh.rename(fresh.with_suffix(".job"))
        usual, tempfile.tempdir = tempfile.tempdir, str(held)
        try:
            yield
        finally:
            tempfile.tempdir = usual
            shutil.rmtree(held, ignore_errors=True)


def clear_abandoned() -> None:
    for path in Path(settings.FILE_UPLOAD_TEMP_DIR).glob("*.job"):
        with suppress(BlockingIOError, FileNotFoundError), _locked(path):
            shutil.rmtree(path)


@contextmanager
def _locked(path: Path) -> Iterator[None]:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        yield
    finally:
        os.close(descriptor)
