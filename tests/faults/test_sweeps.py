"""Several workers may be given the same sweep. Each thread here has a database connection of its own."""

from datetime import timedelta
from ipaddress import ip_network
from threading import Barrier

import pytest
from django.test import override_settings

from portal.accounts.models import Role, Team
from portal.jobs.runner import run_pending
from portal.notifications import work
from portal.notifications.webhooks.services import add_webhook
from portal.workloads.services import create_workload
from tests import world
from tests.faults.production import at_once
from tests.processes.attachment import attached
from tests.processes.portal import Portal
from tests.processes.receivers import MailServer, Receiver

SWEEPERS = 4


@pytest.fixture(params=["sqlite", "postgresql"])
def portal(request, tmp_path, django_db_blocker):
    """A database with no worker, so that the test's threads are the only ones."""
    settings = {}
    if request.param == "postgresql":
        settings["DATABASE_URL"] = request.getfixturevalue("postgres").new_database()
    portal = Portal(tmp_path, **settings)
    portal.run("migrate")
    with django_db_blocker.unblock(), attached(portal, has_workers=False):
        yield portal


def sweep_at_once():
    together = Barrier(SWEEPERS, timeout=60)

    def sweep():
        for step in (work.remind, work.follow_trail, work.mail.gather_mail, lambda: run_pending("mail", "webhook")):
            together.wait()
            step()

    at_once(*[sweep] * SWEEPERS)


def test_sweeps_at_once_send_nothing_twice(portal):
    loopback = [ip_network("127.0.0.1/32")]
    with MailServer() as mail, Receiver() as receiver, override_settings(**mail.settings(), WEBHOOK_NETWORKS=loopback):
        add_webhook(world.person("Administrator", is_administrator=True), "Channel", "json", receiver.url, None)
        team = Team.objects.create(slug="support", name="Support")
        owner = world.holder(team, Role.ENGINEER)
        for name in ("a", "b", "c"):
            world.approve(world.publish(create_workload(owner, team, name, name.upper())))
        sweep_at_once()
        portal.clock.advance(timedelta(days=60))
        sweep_at_once()
        sweep_at_once()

    assert [subject.split(", ")[-1] for subject in mail.subjects(owner)] == ["and 2 more"] * 2
    assert len(receiver.posts) == len({body for _, body in receiver.posts}) == owner.notifications.count() == 6
