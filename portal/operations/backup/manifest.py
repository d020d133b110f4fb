"""What a backup says about itself, and where its parts are."""

from datetime import datetime
from typing import Literal

from pydantic import BaseModel

MANIFEST = "manifest.json"
TABLES, FILES, PRIVATE = "tables/", "files/", "private/"


class Manifest(BaseModel):
    format: Literal[1] = 1
    release: str
    made_at: datetime
    migrations: list[tuple[str, str]]  # The last of each app, which fixes the tables' shape.
    rows: dict[str, int]
    removed_meanwhile: list[str]  # Files that went between the copying of the tables and their own.
