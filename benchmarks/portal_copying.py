"""Multiplying a few real workloads, with all that belongs to them, inside the database."""

from collections.abc import Sequence
from typing import Any

from django.apps import apps
from django.core.management.color import no_style
from django.db import connection
from django.db.models import Max, Model, Q

from portal.accounts.models import Team, User
from portal.board.models import Item
from portal.documents.models import Seal
from portal.notifications.models import Bookmark
from portal.trail.models import Event, Head
from portal.workloads.models import Workload

Rows = dict[type[Model], list[int]]

NOT_COPIED = (Item, Seal)
COST_CENTRES = 120
# A gigabyte of cache for SQLite, and no checks of foreign keys for PostgreSQL.
FOR_BULK = {"sqlite": "PRAGMA cache_size = -1000000", "postgresql": "SET session_replication_role = replica"}
AFTERWARDS = {"sqlite": "PRAGMA cache_size = -2000", "postgresql": "RESET session_replication_role"}


def copy_workloads(originals: Sequence[Workload], times: int, teams: Sequence[Team], owners: Sequence[User]) -> None:
    """Copies are dealt out to the teams, each with its owner. Both have consecutive ids, the originals' first.

    Copy k of row r gets the id base + r × times + k, so the copies' histories interleave as real ones would. Their
    trail events keep the originals' hashes, so the chain no longer verifies.
    """
    rows = _belonging_to(originals)
    base = 1 + max(model._base_manager.aggregate(last=Max("pk"))["last"] for model in rows)
    dealt = {(Team, teams[0].pk): len(teams), (User, owners[0].pk): len(owners)}
    with connection.constraint_checks_disabled(), connection.cursor() as cursor:
        cursor.execute(FOR_BULK[connection.vendor])
        for model, ids in rows.items():
            fields = model._meta.concrete_fields
            cursor.execute(
                f"INSERT INTO {model._meta.db_table} ({', '.join(map(_column, fields))}) "
                f"WITH RECURSIVE copies(k) AS (SELECT 0 UNION ALL SELECT k + 1 FROM copies WHERE k + 1 < {times}) "
                f"SELECT {', '.join(_copied(field, rows, dealt, base, times) for field in fields)} "
                f"FROM {model._meta.db_table} CROSS JOIN copies WHERE {_among(model._meta.pk, ids)} "
                f"ORDER BY {_column(model._meta.pk)}, k"
            )
        for statement in connection.ops.sequence_reset_sql(no_style(), list(rows)):
            cursor.execute(statement)
        cursor.execute(AFTERWARDS[connection.vendor])
        last = Event.objects.all()[0].sequence
        Head.objects.update(sequence=last)
        Bookmark.objects.update(sequence=last)


def _belonging_to(workloads: Sequence[Workload]) -> Rows:
    """Every row that leads to one of them by foreign keys."""
    rows: Rows = {Workload: [workload.pk for workload in workloads]}
    before = None
    while rows != before:
        before = dict(rows)
        for model in set(apps.get_models()) - {Workload, *NOT_COPIED}:
            keys: list[Any] = [field for field in model._meta.concrete_fields if field.related_model in rows]
            if keys:
                leads = Q(*((f"{key.name}__in", rows[key.related_model]) for key in keys), _connector=Q.OR)
                if ids := sorted(model._base_manager.filter(leads).values_list("pk", flat=True)):
                    rows[model] = ids
    return rows


def _copied(field: Any, rows: Rows, dealt: dict[tuple[Any, int], int], base: int, times: int) -> str:
    column = _column(field)
    renumbered = f"{base} + {column} * {times} + k"
    if field.primary_key:
        return renumbered
    if field.related_model in rows:  # A key to something shared stays as it is.
        return f"CASE WHEN {_among(field, rows[field.related_model])} THEN {renumbered} ELSE {column} END"
    for (model, first), count in dealt.items():
        if field.related_model is model:
            return f"CASE WHEN {column} = {first} THEN {first} + k % {count} ELSE {column} END"
    if field.unique and not field.is_relation:
        return f"substr({column}, 1, {field.max_length - 20}) || '-{base}-' || k"
    if field.model is Workload:
        varied = {
            "name": f"k || ' ' || {column}",
            "cost_centre": f"'CC-' || (k % {COST_CENTRES})",
            "monthly_volume": f"{column} + k",
        }
        return varied.get(field.name, column)
    return column


def _among(field: Any, ids: list[int]) -> str:
    return f"{_column(field)} IN ({', '.join(map(str, ids))})"


def _column(field: Any) -> str:
    return connection.ops.quote_name(field.column)
