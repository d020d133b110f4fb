"""One file of a bundle, wherever it came from."""

import codecs
import io
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path, PurePosixPath

from assurance.errors import Problem, Refusal

HEAD_BYTES = 64 * 1024
BLOCK_BYTES = 4 * 1024**2
JSON_OPENING = re.compile(rb"(?:\xef\xbb\xbf|\xff\xfe|\xfe\xff)?\s*(?:\{|\[\s*[\[\]{])")


@dataclass(frozen=True)
class EvidenceFile:
    name: str  # As its owner knows it: its path inside the folder or zip, with forward slashes.
    path: Path  # Where its bytes are, out of any zip or gzip. Valid only while the bundle is being read.

    @property
    def suffix(self) -> str:
        """In lower case, and looking past `.gz`."""
        return PurePosixPath(self.name.lower().removesuffix(".gz")).suffix

    @property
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
        return as_utf8(self.path.read_bytes(), self.name)

    @property
    def opening(self) -> str:
        """The first lines as text."""
        return next(self.blocks(quoting=False, size=HEAD_BYTES), b"").decode()

    @cached_property
    def looks_like_json(self) -> bool:
        return bool(JSON_OPENING.match(self.head(1024).replace(b"\0", b"")))

    @cached_property
    def _is_utf8(self) -> bool:
        decoder = codecs.getincrementaldecoder("utf-8")()
        with self.path.open("rb") as stream:
            try:
                while block := stream.read(HEAD_BYTES * 4):
                    if b"\0" in block:
                        return False
                    if not block.isascii() or decoder.getstate()[0]:
                        decoder.decode(block)
                decoder.decode(b"", final=True)
            except UnicodeDecodeError:
                return False
        return True

    @cached_property
    def _recoded(self) -> bytes:
        return self.utf8()

    def blocks(self, *, quoting: bool = True, size: int = BLOCK_BYTES) -> Iterator[bytes]:
        """The text as UTF-8, in pieces that end at a line's end, outside quotes where it can."""
        # A large file is never in memory whole, unless it has to be recoded.
        with self.path.open("rb") if self._is_utf8 else io.BytesIO(self._recoded) as stream:
            block = stream.read(size).removeprefix(codecs.BOM_UTF8)
            while block:
                lines = [block, stream.readline()]
                quotes = block.count(b'"') + lines[-1].count(b'"') if quoting else 0
                while quotes % 2 and lines[-1] and len(lines) < 10_000:
                    lines.append(stream.readline())
                    quotes += lines[-1].count(b'"')
                yield b"".join(lines)
                block = stream.read(size)


def as_utf8(data: bytes, name: str | None) -> bytes:
    if data.isascii() and b"\0" not in data:
        return data
    from charset_normalizer import from_bytes

    encodings = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "cp1252"]
    # Ids and JSON look like noise to the library, so only decodability may rule an encoding out.
    matches = from_bytes(data, cp_isolation=encodings, threshold=100, preemptive_behaviour=False)
    if (match := matches.best()) is None:
        raise Refusal(Problem("This is not text that can be read. Save it as UTF-8.", name, code="unreadable_file"))
    return match.output().removeprefix(codecs.BOM_UTF8)
