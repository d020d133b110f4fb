"""One file of a bundle, wherever it came from."""

import codecs
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path, PurePosixPath

from assurance.errors import Problem, Refusal

HEAD_BYTES = 64 * 1024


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
