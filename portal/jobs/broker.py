"""Waking a worker."""

from functools import cache
from typing import TYPE_CHECKING

from django.utils import timezone

from portal.jobs.models import Job

if TYPE_CHECKING:
    from celery import Celery

RUN_JOB = "countersign.run_job"


@cache
def _producer() -> "Celery":
    from celery import Celery

    producer = Celery(set_as_current=False)
    producer.config_from_object("django.conf:settings", namespace="CELERY")
    return producer


def send(job: Job) -> None:
    _producer().send_task(RUN_JOB, args=[job.pk], queue=job.queue, ignore_result=True)
    # Only while the job is as it was sent: a quick worker may have tried it and put it back already.
    Job.objects.filter(pk=job.pk, state=Job.State.WAITING, attempts=job.attempts).update(sent_at=timezone.now())
