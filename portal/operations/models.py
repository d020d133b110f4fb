from django.db import models
from django.utils import timezone


class Demonstration(models.Model):
    """Marks a database as the demo's, whose passwords are no secret. Only `countersign demo` serves it."""

    seeded_at = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return "Demonstration"
