from portal.board.models import Pack
from portal.board.packs import JOB, make_pack
from portal.jobs.models import Job
from portal.jobs.queue import handler


@handler(JOB, max_attempts=3)
def board_pack(job: Job) -> None:
    make_pack(Pack.objects.get(pk=job.subject_id))
