"""The product's settings, with a data folder that lasts one test run. TEST_DATABASE=postgresql starts a server."""

import atexit
import os
import shutil
import tempfile

# Whatever deployment this shell is set up for, the tests never touch it.
for _name in [name for name in os.environ if name.startswith("COUNTERSIGN_")]:
    del os.environ[_name]

os.environ["COUNTERSIGN_DATA_DIR"] = tempfile.mkdtemp(prefix="countersign-tests-")
atexit.register(shutil.rmtree, os.environ["COUNTERSIGN_DATA_DIR"], ignore_errors=True)

if os.environ.get("TEST_DATABASE") == "postgresql":
    from tests.processes.servers import Postgres

    _postgres = Postgres()
    _postgres.start()
    atexit.register(_postgres.__exit__)
    os.environ["COUNTERSIGN_DATABASE_URL"] = _postgres.new_database()

from portal.settings import *  # noqa: E402, F403

PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
