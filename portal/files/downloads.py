"""Handing a file to a browser."""

from dataclasses import dataclass
from typing import IO

from django.http import FileResponse

from portal.files.models import Blob
from portal.files.store import open_blob


@dataclass(frozen=True)
class Download:
    name: str
    content: IO[bytes]
    content_type: str | None = None  # None takes it from the name.

    def response(self, as_attachment: bool = True) -> FileResponse:
        headers = {"Cache-Control": "private, no-store"}
        return FileResponse(
            self.content,
            as_attachment=as_attachment,
            filename=self.name,
            content_type=self.content_type,
            headers=headers,
        )


def download(blob: Blob, name: str) -> FileResponse:
    """A file that someone uploaded, which no browser may take for a page."""
    return Download(name.rpartition("/")[2], open_blob(blob), "application/octet-stream").response()
