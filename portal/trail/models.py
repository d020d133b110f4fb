import hashlib
from typing import Self

import rfc8785
from django.db import models

from portal.accounts.models import Role, Team, User

GENESIS = "0" * 64


class Head(models.Model):
    """The end of the chain. Its one row is also the lock that every write takes."""

    sequence = models.PositiveBigIntegerField(default=0)
    hash = models.CharField(max_length=64, default=GENESIS)

    def __str__(self) -> str:
        return f"{self.sequence}:{self.hash}"


class EventQuerySet(models.QuerySet["Event"]):
    def visible_to(self, user: User) -> Self:
        """A workload's events go with the workload; the rest are for administrators and auditors of all teams."""
        if Role.AUDITOR in user.roles_in(None):
            return self.all()
        visible = models.Q(workload__team__in=Team.objects.visible_to(user))
        return self.filter(visible | models.Q(workload=None) if user.is_administrator else visible)


class Event(models.Model):
    sequence = models.PositiveBigIntegerField(primary_key=True)
    at = models.DateTimeField(db_index=True)
    action = models.CharField(max_length=60, db_index=True)
    actor = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")  # None is the system.
    actor_name = models.CharField(max_length=254)
    workload = models.ForeignKey("workloads.Workload", models.PROTECT, null=True, related_name="events")
    data = models.JSONField()
    previous_hash = models.CharField(max_length=64, unique=True)
    hash = models.CharField(max_length=64)

    objects = EventQuerySet.as_manager()

    class Meta:
        ordering = ["-sequence"]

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
