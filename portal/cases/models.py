from django.db import models

from portal.workloads.models import VERDICT_CHOICES, Version


class Recheck(models.Model):
    """What a signed version's own evidence, assumptions and date give under a later contract."""

    version = models.ForeignKey(Version, models.PROTECT, related_name="rechecks")
    contract_digest = models.CharField(max_length=64)
    verdict = models.CharField(max_length=12, choices=VERDICT_CHOICES, blank=True)  # Blank if it is now refused.
    reason = models.TextField()
    checked_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["version", "contract_digest"], name="one_recheck_per_contract")]

    def __str__(self) -> str:
        return f"Version {self.version_id} under contract {self.contract_digest[:12]}"
