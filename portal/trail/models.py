import hashlib
from typing import Self

import rfc8785
from django.db import models
from django.db.models import F, Q

from portal.accounts.models import Role, User
from portal.workloads.models import Workload

GENESIS = "0" * 64
FEW_WORKLOADS = 50


class Head(models.Model):
    """The end of the chain. Its one row is also the lock that every write takes."""

    sequence = models.PositiveBigIntegerField(default=0)
    hash = models.CharField(max_length=64, default=GENESIS)

    def __str__(self) -> str:
        return f"{self.sequence}:{self.hash}"


class EventQuerySet(models.QuerySet["Event"]):
    def visible_to(self, user: User) -> Self:
        """A workload's events go with the workload, and a shared assumption's with the assumption.

        People also see what they did to their own account. The rest is for administrators and auditors of all teams.
        """
        grants = user.held()
        if (None, Role.AUDITOR) in grants:
            return self.all()
        general = Q(workload=None)
        if not user.is_administrator:
            general &= Q(actor=user) | Q(action__startswith="assumption.") if grants else Q(actor=user)
        if any(team is None for team, _ in grants):
            return self.filter(general | Q(workload__isnull=False))
        workloads = Workload.objects.visible_to(user)
        if workloads.count() <= FEW_WORKLOADS:
            return self.filter(general | Q(workload__in=workloads))
        # Walking back from the head soon fills a page. The sum keeps the database from gathering all by index first.
        return self.alias(key=F("workload") + 0).filter(general | Q(key__in=workloads.values("pk")))

    def with_workloads(self) -> Self:
        # A join would carry every candidate row through the sort.
        return self.prefetch_related("workload")


class Event(models.Model):
    sequence = models.PositiveBigIntegerField(primary_key=True)
    at = models.DateTimeField()
    action = models.CharField(max_length=60)
    actor = models.ForeignKey(User, models.PROTECT, null=True, related_name="+", db_index=False)  # None is the system.
    actor_name = models.CharField(max_length=254)
    workload = models.ForeignKey("workloads.Workload", models.PROTECT, null=True, related_name="events", db_index=False)
    data = models.JSONField()
    previous_hash = models.CharField(max_length=64, unique=True)
    hash = models.CharField(max_length=64)

    objects = EventQuerySet.as_manager()

    class Meta:
        ordering = ["-sequence"]
        indexes = [
            models.Index(fields=[field, "sequence"], name=f"trail_by_{field}")
            for field in ("at", "action", "actor", "workload")
        ]

    def __str__(self) -> str:
        return f"{self.sequence} {self.action}"

    def compute_hash(self) -> str:
        content = {
            "sequence": self.sequence,
            "at": self.at.isoformat(timespec="microseconds"),
            "action": self.action,
            "actor": self.actor_id,
            "actor_name": self.actor_name,
            "workload": self.workload_id,
            "data": self.data,
            "previous_hash": self.previous_hash,
        }
        return hashlib.sha256(rfc8785.dumps(content)).hexdigest()
