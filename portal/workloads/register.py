"""The register: each workload with its latest verdict and the standing of its last approval."""

from datetime import UTC, date, datetime, time
from typing import Any

from django.db.models import Case, F, FilteredRelation, OuterRef, Q, Subquery, Value, When
from django.utils import timezone

from portal.accounts.models import User
from portal.reviews.models import Condition, Review
from portal.reviews.models.approval import standing_annotations
from portal.trail.models import Event
from portal.workloads.models import Version, Workload

# A review keeps only its present state. These events say what the latest version's was at any time.
REVIEW_AFTER = {
    "version.created": Review.State.OPEN,
    "changes.requested": Review.State.CHANGES_REQUESTED,
    "changes.settled": Review.State.OPEN,
    "version.approved": Review.State.APPROVED,
    "version.rejected": Review.State.REJECTED,
}


def register(user: User, at: datetime | None = None) -> Any:
    return as_they_stand(Workload.objects.visible_to(user), at)


def end_of(day: date) -> datetime:
    return datetime.combine(day, time.max, UTC)


def as_they_stand(workloads: Any, at: datetime | None = None) -> Any:
    """Now, or at another moment. Names, owners, cost centres and volumes are always today's."""
    now = timezone.now()
    at = at or now
    in_force = Q(approvals__approved_at__lte=at) & (Q(approvals__replaced_at=None) | Q(approvals__replaced_at__gt=at))
    unmet = Condition.objects.filter(Q(met_at=None) | Q(met_at__gt=at), review=OuterRef("approval__version_id"))
    overdue = unmet.filter(due_on__lt=timezone.localdate(at)).order_by("due_on").values("due_on")[:1]
    return (
        (workloads.filter(created_at__lte=at) if at < now else workloads)
        .select_related("team", "owner")
        .annotate(approval=FilteredRelation("approvals", condition=in_force))
        .annotate(
            **standing_annotations(at, "approval__"),
            **(_evidence_then(at) if at < now else _evidence_now()),
            expires_on=F("approval__expires_on"),
            exception_ends_on=F("approval__exception_ends_on"),
            approved_at=F("approval__approved_at"),
            approved_version=F("approval__version__number"),
            condition_overdue_since=Case(When(approval__revoked_at__lte=at, then=None), default=Subquery(overdue)),
        )
    )


def _evidence_now() -> dict[str, Any]:
    return {
        "version_number": F("latest_version__number"),
        "verdict": F("latest_version__verdict"),
        "review_state": F("latest_version__review__state"),
    }


def _evidence_then(at: datetime) -> dict[str, Any]:
    versions = Version.objects.filter(workload=OuterRef("pk"), created_at__lte=at).order_by("-number")
    events = Event.objects.filter(workload=OuterRef("pk"), action__in=REVIEW_AFTER, at__lte=at).order_by("-sequence")
    state = Case(*(When(action=action, then=Value(state.value)) for action, state in REVIEW_AFTER.items()))
    return {
        "version_number": Subquery(versions.values("number")[:1]),
        "verdict": Subquery(versions.values("verdict")[:1]),
        "review_state": Subquery(events.values(state=state)[:1]),
    }
