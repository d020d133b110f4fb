"""The register: each workload with its latest verdict and the standing of its last approval."""

from datetime import datetime

from django.db.models import Exists, F, FilteredRelation, OuterRef, Q
from django.utils import timezone

from portal.accounts.models import User
from portal.reviews.models import Condition
from portal.reviews.models.approval import standing_annotations
from portal.workloads.models import Workload, WorkloadQuerySet


def register(user: User, at: datetime | None = None) -> WorkloadQuerySet:
    at = at or timezone.now()
    in_force = Q(approvals__approved_at__lte=at) & (Q(approvals__replaced_at=None) | Q(approvals__replaced_at__gt=at))
    overdue = Condition.objects.filter(
        Q(met_at=None) | Q(met_at__gt=at), review=OuterRef("approval__version_id"), due_on__lt=timezone.localdate(at)
    )
    return (
        Workload.objects.visible_to(user)
        .select_related("team", "owner")
        .annotate(approval=FilteredRelation("approvals", condition=in_force))
        .annotate(
            **standing_annotations(at, "approval__"),
            expires_on=F("approval__expires_on"),
            approved_version=F("approval__version__number"),
            has_overdue_condition=Exists(overdue),
            version_number=F("latest_version__number"),
            verdict=F("latest_version__verdict"),
            review_state=F("latest_version__review__state"),
        )
    )
