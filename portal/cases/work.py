from portal.cases.contract import State, recheck, under_todays_contract
from portal.jobs.models import Job
from portal.jobs.queue import enqueue, handler, periodic
from portal.workloads.models import Version


@handler("recheck")
def recheck_version(job: Job) -> None:
    recheck(Version.objects.get(pk=job.subject_id))


@periodic(minutes=6 * 60)
def recheck_signed_cases() -> None:
    """A release restarts the scheduler, so this runs as soon as the contract can have changed."""
    queued = Job.objects.filter(kind="recheck", state__in=[Job.State.WAITING, Job.State.RUNNING])
    signed = Version.objects.filter(approval__isnull=False).exclude(pk__in=queued.values("subject_id"))
    versions = signed.select_related("stored_case", "approval").iterator(chunk_size=100)
    for version_id in [version.pk for version in versions if under_todays_contract(version).state is State.PENDING]:
        enqueue("recheck", version_id, large=True)  # Nobody waits for these, so they must not hold up an upload.
