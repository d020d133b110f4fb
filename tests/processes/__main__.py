"""The `countersign` command on a test's clock, with passwords that are quick to check."""

import os
from pathlib import Path

from django.conf import global_settings

from countersign.main import main
from tests.processes.clock import Clock

global_settings.PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
Clock(Path(os.environ["TEST_CLOCK"])).follow()
main()
