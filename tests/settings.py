"""The product's settings, with a data folder that lasts one test run."""

import atexit
import os
import shutil
import tempfile

os.environ["COUNTERSIGN_DATA_DIR"] = tempfile.mkdtemp(prefix="countersign-tests-")
atexit.register(shutil.rmtree, os.environ["COUNTERSIGN_DATA_DIR"], ignore_errors=True)

from portal.settings import *  # noqa: E402, F403

PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
