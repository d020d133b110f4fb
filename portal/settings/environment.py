"""Where settings come from."""

from pathlib import Path

import environ

env = environ.Env()
env.prefix = "COUNTERSIGN_"

PACKAGE_DIR = Path(__file__).resolve().parent.parent
# A checkout keeps templates, static files and fixtures at its root; a wheel carries them inside the package.
ASSETS_DIR = PACKAGE_DIR / "assets" if (PACKAGE_DIR / "assets").is_dir() else PACKAGE_DIR.parent
DATA_DIR = Path(env.str("DATA_DIR", ".data")).resolve()
DEMO = env.bool("DEMO", False)
