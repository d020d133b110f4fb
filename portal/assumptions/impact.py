"""What approving a proposal would do to each workload that uses it."""

from collections.abc import Callable
from typing import Any

from django.db import transaction
from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils import timezone

from assurance.case import Case
from assurance.presentation.verdicts import reason
from portal.accounts.models import User
from portal.assumptions import access, services
from portal.assumptions.models import Impact, Revision
from portal.assumptions.resolution import resolve, same_content
from portal.jobs.models import Job
from portal.jobs.queue import enqueue
from portal.refusals import Refused
from portal.reviews.models import Approval, Decision
from portal.reviews.standing import undercutting_gates, unrevoked_approval
from portal.trail import chain
from portal.workloads.evaluation import evaluate_under
from portal.workloads.models import Version, Workload

MANY_VERSIONS = 20  # More than this go to the queue for long jobs.


def affected(revision: Revision) -> QuerySet[Version]:
    """The latest version of each workload that would follow the revision."""
    return Version.objects.filter(pk__in=_latest_versions(revision, Workload.objects.all()))


def _latest_versions(revision: Revision, among: QuerySet[Workload]) -> QuerySet[Workload, Any]:
    assumption = revision.assumption
    following = Q(pk=assumption.workload_id) if assumption.workload_id else Q(uses__assumption=assumption)
    return among.filter(following).values("latest_version")


def current(revision: Revision, among: QuerySet[Workload]) -> QuerySet[Impact]:
    """The impacts that no new day, version or approval has overtaken."""
    approved_since = Approval.objects.filter(
        workload=OuterRef("version__workload"), approved_at__gt=OuterRef("made_at")
    )
    midnight = timezone.now().replace(hour=0, minute=0, second=0, microsecond=0)
    return revision.impacts.filter(
        ~Exists(approved_since), version__in=_latest_versions(revision, among), made_at__gte=midnight
    )


def unpreviewed(revision: Revision) -> QuerySet[Version]:
    return affected(revision).exclude(pk__in=current(revision, Workload.objects.all()).values("version"))


def ensure_preview(revision: Revision) -> Job | None:
    """The job that is working out the preview, started if need be. None once the preview is whole."""
    if revision.state != Revision.State.PROPOSED or not (missing := unpreviewed(revision)).exists():
        return None
    job = Job.objects.about("preview", revision.pk).first()
    if job and job.state != Job.State.DONE:
        return job
    some = missing.select_related("evidence")[: MANY_VERSIONS + 1]
    return enqueue("preview", revision.pk, large=len(some) > MANY_VERSIONS or any(version.is_large for version in some))


def preview(revision: Revision, progress: Callable[[str, int, int], None]) -> None:
    pending = list(unpreviewed(revision).values_list("pk", flat=True))
    for done, version_id in enumerate(pending):
        progress("Evaluating each workload", done, len(pending))
        _preview_version(revision, Version.objects.get(pk=version_id))


@transaction.atomic
def approve_previewed(revision: Revision, user: User, seen: str) -> None:
    """Approve, provided that the impact on the page is still the whole of it."""
    chain.lock()
    access.require_approver(revision, user)
    revision.assumption.refresh_from_db()
    if unpreviewed(revision).exists() or seen != token(revision):
        raise Refused("stale_page", "Nothing was approved: its effect changed while you were reading. Read it again.")
    services.approve(revision, user)


def token(revision: Revision) -> str:
    """Changes with the version that it would replace, and with any impact."""
    newest = revision.impacts.order_by("-pk").values_list("pk", flat=True).first()
    return f"{revision.assumption.approved_id}:{newest}"


def _preview_version(revision: Revision, version: Version) -> None:
    now, workload = timezone.now(), version.workload

    def under_proposal(evidence: Version) -> Case:
        assumptions = resolve(workload, evidence.case.assumptions, {revision.kind: revision.document})
        return evaluate_under(evidence, assumptions, timezone.localdate(now))

    case, suspends = under_proposal(version), False
    approval = unrevoked_approval(workload)
    if approval and approval.decision != Decision.STOP:
        cases = (
            [case] if approval.version.evidence_id == version.evidence_id else [case, under_proposal(approval.version)]
        )
        suspends = any(undercutting_gates(approval, one) for one in cases)
    with transaction.atomic():
        chain.lock()
        revision.impacts.filter(version__workload=workload).delete()
        revision.impacts.create(
            version=version,
            made_at=now,
            verdict=case.verdict,
            reason=reason(case),
            metrics=case.metrics.model_dump(mode="json"),
            makes_version=not same_content(case.assumptions, version.case.assumptions),
            suspends=suspends,
        )
