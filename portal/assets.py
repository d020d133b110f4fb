"""Where the templates, static files and example bundles are."""

from pathlib import Path

_PACKAGE = Path(__file__).resolve().parent
# A checkout keeps them at its root; a wheel carries them inside the package.
ASSETS_DIR = _PACKAGE / "bundled" if (_PACKAGE / "bundled").is_dir() else _PACKAGE.parent
