"""Pointing this process's Django at a running portal, so that models, services and tests/world.py act on it."""

import pickle
import subprocess
import sys
from contextlib import ExitStack, contextmanager, suppress
from unittest import mock

from django.contrib.contenttypes.models import ContentType
from django.core.cache import cache
from django.core.management import CommandError, call_command
from django.db import connections
from django.test import override_settings

from portal.jobs import broker
from portal.jobs.models import Job
from tests import world
from tests.processes.portal import ROOT
from tests.processes.running import wait_until

SHARED_SETTINGS = (
    "CELERY_",
    "DATA",
    "FILE_",
    "JOB_",
    "KEYS_",
    "LARGE_",
    "MEDIA_",
    "SECRET_",
    "SIGNING_",
    "SITE_",
    "STOR",
)
PRINT_SETTINGS = """
import pickle, sys
from portal import settings
pickle.dump({name: value for name, value in vars(settings).items() if name.isupper()}, sys.stdout.buffer)
"""


@contextmanager
def attached(portal, has_workers=True):
    """Meanwhile this process keeps the portal's clock, and `world.run_jobs()` waits for the portal's workers."""
    settings = _settings_of(portal)
    with ExitStack() as stack:
        stack.enter_context(_database(settings.pop("DATABASES")))
        stack.enter_context(override_settings(**settings))
        if has_workers:
            stack.enter_context(mock.patch.object(world, "run_pending", settle))
        stack.callback(portal.clock.follow().stop)
        for forget in (broker.producer.cache_clear, ContentType.objects.clear_cache):
            forget()
            stack.callback(forget)
        yield portal


def settle(*kinds, raise_errors=True):
    """Wait until the workers have nothing to do now."""
    wait_until(lambda: not (Job.objects.due() | Job.objects.filter(state="running")).exists(), "the workers to finish")
    troubled = Job.objects.exclude(error="")
    assert not (raise_errors and troubled), [(job.kind, job.error) for job in troubled]


def empty():
    """Make the attached portal as new."""
    settle(raise_errors=False)
    wait_until(_flushed, "the tables to be emptied", seconds=30)
    cache.clear()


def _flushed():
    with suppress(CommandError):  # PostgreSQL ends it in a deadlock with any periodic work that is under way.
        call_command("flush", interactive=False, inhibit_post_migrate=True, reset_sequences=False, verbosity=0)
        return True
    return False


def _settings_of(portal):
    """Those that say where its data is, as its own processes work them out."""
    result = subprocess.run(
        [sys.executable, "-c", PRINT_SETTINGS], env=portal.environment(), cwd=ROOT, capture_output=True, check=True
    )
    found = {name: value for name, value in pickle.loads(result.stdout).items() if name.startswith(SHARED_SETTINGS)}
    return {"CELERY_BROKER_TRANSPORT": None} | found


@contextmanager
def _database(databases):
    own_settings, own = connections.settings["default"], connections["default"]
    connections.settings["default"] = connections.configure_settings(databases)["default"]
    del connections["default"]
    try:
        yield
    finally:
        connections["default"].close()
        connections.settings["default"], connections["default"] = own_settings, own
