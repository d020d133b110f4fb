from django.db import models
from django.utils import timezone


class Demonstration(models.Model):
    """Marks a database as the demo's, whose passwords are no secret. Only `countersign demo` serves it."""

    seeded_at = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return "Demonstration"


class GeneratedSecret(models.Model):
    """A fingerprint of the secret key that was made on first start."""

    fingerprint = models.CharField(max_length=64)

    def __str__(self) -> str:
        return self.fingerprint
