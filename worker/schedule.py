"""What the scheduler sends, and how often."""

from datetime import UTC, datetime
from typing import Any

from portal.jobs.models import Queue
from portal.jobs.pulse import beat_seconds
from portal.jobs.queue import PERIODIC
from worker.tasks import record_pulse, run_periodic, sweep_jobs

NEVER = datetime.fromtimestamp(0, UTC)


def schedule() -> dict[str, dict[str, Any]]:
    return {
        "sweep": _entry(sweep_jobs.name, beat_seconds()),
        **{f"pulse {queue}": _entry(record_pulse.name, beat_seconds(), queue, queue=queue) for queue in Queue.values},
        **{name: _entry(run_periodic.name, chore.every.total_seconds(), name) for name, chore in PERIODIC.items()},
    }


def _entry(task: str, seconds: float, *args: str, queue: str = Queue.QUICK.value) -> dict[str, Any]:
    # Everything is due at start, so the scheduler needs no memory of its own.
    return {"task": task, "schedule": seconds, "args": args, "options": {"queue": queue}, "last_run_at": NEVER}
