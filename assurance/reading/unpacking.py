"""From the paths that a user gives to plain files, within the limits."""

import gzip
import os
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath, PureWindowsPath
from typing import IO

from assurance.errors import Problem, Problems, Refusal
from assurance.reading.files import EvidenceFile
from assurance.reading.limits import Limits

BLOCK_BYTES = 1024**2
GZIP = b"\x1f\x8b"
ZIP = (b"PK\x03\x04", b"PK\x05\x06")
DAMAGE = (OSError, EOFError, ValueError, NotImplementedError, zipfile.BadZipFile, zlib.error)
LITTER = {"__macosx", "__pycache__", "thumbs.db", "desktop.ini"}


def is_litter(name: str) -> bool:
    """Left by an operating system, an editor or version control."""
    return any(part.startswith((".", "~$")) or part.lower() in LITTER for part in PurePosixPath(name).parts)


@contextmanager
def refusing_damage(name: str) -> Iterator[None]:
    try:
        yield
    except DAMAGE as error:
        reason = error.strerror if isinstance(error, OSError) and error.strerror else "it is damaged or cut off"
        message = f"This file cannot be read: {reason.lower()}. Save it again."
        raise Refusal(Problem(message, name, code="unreadable_file")) from error


def zip_members(file: EvidenceFile, limits: Limits) -> list[zipfile.ZipInfo]:
    """The files of a zip, if it is safe to open. zipfile never yields more than a member's stated size."""
    with refusing_damage(file.name), zipfile.ZipFile(file.path) as archive:
        members = [member for member in archive.infolist() if not member.filename.endswith(("/", "\\"))]
    limits.check("max_unpacked_bytes", sum(member.file_size for member in members), file.name)
    for member in members:
        inside, name = PureWindowsPath(member.filename), f"{file.name}/{member.filename}"
        if inside.anchor or ".." in inside.parts:
            raise Refusal(Problem("This path leads out of the zip. Zip the folder again.", name, code="unsafe_zip"))
        if member.flag_bits & 1:
            raise Refusal(Problem("This file is encrypted. Zip it again without a password.", name, code="unsafe_zip"))
        if member.compress_type in (zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA):
            # zipfile expands these without a bound, whatever size they state.
            raise Refusal(Problem("This compression is not read. Zip it with Deflate.", name, code="unsafe_zip"))
    return members


class Unpacker:
    def __init__(self, scratch: Path, limits: Limits, stays_whole: Callable[[EvidenceFile, list[str]], bool]) -> None:
        """`stays_whole` is asked about each zip and its members' names, since a workbook is a zip too."""
        self.files: list[EvidenceFile] = []
        self.ignored: list[str] = []
        self._scratch, self._limits, self._stays_whole = scratch, limits, stays_whole
        self._bytes = self._written = 0

    def unpack(self, paths: list[Path]) -> None:
        problems, seen = Problems(), set()
        for path in paths:
            for file in self._find(path, f"{path.name}/" if len(paths) > 1 and path.name else ""):
                with problems.gathered(), refusing_damage(file.name):
                    status = file.path.stat()
                    if (identity := (status.st_dev, status.st_ino)) not in seen:
                        seen.add(identity)
                        self._take(file, depth=0)
                if any(problem.code == "over_limit" for problem in problems.found[-1:]):
                    problems.refuse_any()
        problems.refuse_any()
        self.files.sort(key=lambda file: file.name)

    def _find(self, path: Path, prefix: str) -> Iterator[EvidenceFile]:
        if path.is_dir():
            yield from self._walk(path, prefix, {path.resolve()})
        elif path.is_file():
            yield EvidenceFile(path.name, path)
        else:
            raise Refusal(Problem("There is no such file or folder.", str(path), code="no_such_file"))

    def _walk(self, folder: Path, prefix: str, visited: set[Path]) -> Iterator[EvidenceFile]:
        with refusing_damage(prefix or str(folder)):
            entries = sorted(os.scandir(folder), key=lambda entry: entry.name)
        for entry in entries:
            name, path = prefix + os.fsencode(entry.name).decode(errors="replace"), Path(entry.path)
            if is_litter(entry.name):
                self.ignored.append(name)
            elif entry.is_dir():
                if path.resolve() not in visited:
                    visited.add(path.resolve())
                    yield from self._walk(path, f"{name}/", visited)
            elif entry.is_file() or not path.exists():
                yield EvidenceFile(name, path)
            else:
                self.ignored.append(name)

    def _take(self, file: EvidenceFile, depth: int) -> None:
        self._limits.check("max_files", len(self.files) + 1, file.name)
        if file.head(2) == GZIP:
            with gzip.open(file.path) as stream:
                file = self._write(stream, file.name)
        size = file.size
        if file.head(4) in ZIP:
            members = zip_members(file, self._limits)
            size = sum(member.file_size for member in members)
            self._limits.check("max_unpacked_bytes", self._bytes + size, file.name)
            if not self._stays_whole(file, [member.filename for member in members]):
                self._limits.check("max_zip_depth", depth + 1, file.name)
                self._limits.check("max_files", len(self.files) + len(members), file.name)
                self._extract(file, members, depth + 1)
                return
        self._bytes += size
        self._limits.check("max_unpacked_bytes", self._bytes, file.name)
        self.files.append(file)

    def _extract(self, file: EvidenceFile, members: list[zipfile.ZipInfo], depth: int) -> None:
        with zipfile.ZipFile(file.path) as archive:
            for member in members:
                inside = PureWindowsPath(member.filename).as_posix()
                name = f"{file.name}/{inside}"
                if is_litter(inside):
                    self.ignored.append(name)
                    continue
                with refusing_damage(name):
                    with archive.open(member) as stream:
                        extracted = self._write(stream, name)
                    self._take(extracted, depth)

    def _write(self, stream: IO[bytes] | gzip.GzipFile, name: str) -> EvidenceFile:
        # Numbered, so that no name from a zip ever reaches the file system.
        self._written += 1
        path = self._scratch / str(self._written)
        with path.open("wb") as target:
            while block := stream.read(BLOCK_BYTES):
                self._limits.check("max_unpacked_bytes", self._bytes + target.tell() + len(block), name)
                target.write(block)
        return EvidenceFile(name, path)
