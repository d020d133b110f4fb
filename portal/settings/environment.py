"""Where settings come from."""

import os
from pathlib import Path
from typing import Any

import environ
from django.core.exceptions import ImproperlyConfigured

KINDS = {int: "a whole number", float: "a number"}


class Environment(environ.Env):
    """Takes a value as it is typed: a leading `$` refers to nothing, and a blank means the default."""

    prefix = "COUNTERSIGN_"

    def get_value(self, var: str, cast: Any = None, default: Any = environ.Env.NOTSET, *args: Any, **_: Any) -> Any:
        name = Environment.prefix + var
        if text := os.environ.get(name):
            try:
                return self.parse_value(text, cast)
            except ValueError:
                raise ImproperlyConfigured(f"{name} must be {KINDS.get(cast, 'well formed')}.") from None
        if default is self.NOTSET:
            raise ImproperlyConfigured(f"Set {name}.")
        return default


env = Environment()


def positive(name: str, default: int) -> int:
    value: int = env.int(name, default)
    if value < 1:
        raise ImproperlyConfigured(f"COUNTERSIGN_{name} must be 1 or more.")
    return value


def private_folder(path: Path) -> Path:
    try:
        path.mkdir(parents=True, exist_ok=True, mode=0o700)
    except OSError as error:
        raise ImproperlyConfigured(f"Cannot make {path}: {error.strerror}. Check COUNTERSIGN_DATA_DIR.") from None
    return path


DATA_DIR = private_folder(Path(env.str("DATA_DIR", ".data")).expanduser().resolve())
KEYS_DIR = private_folder(DATA_DIR / "keys")
DEMO = env.bool("DEMO", False)
