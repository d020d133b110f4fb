"""The portal under load, on PostgreSQL and Redis: `python -m benchmarks.load`.

Reports the time from upload to verdict on an idle portal, embedded and in production, and then drains a queue of
uploads with one worker and with two: first alone, and then while reviewers read and comment. Any error ends the run.
"""

import argparse
import os
import random
import statistics
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Event

import django

os.environ["DJANGO_SETTINGS_MODULE"] = "tests.settings"
django.setup()

from django.urls import reverse  # noqa: E402

from portal.accounts.models import SIGNING_ROLES, Role, Team  # noqa: E402
from portal.jobs.models import Job  # noqa: E402
from portal.operations import integrity  # noqa: E402
from portal.workloads.models import Version, Workload  # noqa: E402
from portal.workloads.services import create_workload  # noqa: E402
from tests import world  # noqa: E402
from tests.processes.attachment import attached  # noqa: E402
from tests.processes.portal import Portal  # noqa: E402
from tests.processes.running import Process, wait_until  # noqa: E402
from tests.processes.servers import Postgres, Redis  # noqa: E402
from tests.processes.visitor import Visitor  # noqa: E402

WORKLOADS = 20
LATENCY_RUNS = 11
THINKING_SECONDS = (1.0, 3.0)
COMMENTING_SHARE = 0.1


@contextmanager
def running(**settings: object) -> Iterator[Portal]:
    with TemporaryDirectory() as folder, Portal(Path(folder), **settings) as portal:
        portal.serve()
        with attached(portal):
            team = Team.objects.create(slug="support", name="Support")
            for number in range(WORKLOADS):
                create_workload(world.holder(team, Role.ENGINEER), team, f"agent-{number}", f"Agent {number}")
            yield portal
            assert list(integrity.faults()) == []


def upload_to_verdict(portal: Portal) -> list[float]:
    """Seconds from the start of the request until the API names the version, the first after a start included."""
    workload, timings = Workload.objects.earliest("pk"), []
    engineer = Visitor(portal.url, workload.owner)
    for run in range(LATENCY_RUNS):
        time.sleep(1)
        files, started = world.bundle(batch=f"run{run}-"), time.monotonic()
        upload = engineer.upload(workload, files).raise_for_status().json()
        while upload["state"] == "waiting":
            time.sleep(0.025)
            upload = engineer.get(reverse("api:upload", args=[workload.slug, upload["id"]])).raise_for_status().json()
        timings.append(time.monotonic() - started)
        assert upload["state"] == "evaluated", upload
    return timings


def drain(portal: Portal, workers: list[Process], uploads: int, reviewers: list[Visitor]) -> str:
    """Queue the uploads while the workers are held, then let them go."""
    workloads, before = list(Workload.objects.all()), Version.objects.count()
    engineer = Visitor(portal.url, workloads[0].owner)
    dispatchers = [main for worker in workers for main in worker.family()[0].children()]
    for dispatcher in dispatchers:
        dispatcher.suspend()
    for number in range(uploads):
        engineer.upload(workloads[number % WORKLOADS], world.bundle(batch=f"{before + number}-")).raise_for_status()

    drained = Event()
    with ThreadPoolExecutor(len(reviewers) or 1) as pool:
        reading = [pool.submit(review, visitor, seed, drained) for seed, visitor in enumerate(reviewers)]
        started = time.monotonic()
        for dispatcher in dispatchers:
            dispatcher.resume()
        try:
            unfinished = Job.objects.filter(kind="evaluate", state__in=["waiting", "running"])
            wait_until(lambda: not unfinished.exists(), "the queue to drain", seconds=3600, pause=0.2)
        finally:
            drained.set()
        seconds = time.monotonic() - started
    assert Version.objects.count() == before + uploads
    assert not Job.objects.filter(attempts__gt=1).exists()

    report = f"{uploads} uploads in {seconds:.1f} s, {uploads / seconds:.1f} a second"
    if timings := [timing for reader in reading for timing in reader.result()]:
        median, p95 = statistics.median(timings) * 1000, statistics.quantiles(timings, n=20)[-1] * 1000
        report += f"; {len(timings)} requests, median {median:.0f} ms, p95 {p95:.0f} ms"
    return report


def review(visitor: Visitor, seed: int, enough: Event) -> list[float]:
    chance, timings = random.Random(seed), []
    while not enough.wait(chance.uniform(*THINKING_SECONDS)):
        version = [f"agent-{chance.randrange(WORKLOADS)}", 1]
        pages = ["/", reverse("workloads:workload", args=version[:1]), reverse("cases:case", args=version)]
        if chance.random() < COMMENTING_SHARE:
            answer = visitor.submit(reverse("reviews:new-thread", args=version), body="Where is this figure from?")
            assert answer.is_redirect, answer
        else:
            answer = visitor.get(chance.choice(pages)).raise_for_status()
        timings.append(answer.elapsed.total_seconds())
    return timings


def wait_for_warm_up(worker: Process) -> None:
    def is_idle() -> bool:
        family = worker.family()  # The supervisor, Celery's main process, and the one that runs jobs.
        return len(family) == 3 and family[-1].cpu_percent(interval=1) < 5

    worker.wait_until(is_idle, "a worker to warm up")


def report_latency(name: str, portal: Portal) -> None:
    first, *later = upload_to_verdict(portal)
    spread = f"median {statistics.median(later):.2f} s, slowest {max(later):.2f} s, first {first:.2f} s"
    print(f"Upload to verdict, {name}: {spread}", flush=True)


def report_throughput(portal: Portal, uploads: int, people: int) -> None:
    team = Team.objects.get()
    for workload in Workload.objects.all():
        world.publish(workload)
    users = [world.person(f"Reviewer {number}", team, SIGNING_ROLES[number % 3]) for number in range(people)]
    reviewers = [Visitor(portal.url, user) for user in users]
    portal.processes.pop().stop()
    portal.start("serve", "--only=web", "--only=scheduler", "--port", portal.port)
    workers = []
    for count in (1, 2):
        workers.append(worker := portal.start("serve", "--only=worker", WORKER_PROCESSES=1))
        wait_for_warm_up(worker)
        print(f"{count} worker(s), alone: {drain(portal, workers, uploads, [])}", flush=True)
        print(f"{count} worker(s), {people} reviewers: {drain(portal, workers, uploads, reviewers)}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--uploads", type=int, default=200)
    parser.add_argument("--reviewers", type=int, default=50)
    options = parser.parse_args()

    with running() as portal:
        report_latency("embedded", portal)
    with (
        Postgres() as postgres,
        Redis() as redis,
        running(DATABASE_URL=postgres.new_database(), BROKER_URL=redis.url) as portal,
    ):
        report_latency("PostgreSQL and Redis", portal)
        report_throughput(portal, options.uploads, options.reviewers)


if __name__ == "__main__":
    main()
