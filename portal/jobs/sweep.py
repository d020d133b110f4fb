"""Finding the jobs whose message or worker was lost."""

import logging
from datetime import timedelta

from django.conf import settings
from django.db import transaction
from django.db.models import Q
from django.utils import timezone

from portal.jobs import runner
from portal.jobs.broker import send
from portal.jobs.models import Job
from portal.trail import chain

logger = logging.getLogger(__name__)

MOST_WORKERS_LOST = 3


def sweep() -> None:
    abandoned = Job.objects.filter(state=Job.State.RUNNING, lease_until__lt=timezone.now())
    for job_id in list(abandoned.values_list("pk", flat=True)):
        try:
            _take_back(job_id)
        except Exception:  # One job's `on_failure` must not strand the others.
            logger.exception("An abandoned job could not be taken back", extra={"job": job_id})

    long_ago = timezone.now() - timedelta(seconds=settings.JOB_LEASE_SECONDS)
    for job in Job.objects.due().filter(Q(sent_at=None) | Q(sent_at__lt=long_ago)).reverse():
        send(job)


@transaction.atomic
def _take_back(job_id: int) -> None:
    chain.lock()
    running = Job.objects.select_for_update().filter(pk=job_id, state=Job.State.RUNNING)
    job = running.filter(lease_until__lt=timezone.now()).first()
    if job is None:
        return
    job.workers_lost += 1
    logger.warning("A job lost its worker", extra={"job": job.pk, "kind": job.kind})
    if job.workers_lost < MOST_WORKERS_LOST:
        runner.put_back(job, "Its worker stopped, so it starts again.", timedelta())
    else:
        runner.fail(job, f"Its worker stopped {job.workers_lost} times while running it, perhaps for want of memory.")
