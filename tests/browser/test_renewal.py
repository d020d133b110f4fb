"""An approval runs through its reminders, expires with no worker running, and is renewed from the difference."""

from datetime import timedelta
from decimal import Decimal

import pytest
from django.utils import timezone
from playwright.sync_api import expect

from portal.accounts.models import Role
from portal.assumptions import services as assumptions
from portal.reviews import threads
from portal.reviews.models import Anchor
from tests import world
from tests.browser.checks import check_page
from tests.processes.attachment import attached
from tests.processes.portal import LEAN, Portal
from tests.processes.receivers import MailServer
from tests.processes.running import wait_until

WORKERS = ("serve", "--only=worker", "--only=large-worker", "--only=scheduler")


@pytest.fixture
def mail():
    with MailServer() as server:
        yield server


@pytest.fixture
def portal(mail, tmp_path, django_db_blocker):
    with django_db_blocker.unblock(), Portal(tmp_path, MAIL_URL=mail.url, **LEAN) as portal:
        portal.run("migrate")
        portal.start(*WORKERS)
        portal.serve("serve", "--only=web")
        with attached(portal):
            yield portal


def test_from_reminders_to_renewal(portal, mail, visit, version, engineer, engineering, finance, risk, tmp_path):
    workload, approval = version.workload, world.approve(version)
    threads.open_thread(version, finance, Anchor.FIGURE, "acceptable_rate", "Watch this next quarter.")

    def owner_is_mailed(words):
        wait_until(lambda: any(words in subject for subject in mail.subjects(engineer)), f"mail that says {words}")

    wait_until(engineer.notifications.filter(notice__kind="thread.opened", mail__sent_at__isnull=False).exists, "mail")
    world.run_jobs()
    reminders = {30: "in 30 days", 14: "in 14 days", 7: "in 7 days", 1: "tomorrow", 0: "today"}
    for left, when in reminders.items():
        portal.clock.advance(approval.expires_on - timedelta(left) - timezone.localdate())
        owner_is_mailed(f"expires {when}")

    portal.processes[0].kill()
    portal.clock.advance(timedelta(days=1))
    owner = visit("/inbox/", engineer)
    expect(owner.get_by_role("link", name="The approval of Refund agent expires")).to_have_count(5)
    check_page(owner)
    owner.get_by_role("link", name="expires today").click()
    expect(owner.locator(".standing-expired").first).to_be_visible()

    portal.start(*WORKERS)
    owner_is_mailed("has expired")
    looser = version.case.assumptions.policy.model_copy(update={"min_acceptable_rate": Decimal("0.75")})
    assumptions.approve(assumptions.propose(workload, engineer, looser, "Harder tickets"), risk)
    world.run_jobs()
    files = world.write_bundle(tmp_path / "evidence", world.bundle(acceptable=35, batch="b"))
    owner.get_by_role("link", name="Renew", exact=True).click()
    owner.locator("[name=files]").set_input_files([files / "traces.csv", files / "outcomes.csv"])
    owner.get_by_role("button", name="Read these files").click()
    owner.get_by_role("link", name="Check your answers").click()
    owner.get_by_role("button", name="Submit for a verdict").click()
    wait_until(finance.notifications.filter(notice__path__contains="/versions/3/").exists, "the renewal")

    page = visit("/inbox/", engineering)
    page.get_by_role("link", name="The renewal of Refund agent is ready for review").first.click()
    expect(page.get_by_role("heading", name="The verdict is still SCALE")).to_be_visible()
    expect(page.get_by_role("row", name="Acceptable rate 90% 87.5% Worse −2.5 points")).to_be_visible()
    expect(page.get_by_text("Watch this next quarter.")).to_be_visible()
    check_page(page)
    check_page(visit(page.url, finance, phone=True, color_scheme="dark"))
    page.get_by_role("link", name="Propose a decision").click()
    page.get_by_label("SCALE: the agent may run").check()
    page.get_by_label("Tasks covered").fill("Refunds under $200")
    page.get_by_label("Most tasks a month").fill("5000")
    page.get_by_role("button", name="Propose and continue").click()
    expect(page.get_by_text("Lowest acceptable rate: was 80%, now 75%")).to_be_visible()
    page.get_by_role("button", name="Sign as").click()
    expect(page.get_by_text("Your signature is recorded.")).to_be_visible()
    for role in (Role.FINANCE, Role.RISK):
        world.sign(workload.versions.first(), role)

    owner.goto(workload.get_absolute_url())
    expect(owner.locator(".standing-valid").first).to_be_visible()
    assert sum(" expires " in subject for subject in mail.subjects(engineer)) == len(reminders)
