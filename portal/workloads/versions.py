"""Turning a finished evaluation into the next version."""

from dataclasses import asdict, dataclass

from django.db import transaction
from django.db.models import Min

from assurance.assumptions import Assumptions
from assurance.case import Case
from assurance.errors import Problem, Refusal
from portal.assumptions import pinning
from portal.assumptions.models import Kind, Revision
from portal.assumptions.resolution import resolve, same_content
from portal.files.models import Blob
from portal.reviews.signing import open_review
from portal.reviews.standing import check_later_version
from portal.trail import chain
from portal.workloads.models import StoredCase, Upload, Version
from portal.workloads.sums import write_sums

# A failed upload is evaluated again when an administrator retries its job.
UNSETTLED = (Upload.State.WAITING, Upload.State.FAILED)


@dataclass(frozen=True)
class Evaluation:
    case: Case
    own_assumptions: Assumptions
    break_even: str
    events_digest: str
    evidence: Blob
    task_totals: Blob
    priced_events: Blob


@transaction.atomic
def publish_upload(upload: Upload, evaluation: Evaluation) -> bool:
    """False when the assumptions changed during the evaluation, which must then be repeated."""
    if not _claim(upload):
        return True
    workload = upload.workload
    if not same_content(resolve(workload, evaluation.own_assumptions), evaluation.case.assumptions):
        return False
    proposals = pinning.propose_own_copies(upload, evaluation.own_assumptions)
    latest = workload.versions.first()
    if latest and _says_the_same(latest.case, evaluation.case):
        upload.state, upload.version = Upload.State.UNCHANGED, latest
        chain.append("upload.unchanged", None, workload, upload=upload.pk, version=latest.number)
    else:
        version = _add_version(upload, Version.Cause.UPLOAD, evaluation, proposals)
        upload.state, upload.version = Upload.State.EVALUATED, version
    upload.problems = []
    upload.save()
    return True


@transaction.atomic
def publish_again(previous: Version, evaluation: Evaluation) -> None:
    """The same evidence under new assumptions, unless either was overtaken during the evaluation."""
    chain.lock()
    workload = previous.workload
    assumptions_hold = same_content(resolve(workload, evaluation.own_assumptions), evaluation.case.assumptions)
    if assumptions_hold and workload.versions.first() == previous:
        _add_version(previous.upload, Version.Cause.ASSUMPTIONS, evaluation, pinning.open_proposals(previous.upload))


def refuse_upload(upload: Upload, refusal: Refusal) -> None:
    _end_without_version(upload, Upload.State.REFUSED, refusal)


def fail_upload(upload: Upload, reason: str) -> None:
    _end_without_version(upload, Upload.State.FAILED, Refusal(Problem(reason)))


@transaction.atomic
def _end_without_version(upload: Upload, state: Upload.State, refusal: Refusal) -> None:
    if _claim(upload):
        upload.state, upload.problems = state, [asdict(problem) for problem in refusal.problems]
        upload.save()
        chain.append(f"upload.{state}", None, upload.workload, upload=upload.pk, problems=len(refusal.problems))


def _claim(upload: Upload) -> bool:
    chain.lock()
    upload.refresh_from_db()
    return upload.state in UNSETTLED


def _says_the_same(one: Case, other: Case) -> bool:
    def essence(case: Case) -> tuple[object, ...]:
        return case.evidence_digest, case.contract_digest, case.verdict, {ground.code for ground in case.grounds}

    return essence(one) == essence(other) and same_content(one.assumptions, other.assumptions)


def _add_version(
    upload: Upload, cause: Version.Cause, evaluation: Evaluation, proposals: dict[Kind, Revision]
) -> Version:
    workload, case = upload.workload, evaluation.case
    previous = workload.versions.first()
    # Across workloads too, so that a fresh workload does not make old results look unseen.
    first_seen = Version.objects.filter(events_digest=evaluation.events_digest).aggregate(at=Min("results_known_at"))
    version = workload.versions.create(
        number=previous.number + 1 if previous else 1,
        cause=cause,
        upload=upload,
        uploaded_by=upload.uploaded_by,
        evidence=evaluation.evidence,
        task_totals=evaluation.task_totals,
        priced_events=evaluation.priced_events,
        events_digest=evaluation.events_digest,
        results_known_at=min(first_seen["at"] or upload.uploaded_at, upload.uploaded_at),
        verdict=case.verdict,
        expires_on=case.expires_on,
        evidence_digest=case.evidence_digest,
        contract_digest=case.contract_digest,
        has_gaps=bool(case.gaps),
        sums=write_sums(case),
        figures=case.model_dump(mode="json", include={"metrics", "costs"}),
    )
    stored = StoredCase.objects.create(version=version, case=case.model_dump_json(), break_even=evaluation.break_even)
    pinning.pin(version, case.assumptions, proposals)
    workload.latest_version = version
    workload.save(update_fields=["latest_version"])
    open_review(version)
    chain.append(
        "version.created",
        None,
        workload,
        version=version.number,
        cause=cause,
        upload=upload.pk,
        verdict=case.verdict,
        previous_verdict=previous.verdict if previous else None,
        evidence_digest=case.evidence_digest,
        case_sha256=stored.sha256,
    )
    check_later_version(version)
    return version
