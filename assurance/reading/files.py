"""One file of a bundle, wherever it came from."""

import codecs
import io
import re
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path, PurePosixPath
from typing import IO

from assurance.errors import Problem, Refusal

HEAD_BYTES = 64 * 1024
BLOCK_BYTES = 8 * 1024**2
MAX_LINE_BYTES = 64 * 1024**2
DAMAGE = (OSError, EOFError, ValueError, NotImplementedError, zipfile.BadZipFile, zlib.error)
JSON_OPENING = re.compile(rb"(?:\xef\xbb\xbf|\xff\xfe|\xfe\xff)?\s*(?:\{|\[\s*[\[\]{])")


@dataclass(frozen=True)
class EvidenceFile:
    name: str  # As its owner knows it: its path inside the folder or zip, with forward slashes.
    path: Path  # Where its bytes are, out of any zip or gzip. Valid only while the bundle is being read.

    @cached_property
    def suffix(self) -> str:
        """In lower case, and looking past `.gz`."""
        return PurePosixPath(self.name.lower().removesuffix(".gz")).suffix

    @cached_property
    def stem(self) -> str:
        return PurePosixPath(self.name.lower().removesuffix(".gz")).stem

    @cached_property
    def size(self) -> int:
        return self.path.stat().st_size

    def head(self, size: int = HEAD_BYTES) -> bytes:
        with self.path.open("rb") as stream:
            return stream.read(size)

    def utf8(self) -> bytes:
        """The whole text as UTF-8 with no byte order mark, however it was saved."""
        return self._recoded or self.path.read_bytes().removeprefix(codecs.BOM_UTF8)

    @property
    def opening(self) -> str:
        """How the text starts."""
        with self._text() as stream:
            return stream.read(HEAD_BYTES * 4).decode("utf-8-sig", errors="ignore")

    @cached_property
    def magic(self) -> bytes:
        """The first bytes, which tell most formats apart."""
        return self.head(1024)

    @property
    def looks_like_json(self) -> bool:
        return bool(JSON_OPENING.match(self.magic.replace(b"\0", b"")))

    @cached_property
    def _recoded(self) -> bytes | None:
        """None for UTF-8, which is never held in memory whole."""
        if b"\0" * 4 in self.magic:
            raise _not_text(self.name)
        decoder = codecs.getincrementaldecoder("utf-8")()
        with self.path.open("rb") as stream, suppress(UnicodeDecodeError):
            while (block := stream.read(HEAD_BYTES * 4)) and b"\0" not in block:
                if not block.isascii() or decoder.getstate()[0]:
                    decoder.decode(block)
            if not block and not decoder.getstate()[0]:
                return None
        return as_utf8(self.path.read_bytes(), self.name)

    def _text(self) -> IO[bytes]:
        return self.path.open("rb") if self._recoded is None else io.BytesIO(self._recoded)

    def count_lines(self) -> int:
        """At least as many as there are."""
        lines = 1
        with self._text() as stream:
            while block := stream.read(HEAD_BYTES * 4):
                lines += max(block.count(b"\n"), block.count(b"\r") if b"\r" in block else 0)
        return lines

    def blocks(self, *, quoting: bool = True) -> Iterator[bytes]:
        """The text as UTF-8, in pieces that end at a line's end, outside quotes where one is near."""
        with self._text() as stream:
            rest = stream.read(len(codecs.BOM_UTF8)).removeprefix(codecs.BOM_UTF8)
            while len(block := rest + stream.read(BLOCK_BYTES)) == len(rest) + BLOCK_BYTES:
                end = _last_line_end(block, quoting=quoting)
                if end:
                    yield block[:end]
                if len(rest := block[end:]) > MAX_LINE_BYTES:
                    message = f"A line can have at most {MAX_LINE_BYTES:,} bytes."
                    raise Refusal(Problem(message, self.name, code="over_limit"))
            if block:
                yield block


def _last_line_end(block: bytes, *, quoting: bool) -> int:
    # A return at the very end may be half of a pair.
    mark = b"\n" if b"\n" in block else b"\r"
    last = end = block.rfind(mark, 0, -1) + 1
    quotes = block.count(b'"', 0, end) if quoting else 0
    for _ in range(10_000):
        if quotes % 2 == 0 or not (earlier := block.rfind(mark, 0, end - 1) + 1):
            break
        quotes, end = quotes - block.count(b'"', earlier, end), earlier
    return last if quotes % 2 else end


@contextmanager
def refusing_damage(name: str) -> Iterator[None]:
    try:
        yield
    except DAMAGE as error:
        reason = error.strerror if isinstance(error, OSError) and error.strerror else "it is damaged or cut off"
        message = f"This file cannot be read: {reason.lower()}. Save it again."
        raise Refusal(Problem(message, name, code="unreadable_file")) from error


def _not_text(name: str | None) -> Refusal:
    return Refusal(Problem("This is not text that can be read. Save it as UTF-8.", name, code="unreadable_file"))


def as_utf8(data: bytes, name: str | None) -> bytes:
    if data.isascii() and b"\0" not in data:
        return data
    from charset_normalizer import from_bytes

    encodings = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "cp1252"]
    # Ids and JSON look like noise to the library, so only decodability may rule an encoding out.
    matches = from_bytes(data, cp_isolation=encodings, threshold=100, preemptive_behaviour=False)
    if (match := matches.best()) is None:
        raise _not_text(name)
    return match.output().removeprefix(codecs.BOM_UTF8)
