"""What people and agents wait for, over HTTP against a whole running portal."""

import json
import statistics
import time
from collections.abc import Callable, Iterator
from contextlib import closing
from datetime import timedelta

import httpx

from benchmarks.load import running, upload_to_verdict  # First, since it sets Django up.

# isort: split
from django.core.serializers.json import DjangoJSONEncoder
from django.urls import reverse
from django.utils import timezone

from benchmarks.bundles import write_bundle
from benchmarks.portal import p95
from benchmarks.timing import Bench, Result
from portal.documents.models import Seal
from portal.quality.tokens import issue_agent_token
from portal.workloads.models import Workload
from tests import purchasing, world
from tests.processes.portal import Portal
from tests.processes.running import wait_until
from tests.processes.servers import Postgres, Redis
from tests.processes.visitor import Visitor

CALLS = 100
SEALS = 5
WHAT_IF_TASKS = 100_000


def actions(bench: Bench) -> Iterator[Result]:
    with running() as portal:
        yield from _measure(bench, "embedded", portal)
    with (
        Postgres() as postgres,
        Redis() as redis,
        running(DATABASE_URL=postgres.new_database(), BROKER_URL=redis.url) as portal,
    ):
        yield from _measure(bench, "PostgreSQL and Redis", portal)


def _measure(bench: Bench, setting: str, portal: Portal) -> Iterator[Result]:
    _, large, buying, *others = Workload.objects.order_by("pk")
    yield _slowest(f"Upload to verdict, {setting}", upload_to_verdict(portal), 1)
    yield _slowest(f"Sealing, {setting}", [_seal(workload) for workload in others[:SEALS]], 4)
    yield _p95(f"What-if at {WHAT_IF_TASKS:,} tasks, {setting}", _what_if(bench, portal, large), 150)
    yield _p95(f"Decision-quality feedback, {setting}", _feedback(portal, buying), 50)


def _seal(workload: Workload) -> float:
    """Seconds from the last signature until the PDF is stored."""
    approval = world.approve(world.publish(workload))
    wait_until(Seal.objects.filter(approval=approval).exists, "the seal", pause=0.2)
    return (Seal.objects.get(approval=approval).sealed_at - approval.approved_at).total_seconds()


def _what_if(bench: Bench, portal: Portal, workload: Workload) -> list[float]:
    """The request that the page makes as someone types."""
    folder = write_bundle(bench.scratch / "bundle", WHAT_IF_TASKS * 3, WHAT_IF_TASKS)
    version = world.publish(workload, {path.name: path.read_bytes() for path in folder.iterdir()})
    path = reverse("cases:what-if", args=[workload.slug, version.number])
    with closing(Visitor(portal.url, workload.owner)) as visitor:

        def ask(call: int) -> httpx.Response:
            return visitor.get(path, params={"human_hourly_cost_usd": 50 + call}, headers={"HX-Request": "true"})

        assert "SCALE becomes" in ask(10_000).text
        return _time(ask)


def _feedback(portal: Portal, workload: Workload) -> list[float]:
    world.publish(workload, purchasing.bundle())
    secret = issue_agent_token(workload, workload.owner, "buyer", timezone.localdate() + timedelta(days=1))[1]
    headers = {"Authorization": f"Bearer {secret}", "Content-Type": "application/json"}
    with httpx.Client(base_url=portal.url, headers=headers, trust_env=False) as agent:

        def ask(call: int) -> httpx.Response:
            order = purchasing.order(100 + call, amount_usd=100 + call)
            return agent.post(reverse("api:guidance"), content=json.dumps(order, cls=DjangoJSONEncoder))

        return _time(ask)


def _time(ask: Callable[[int], httpx.Response]) -> list[float]:
    times = []
    for call in range(CALLS):
        started = time.perf_counter()
        ask(call).raise_for_status()
        times.append((time.perf_counter() - started) * 1000)
    return times


def _p95(work: str, times: list[float], most_ms: int) -> Result:
    measured = f"p95 {p95(times):.0f} ms, median {statistics.median(times):.0f} ms, first {times[0]:.0f} ms"
    return Result(work, measured, f"p95 < {most_ms} ms", p95(times) < most_ms)


def _slowest(work: str, seconds: list[float], most: int) -> Result:
    """The first is the first since the portal started, so it is shown apart."""
    first, *later = seconds
    measured = f"median {statistics.median(later):.2f} s, slowest {max(later):.2f} s, first {first:.2f} s"
    return Result(work, measured, f"< {most} s", max(later) < most)
