from typing import Any

from django.apps import AppConfig
from django.core.management import call_command
from django.db.backends.signals import connection_created
from django.db.models.signals import post_migrate


def create_cache_table(using: str, **_: Any) -> None:
    call_command("createcachetable", database=using, verbosity=0)


def plan_for_pages(connection: Any, **_: Any) -> None:
    """PostgreSQL's defaults suit spinning disks and long queries: it reads every version to find a few hundred."""
    if connection.vendor == "postgresql":
        connection.connection.execute("SET random_page_cost = 1.1; SET jit = off")


class OperationsConfig(AppConfig):
    name = "portal.operations"

    def ready(self) -> None:
        post_migrate.connect(create_cache_table, sender=self)
        connection_created.connect(plan_for_pages)
