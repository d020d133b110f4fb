"""Running a worker and the scheduler."""

import pkgutil
import warnings
from importlib import import_module
from typing import Any

from celery import signals
from celery.exceptions import SecurityWarning
from django.conf import settings

import assurance
from portal.jobs.models import Queue
from portal.jobs.queue import PRELOADED
from worker.app import app
from worker.schedule import schedule

# The watchdog ends a job at its limit, with a reason. Celery's later limit catches one that starves that thread.
BACKSTOP_SECONDS = 60


def run_worker(queue: Queue) -> None:
    # As root, Celery advises an option of its own command, which is not the one that was run.
    warnings.filterwarnings("ignore", "You're running the worker with superuser", SecurityWarning)
    if queue == Queue.QUICK:
        signals.worker_process_init.connect(_warm_up)
    app.Worker(
        hostname=f"{queue}@%h",
        queues=[queue.value],
        concurrency=settings.WORKER_PROCESSES[queue],
        time_limit=settings.JOB_SECONDS[queue] + BACKSTOP_SECONDS,
        quiet=True,
        without_gossip=True,
        without_heartbeat=True,
        without_mingle=True,
    ).start()


def run_scheduler() -> None:
    app.conf.beat_schedule = schedule()
    app.Beat(scheduler="celery.beat:Scheduler", max_interval=1, quiet=True).run()


def _warm_up(**_: Any) -> None:
    """Runs after the fork: Polars hangs in the child of a process that has used it."""
    for module in pkgutil.walk_packages(assurance.__path__, "assurance."):
        import_module(module.name)
    for name in PRELOADED:
        import_module(name)
