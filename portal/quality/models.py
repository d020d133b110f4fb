from typing import Self

from django.db import models
from django.utils import timezone

from portal.accounts.models import User
from portal.workloads.models import Version, Workload


class AgentTokenQuerySet(models.QuerySet["AgentToken"]):
    def live(self) -> Self:
        # Whoever issued a token has seen its secret, so it ends when they leave.
        return self.filter(revoked_at=None, issued_by__is_active=True, expires_on__gte=timezone.localdate())


class AgentToken(models.Model):
    """Lets one agent of one workload ask for guidance, and nothing else. Only the secret's hash is kept."""

    workload = models.ForeignKey(Workload, models.PROTECT, related_name="agent_tokens")
    agent_id = models.TextField()
    digest = models.CharField(max_length=64, unique=True)
    last_characters = models.CharField(max_length=4)
    issued_by = models.ForeignKey(User, models.PROTECT, related_name="+")
    issued_at = models.DateTimeField(auto_now_add=True)
    expires_on = models.DateField()
    revoked_at = models.DateTimeField(null=True)

    objects = AgentTokenQuerySet.as_manager()

    class Meta:
        ordering = ["-pk"]

    def __str__(self) -> str:
        return f"Token of {self.agent_id}"

    @property
    def state(self) -> str:
        if self.revoked_at or not self.issued_by.is_active:
            return "revoked"
        return "expired" if self.expires_on < timezone.localdate() else "active"


class Confirmation(models.Model):
    """A reviewer's word that a transaction was scored rightly, which alone admits it to the training export."""

    workload = models.ForeignKey(Workload, models.PROTECT, related_name="confirmations")
    version = models.ForeignKey(Version, models.PROTECT, related_name="confirmations")
    transaction_id = models.TextField()
    record = models.TextField()  # The scored transaction as the reviewer saw it, in JSON.
    reviewer = models.ForeignKey(User, models.PROTECT, related_name="+")
    confirmed_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["pk"]
        constraints = [models.UniqueConstraint(fields=["workload", "transaction_id"], name="one_confirmation_each")]

    def __str__(self) -> str:
        return f"Confirmation of {self.transaction_id}"
