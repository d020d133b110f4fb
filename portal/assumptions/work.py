"""Background work on assumptions."""

from portal.assumptions import impact
from portal.assumptions.models import Revision
from portal.jobs.models import Job
from portal.jobs.queue import handler


@handler("preview")
def preview(job: Job) -> None:
    impact.preview(Revision.objects.get(pk=job.subject_id), job.report)
